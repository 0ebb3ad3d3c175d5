// Draws the receipt's view, with each file's diff.

/** @import { FileDiff, Location, ReceiptRow, ReceiptSection, ViewedReceipt } from "./types.js" */

import { diffView, fileRow, isShort } from "./diff.js";
import { badge, button, el, note, section, sentence } from "./dom.js";
import { counted } from "./format.js";
import { query } from "./socket.js";
import { offerUndo } from "./undo.js";

const TONES = /** @type {const} */ ({ good: "good", bad: "bad", caution: "warn", quiet: "" });

/** @typedef {Extract<ReceiptRow, { kind: "file" }>} FileRow */

/** @param {ViewedReceipt} receipt */
export function receiptCard({ seq, status, view }) {
  const files = new Files(seq ?? null);
  const part = (/** @type {ReceiptSection} */ { heading, rows }) => {
    const fileRows = rows.filter((row) => row.kind === "file");
    if (fileRows.length > 0) return el("div", "part", el("h3", "", heading), files.list(fileRows));
    return section(
      heading,
      rows.map((row) => draw(row, files)),
    );
  };
  const parts = view.sections.map(part);
  const title = view.title ?? `${counted(files.count, "file")} changed`;
  const verdict = el(
    "div",
    `verdict ${TONES[view.verdict.tone]}`,
    el("p", "", el("strong", "", view.verdict.text), ": ", sentence(view.summary)),
    view.caveat && el("p", "hint", view.caveat),
  );
  return el(
    "article",
    { className: `card receipt ${status}`, ariaLabel: `Receipt: ${title}` },
    el("div", "head", el("div", "eyebrow", view.heading), el("h2", "", title)),
    el("div", "body", verdict, ...parts),
    el(
      "div",
      "footer totals",
      el("p", "hint", view.totals),
      files.count > 0 && button("Undo…", () => offerUndo(seq), "small undo"),
    ),
  );
}

/**
 * @param {ReceiptRow} row
 * @param {Files} files
 */
function draw(row, files) {
  switch (row.kind) {
    case "warning":
      return note("warning", row.location && files.link(row.location), row.location && " ", sentence(row.text));
    case "quote":
      return el("blockquote", "claim", sentence(row.text));
    case "check": {
      const results = row.results.map(({ text, tone }) => badge(text, TONES[tone]));
      return el("div", "row", el("code", "", row.command), el("span", "results", ...results));
    }
    case "code":
      return el("code", "", row.code);
    case "file":
      return row.path;
    default:
      return sentence(row.text);
  }
}

/** The receipt's files, whose diffs are fetched when one is first opened. */
class Files {
  #seq;
  /** @type {Promise<{ files: FileDiff[] }> | undefined} */
  #diffs;
  /** @type {Map<string, HTMLDetailsElement>} The rows of those that changed, by path. */
  #rows = new Map();
  /** @type {Map<string, Promise<HTMLElement>>} */
  #views = new Map();

  /** @param {number | null} seq The receipt's. */
  constructor(seq) {
    this.#seq = seq;
  }

  get count() {
    return this.#rows.size;
  }

  /** @param {FileRow[]} files */
  list(files) {
    const list = el("div", "files", ...files.map((file) => this.#row(file)));
    // A long session has many receipts, and only those that come into view are worth a query.
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      for (const row of this.#rows.values()) row.open = true;
    });
    if (isShort(...files)) observer.observe(list);
    return list;
  }

  /**
   * Leads to the line in the file's diff. A file that did not change has none, so it is only named.
   * @param {Location} location
   */
  link({ path, line }) {
    const label = () => el("code", "", line ? `${path}:${line}` : path);
    const link = button(label(), () => this.#reveal(path, line), "location");
    // The files come later on the card.
    queueMicrotask(() => this.#rows.has(path) || link.replaceWith(label()));
    return link;
  }

  /** @param {FileRow} file */
  #row(file) {
    const warnings = file.warning ? [badge(file.warning, "warn")] : [];
    if (file.change === "untouched") return el("div", "file untouched", el("code", "", file.path), ...warnings);
    const row = fileRow(file, () => this.#view(file.path), ...warnings);
    this.#rows.set(file.path, row);
    return row;
  }

  /** @param {string} path */
  #view(path) {
    this.#diffs ??= query("diff", { receipt: this.#seq });
    const view =
      this.#views.get(path) ??
      this.#diffs.then(({ files }) => {
        const diff = files.find((file) => file.path === path);
        return diff ? diffView(diff) : el("p", "hint", "This change has been undone.");
      });
    this.#views.set(path, view);
    view.catch(() => {
      this.#diffs = undefined;
      this.#views.delete(path);
    });
    return view;
  }

  /**
   * @param {string} path
   * @param {number | null | undefined} line
   */
  async #reveal(path, line) {
    const row = this.#rows.get(path);
    if (!row) return;
    const view = await this.#view(path);
    row.append(view);
    row.open = true;
    /** @type {HTMLElement | null} */
    const atLine = view.querySelector(`[data-after="${Number(line)}"]`);
    const target = atLine ?? row;
    target.tabIndex = -1;
    target.scrollIntoView({ block: "center" });
    target.focus({ preventScroll: true });
  }
}
