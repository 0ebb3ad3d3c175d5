// How a draft did, in brief, and several attempts at one task side by side.

/** @import { Attempt, ProofVerdict, ReceiptStatus } from "./types.js" */

import { diffStat } from "./diff.js";
import { badge, button, el, section } from "./dom.js";
import { counted } from "./format.js";

const CHECKS = /** @type {const} */ ({
  passed: ["Checks passed", "good"],
  failed: ["Checks failed", "bad"],
  unverified: ["Unverified", "warn"],
});

const VERDICTS = /** @type {const} */ ({
  proven: ["Proven", "good"],
  partial: ["Partly proven", "warn"],
  unproven: ["Not proven", "warn"],
  not_needed: ["No proof needed", "good"],
});

/**
 * @param {ReceiptStatus} status
 * @param {ProofVerdict | null | undefined} verdict
 */
export function resultBadge(status, verdict) {
  const [text, tone] = status === "passed" && verdict ? VERDICTS[verdict] : CHECKS[status];
  return badge(text, tone);
}

/** @param {Attempt} attempt */
export function attemptResults(attempt) {
  const { stopped, games_checks, status = "unverified", verdict, challenge_failed, findings = 0, files = 0 } = attempt;
  const result = games_checks ? badge("Games the checks", "bad") : resultBadge(status, verdict);
  return el(
    "span",
    "outcome",
    stopped ? badge(`Stopped: ${stopped}`, "warn") : result,
    challenge_failed && badge("Fails the challenge", "warn"),
    el("span", "hint", findings > 0 && `${counted(findings, "finding")} · `, counted(files, "file")),
    diffStat(attempt),
  );
}

/**
 * @param {Attempt[]} attempts Best first.
 * @param {string} shownId The draft on the card.
 * @param {(number: number) => unknown} show
 */
export function comparison(attempts, shownId, show) {
  const row = (/** @type {Attempt} */ attempt) => {
    const { number = 0, draft_id, files } = attempt;
    const choose = Object.assign(
      button("Show", () => show(number), "small choice"),
      { ariaLabel: `Show attempt ${number}` },
    );
    const last = draft_id === shownId ? badge("Shown", "accent") : Boolean(files) && choose;
    return el("div", "row attempt", el("strong", "", `Attempt ${number}`), attemptResults(attempt), last);
  };
  return attempts.length > 1 ? section("Attempts, best first", attempts.map(row)) : null;
}
