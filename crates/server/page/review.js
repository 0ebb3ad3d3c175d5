// Feedback on a plan: its instructions line by line, each open to a comment.

/** @import { LineComment } from "./types.js" */

import { button, el } from "./dom.js";
import { keepDraft } from "./typed.js";

export class Review {
  /** @type {Map<number, HTMLTextAreaElement>} */
  #boxes = new Map();
  node = el("ol", { className: "review", ariaLabel: "The plan's lines" });

  /**
   * @param {string} instructions
   * @param {string} requestId
   */
  constructor(instructions, requestId) {
    for (const [index, text] of linesOf(instructions).entries()) {
      if (text.trim()) this.node.append(this.#row(index + 1, text, requestId));
    }
  }

  /** @returns {LineComment[]} */
  comments() {
    const comments = [...this.#boxes].map(([line, box]) => ({ line, text: box.value.trim() }));
    return comments.filter(({ text }) => text).sort((a, b) => a.line - b.line);
  }

  /**
   * @param {number} line
   * @param {string} text
   * @param {string} requestId
   */
  #row(line, text, requestId) {
    const box = el("textarea", { rows: 1, ariaLabel: `Comment on line ${line}`, placeholder: "Comment" });
    keepDraft(box, `${requestId} line ${line}`);
    box.hidden = !box.value;
    const start = () => {
      box.hidden = false;
      box.focus();
    };
    this.#boxes.set(line, box);
    const number = el("span", "number", el("span", "unseen", "Comment on line "), `${line} `);
    return el("li", "", button(el("span", "", number, el("span", "", text)), start, "line"), box);
  }
}

/**
 * Feedback as it was given, for a card that is settled.
 * @param {string} instructions
 * @param {string | null | undefined} feedback
 * @param {LineComment[]} comments
 */
export function givenFeedback(instructions, feedback, comments) {
  const lines = linesOf(instructions);
  const quote = (/** @type {LineComment} */ { line, text }) =>
    el("li", "", el("blockquote", "", `Line ${line}: ${lines[line - 1] ?? ""}`), text);
  return [
    feedback && el("p", "feedback", feedback),
    comments.length > 0 && el("ul", "feedback", ...comments.map(quote)),
  ];
}

/** @param {string} text */
function linesOf(text) {
  return text.split(/\r?\n/);
}
