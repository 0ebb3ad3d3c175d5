// A person's own version of a plan: its text, and the plan that the text stands for.

/** @import { Plan } from "./types.js" */

import { el, fill, note, sentence } from "./dom.js";
import { Refused, query } from "./socket.js";
import { Unsent } from "./unsent.js";

/** @typedef {{ text: string, plan: Plan, problem?: string }} Reading With a problem, `plan` is the last good one. */

export class PlanEditor {
  box = el("textarea", { className: "editor", spellcheck: false, ariaLabel: "The plan's text" });
  problem = el("div", { role: "status" });
  #proposed;
  #text;
  #reading;
  #onEdit;
  /** @type {string | undefined} */
  #original;

  /**
   * @param {string} key
   * @param {Plan} proposed
   * @param {(before: Plan, after: Plan) => void} onEdit Is called only in the tab where the edit is made.
   */
  constructor(key, proposed, onEdit) {
    this.#proposed = proposed;
    this.#onEdit = onEdit;
    this.#text = new Unsent(`${key}/text`, /** @type {string | null} */ (null));
    this.#reading = new Unsent(`${key}/reading`, /** @type {Reading | null} */ (null));
    this.#text.watch(() => this.#showText());
    this.#reading.watch((reading) => fill(this.problem, reading?.problem && note("error", sentence(reading.problem))));
    this.box.oninput = () => {
      this.#text.value = this.box.value === this.#original ? null : this.box.value;
      return this.#read();
    };
  }

  get isEdited() {
    return this.#text.value !== null;
  }

  /** As it was last read. */
  get plan() {
    return this.#reading.value?.plan ?? this.#proposed;
  }

  /** @param {() => void} draw */
  watch(draw) {
    this.#reading.watch(draw);
  }

  /** Fetches the text. It also reads an edit that a reload cut off before it was read. */
  async load() {
    this.#original ??= (await query("plan_to_text", { plan: this.#proposed })).text;
    this.#showText();
    await this.#read();
  }

  /** The plan that the text stands for now, or null if it is the proposed one. Refuses a text that is no plan. */
  async edited() {
    await this.#read();
    const reading = this.#reading.value;
    if (reading?.problem) throw new Refused(`Your edit is not a plan yet: ${reading.problem}`);
    return reading?.plan ?? null;
  }

  discard() {
    this.#text.clear();
    this.#settle(null);
  }

  #showText() {
    const text = this.#text.value ?? this.#original;
    this.box.readOnly = text === undefined;
    if (this.box.value !== text) this.box.value = text ?? "";
  }

  async #read() {
    for (let text; (text = this.#text.value) !== (this.#reading.value?.text ?? null);) {
      const reading = text === null ? null : await this.#parse(text);
      if (text === this.#text.value) this.#settle(reading);
    }
  }

  /**
   * @param {string} text
   * @returns {Promise<Reading>}
   */
  async #parse(text) {
    try {
      return { text, plan: (await query("plan_from_text", { text })).plan };
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      return { text, plan: this.plan, problem: error.message };
    }
  }

  /** @param {Reading | null} reading */
  #settle(reading) {
    this.#onEdit(this.plan, reading?.plan ?? this.#proposed);
    this.#reading.value = reading;
  }
}
