// Connects the socket to the parts of the page.

/** @import { Event, FrameOf } from "./types.js" */

import { startComposer } from "./composer.js";
import { button, el, fill, find, iconButton, note, section, sentence } from "./dom.js";
import { setModes, startMenus } from "./menus.js";
import { follow, startFollowing } from "./scroll.js";
import { apply, session } from "./session.js";
import { listSessions, setStates, startSidebar } from "./sidebar.js";
import { Offline, Refused, ask, connect, pageOf, query, sessionId } from "./socket.js";
import { announce, showStatus, showTasks } from "./status.js";
import { dropDraft, show } from "./transcript.js";

const [notices, problem, connection] = [find("#notices"), find("#problem"), find("#connection")];
const loadedAt = Date.now();
/** @type {Event[] | null} Events that came before the names of the modes did. */
let early = [];
let isTurnedAway = false;

/** @param {Event} event */
function onEvent(event) {
  if (early) return void early.push(event);
  apply(event);
  show(event);
  showStatus();
  if ((event.at ?? Infinity) < loadedAt) return;
  announce(event);
  if (event.type === "turn_finished") void showTasks();
  if (event.type === "user_message") void listSessions();
  if (event.type === "turn_started") {
    // Not sooner: a session without a turn is not kept, so its address would lead nowhere.
    history.replaceState(null, "", pageOf(sessionId()));
    find("#welcome").hidden = true;
    notices.replaceChildren();
  }
}

/** @param {FrameOf<"about">} about */
async function onConnected({ modes, awaiting_trust }) {
  setModes(modes);
  connection.replaceChildren();
  const held = early ?? [];
  early = null;
  held.forEach(onEvent);
  await ask({ type: "watch_sessions" });
  if (sessionId()) return showTasks();
  if (isTurnedAway) return;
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
  dropDraft();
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
  fill(
    notices,
    note(
      "error",
      sentence(why),
      el(
        "div",
        "actions",
        button("Try again", () => location.reload(), "small"),
      ),
    ),
  );
}

// Whatever the person did, a refusal of it ends up here.
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refused) {
    const dismiss = iconButton("cross", "Dismiss", () => problem.replaceChildren());
    fill(problem, note("error", sentence(event.reason.message)), dismiss);
  }
  if (event.reason instanceof Refused || event.reason instanceof Offline) event.preventDefault();
});

find("#welcome").hidden = sessionId() !== null;
startSidebar();
startMenus();
startComposer();
startFollowing();
connect({
  event: onEvent,
  states: setStates,
  connected: onConnected,
  lost: onLost,
  turnedAway: onTurnedAway,
  commandSent() {
    problem.replaceChildren();
    follow();
  },
});
