// Everything around the transcript that shows the session's state: the header, todos, tasks, activity and usage.

/** @import { Event, Todo, ViewedReceipt } from "./types.js" */

import { chosenMode, chosenModel } from "./choices.js";
import { countdown, stopwatch } from "./clock.js";
import { showWhatEnterDoes } from "./composer.js";
import { button, el, fill, find, icon, sentence } from "./dom.js";
import { usageText } from "./format.js";
import { session } from "./session.js";
import { query, send } from "./socket.js";
import { modeLabel, modes } from "./words.js";

const SANDBOXES = /** @type {const} */ ({
  isolated: ["Isolated sandbox", "Commands see a read-only host, no secrets and no network", ""],
  restricted: ["Restricted sandbox", "Commands cannot write outside the workspace or use the network", ""],
  none: ["No sandbox", "Commands run on this machine unconfined. `signoff doctor` says why", "warn"],
});

const TODO_STATES = /** @type {const} */ ({
  pending: ["circle", "To do"],
  in_progress: ["circle", "In progress"],
  completed: ["check", "Done"],
});

/** No event tells of a background task's end. */
const TASKS_REFRESH_MS = 2000;

let isScheduled = false;
let shownActivity = "";
/** @type {Todo[] | undefined} */
let shownTodos;
let shownTasks = "";
/** @type {ReturnType<typeof setTimeout> | undefined} */
let nextLookAtTasks;

/** Many events in a row lead to one update. A timer does it, because hidden tabs get no animation frames. */
export function showStatus() {
  if (isScheduled) return;
  isScheduled = true;
  setTimeout(() => {
    isScheduled = false;
    showHeader();
    showComposer();
    showActivity();
    showTodos();
  });
}

function showHeader() {
  const { title, workspace, sandbox, waiting } = session;
  document.title = `${waiting ? "● " : ""}${title ? `${title.slice(0, 80)} · ` : ""}Signoff`;
  fill(find("#title"), title || "New session");
  fill(Object.assign(find("#workspace"), { title: workspace }), workspace.split("/").at(-1));
  if (!sandbox) return;
  const [label, meaning, tone] = SANDBOXES[sandbox];
  fill(Object.assign(find("#sandbox"), { hidden: false, title: meaning, className: `badge ${tone}` }), label);
}

function showComposer() {
  const { turn, waiting, usage, window, windowUsed } = session;
  const [mode, model] = [chosenMode(), chosenModel()];
  const invitation = mode === "discuss" ? "Ask about the code" : "Describe a change, or ask a question";
  const placeholder = waiting?.typed.placeholder ?? (turn === "running" ? "Steer the running turn" : invitation);
  find("#message").setAttribute("placeholder", placeholder);
  showWhatEnterDoes();
  for (const text of find("#welcome").querySelectorAll("p"))
    text.hidden = (text.id === "drafting") !== (mode === "draft");
  find("#mode").dataset.mode = mode;
  find("#stop").hidden = turn !== "running";
  if (modes.length === 0) return;
  for (const picker of document.querySelectorAll(".picker")) picker.removeAttribute("disabled");
  fill(find("#mode-name"), modeLabel(mode));
  fill(find("#model-name"), model || "No model");
  const fullness = windowUsed > 0 && window > 0 && ` · context ${Math.ceil((windowUsed * 100) / window)}% full`;
  fill(find("#usage"), usage.requests > 0 && usageText(usage), fullness);
}

function showActivity() {
  const { waiting, turn, activity, retryAt, quietSince } = session;
  const state = JSON.stringify(waiting?.notice ?? (turn === "running" ? [activity, retryAt, quietSince] : turn));
  if (state === shownActivity) return;
  shownActivity = state;
  fill(find("#activity"), ...activityLine());
}

function activityLine() {
  const { waiting, turn, activity, retryAt, quietSince } = session;
  if (waiting) {
    const review = () => {
      session.waiting?.node.scrollIntoView({ block: "nearest" });
      session.waiting?.node.focus({ preventScroll: true });
    };
    return [el("span", "", waiting.notice), button("Go to it", review, "small quiet")];
  }
  if (turn === "idle") return [];
  if (turn === "unfinished") {
    const takeUp = button("Continue", () => send({ type: "continue" }), "small");
    return [el("span", "", "The last turn did not finish."), takeUp];
  }
  if (retryAt > Date.now()) {
    setTimeout(() => {
      shownActivity = "";
      showActivity();
    }, retryAt - Date.now());
    return [icon("spinner"), el("span", "", "Trying again in ", countdown(retryAt), ": ", sentence(activity))];
  }
  return [icon("spinner"), sentence(activity || "Working"), stopwatch(quietSince)];
}

function showTodos() {
  const { todos, turn } = session;
  const done = todos.filter((todo) => todo.status === "completed").length;
  find("#todos").hidden = todos.length === 0 || (done === todos.length && turn !== "running");
  if (todos === shownTodos) return;
  shownTodos = todos;
  const current = todos.find((todo) => todo.status === "in_progress");
  const item = (/** @type {Todo} */ { content, status }) => {
    const [picture, name] = TODO_STATES[status];
    return el("li", status, icon(picture), el("span", "unseen", `${name}: `), content);
  };
  fill(find("#todos summary"), el("strong", "", `${done} of ${todos.length} done`), el("span", "", current?.content));
  fill(find("#todos ul"), ...todos.map(item));
}

export async function showTasks() {
  const running = (await query("tasks")).tasks.filter((task) => task.exit_code == null);
  clearTimeout(nextLookAtTasks);
  if (running.length > 0) nextLookAtTasks = setTimeout(showTasks, TASKS_REFRESH_MS);
  if (JSON.stringify(running) === shownTasks) return;
  shownTasks = JSON.stringify(running);
  const rows = running.map(({ task_id, command }) => {
    const stop = button("Stop", () => send({ type: "kill_task", task_id }).then(showTasks), "small quiet");
    stop.ariaLabel = `Stop ${task_id}`;
    return el("li", "", el("span", "hint", "In the background"), el("code", "", command), stop);
  });
  fill(find("#tasks"), ...rows);
}

/**
 * Tells a screen reader what matters, whole and once, where streaming text would be a stutter.
 * @param {Event} event
 */
export function announce(event) {
  const words = spoken(event);
  if (!words) return;
  const announcer = find("#announcer");
  announcer.append(el("p", "", words));
  if (announcer.children.length > 3) announcer.firstElementChild?.remove();
}

/** @param {Event} event */
function spoken(event) {
  switch (event.type) {
    case "assistant_message":
      return event.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
    case "plan_proposed":
    case "approval_requested":
    case "draft_proposed":
      return `${session.waiting?.notice} ${session.waiting?.node.ariaLabel}`;
    case "receipt": {
      const { heading, verdict, summary } = /** @type {ViewedReceipt} */ (event).view;
      return `${heading}. ${verdict.text}: ${summary}`;
    }
    case "error":
      return event.message;
    case "turn_finished":
      return "The turn has ended.";
    default:
      return "";
  }
}
