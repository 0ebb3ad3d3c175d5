// Draws a receipt's view: the verdict, the findings, the checks and each file's diff. A draft's card has one too.

/** @import { Child, FileDiff, Location, ReceiptRow, ReceiptSection, ReceiptView } from "./types.js" */

import { diffView, fileRow, isShort } from "./diff.js";
import { badge, button, el, note, section, sentence, whenInView } from "./dom.js";

const TONES = /** @type {const} */ ({ good: "good", bad: "bad", caution: "warn", quiet: "" });

/** @typedef {Extract<ReceiptRow, { kind: "file" }>} FileRow */

/** @param {ReceiptView} view */
export function verdictOf({ verdict, summary, caveat }) {
  return el(
    "div",
    `verdict ${TONES[verdict.tone]}`,
    el("p", "", el("strong", "", verdict.text), ": ", sentence(summary)),
    caveat && el("p", "hint", caveat),
  );
}

/**
 * @param {ReceiptSection} part
 * @param {Files} files
 */
export function partOf({ heading, rows }, files) {
  const fileRows = rows.filter((row) => row.kind === "file");
  if (fileRows.length > 0) return el("div", "part", el("h3", "", heading), files.list(fileRows));
  return section(
    heading,
    rows.map((row) => draw(row, files)),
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

/** A card's files, whose diffs are drawn when one is first opened. */
export class Files {
  #load;
  /** @type {Promise<FileDiff[]> | undefined} */
  #diffs;
  /** @type {Map<string, HTMLDetailsElement>} The rows of those that changed, by path. */
  #rows = new Map();
  /** @type {Map<string, Promise<HTMLElement>>} */
  #views = new Map();

  /** @param {() => Promise<FileDiff[]>} load */
  constructor(load) {
    this.#load = load;
  }

  get count() {
    return this.#rows.size;
  }

  /** @param {FileRow[]} files */
  list(files) {
    const list = el("div", "files", ...files.map((file) => this.#viewRow(file)));
    // A long session has many receipts, and only those that come into view are worth a query.
    if (isShort(files)) whenInView(list, () => this.#rows.forEach((row) => (row.open = true)));
    return list;
  }

  /**
   * @param {Omit<FileDiff, "hunks">} file
   * @param {Child[]} badges
   */
  row(file, ...badges) {
    const row = fileRow(file, () => this.#view(file.path), ...badges);
    this.#rows.set(file.path, row);
    return row;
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
  #viewRow(file) {
    const warnings = file.warning ? [badge(file.warning, "warn")] : [];
    if (file.change === "untouched") return el("div", "file untouched", el("code", "", file.path), ...warnings);
    return this.row(file, ...warnings);
  }

  /** @param {string} path */
  #view(path) {
    this.#diffs ??= this.#load();
    const view =
      this.#views.get(path) ??
      this.#diffs.then((files) => {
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
