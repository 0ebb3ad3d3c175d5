// Feedback on a plan: words on the whole of it, and its instructions line by line, each open to a comment.

/** @import { LineComment } from "./types.js" */

import { button, el, fill } from "./dom.js";
import { withSuggestions } from "./suggestions.js";
import { Unsent, bind } from "./unsent.js";

/** @typedef {{ anchor: string, line: number | null, text: string }} Line Without a number, it was edited away. */

export class Review {
  lines = el("ol", { className: "review", ariaLabel: "The plan's lines" });
  /** What would be sent, for when the lines are not shown. */
  summary = el("div", "unsent");
  box = el("textarea", { rows: 2, ariaLabel: "Feedback", placeholder: "What should be different?" });
  field = withSuggestions(this.box);
  #shown;
  #feedback;
  #comments;
  /** @type {Map<string, HTMLTextAreaElement>} */
  #boxes = new Map();

  /**
   * @param {string} key
   * @param {string} instructions
   */
  constructor(key, instructions) {
    this.#shown = instructions;
    this.#feedback = new Unsent(`${key}/feedback`, "");
    this.#comments = new Unsent(`${key}/comments`, /** @type {Map<string, string>} By anchor. */ (new Map()));
    bind(this.box, this.#feedback);
    this.#feedback.watch(() => this.#summarise());
    this.#comments.watch(() => {
      this.#showComments();
      this.#summarise();
    });
  }

  get isEmpty() {
    const { feedback, comments } = this.written();
    return !feedback && comments.length === 0;
  }

  /**
   * A comment on a line that `instructions` lacks quotes that line, and joins the feedback.
   * @param {string} instructions Those whose lines are counted.
   * @param {string} [more] What the message box adds.
   * @returns {{ feedback: string | null, comments: LineComment[] }}
   */
  written(instructions = this.#shown, more = "") {
    const known = linesOf(instructions);
    const [paragraphs, comments] = [[this.#feedback.value.trim()], /** @type {LineComment[]} */ ([])];
    for (const [anchor, text] of this.#comments.value) {
      const line = known.find((each) => each.anchor === anchor)?.line;
      if (!text.trim()) continue;
      if (line) comments.push({ line, text: text.trim() });
      else paragraphs.push(`On “${textAt(anchor)}”: ${text.trim()}`);
    }
    const feedback = [...paragraphs, more].filter(Boolean).join("\n\n") || null;
    return { feedback, comments: comments.sort((a, b) => a.line - b.line) };
  }

  /** @param {string} instructions */
  show(instructions) {
    this.#shown = instructions;
    this.#summarise();
    const lines = linesOf(instructions).filter(({ text }) => text.trim());
    const gone = [...this.#comments.value.keys()].filter((anchor) => !lines.some((line) => line.anchor === anchor));
    lines.push(...gone.map((anchor) => ({ anchor, line: null, text: textAt(anchor) })));
    this.#boxes.clear();
    fill(this.lines, ...lines.map((line) => this.#row(line)));
    this.#showComments();
  }

  forget() {
    this.#feedback.clear();
    this.#comments.clear();
  }

  /** @param {Line} line */
  #row({ anchor, line, text }) {
    const ariaLabel = line ? `Comment on line ${line}` : "Comment on a line that is gone";
    const box = el("textarea", { rows: 1, ariaLabel, placeholder: "Comment" });
    const write = (/** @type {string | null} */ comment) => {
      const comments = new Map(this.#comments.value);
      if (comment === null) comments.delete(anchor);
      else comments.set(anchor, comment);
      this.#comments.value = comments;
    };
    box.oninput = () => write(box.value);
    const toggle = () => {
      write(box.hidden || box.value ? box.value : null);
      box.focus();
    };
    this.#boxes.set(anchor, box);
    const number = el("span", "number", el("span", "unseen", "Comment on line "), `${line ?? "–"} `);
    return el("li", "", button(el("span", "", number, el("span", "", text)), toggle, "line"), withSuggestions(box));
  }

  #showComments() {
    for (const [anchor, box] of this.#boxes) {
      const text = this.#comments.value.get(anchor);
      box.hidden = text === undefined;
      if (box.value !== text) box.value = text ?? "";
    }
  }

  #summarise() {
    const { feedback, comments } = this.written();
    const heading = el("p", "hint", "Not sent yet. This goes with your answer, also if you approve.");
    this.summary.hidden = this.isEmpty;
    fill(this.summary, ...(this.isEmpty ? [] : [heading, ...givenFeedback(this.#shown, feedback, comments)]));
  }
}

/**
 * Feedback as it is given.
 * @param {string} instructions
 * @param {string | null | undefined} feedback
 * @param {LineComment[]} comments
 */
export function givenFeedback(instructions, feedback, comments) {
  const lines = linesOf(instructions);
  const quote = (/** @type {LineComment} */ { line, text }) =>
    el("li", "", el("blockquote", "", `Line ${line}: ${lines[line - 1]?.text ?? ""}`), text);
  return [
    feedback && el("p", "feedback", feedback),
    comments.length > 0 && el("ul", "feedback", ...comments.map(quote)),
  ].filter(Boolean);
}

/**
 * A line's anchor is its text and which repeat of that text it is, so a comment stays with it through edits.
 * @param {string} instructions
 * @returns {Line[]}
 */
function linesOf(instructions) {
  const repeats = new Map();
  return instructions.split(/\r?\n/).map((text, index) => {
    repeats.set(text, (repeats.get(text) ?? 0) + 1);
    return { anchor: `${repeats.get(text)} ${text}`, line: index + 1, text };
  });
}

/** @param {string} anchor */
function textAt(anchor) {
  return anchor.slice(anchor.indexOf(" ") + 1);
}
