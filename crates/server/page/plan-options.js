// How an approved plan is built: the mode, the model, and with or without the conversation.

/** @import { Mode } from "./types.js" */

import { el, fill } from "./dom.js";
import { query } from "./socket.js";
import { Unsent } from "./unsent.js";
import { words } from "./words.js";

/** @type {Partial<Record<Mode, string>>} */
const WAYS_TO_BUILD = {
  build: "Within the plan",
  ask: "Step by step",
  "accept-edits": "Any file",
  full: "Full access",
};

/** @typedef {{ mode: Mode, model: string | null, fresh_context: boolean }} Choices */

/** @param {Mode} mode */
export function wayToBuild(mode) {
  return WAYS_TO_BUILD[mode] ?? mode;
}

export class PlanOptions {
  #chosen;
  #meaning = el("p", "hint");
  #model = el("select", {}, el("option", { value: "" }, "This session's model"));
  #fresh = el("input", { type: "checkbox" });
  more = el(
    "details",
    "options",
    el("summary", "", "Options"),
    el("label", "", "Build with ", this.#model),
    el("label", "", this.#fresh, "Start from the plan alone, without this conversation"),
  );

  /**
   * @param {string} key
   * @param {string} group A name that no other card's radio buttons have.
   */
  constructor(key, group) {
    this.#chosen = new Unsent(
      `${key}/options`,
      /** @type {Choices} */ ({ mode: "build", model: null, fresh_context: false }),
    );
    const ways = words.approvals.map(({ mode, detail }) => {
      const radio = el("input", { type: "radio", name: group, onchange: () => this.#choose({ mode }) });
      this.#chosen.watch((chosen) => {
        radio.checked = chosen.mode === mode;
        if (radio.checked) fill(this.#meaning, detail);
      });
      return el("label", "", radio, wayToBuild(mode));
    });
    const segments = el("div", { className: "segments", role: "radiogroup", ariaLabel: "How to build" }, ...ways);
    this.ways = el("div", "ways", segments, this.#meaning);

    this.#model.onchange = () => this.#choose({ model: this.#model.value || null });
    this.#fresh.onchange = () => this.#choose({ fresh_context: this.#fresh.checked });
    this.#chosen.watch(({ model, fresh_context }) => {
      if (model) this.#offer(model);
      [this.#model.value, this.#fresh.checked] = [model ?? "", fresh_context];
      this.more.open ||= Boolean(model || fresh_context);
    });
    const listModels = async () => (await query("models")).models.forEach(({ model }) => this.#offer(model));
    this.more.addEventListener("toggle", listModels, { once: true });
  }

  get chosen() {
    return this.#chosen.value;
  }

  /** What the button that approves says. */
  get label() {
    return words.approvals.find(({ mode }) => mode === this.chosen.mode)?.label;
  }

  /** @param {() => void} draw */
  watch(draw) {
    this.#chosen.watch(draw);
  }

  forget() {
    this.#chosen.clear();
  }

  /** @param {Partial<Choices>} change */
  #choose(change) {
    this.#chosen.value = { ...this.chosen, ...change };
  }

  /** @param {string} value */
  #offer(value) {
    if (![...this.#model.options].some((option) => option.value === value)) {
      this.#model.append(el("option", { value }, value));
    }
  }
}
