// Completions in the message box: `@` for files, and a leading `/` for commands.

/** @import { CommandEntry } from "./types.js" */

import { el, fill, find } from "./dom.js";
import { query } from "./socket.js";

/** As many as fit above the box without scrolling. */
const MAX_SUGGESTIONS = 8;

/** @typedef {{ text: string, detail: string }} Suggestion */

export class Suggestions {
  #list = find("#suggestions");
  #box;
  #ownCommands;
  /** @type {Suggestion[]} */
  #shown = [];
  #chosen = 0;
  /** Counts the changes to the box, so that a late reply is dropped. */
  #version = 0;

  /**
   * @param {HTMLTextAreaElement} box
   * @param {CommandEntry[]} ownCommands
   */
  constructor(box, ownCommands) {
    this.#box = box;
    this.#ownCommands = ownCommands;
    box.addEventListener("input", () => this.#update());
    box.addEventListener("blur", () => this.close());
    box.addEventListener("click", () => this.close());
  }

  /**
   * @param {KeyboardEvent} event
   * @returns Whether the key was used.
   */
  onKey({ key, shiftKey }) {
    const count = this.#shown.length;
    if (count === 0 || shiftKey) return false;
    const isComplete = this.#shown[this.#chosen]?.text === this.#word();
    if (key === "ArrowDown") this.#show(this.#shown, (this.#chosen + 1) % count);
    else if (key === "ArrowUp") this.#show(this.#shown, (this.#chosen + count - 1) % count);
    else if (key === "Tab" || (key === "Enter" && !isComplete)) this.#accept(this.#chosen);
    else if (key === "Escape") this.close();
    else return false;
    return true;
  }

  close() {
    this.#version += 1;
    this.#show([], 0);
  }

  /** The mention or command that ends at the caret. */
  #word() {
    return /^\/\S*$|(?<=^|\s)@\S*$/.exec(this.#box.value.slice(0, this.#box.selectionStart))?.[0];
  }

  async #update() {
    const word = this.#word();
    if (!word) return this.close();
    const version = ++this.#version;
    const found = await (word.startsWith("@") ? files(word.slice(1)) : this.#commands(word.slice(1)));
    if (version === this.#version) this.#show(found.slice(0, MAX_SUGGESTIONS), 0);
  }

  /** @param {string} start */
  async #commands(start) {
    const commands = [...this.#ownCommands, ...(await query("commands")).commands];
    const matching = commands.filter(({ name }) => name.startsWith(start));
    return matching.map(({ name, description }) => ({ text: `/${name}`, detail: description }));
  }

  /** @param {number} index */
  #accept(index) {
    const [word, suggestion] = [this.#word(), this.#shown[index]];
    if (!word || !suggestion) return this.close();
    const end = this.#box.selectionStart;
    this.#box.setRangeText(`${suggestion.text} `, end - word.length, end, "end");
    this.#box.dispatchEvent(new InputEvent("input"));
  }

  /**
   * @param {Suggestion[]} suggestions
   * @param {number} chosen
   */
  #show(suggestions, chosen) {
    [this.#shown, this.#chosen] = [suggestions, chosen];
    const options = suggestions.map(({ text, detail }, index) => {
      const option = el("li", { role: "option", ariaSelected: String(index === chosen) }, el("code", "", text));
      option.append(el("span", "hint", detail));
      option.onmousedown = (event) => {
        // The box keeps the focus.
        event.preventDefault();
        this.#accept(index);
      };
      return option;
    });
    fill(this.#list, ...options);
    this.#list.hidden = options.length === 0;
    this.#box.ariaActiveDescendantElement = options[chosen] ?? null;
  }
}

/** @param {string} text */
async function files(text) {
  const { paths } = await query("complete_file", { text });
  return paths.map((path) => ({ text: /\s/.test(path) ? `@"${path}"` : `@${path}`, detail: "" }));
}
