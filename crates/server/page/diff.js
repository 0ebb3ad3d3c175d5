// Unified diffs, with line numbers and the changed part of a line marked.

/** @import { Change, Child, FileDiff } from "./types.js" */

import { badge, el } from "./dom.js";

/** A diff with no more changed lines than this is shown without being asked for. */
const SHORT_DIFF_LINES = 40;

/** @typedef {{ lines_added?: number, lines_removed?: number }} Counts */

/** @param {Counts[]} files */
export function isShort(files, limit = SHORT_DIFF_LINES) {
  const lines = files.reduce((sum, file) => sum + (file.lines_added ?? 0) + (file.lines_removed ?? 0), 0);
  return lines <= limit;
}

/** @param {Counts} counts */
export function diffStat({ lines_added = 0, lines_removed = 0 }) {
  const added = lines_added > 0 && el("span", "added", `+${lines_added}`);
  return el("span", "stat", added, lines_removed > 0 && el("span", "removed", `−${lines_removed}`));
}

/** @param {FileDiff} file */
export function diffView({ hunks, change, renamed_from }) {
  if (!hunks && renamed_from) return el("p", "hint", "Only its name changed.");
  if (!hunks) return el("p", "hint", `The file was ${change}. It is binary, empty or too large to show.`);
  const view = el("div", "diff");
  /** @type {{ before: number, after: number } | undefined} */
  let next;
  const lines = hunks.replace(/\r?\n$/, "").split(/\r?\n/);
  for (const [index, line] of lines.entries()) {
    const [sign, hunk] = [line[0], /^@@ -(\d+)\S* \+(\d+)/.exec(line)];
    if (hunk) {
      if (next) view.append(el("div", "gap", "⋯"));
      next = { before: Number(hunk[1]), after: Number(hunk[2]) };
    } else if (sign === "+" || sign === "-" || sign === " ") {
      const row = el("div", { "+": "added", "-": "removed", " ": "" }[sign], el("span", "sign", sign));
      row.append(el("span", "", ...marked(line.slice(1), counterpart(lines, index))));
      row.dataset.before = next && sign !== "+" ? String(next.before++) : "";
      row.dataset.after = next && sign !== "-" ? String(next.after++) : "";
      view.append(row);
    } else {
      view.append(el("div", "gap remark", line.replace(/^\\ /, "")));
    }
  }
  return view;
}

/**
 * Where exactly one line replaced another, the other one.
 * @param {string[]} lines
 * @param {number} index
 */
function counterpart(lines, index) {
  const removed = lines[index]?.[0] === "-" ? index : index - 1;
  const signs = [-1, 0, 1, 2].map((offset) => lines[removed + offset]?.[0] ?? " ").join("");
  return /^[^-]-\+[^+]$/.test(signs) ? lines[removed === index ? index + 1 : removed]?.slice(1) : undefined;
}

/**
 * @param {string} text
 * @param {string | undefined} other
 */
function marked(text, other) {
  if (other === undefined) return [text];
  const [own, theirs] = [[...text], [...other]];
  const shorter = Math.min(own.length, theirs.length);
  let [head, tail] = [0, 0];
  while (head < shorter && own[head] === theirs[head]) head += 1;
  while (head + tail < shorter && own.at(-1 - tail) === theirs.at(-1 - tail)) tail += 1;
  if (head + tail === 0) return [text];
  const part = (/** @type {number} */ from, /** @type {number} */ to) => own.slice(from, to).join("");
  return [part(0, head), el("mark", "", part(head, own.length - tail)), part(own.length - tail, own.length)];
}

/**
 * A file's name and counts, which open to show what `load` gives.
 * @param {Counts & { path: string, change: Change, renamed_from?: string | null }} file
 * @param {() => Node | Promise<Node>} load
 * @param {Child[]} badges
 */
export function fileRow(file, load, ...badges) {
  const { path, change, renamed_from } = file;
  const name = el("code", "", renamed_from ? `${renamed_from} → ${path}` : path);
  const kind = renamed_from ? badge("renamed") : change !== "modified" && badge(change);
  const row = el("details", "file", el("summary", "", el("span", "name", name, kind, ...badges), diffStat(file)));
  row.ontoggle = async () => {
    if (!row.open || row.children.length > 1) return;
    const content = await load();
    if (row.children.length === 1) row.append(content);
  };
  return row;
}

/**
 * @param {FileDiff[]} files
 * @param {() => Promise<FileDiff[]>} [whole] The same files, where `files` may lack some of their lines.
 */
export function fileList(files, whole) {
  const open = isShort(files);
  return el(
    "div",
    "files",
    ...files.map((file, index) =>
      Object.assign(
        fileRow(file, async () => diffView((await whole?.())?.[index] ?? file)),
        { open },
      ),
    ),
  );
}
