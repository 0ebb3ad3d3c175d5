// Numbers and times in words.

/** @import { Usage } from "./types.js" */

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto", style: "narrow" });

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {Usage} usage */
export function usageText({ input_tokens = 0, cached_tokens = 0, output_tokens = 0, cost_usd }) {
  const cached = cached_tokens ? ` (${Math.floor((cached_tokens * 100) / input_tokens)}% cached)` : "";
  const cost = cost_usd == null ? "cost unknown" : `$${cost_usd.toFixed(cost_usd > 0 && cost_usd < 0.01 ? 4 : 2)}`;
  return `${compact.format(input_tokens)} tokens in${cached} · ${compact.format(output_tokens)} out · ${cost}`;
}

/** @param {number} tokens */
export function windowText(tokens) {
  return `${compact.format(tokens)} tokens`;
}

/** @param {number} seconds A whole number. */
export function duration(seconds) {
  return seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** @param {number} time Milliseconds since the Unix epoch. */
export function ago(time) {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return relative.format(-minutes, "minute");
  if (minutes < 24 * 60) return relative.format(-Math.floor(minutes / 60), "hour");
  return new Date(time).toLocaleDateString(undefined, { dateStyle: "medium" });
}
