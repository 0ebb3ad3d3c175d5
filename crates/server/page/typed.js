// The words that answer a card.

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
