// A plan's checks on its card: how each does before the change, and whether it is waived.

/** @import { EventOf, Waiver } from "./types.js" */

import { outputEnd, unwrittenBadge } from "./call.js";
import { badge, el, fill, icon, section } from "./dom.js";
import { Unsent } from "./unsent.js";
import { words } from "./words.js";

/** @typedef {Record<string, Waiver>} Waivers By command. */
/** @typedef {EventOf<"check_started" | "check_finished">} Run */

export class PlanChecks {
  node = el("div");
  /** @type {Map<string, Run>} The latest news of each, by command. */
  runs;
  #waivers;
  /** @type {Map<string, { result: HTMLElement, choice: HTMLSelectElement }>} */
  #rows = new Map();

  /**
   * @param {string} key
   * @param {Map<string, Run>} [runs] From an earlier card of the same plan, whose checks are not tried again.
   */
  constructor(key, runs) {
    this.runs = new Map(runs);
    this.#waivers = new Unsent(`${key}/waivers`, /** @type {Map<string, Waiver>} */ (new Map()));
    this.#waivers.watch((waivers) => {
      for (const [command, { choice }] of this.#rows) choice.value = waivers.get(command) ?? "";
    });
  }

  /** @returns {Waivers} Those that are on the screen. */
  waivers() {
    return Object.fromEntries([...this.#waivers.value].filter(([command]) => this.#rows.has(command)));
  }

  /**
   * @param {string[]} commands
   * @param {Waivers} [given] With these, the card is settled, and nothing can be chosen.
   */
  show(commands, given) {
    this.#rows.clear();
    const rows = commands.map((command) => {
      const [result, choice] = [el("div", "result", resultOf(this.runs.get(command))), this.#choice(command)];
      this.#rows.set(command, { result, choice });
      const label = words.waivers.find(({ waiver }) => waiver && waiver === given?.[command])?.label;
      return el("div", "row", el("code", "", command), given ? label && badge(label.toLowerCase()) : choice, result);
    });
    fill(this.node, section("Checks", rows));
    this.node.hidden = rows.length === 0;
  }

  /** @param {Run} run */
  showRun(run) {
    this.runs.set(run.command, run);
    const row = this.#rows.get(run.command);
    if (row) fill(row.result, resultOf(run));
  }

  /**
   * A check that is reworded keeps its waiver.
   * @param {string[]} before
   * @param {string[]} after
   */
  followEdit(before, after) {
    const gone = before.filter((command) => !after.includes(command));
    const added = after.filter((command) => !before.includes(command));
    const pairs = gone.flatMap((old) => added.map((reworded) => ({ old, reworded, alike: likeness(old, reworded) })));
    const [waivers, paired] = [new Map(this.#waivers.value), new Set()];
    for (const { old, reworded } of pairs.sort((a, b) => b.alike - a.alike)) {
      if (paired.has(old) || paired.has(reworded)) continue;
      paired.add(old).add(reworded);
      const waiver = waivers.get(old);
      if (waiver) waivers.set(reworded, waiver).delete(old);
    }
    if (paired.size > 0) this.#waivers.value = waivers;
  }

  forget() {
    this.#waivers.clear();
  }

  /** @param {string} command */
  #choice(command) {
    const options = words.waivers.map(({ waiver, label }) => el("option", { value: waiver ?? "" }, label));
    const choice = el("select", { ariaLabel: `How to treat ${command}` }, ...options);
    choice.value = this.#waivers.value.get(command) ?? "";
    choice.onchange = () => {
      const waivers = new Map(this.#waivers.value);
      if (choice.value) waivers.set(command, /** @type {Waiver} */ (choice.value));
      else waivers.delete(command);
      this.#waivers.value = waivers;
    };
    return choice;
  }
}

/**
 * How many characters two commands share at their start and end.
 * @param {string} one
 * @param {string} other
 */
function likeness(one, other) {
  const shorter = Math.min(one.length, other.length);
  let [head, tail] = [0, 0];
  while (head < shorter && one[head] === other[head]) head += 1;
  while (head + tail < shorter && one.at(-1 - tail) === other.at(-1 - tail)) tail += 1;
  return head + tail;
}

/** @param {Run | undefined} run */
function resultOf(run) {
  if (!run) return null;
  if (run.type === "check_started") return el("span", "hint", icon("spinner"), " running now");
  const { exit_code, unwritten, output } = run;
  const plain = exit_code === 0 ? badge("passes already") : badge(exit_code ? "fails now" : "did not run", "warn");
  const result = unwritten ? unwrittenBadge(unwritten) : plain;
  return output ? el("details", "", el("summary", "", result), outputEnd(output)) : result;
}
