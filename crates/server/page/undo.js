// Undo and redo: a dialog shows what would change, and agreeing does that or nothing.

/** @import { Child, Command, FileDiff, ReplyTo } from "./types.js" */
/** @typedef {Omit<ReplyTo<"undo_preview">, "query">} Preview */

import { showDialog } from "./dialog.js";
import { diffView, fileRow, isShort } from "./diff.js";
import { badge, button, el, note, section, sentence } from "./dom.js";
import { counted } from "./format.js";
import { Refused, query, send } from "./socket.js";

const CHANGED_MEANWHILE = "That has changed since it was shown, so nothing was done. This is how it stands now.";

/**
 * @param {number | null} receipt Takes back all that the receipt at this event covers. Without one, the latest turn.
 * @param {boolean} isAgain The last preview went out of date before it was agreed to.
 * @returns {Promise<void>}
 */
export async function offerUndo(receipt = null, isAgain = false) {
  const preview = await query("undo_preview", { receipt });
  const { files, token, blocked } = preview;
  const again = () => offerUndo(receipt, true);
  if (blocked) {
    const skip = async () => ((await sendUnlessStale({ type: "skip_undo", token })) ? offerUndo() : again());
    const way = el("p", "", "Passing over it leaves its changes as they are, and shows the turn before.");
    return show("This turn cannot be undone", preview, isAgain, way, button("Pass over it", skip, "primary"));
  }
  if (files.length === 0) {
    return show(hasRemarks(preview) ? "Nothing of this can be undone" : "There is nothing to undo", preview, isAgain);
  }

  /** @type {Set<string>} */
  const leftOut = new Set();
  const undo = async () => (await sendUnlessStale({ type: "undo", receipt, token, except: [...leftOut] })) || again();
  const restore = button(`Restore ${counted(files.length, "file")}`, undo, "primary");
  const choose = (/** @type {string} */ path, /** @type {boolean} */ isChosen) => {
    if (isChosen) leftOut.delete(path);
    else leftOut.add(path);
    restore.textContent = `Restore ${counted(files.length - leftOut.size, "file")}`;
    restore.disabled = leftOut.size === files.length;
  };
  const heading = receipt === null ? "Undo the last turn that changed files?" : "Undo the work on this receipt?";
  show(heading, preview, isAgain, fileRows(preview, files.length > 1 ? choose : undefined), restore);
}

/** @returns {Promise<void>} */
export async function offerRedo(isAgain = false) {
  const preview = await query("redo_preview");
  const { files, token } = preview;
  if (files.length === 0) {
    return show(hasRemarks(preview) ? "Nothing of this can be redone" : "There is nothing to redo", preview, isAgain);
  }
  const redo = async () => (await sendUnlessStale({ type: "redo", token })) || offerRedo(true);
  const action = button(`Redo ${counted(files.length, "file")}`, redo, "primary");
  show("Redo what was last undone?", preview, isAgain, fileRows(preview), action);
}

/** @param {Preview} preview */
function hasRemarks({ conflicts, notes }) {
  return conflicts.length > 0 || notes.length > 0;
}

/**
 * Says whether the command was carried out.
 * @param {Command} command
 */
async function sendUnlessStale(command) {
  try {
    await send(command);
    return true;
  } catch (error) {
    if (error instanceof Refused && error.code === "stale_request") return false;
    throw error;
  }
}

/**
 * @param {Preview} preview
 * @param {(path: string, isChosen: boolean) => void} [choose] With it, each file gets a checkbox.
 */
function fileRows({ files, unsure }, choose) {
  const open = isShort(files);
  const row = (/** @type {FileDiff} */ file) => {
    const doubt = unsure.includes(file.path) ? [badge("may hold a change of yours", "warn")] : [];
    const details = fileRow(file, () => diffView(file), ...doubt);
    details.open = open;
    if (!choose) return details;
    const box = el("input", { type: "checkbox", checked: true, ariaLabel: `Restore ${file.path}` });
    box.onchange = () => choose(file.path, box.checked);
    return el("div", "choosable", box, details);
  };
  return el("div", "files", ...files.map(row));
}

/**
 * @param {string} heading
 * @param {Preview} preview
 * @param {boolean} isAgain
 * @param {Child} [content]
 * @param {HTMLButtonElement} [action]
 */
function show(heading, { conflicts, notes }, isAgain, content, action) {
  const conflictingPaths = conflicts.map((path) => el("code", "", path));
  const body = [
    isAgain && note("warning", CHANGED_MEANWHILE),
    content,
    section("Conflicts, left as they are", conflictingPaths),
    ...notes.map((text) => note("info", sentence(text))),
  ];
  showDialog(heading, body, action);
}
