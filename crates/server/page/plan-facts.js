// The lists on a plan's card: all that approval would allow.

/** @import { FileDiff, Finding, Plan, PlannedEdit, Target } from "./types.js" */

import { fileList } from "./diff.js";
import { badge, el, note, section, sentence } from "./dom.js";

/**
 * @param {Plan} plan
 * @param {Plan} proposed Its edits have been vetted, so they have diffs.
 */
export function planChanges({ refactor, target_files, edits = [] }, proposed) {
  const diffs = edits.flatMap((edit) => diffOf(edit, proposed.edits ?? []) ?? []);
  return [
    refactor && note("info", "Refactoring: this plan claims that behaviour stays the same."),
    section("Files", target_files.map(target)),
    diffs.length > 0 && el("div", "part", el("h3", "", "Edits"), fileList(diffs)),
  ];
}

/**
 * @param {Plan} plan
 * @param {Finding[]} findings
 */
export function planAccess(plan, findings) {
  const { commands = [], network_commands = [], hosts = [], host_commands = [], manual_checks = [] } = plan;
  /** A command is shown once, under its widest access. @type {(list: string[], wider: string[]) => HTMLElement[]} */
  const listed = (list, wider) => list.filter((it) => !wider.includes(it)).map((it) => el("code", "", it));
  return [
    section("Commands", listed(commands, [...network_commands, ...host_commands])),
    section("May use the network", listed(network_commands, host_commands)),
    section("May reach these hosts", listed(hosts, [])),
    section("May run outside the sandbox", listed(host_commands, [])),
    section("For you to check", manual_checks.map(sentence)),
    section("Notes", findings.map(finding)),
  ];
}

/**
 * An edit that a person wrote has no diff until it is vetted, so its two texts are shown.
 * @param {PlannedEdit} edit
 * @param {PlannedEdit[]} vetted
 * @returns {FileDiff | null | undefined}
 */
function diffOf(edit, vetted) {
  const { path, old_string, new_string } = edit;
  const same = vetted.find((it) => it.path === path && it.old_string === old_string && it.new_string === new_string);
  if (edit.diff || same) return edit.diff ?? same?.diff;
  /** @type {(sign: string, text: string) => string[]} */
  const signed = (sign, text) => (text ? text.split("\n").map((line) => sign + line) : []);
  const [removed, added] = [signed("-", old_string), signed("+", new_string)];
  const hunks = [...removed, ...added].join("\n");
  return { path, change: "modified", hunks, lines_added: added.length, lines_removed: removed.length };
}

/** @param {Target} target */
function target({ action, path, to }) {
  const tone = /** @type {const} */ ({ create: "good", delete: "bad", modify: "", rename: "" })[action];
  return el("div", "row target", badge(action, tone), el("code", "", to ? `${path} → ${to}` : path));
}

/** @param {Finding} finding */
function finding({ severity, message }) {
  return el("div", "row", severity === "error" && badge("error", "bad"), sentence(message));
}
