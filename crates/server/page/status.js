// Everything around the transcript that shows the session's state: the header, todos, tasks, activity and usage.

/** @import { Event, Todo, ViewedReceipt } from "./types.js" */

import { button, el, fill, find, icon, sentence } from "./dom.js";
import { usageText } from "./format.js";
import { modeLabel } from "./menus.js";
import { session } from "./session.js";
import { query, send } from "./socket.js";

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

let isScheduled = false;
let shownActivity = "";
/** @type {Todo[] | undefined} */
let shownTodos;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let countdown;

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
  const { mode, model, turn, waiting, usage, window, windowUsed } = session;
  const invitation = mode === "discuss" ? "Ask about the code" : "Describe a change, or ask a question";
  const placeholder = waiting?.typed?.placeholder ?? (turn === "running" ? "Steer the running turn" : invitation);
  find("#message").setAttribute("placeholder", placeholder);
  find("#mode").dataset.mode = mode;
  find("#stop").hidden = turn !== "running";
  fill(find("#mode-name"), modeLabel(mode));
  fill(find("#model-name"), model || "No model");
  const fullness = windowUsed > 0 && window > 0 && ` · context ${Math.ceil((windowUsed * 100) / window)}% full`;
  fill(find("#usage"), usage.requests > 0 && usageText(usage), fullness);
}

function showActivity() {
  const { waiting, turn, activity, retryAt } = session;
  const seconds = Math.ceil((retryAt - Date.now()) / 1000);
  clearTimeout(countdown);
  if (seconds > 0) countdown = setTimeout(showActivity, 1000);
  const working = seconds > 0 ? `Trying again in ${seconds} s: ${activity}` : activity || "Working";
  const text = waiting?.notice ?? { running: working, unfinished: "The last turn did not finish.", idle: "" }[turn];
  if (text === shownActivity) return;
  shownActivity = text;
  const review = () => {
    session.waiting?.node.scrollIntoView({ block: "nearest" });
    session.waiting?.node.focus({ preventScroll: true });
  };
  const line = find("#activity");
  if (waiting) fill(line, el("span", "", text), button("Go to it", review, "small quiet"));
  else if (turn === "unfinished")
    fill(
      line,
      el("span", "", text),
      button("Continue", () => send({ type: "continue" }), "small"),
    );
  else fill(line, ...(text ? [icon("spinner"), sentence(text)] : []));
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
