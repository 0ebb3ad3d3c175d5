// The receipt, with each file's diff, and undo.

/** @import { EventOf, FileDiff, ReceiptCheck, ReceiptFile } from "./types.js" */

import { checkResult } from "./call.js";
import { diffView, fileList, fileRow, isShort } from "./diff.js";
import { badge, button, el, note, section, sentence } from "./dom.js";
import { counted, duration, usageText } from "./format.js";
import { query, send } from "./socket.js";

const VERDICTS = /** @type {const} */ ({
  passed: ["Checks passed", "good"],
  failed: ["Checks failed", "bad"],
  unverified: ["Unverified: no check vouches for this", "warn"],
});

/** @param {EventOf<"receipt">} receipt */
export function receiptCard(receipt) {
  const { status = "unverified", title, files = [], checks = [], flags = [], repair_rounds = 0 } = receipt;
  const changed = files.filter((file) => file.change !== "untouched");
  const [verdict, tone] = VERDICTS[status];
  const heading = title ?? `${counted(changed.length, "file")} changed`;
  const code = (/** @type {string} */ text) => el("code", "", text);
  const totals = [
    usageText(receipt.usage ?? {}),
    duration(receipt.seconds ?? 0),
    repair_rounds > 0 && counted(repair_rounds, "repair round"),
  ];
  return el(
    "article",
    { className: `card receipt ${status}`, ariaLabel: `Receipt: ${heading}` },
    el("div", "head", el("div", "eyebrow", "Receipt", badge(verdict, tone)), el("h2", "", heading)),
    el(
      "div",
      "body",
      ...flags.map((flag) => note("warning", sentence(flag))),
      files.length > 0 && fileRows(receipt, files),
      section("Checks", checks.map(check)),
      section("Added to the plan", (receipt.amendments ?? []).map(code)),
      section("Refused", (receipt.refusals ?? []).map(sentence)),
      section("For you to check", receipt.manual_checks ?? []),
      section("Ran outside the sandbox, where undo cannot reach", (receipt.unconfined_commands ?? []).map(code)),
    ),
    el(
      "div",
      "footer totals",
      el("p", "hint", totals.filter(Boolean).join(" · ")),
      changed.length > 0 && button("Undo…", offerUndo, "small undo"),
    ),
  );
}

/**
 * @param {EventOf<"receipt">} receipt
 * @param {ReceiptFile[]} files
 */
function fileRows({ seq, title }, files) {
  /** @type {Promise<{ files: FileDiff[] }> | undefined} */
  let diffs;
  const load = async (/** @type {string} */ path) => {
    diffs ??= query("diff", { receipt: seq ?? null });
    diffs.catch(() => (diffs = undefined));
    const diff = (await diffs).files.find((file) => file.path === path);
    return diff ? diffView(diff) : el("p", "hint", "This change has been undone.");
  };
  const row = (/** @type {ReceiptFile} */ file) => {
    if (file.change === "untouched") {
      return el("div", "file untouched", el("code", "", file.path), badge("planned, but not changed", "warn"));
    }
    return fileRow(file, () => load(file.path), ...(title && !file.planned ? [badge("not in the plan", "warn")] : []));
  };
  const list = el("div", "files", ...files.map(row));
  // A long session has many receipts, and only those that come into view are worth a query.
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    for (const details of list.querySelectorAll("details")) details.open = true;
  });
  if (isShort(...files)) observer.observe(list);
  return list;
}

/** @param {ReceiptCheck} check */
function check({ command, before, after, waiver }) {
  const results = [el("span", "hint", "before"), checkResult(before), el("span", "hint", "after"), checkResult(after)];
  const waived = waiver && badge(waiver === "skip" ? "skipped" : "known to fail", "warn");
  return el("div", "row", el("code", "", command), waived, el("span", "results", ...results));
}

/** Shows what undo would do, and does it if the person agrees. */
export async function offerUndo() {
  const { files, conflicts } = await query("undo_preview");
  const dialog = el("dialog", { ariaLabel: "Undo", onclose: () => dialog.remove() });
  const undo = () => {
    dialog.close();
    return send({ type: "undo" });
  };
  const keep = button(files.length > 0 ? "Keep the changes" : "Close", () => dialog.close());
  keep.autofocus = true;
  dialog.append(
    el("h2", "", files.length > 0 ? "Undo the last turn that changed files?" : "There is nothing to undo"),
    el(
      "div",
      "body",
      files.length > 0 && fileList(files),
      section(
        "Changed since, so left as they are",
        conflicts.map((path) => el("code", "", path)),
      ),
    ),
    el("div", "actions", files.length > 0 && button(`Restore ${counted(files.length, "file")}`, undo, "primary"), keep),
  );
  document.body.append(dialog);
  dialog.showModal();
}
