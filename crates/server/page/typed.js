// What people type: the words that answer a card, and drafts that outlast a reload.

/** The same words as in the terminal. */
const YES = /^(y|yes|yep|ok|okay|approved?|go ahead|lgtm)[.!]*$/i;
const NO = /^(n|no|nope)[.!]*$/i;

/** @param {string} text */
export function isYes(text) {
  return YES.test(text.trim());
}

/** @param {string} text */
export function isNo(text) {
  return NO.test(text.trim());
}

/**
 * Gives `box` what it held before the last reload, and keeps its text over the next.
 * @param {HTMLTextAreaElement} box
 * @param {string} name Unique within the session.
 */
export function keepDraft(box, name) {
  const key = () => `draft ${new URLSearchParams(location.search).get("session")} ${name}`;
  box.value = sessionStorage.getItem(key()) ?? "";
  sessionStorage.removeItem(key());
  addEventListener("pagehide", () => box.value && sessionStorage.setItem(key(), box.value));
}
