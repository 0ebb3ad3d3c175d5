// The lists of sessions and drafts. Each is a link, so a page only ever shows one session and a new tab works as usual.

/** @import { DraftSummary, FrameOf, SessionSummary } from "./types.js" */

import { resultBadge } from "./attempts.js";
import { badge, el, fill, find } from "./dom.js";
import { ago, counted } from "./format.js";
import { Refused, pageOf, query, sessionId } from "./socket.js";

/** Search reaches the older ones. */
const MAX_SESSIONS_SHOWN = 200;

/** Other processes begin sessions and answer requests too, and tell this one nothing. */
const REFRESH_MS = 5000;

const search = /** @type {HTMLInputElement} */ (find("#search"));
/** @type {FrameOf<"session_states">["states"]} */
let states = {};
let isListing = false;
let isStale = false;

export function startSidebar() {
  /** @type {HTMLAnchorElement} */ (find("#new-session")).href = pageOf(null);
  search.oninput = listSessions;
  addEventListener("focus", listSessions);
  setInterval(() => document.hidden || listSessions(), REFRESH_MS);
}

/** @param {typeof states} newStates */
export function setStates(newStates) {
  states = newStates;
  return listSessions();
}

export async function listSessions() {
  isStale = true;
  if (isListing) return;
  isListing = true;
  try {
    while (isStale) {
      isStale = false;
      const wanted = search.value.trim() || null;
      const { sessions } = await query("sessions", { search: wanted });
      const none = el("li", "hint", wanted ? "No session matches." : "No sessions yet.");
      show(find("#sessions"), sessions.length > 0 ? sessions.slice(0, MAX_SESSIONS_SHOWN).map(row) : [none]);
      const drafts = await draftRows();
      show(find("#drafts ul"), drafts);
      find("#drafts").hidden = drafts.length === 0;
    }
  } finally {
    isListing = false;
  }
}

/**
 * Rows are left alone if they can be, since one may be under a click or have the focus.
 * @param {HTMLElement} list
 * @param {HTMLElement[]} rows
 */
function show(list, rows) {
  const isSame = rows.every((node, at) => node.isEqualNode(list.children.item(at)));
  if (isSame && rows.length === list.children.length) return;
  const focused = list.querySelector(":focus")?.getAttribute("href");
  fill(list, ...rows);
  [...list.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
}

/** The list is asked for all the time, so a failure is told in it and not in an alert. */
async function draftRows() {
  try {
    return (await query("drafts")).drafts.map(draftRow);
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    return [el("li", "hint", error.message)];
  }
}

/** @param {DraftSummary} draft */
function draftRow({ draft_id, title, session_id, files, status, verdict }) {
  const href = `${pageOf(session_id)}&${new URLSearchParams({ draft: draft_id })}`;
  const facts = el("span", "hint", counted(files, "file"), resultBadge(status, verdict));
  return el("li", "", el("a", { href }, el("span", "name", title), facts));
}

/** @param {SessionSummary} summary */
function row({ session_id, title, updated_at, waiting }) {
  const state = states[session_id] ?? (waiting && "waiting");
  const mark = state && (state === "waiting" ? badge("Waiting for you", "accent") : badge("Working"));
  const properties = { href: pageOf(session_id), ariaCurrent: session_id === sessionId() ? "page" : null };
  return el("li", "", el("a", properties, el("span", "name", title), el("span", "hint", ago(updated_at), mark)));
}
