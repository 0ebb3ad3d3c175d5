// The names of modes and choices, which come from the server so that every front end uses the same.

/** @import { FrameOf, Mode, ModeEntry, Words } from "./types.js" */

/** @type {ModeEntry[]} */
export let modes = [];
/** @type {Words} No event is drawn before they are known. */
export let words;

/** @param {FrameOf<"about">} about */
export function learnWords(about) {
  ({ modes, words } = about);
}

/** @param {Mode} mode */
export function modeLabel(mode) {
  return modes.find((entry) => entry.mode === mode)?.label ?? mode;
}
