// The draft card: finished work with its checks and proof, and what of it goes into the real tree.

/** @import { Card, Child, CommandOf, EventOf, FileDiff, ViewedDraft } from "./types.js" */

import { wholeDiffs } from "./abridged.js";
import { comparison } from "./attempts.js";
import { showDialog } from "./dialog.js";
import { isShort } from "./diff.js";
import { badge, button, el, fill, find, note, section } from "./dom.js";
import { compareInEditor, isInEditor } from "./editor.js";
import { counted } from "./format.js";
import { begunAt } from "./outbox.js";
import { Files, partOf, verdictOf } from "./report.js";
import { Refused, send } from "./socket.js";
import { isNo, isYes } from "./typed.js";
import { Unsent } from "./unsent.js";
import { words } from "./words.js";

/** @typedef {Omit<CommandOf<"draft_response">, "type" | "request_id">} Response */

/** The diff is what is being judged, so far more of it is open at first than on a receipt. */
const OPEN_DIFF_LINES = 400;

const OUTCOMES = /** @type {const} */ ({
  apply: ["Applying", ""],
  revise: ["Changes requested", "warn"],
  resolve: ["Handed to the agent", "warn"],
  switch: ["Set aside for another attempt", ""],
  keep: ["Kept for later", ""],
  drop: ["Dropped", "warn"],
});

/** @implements {Card} */
export class DraftCard {
  notice = "A draft waits for your review.";
  typed = {
    placeholder: "Say what to change in the draft, or “yes” to apply it",
    answer: (/** @type {string} */ text) => {
      if (isYes(text)) return this.#apply();
      return this.#answer(isNo(text) ? { choice: "keep" } : { choice: "revise", feedback: text });
    },
  };
  #draft;
  #leftOut;
  #keepsTests;
  #isOpen = true;
  #files;
  /** @type {Map<string, HTMLInputElement>} Of the files and dependencies, by path. */
  #boxes = new Map();
  #status = el("span", "", badge("Waiting for you", "accent"));
  #body = el("div", "body");
  #footer = el("div", "footer");
  #consequence = el("p", "hint");
  #applyButton = button("", () => this.#apply());
  #resolveButton = button(words.actions.resolve_conflicts.label, () => this.#answer({ choice: "resolve" }), "primary");

  /** @param {ViewedDraft} draft */
  constructor(draft) {
    const { draft_id = "", title = "" } = draft;
    this.key = draft_id;
    this.#draft = draft;
    this.#files = new Files(wholeDiffs(draft));
    this.#leftOut = new Unsent(`draft ${draft_id}/left out`, /** @type {string[]} */ ([]));
    this.#keepsTests = new Unsent(`draft ${draft_id}/keeps tests`, false);
    const head = el("div", "head", el("div", "eyebrow", "Draft", this.#status), el("h2", "", title));
    const properties = { className: "card draft open", tabIndex: -1, ariaLabel: `Draft: ${title}` };
    this.node = el("article", properties, head, this.#body, this.#footer);
    this.#drawBody();
    this.#drawFooter();
    this.#leftOut.watch(() => this.#drawChoice());
  }

  escape() {
    return this.#answer({ choice: "keep" });
  }

  /** @param {EventOf<"draft_resolved">} response */
  resolve({ by, choice, feedback, except = [], keep_tests }) {
    if (by === "withdrawn") return this.withdraw();
    const [text, tone] = OUTCOMES[choice];
    const leftOut = except.map((path) => el("code", "", path));
    this.#close(
      badge(text, tone),
      feedback && el("p", "feedback", feedback),
      section("Left out", leftOut),
      keep_tests && el("p", "hint", "With the challenge's tests."),
      choice === "keep" && this.#reopening(),
    );
  }

  withdraw() {
    this.#close(badge("Kept for later"), this.#reopening());
  }

  /**
   * What became of the draft after this card was answered.
   * @param {EventOf<"draft_opened" | "draft_applied" | "draft_dropped"> | EventOf<"draft_proposed">} event
   */
  follow({ type }) {
    this.#footer.querySelector(".reopening")?.remove();
    if (type === "draft_applied") fill(this.#status, badge("Applied", "good"));
    if (type === "draft_dropped") fill(this.#status, badge("Dropped", "warn"));
    if (type === "draft_proposed" && this.#status.textContent === OUTCOMES.apply[0]) {
      fill(this.#status, badge("Not applied", "warn"));
    }
  }

  #reopening() {
    const open = button("Review it again", () => send({ type: "open_draft", draft_id: this.key }), "small");
    const command = el("code", "", `signoff drafts shell ${this.key}`);
    return el("div", "actions reopening", open, el("span", "hint", "To try it by hand: ", command));
  }

  /**
   * @param {Node} status
   * @param {Child[]} footer
   */
  #close(status, ...footer) {
    this.#isOpen = false;
    this.node.classList.remove("open");
    for (const control of this.#body.querySelectorAll("input, .choice")) control.remove();
    for (const row of this.#body.querySelectorAll(".left-out")) row.classList.remove("left-out");
    const fold = el("details", "fold", el("summary", "", "Show the draft"));
    this.#body.replaceWith(fold);
    fold.append(this.#body);
    fill(this.#status, status);
    fill(this.#footer, ...footer);
  }

  #drawBody() {
    const { view, attempts = [], conflicts = [], challenge_tests = [] } = this.#draft;
    // Files and the challenge's tests have parts of their own, where they can be chosen.
    const parts = view.sections.filter(
      ({ rows }) =>
        !rows.some((row) => row.kind === "file" || (row.kind === "code" && challenge_tests.includes(row.code))),
    );
    const conflict =
      conflicts.length > 0 &&
      note(
        "warning",
        el("strong", "", "You have changed the same lines in "),
        ...conflicts.flatMap((path, index) => [index > 0 && ", ", el("code", "", path)]),
        ". Your files are as you left them. Have the agent make its change again on your version, or leave these out.",
      );
    fill(
      this.#body,
      conflict,
      verdictOf(view),
      comparison(attempts, this.key, (attempt) => this.#answer({ choice: "switch", attempt })),
      ...parts.map((part) => partOf(part, this.#files)),
      this.#changes(),
      this.#challenge(),
      el("p", "hint", view.totals),
    );
  }

  #changes() {
    const { view, files = [], dependencies = [], conflicts = [] } = this.#draft;
    const fileRows = view.sections.flatMap(({ rows }) => rows.filter((row) => row.kind === "file"));
    const warnings = new Map(fileRows.map(({ path, warning }) => [path, warning]));
    const file = (/** @type {FileDiff} */ diff) => {
      const warning = warnings.get(diff.path);
      const badges = [conflicts.includes(diff.path) && badge("conflict", "bad"), warning && badge(warning, "warn")];
      const row = this.#files.row(diff, ...badges);
      row.open = isShort([diff]) || isShort(files, OPEN_DIFF_LINES);
      return this.#choosable(diff.path, row);
    };
    const packages = (/** @type {string} */ path) =>
      this.#choosable(path, el("div", "file untouched", el("code", "", path), badge("installed packages")));
    const missing = fileRows.filter(({ change }) => change === "untouched");
    const compare = isInEditor && button("Compare in the editor", () => compareInEditor(this.#draft), "small choice");
    return el(
      "div",
      "part",
      el("div", "heading", el("h3", "", "Changes"), compare),
      el("div", "files", ...files.map(file), ...dependencies.map(packages)),
      ...missing.map(({ path, warning }) => el("p", "hint", el("code", "", path), ` is ${warning}`)),
    );
  }

  /**
   * @param {string} path
   * @param {HTMLElement} row
   */
  #choosable(path, row) {
    const box = el("input", { type: "checkbox", ariaLabel: `Apply ${path}`, title: words.actions.leave_out.label });
    box.onchange = () => {
      const others = this.#leftOut.value.filter((other) => other !== path);
      this.#leftOut.value = box.checked ? others : [...others, path];
    };
    this.#boxes.set(path, box);
    return el("div", "choosable", box, row);
  }

  #challenge() {
    const { challenge_tests = [] } = this.#draft;
    if (challenge_tests.length === 0) return null;
    const box = el("input", { type: "checkbox", onchange: () => (this.#keepsTests.value = box.checked) });
    this.#keepsTests.watch((value) => (box.checked = value));
    const paths = challenge_tests.map((path) => el("code", "", path));
    return section("The challenge's tests", [...paths, el("label", "choice", box, words.actions.keep_tests.label)]);
  }

  #drawFooter() {
    const { keep_draft, drop_draft } = words.actions;
    const revise = () => {
      begunAt.value = this.key;
      find("#message").focus();
    };
    const confirmDrop = () => {
      const warning = el(
        "p",
        "",
        "Its changes are lost, and undo cannot bring them back. Your files stay as they are.",
      );
      const drop = button(drop_draft.label, () => this.#answer({ choice: "drop" }), "primary");
      showDialog("Drop this draft?", [warning], drop);
    };
    const keep = button(keep_draft.label, () => this.escape(), "quiet");
    keep.ariaKeyShortcuts = "Escape";
    const others = [button("Ask for changes", revise), keep, button(drop_draft.label, confirmDrop, "quiet")];
    fill(this.#footer, this.#consequence, el("div", "actions", this.#resolveButton, this.#applyButton, ...others));
  }

  #drawChoice() {
    if (!this.#isOpen) return;
    const [except, all] = [this.#except(), this.#boxes.size];
    for (const [path, box] of this.#boxes) {
      box.checked = !except.includes(path);
      box.parentElement?.classList.toggle("left-out", !box.checked);
    }
    const hasConflicts = (this.#draft.conflicts ?? []).some((path) => !except.includes(path));
    const { label } = words.actions.apply_draft;
    fill(this.#applyButton, except.length > 0 ? `${label} ${all - except.length} of ${counted(all, "change")}` : label);
    this.#applyButton.disabled = except.length > 0 && except.length === all;
    this.#applyButton.classList.toggle("primary", !hasConflicts);
    this.#resolveButton.hidden = !hasConflicts;
    this.#resolveButton.disabled = !hasConflicts;
    this.#consequence.hidden = except.length === 0;
    fill(
      this.#consequence,
      "The checks saw the whole draft, so they run again on what you apply. The rest is not kept.",
    );
  }

  /** Those that are left out on this card. An earlier card of the draft may have had other files. */
  #except() {
    return this.#leftOut.value.filter((path) => this.#boxes.has(path));
  }

  async #apply() {
    if (this.#applyButton.disabled) throw new Refused("Every file is left out, so there is nothing to apply.");
    const keep_tests = this.#keepsTests.value && Boolean(this.#draft.challenge_tests?.length);
    await this.#answer({ choice: "apply", except: this.#except(), keep_tests });
  }

  /** @param {Response} response */
  #answer(response) {
    return send({ type: "draft_response", request_id: this.#draft.request_id, ...response });
  }
}
