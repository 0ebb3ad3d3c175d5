// Text that starts with a slash: the page's own commands, and those that the session expands.

/** @import { CommandEntry } from "./types.js" */

import { carryChoicesToNewSession, chooseMode } from "./choices.js";
import { sendMessage } from "./outbox.js";
import { session } from "./session.js";
import { Refused, pageOf, query, send } from "./socket.js";
import { offerRedo, offerUndo } from "./undo.js";

/** @type {(CommandEntry & { isBetweenTurns?: boolean, run(rest: string): Promise<unknown> | void })[]} */
const OWN = [
  {
    name: "undo",
    description: "Revert the last turn that changed files",
    isBetweenTurns: true,
    run: () => offerUndo(),
  },
  { name: "redo", description: "Take back the last undo", isBetweenTurns: true, run: () => offerRedo() },
  { name: "plan", description: "Switch to Plan, and send a task", argument_hint: "[TASK]", run: plan },
  {
    name: "architect",
    description: "Plan a task in one cheap request",
    argument_hint: "TASK",
    isBetweenTurns: true,
    run: (task) => sendMessage({ text: `/architect ${task}`, images: [] }, { type: "draft_plan", task }),
  },
  {
    name: "compact",
    description: "Summarise the conversation to free the context window",
    argument_hint: "[FOCUS]",
    isBetweenTurns: true,
    run: (focus) => send({ type: "compact", focus: focus || null }),
  },
  { name: "clear", description: "Start a new session, with this mode and model", run: clear },
];

/** Those that can be run now. The session's are asked for each time, since a file may have been added. */
export async function listCommands() {
  const theirs = (await query("commands")).commands.filter(({ name }) => !ownCommand(name));
  return [...OWN.filter(({ isBetweenTurns }) => !isBetweenTurns || session.turn !== "running"), ...theirs];
}

/** @param {string} text */
export function parseCommand(text) {
  const [, name, rest = ""] = /^\/([^\s/]+)(?:\s+(.*))?$/s.exec(text) ?? [];
  return name ? { name, rest } : null;
}

/** @param {string} name */
export function ownCommand(name) {
  return OWN.find((known) => known.name === name);
}

/** @param {{ name: string, rest: string }} command */
export async function runOwnCommand({ name, rest }) {
  const command = ownCommand(name);
  if (command?.isBetweenTurns && session.turn === "running") {
    throw new Refused(`A turn is running. Use /${name} when it has ended, or stop it first.`);
  }
  await command?.run(rest);
}

/** @param {string} name */
export async function requireCommand(name) {
  if ((await query("commands")).commands.some((known) => known.name === name)) return;
  throw new Refused(`There is no command /${name}. To send this as a message, start with a space.`);
}

/**
 * A command in a card's text field does what it does in the message box.
 * @param {HTMLTextAreaElement} box Is emptied if it held one.
 */
export async function runIfCommand(box) {
  const text = box.value.trimEnd();
  const command = parseCommand(text);
  if (!command) return false;
  if (ownCommand(command.name)) await runOwnCommand(command);
  else await requireCommand(command.name).then(() => sendMessage({ text, images: [] }));
  box.value = "";
  box.dispatchEvent(new InputEvent("input"));
  return true;
}

/** @param {string} task */
async function plan(task) {
  await chooseMode("plan");
  if (task) await sendMessage({ text: task, images: [] });
}

function clear() {
  carryChoicesToNewSession();
  // Not at once: the box that holds this command is emptied first.
  setTimeout(() => location.assign(pageOf(null)));
}
