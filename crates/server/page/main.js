// Connects the socket to the parts of the page.

/** @import { Event, FrameOf } from "./types.js" */

import { forgetChoices, watchChoices } from "./choices.js";
import { startComposer } from "./composer.js";
import { button, el, fill, find, iconButton, note, section, sentence } from "./dom.js";
import { startEditorLink, tellEditorOf } from "./editor.js";
import { startKeys } from "./keys.js";
import { startMenus } from "./menus.js";
import { takeBackRefused } from "./outbox.js";
import { refreshReceipts } from "./receipt.js";
import { follow, startFollowing } from "./scroll.js";
import { apply, session } from "./session.js";
import { listSessions, setStates, startSidebar } from "./sidebar.js";
import { Offline, Refused, ask, connect, pageOf, query, send, sessionId } from "./socket.js";
import { announce, showStatus, showTasks } from "./status.js";
import { dropStreams, show } from "./transcript.js";
import { moveToSession } from "./unsent.js";
import { learnWords } from "./words.js";

const [notices, problem, connection] = [find("#notices"), find("#problem"), find("#connection")];
const loadedAt = Date.now();
/** @type {Event[] | null} Events that came before the names of the modes did. */
let early = [];
let isTurnedAway = false;
/** The list of drafts leads here with this in the address. */
let wantedDraft = new URLSearchParams(location.search).get("draft");

/** @param {Event} event */
function onEvent(event) {
  if (early) return void early.push(event);
  const isLive = (event.at ?? Infinity) >= loadedAt;
  const id = sessionId();
  if (id && event.type === "turn_started" && !session.turnStart) settleIn(id);
  takeBackRefused(event, isLive);
  apply(event);
  show(event);
  showStatus();
  tellEditorOf(event);
  if (!isLive) return;
  announce(event);
  if (event.type === "turn_finished" || event.type === "tool_finished") void showTasks();
  if (event.type === "user_message" || event.type.startsWith("draft_")) void listSessions();
}

/**
 * Waits for the first turn: a session without one is not kept, so its address would lead nowhere.
 * @param {string} id
 */
function settleIn(id) {
  history.replaceState(null, "", pageOf(id));
  forgetChoices();
  moveToSession(id);
  find("#welcome").hidden = true;
  notices.replaceChildren();
}

/** @param {FrameOf<"about">} about */
async function onConnected(about) {
  const { awaiting_trust } = about;
  learnWords(about);
  connection.replaceChildren();
  const held = early ?? [];
  early = null;
  held.forEach(onEvent);
  refreshReceipts();
  await ask({ type: "watch_sessions" });
  if (isTurnedAway) return;
  await openWantedDraft();
  if (sessionId()) return showTasks();
  fill(notices, awaiting_trust.length > 0 && trustCard(awaiting_trust));
  try {
    const { mode, model } = await query("status");
    Object.assign(session, { mode, model });
  } catch (error) {
    if (!(error instanceof Refused)) throw error;
    notices.append(note("error", sentence(error.message)));
  }
  showStatus();
}

async function openWantedDraft() {
  const draft_id = wantedDraft;
  if (!draft_id) return;
  wantedDraft = null;
  history.replaceState(null, "", pageOf(sessionId()));
  const [{ running }, { drafts }] = await Promise.all([query("status"), query("drafts")]);
  const isOnScreen = running && drafts.some((draft) => draft.draft_id === draft_id && draft.in_use);
  if (!isOnScreen) await send({ type: "open_draft", draft_id });
}

/** @param {string[]} lines */
function trustCard(lines) {
  const trust = () => ask({ type: "trust" }).then(() => location.reload());
  return el(
    "article",
    "card",
    el("div", "head", el("h2", "", "This workspace has settings of its own")),
    el(
      "div",
      "body",
      section(
        "They stay off until you trust them",
        lines.map((line) => el("code", "", line)),
      ),
    ),
    el("div", "footer", el("div", "actions", button("Trust these settings", trust))),
  );
}

/** @param {boolean} restarted */
function onLost(restarted) {
  const text = restarted
    ? "The server was restarted. Open the address that it printed; this session is there, with whatever was waiting."
    : "The server cannot be reached. Trying again…";
  if (connection.textContent !== text) fill(connection, text);
}

/** @param {string} why */
function onTurnedAway(why) {
  isTurnedAway = true;
  find("#dock").hidden = true;
  fill(find("#title"), "This session cannot be opened");
  const again = button("Try again", () => location.reload(), "small");
  const href = `${pageOf(null)}&${new URLSearchParams({ draft: wantedDraft ?? "" })}`;
  const elsewhere = wantedDraft && el("a", { className: "button small", href }, "Open the draft in a new session");
  fill(notices, note("error", sentence(why), el("div", "actions", again, elsewhere)));
}

// Whatever the person did, a refusal of it ends up here.
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refused) {
    const dismiss = iconButton("cross", "Dismiss", () => problem.replaceChildren());
    const level = event.reason.code === "stale_request" ? "info" : "error";
    fill(problem, note(level, sentence(event.reason.message)), dismiss);
  }
  if (event.reason instanceof Refused || event.reason instanceof Offline) event.preventDefault();
});

find("#welcome").hidden = sessionId() !== null;
startSidebar();
startMenus();
startComposer();
startFollowing();
startKeys();
startEditorLink();
watchChoices(showStatus);
connect({
  event: onEvent,
  states: setStates,
  connected: onConnected,
  closed: dropStreams,
  lost: onLost,
  turnedAway: onTurnedAway,
  commandSent() {
    problem.replaceChildren();
    follow();
  },
});
