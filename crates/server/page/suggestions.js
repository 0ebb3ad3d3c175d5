// Completions in a text box: `@` for files, and a leading `/` for commands.

import { listCommands } from "./commands.js";
import { el, fill, isComposing } from "./dom.js";
import { query } from "./socket.js";

/** Commands are all listed. */
const MAX_FILES = 8;

/** @typedef {{ text: string, detail: string }} Suggestion */

/**
 * The box with its list, to be put on the page in the box's place.
 * @param {HTMLTextAreaElement} box
 */
export function withSuggestions(box) {
  return el("div", "suggesting", new Suggestions(box).list, box);
}

class Suggestions {
  list = el("ul", { className: "suggestions", role: "listbox", ariaLabel: "Suggestions", hidden: true, tabIndex: 0 });
  #box;
  /** @type {Suggestion[]} */
  #shown = [];
  #chosen = 0;
  /** Counts the changes to the box, so that a late reply is dropped. */
  #version = 0;

  /** @param {HTMLTextAreaElement} box */
  constructor(box) {
    this.#box = box;
    box.ariaAutoComplete = "list";
    box.ariaControlsElements = [this.list];
    box.addEventListener("keydown", (event) => {
      if (isComposing(event)) return;
      if (this.#onKey(event)) event.preventDefault();
      else if (event.key === "Enter" || event.key === "Tab") this.close();
    });
    // The box keeps the focus.
    this.list.onmousedown = (event) => event.preventDefault();
    box.addEventListener("input", () => this.#update());
    box.addEventListener("blur", () => this.close());
    box.addEventListener("click", () => this.close());
  }

  /**
   * @param {KeyboardEvent} event
   * @returns Whether the key was used.
   */
  #onKey({ key, shiftKey }) {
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
    const found = await (word.startsWith("@") ? files(word.slice(1)) : commands(word.slice(1)));
    if (version === this.#version) this.#show(found, 0);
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
      option.onmousedown = () => this.#accept(index);
      return option;
    });
    fill(this.list, ...options);
    this.list.hidden = options.length === 0;
    options[chosen]?.scrollIntoView({ block: "nearest" });
    this.#box.ariaActiveDescendantElement = options[chosen] ?? null;
  }
}

/** @param {string} text */
async function files(text) {
  const { paths } = await query("complete_file", { text });
  return paths.slice(0, MAX_FILES).map((path) => ({ text: /\s/.test(path) ? `@"${path}"` : `@${path}`, detail: "" }));
}

/**
 * A name that is typed in full comes first, or Enter would take a longer one.
 * @param {string} start
 */
async function commands(start) {
  const matching = (await listCommands()).filter(({ name }) => name.startsWith(start));
  matching.sort((a, b) => Number(b.name === start) - Number(a.name === start));
  return matching.map(({ name, argument_hint, description }) => ({
    text: `/${name}`,
    detail: argument_hint ? `${argument_hint} · ${description}` : description,
  }));
}
