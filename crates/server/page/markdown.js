// Markdown, which the server parses into steps that open an element, add text or close one.

/** @import { FrameOf, Markup } from "./types.js" */

import { el, fill, iconButton, printable } from "./dom.js";
import { ask } from "./socket.js";

/** Deeper elements are flattened, since thousands of levels would bring the tab down. */
const MAX_DEPTH = 24;

/** A streaming reply is parsed again no more often than this. */
const REFRESH_MS = 50;

export class Markdown {
  node = el("div", "markdown plain");
  text = "";
  #isParsing = false;

  constructor(text = "") {
    this.set(text);
  }

  /** @param {string} text */
  set(text) {
    if (text === this.text) return;
    this.text = text;
    if (this.node.classList.contains("plain")) fill(this.node, text);
    if (!this.#isParsing) void this.#parse();
  }

  async #parse() {
    this.#isParsing = true;
    try {
      for (let shown; shown !== this.text; await new Promise((done) => setTimeout(done, REFRESH_MS))) {
        shown = this.text;
        const { markup } = /** @type {FrameOf<"markup">} */ (await ask({ type: "markdown", text: shown }));
        this.#show(build(markup));
      }
    } catch {
      this.node.classList.add("plain");
      fill(this.node, this.text);
    }
    this.#isParsing = false;
  }

  /**
   * Blocks that did not change stay, and with them the reader's selection.
   * @param {ChildNode[]} blocks
   */
  #show(blocks) {
    const old = [...this.node.childNodes];
    let kept = 0;
    while (old[kept]?.isEqualNode(blocks[kept] ?? null)) kept += 1;
    for (const stale of old.slice(kept)) stale.remove();
    for (const block of blocks.slice(kept)) this.node.append(block);
    this.node.classList.remove("plain");
  }
}

/** @param {Markup[]} steps */
function build(steps) {
  const root = el("div");
  /** @type {HTMLElement[]} */
  const open = [];
  for (const step of steps) {
    const parent = open.at(-1) ?? root;
    if (step.step === "text") parent.append(printable(step.text));
    else if (step.step === "close") open.pop();
    else open.push(open.length < MAX_DEPTH ? parent.appendChild(element(step)) : parent);
  }
  for (const link of root.querySelectorAll("a")) {
    Object.assign(link, { target: "_blank", rel: "noreferrer", title: link.href });
    link.textContent ||= link.href;
  }
  for (const table of root.querySelectorAll("table")) table.tabIndex = 0;
  for (const code of root.querySelectorAll("pre")) {
    const copy = iconButton("copy", "Copy", () => navigator.clipboard.writeText(code.textContent));
    const block = el("div", "code-block", copy);
    code.tabIndex = 0;
    code.replaceWith(block);
    block.prepend(code);
  }
  return [...root.childNodes];
}

/** @param {Extract<Markup, { step: "open" }>} step */
function element({ tag, attributes = {} }) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}
