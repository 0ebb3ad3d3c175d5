// Keys that work wherever the focus is, and a place for the focus when what held it goes away.

import { find, hasKeyboard, isComposing } from "./dom.js";
import { session } from "./session.js";
import { send } from "./socket.js";

export function startKeys() {
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || isComposing(event)) return;
    // A key that is held down must not go on to approve something.
    if (event.key === "Enter" && event.repeat && event.target instanceof HTMLButtonElement) event.preventDefault();
    if (
      document.querySelector("dialog, :popover-open") ||
      (event.target instanceof HTMLInputElement && event.target.type === "search")
    )
      return;
    if (event.key === "Escape" && !event.repeat) return escape();
    // Else the first space of a sentence would press the button that has the focus.
    if (isTyping(event)) find("#message").focus();
  });
  keepFocus();
}

/** Puts the focus on the main answer of the card that waits, where Enter gives it. */
export function goToCard() {
  const node = session.waiting?.node;
  (mainButton() ?? node?.querySelector("button") ?? node)?.focus();
}

/** @returns {HTMLButtonElement | null | undefined} */
function mainButton() {
  return session.waiting?.node.querySelector("button.primary:enabled");
}

/**
 * Whether this is a character, typed where there is no field to take it.
 * @param {KeyboardEvent} event
 */
function isTyping({ key, ctrlKey, metaKey, altKey, target }) {
  const isField = target instanceof HTMLTextAreaElement || target instanceof HTMLSelectElement;
  return /^\S$/u.test(key) && !ctrlKey && !metaKey && !altKey && !isField;
}

function escape() {
  if (session.waiting) return session.waiting.escape?.();
  if (session.turn === "running") return send({ type: "interrupt" });
}

/** A browser drops the focus on the page's body, from where the next key does nothing. */
function keepFocus() {
  /** @type {{ node: Element, card: HTMLElement | null } | undefined} */
  let last;
  addEventListener("focusin", ({ target }) => {
    if (target instanceof Element) last = { node: target, card: target.closest(".card") };
  });
  const rescue = () => {
    const active = document.activeElement;
    if (!last || last.node.checkVisibility() || (active !== document.body && active !== last.node)) return;
    // A card that is drawn again from another tab must not draw the focus away from there.
    if (!hasKeyboard() || !document.hasFocus()) return;
    (last.card?.matches(".open") ? last.card : find("#message")).focus({ preventScroll: true });
  };
  new MutationObserver(rescue).observe(document.body, { subtree: true, childList: true, attributeFilter: ["hidden"] });
}
