// Times that count up or down by themselves.

import { el } from "./dom.js";
import { duration } from "./format.js";

/** A wait that is shorter than this is not worth a number. */
const QUIET_SECONDS = 2;

/** @param {number | null | undefined} start Milliseconds since the Unix epoch. */
export function stopwatch(start) {
  const since = start ?? Date.now();
  return ticking(() => {
    const seconds = Math.floor((Date.now() - since) / 1000);
    return seconds < QUIET_SECONDS ? "" : duration(seconds);
  });
}

/** @param {number} end Milliseconds since the Unix epoch. */
export function countdown(end) {
  return ticking(() => duration(Math.max(0, Math.ceil((end - Date.now()) / 1000))));
}

/**
 * It stops once it has left the page.
 * @param {() => string} text
 */
function ticking(text) {
  const node = el("span", "clock", text());
  const timer = setInterval(() => (node.isConnected ? (node.textContent = text()) : clearInterval(timer)), 500);
  return node;
}
