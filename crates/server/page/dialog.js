// A question that must be answered before anything else is done.

/** @import { Child } from "./types.js" */

import { button, el } from "./dom.js";

/**
 * @param {string} heading
 * @param {Child[]} content
 * @param {HTMLButtonElement} [action] Pressing it closes the dialog too.
 */
export function showDialog(heading, content, action) {
  const dialog = el("dialog", { ariaLabel: heading, onclose: () => dismiss(dialog) });
  const leave = button(action ? "Cancel" : "Close", () => dialog.close());
  leave.autofocus = true;
  action?.addEventListener("click", () => dialog.close());
  dialog.append(el("h2", "", heading), el("div", "body", ...content), el("div", "actions", action, leave));
  document.body.append(dialog);
  dialog.showModal();
}

/** @param {HTMLDialogElement} dialog */
function dismiss(dialog) {
  dialog.remove();
  // After a click Chromium gives a field its focus back, but not its caret, so it would drop what is typed.
  const field = document.activeElement;
  if (!(field instanceof HTMLTextAreaElement)) return;
  field.blur();
  field.focus();
}
