// The list of sessions. Each is a link, so a page only ever shows one session and a new tab works as usual.

/** @import { FrameOf, SessionSummary } from "./types.js" */

import { badge, el, fill, find } from "./dom.js";
import { ago } from "./format.js";
import { pageOf, query, sessionId } from "./socket.js";

/** Search reaches the older ones. */
const MAX_SESSIONS_SHOWN = 200;

const search = /** @type {HTMLInputElement} */ (find("#search"));
const list = find("#sessions");
/** @type {FrameOf<"session_states">["states"]} */
let states = {};
let isListing = false;
let isStale = false;

export function startSidebar() {
  /** @type {HTMLAnchorElement} */ (find("#new-session")).href = pageOf(null);
  search.oninput = listSessions;
  // A terminal may have begun a session meanwhile.
  addEventListener("focus", listSessions);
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
      show((await query("sessions", { search: search.value.trim() || null })).sessions);
    }
  } finally {
    isListing = false;
  }
}

/** @param {SessionSummary[]} sessions */
function show(sessions) {
  const none = el("li", "hint", search.value.trim() ? "No session matches." : "No sessions yet.");
  const rows = sessions.length > 0 ? sessions.slice(0, MAX_SESSIONS_SHOWN).map(row) : [none];
  // Rows are left alone if they can be, since one may be under a click or have the focus.
  if (rows.length === list.children.length && rows.every((node, at) => node.isEqualNode(list.children.item(at))))
    return;
  const focused = list.querySelector(":focus")?.getAttribute("href");
  fill(list, ...rows);
  [...list.querySelectorAll("a")].find((link) => link.getAttribute("href") === focused)?.focus();
}

/** @param {SessionSummary} summary */
function row({ session_id, title, updated_at }) {
  const state = states[session_id];
  const mark = state && (state === "waiting" ? badge("Waiting for you", "accent") : badge("Working"));
  const properties = { href: pageOf(session_id), ariaCurrent: session_id === sessionId() ? "page" : null };
  return el("li", "", el("a", properties, el("span", "name", title), el("span", "hint", ago(updated_at), mark)));
}
