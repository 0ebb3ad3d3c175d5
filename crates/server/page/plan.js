// The plan card: what would be built, the ways to answer, and afterwards the answer that was given.

/** @import { Card, Child, CommandOf, EventOf, Finding, Mode, Plan, Target, Waiver } from "./types.js" */

import { unwrittenBadge } from "./call.js";
import { fileList } from "./diff.js";
import { badge, button, el, fill, icon, note, output, section, sentence } from "./dom.js";
import { Markdown } from "./markdown.js";
import { Review, givenFeedback } from "./review.js";
import { query, send } from "./socket.js";
import { isNo, isYes, keepDraft } from "./typed.js";

/** @type {[mode: Mode, label: string, meaning: string][]} */
const WAYS_TO_BUILD = [
  ["build", "Within the plan", "Changes these files and runs these checks. Anything else needs your yes."],
  ["ask", "Ask per step", "Asks before each edit and command."],
  ["accept-edits", "Accept edits", "Edits any file and runs sandboxed commands without asking."],
  ["full", "Full access", "Does anything, with no sandbox."],
];

/** @type {[waiver: Waiver | "", label: string][]} */
const WAIVERS = [
  ["", "Must pass"],
  ["known_to_fail", "Known to fail"],
  ["skip", "Skip"],
];

/** @typedef {Omit<CommandOf<"plan_response">, "type" | "request_id">} Response */

/** @implements {Card} */
export class PlanCard {
  notice = "A plan waits for your approval.";
  typed = {
    placeholder: "Ask about the plan, say what to change, or “yes” to approve it",
    answer: (/** @type {string} */ text) => {
      if (isYes(text)) return this.#approve();
      return isNo(text) ? this.#drop() : this.#reject(text);
    },
  };
  #requestId;
  #plan;
  #findings;
  #status = el("span");
  #title = el("h2");
  #instructions = el("div");
  #facts = el("div", "facts");
  #body = el("div", "body", this.#instructions, this.#facts);
  #footer = el("div", "footer");
  /** @type {Map<string, HTMLElement>} Each check's result before the change, by command. */
  #results = new Map();
  /** @type {Response} */
  #approval = { approved: true, mode: "build", waivers: {} };
  #isOpen = true;
  #markdown = new Markdown();
  #review;
  #feedback = el("textarea", { rows: 2, ariaLabel: "Feedback", placeholder: "What should be different?" });
  node = el(
    "article",
    { className: "card plan open", tabIndex: -1 },
    el("div", "head", el("div", "eyebrow", "Plan", this.#status), this.#title),
    this.#body,
    this.#footer,
  );

  /**
   * @param {{ request_id: string, plan: Plan, findings: Finding[] }} proposal
   * @param {PlanCard} [earlier] If it has the same plan, its checks are not tried again.
   */
  constructor({ request_id, plan, findings }, earlier) {
    if (earlier && JSON.stringify(earlier.#plan) === JSON.stringify(plan)) {
      for (const [command, result] of earlier.#results) {
        this.#results.set(command, /** @type {HTMLElement} */ (result.cloneNode(true)));
      }
    }
    this.#requestId = request_id;
    this.#plan = plan;
    this.#findings = findings;
    this.#review = new Review(plan.instructions, request_id);
    keepDraft(this.#feedback, request_id);
    fill(this.#status, badge("Waiting for you", "accent"));
    this.#showPlan();
    if (this.#feedback.value || this.#review.comments().length > 0) this.#offerReview();
    else this.#offerApproval();
  }

  /**
   * Shows how a check does before the change.
   * @param {EventOf<"check_started" | "check_finished">} check
   * @returns Whether this card lists the check.
   */
  showCheck(check) {
    const slot = this.#results.get(check.command);
    if (!slot) return false;
    if (check.type === "check_started") {
      fill(slot, el("span", "hint", icon("spinner"), " running now"));
    } else {
      const result = resultBefore(check);
      const verdict = check.output ? el("details", "", el("summary", "", result), output(check.output)) : result;
      fill(slot, verdict);
    }
    return true;
  }

  /** @param {Response & { by: EventOf<"plan_resolved">["by"] }} response */
  resolve({ by, approved, mode, plan, model, fresh_context, feedback, comments = [], waivers = {} }) {
    const isEdited = Boolean(plan);
    if (plan) [this.#plan, this.#findings] = [plan, []];
    this.#approval.waivers = waivers;
    if (approved) {
      const way = WAYS_TO_BUILD.find(([known]) => known === (mode ?? "build"))?.[1] ?? "";
      const how = [way, isEdited && "as edited", model && `with ${model}`, fresh_context && "in a fresh context"];
      const text = `Approved${by === "flag" ? " by a flag" : ""}: ${how.filter(Boolean).join(", ").replace(/^./, lower)}`;
      this.#close(badge(text, "good"));
    } else if (by === "person") {
      const given = givenFeedback(this.#plan.instructions, feedback, comments).filter(Boolean);
      const answered = given.length > 0 ? "You replied" : "Dropped";
      this.#close(badge(comments.length > 0 ? "Changes requested" : answered, "warn"), ...given);
      this.#fold();
    } else if (by === "nobody") {
      const apply = button("Approve and build", () => send({ type: "apply_plan", plan: this.#plan }), "primary");
      this.#close(badge("Saved, not approved", "warn"), el("div", "actions saved", apply));
    } else {
      this.withdraw();
    }
  }

  withdraw() {
    this.#close(badge("Withdrawn"));
    this.#fold();
  }

  /**
   * @param {Node} status
   * @param {Child[]} footer
   */
  #close(status, ...footer) {
    this.#isOpen = false;
    this.node.classList.remove("open");
    fill(this.#status, status);
    fill(this.#footer, ...footer);
    this.#showPlan();
  }

  #fold() {
    const fold = el("details", "fold", el("summary", "", "Show the plan"));
    this.#body.replaceWith(fold);
    fold.append(this.#body);
  }

  #showPlan() {
    const { title, instructions, target_files, checks = [], manual_checks = [] } = this.#plan;
    const { commands = [], network_commands = [], hosts = [], host_commands = [] } = this.#plan;
    /** A command is shown once, under its widest access. @type {(list: string[], wider: string[]) => HTMLElement[]} */
    const listed = (list, wider) => list.filter((it) => !wider.includes(it)).map((it) => el("code", "", it));
    const diffs = (this.#plan.edits ?? []).flatMap((edit) => edit.diff ?? []);
    this.node.ariaLabel = `Plan: ${title}`;
    this.#markdown.set(instructions);
    this.#facts.hidden = false;
    fill(this.#title, title);
    fill(this.#instructions, this.#markdown.node);
    fill(
      this.#facts,
      this.#plan.refactor && note("info", "Refactoring: this plan claims that behaviour stays the same."),
      section("Files", target_files.map(target)),
      diffs.length > 0 && el("div", "part", el("h3", "", "Edits"), fileList(diffs)),
      section(
        "Checks",
        checks.map((command) => this.#check(command)),
      ),
      section("Commands", listed(commands, [...network_commands, ...host_commands])),
      section("May use the network", listed(network_commands, host_commands)),
      section("May reach these hosts", listed(hosts, [])),
      section("May run outside the sandbox", listed(host_commands, [])),
      section("For you to check", manual_checks),
      section("Notes", this.#findings.map(finding)),
    );
  }

  /** @param {string} command */
  #check(command) {
    const result = this.#results.get(command) ?? el("div", "result");
    this.#results.set(command, result);
    const waivers = this.#approval.waivers ?? {};
    const given = WAIVERS.find(([waiver]) => waiver === waivers[command]);
    const options = WAIVERS.map(([value, label]) => el("option", { value, selected: value === given?.[0] }, label));
    const choice = el("select", { ariaLabel: `How to treat ${command}` }, ...options);
    choice.onchange = () => {
      if (choice.value) waivers[command] = /** @type {Waiver} */ (choice.value);
      else delete waivers[command];
    };
    return el("div", "row", el("code", "", command), this.#isOpen ? choice : given && badge(lower(given[1])), result);
  }

  #offerApproval() {
    const meaning = el("p", "hint");
    const way = (/** @type {(typeof WAYS_TO_BUILD)[number]} */ [mode, label, text]) => {
      const checked = mode === this.#approval.mode;
      const onchange = () => {
        this.#approval.mode = mode;
        fill(meaning, text);
      };
      if (checked) onchange();
      return el("label", "", el("input", { type: "radio", name: this.#requestId, checked, onchange }), label);
    };
    fill(
      this.#footer,
      el("div", { className: "segments", role: "radiogroup", ariaLabel: "How to build" }, ...WAYS_TO_BUILD.map(way)),
      meaning,
      el(
        "div",
        "actions",
        button("Approve and build", () => this.#approve(), "primary"),
        button("Request changes", () => this.#offerReview()),
        button("Edit", () => this.#offerEditor(), "quiet"),
        button("Drop", () => this.#drop(), "quiet"),
        this.#buildOptions(),
      ),
    );
  }

  #buildOptions() {
    const approval = this.#approval;
    const fresh = el("input", { type: "checkbox", checked: approval.fresh_context ?? false });
    fresh.onchange = () => (approval.fresh_context = fresh.checked);
    const model = el("select", {}, el("option", { value: "" }, "This session's model"));
    model.onchange = () => (approval.model = model.value || null);
    const options = el(
      "details",
      { className: "options", open: Boolean(approval.model || approval.fresh_context) },
      el("summary", "", "Options"),
      el("label", "", "Build with ", model),
      el("label", "", fresh, "Start from the plan alone, without this conversation"),
    );
    const listModels = async () => {
      for (const { model: value } of (await query("models")).models) {
        model.append(el("option", { value, selected: value === approval.model }, value));
      }
    };
    options.addEventListener("toggle", listModels, { once: true });
    return options;
  }

  #offerReview() {
    fill(this.#instructions, el("p", "hint", "Choose a line to comment on it."), this.#review.node);
    const reject = button("Send feedback", () => this.#reject(""), "primary");
    fill(this.#footer, this.#feedback, el("div", "actions", reject, this.#back()));
    this.#feedback.focus();
  }

  async #offerEditor() {
    const { text } = await query("plan_to_text", { plan: this.#plan });
    if (!this.#isOpen) return;
    const editor = el("textarea", {
      className: "editor",
      value: text,
      spellcheck: false,
      ariaLabel: "The plan's text",
    });
    const approve = async () => this.#approve((await query("plan_from_text", { text: editor.value })).plan);
    this.#facts.hidden = true;
    fill(this.#instructions, editor);
    fill(this.#footer, el("div", "actions", button("Approve as edited", approve, "primary"), this.#back()));
    editor.setSelectionRange(0, 0);
    editor.focus();
  }

  #back() {
    const back = () => {
      this.#showPlan();
      this.#offerApproval();
      this.node.focus({ preventScroll: true });
    };
    return button("Back", back, "quiet");
  }

  /** @param {Plan} [edited] */
  #approve(edited) {
    return send({ type: "plan_response", request_id: this.#requestId, ...this.#approval, plan: edited ?? null });
  }

  #drop() {
    return send({ type: "plan_response", request_id: this.#requestId, approved: false });
  }

  /** @param {string} typed What the message box adds to the card's own feedback. */
  #reject(typed) {
    const feedback = `${this.#feedback.value}\n\n${typed}`.trim() || null;
    const comments = this.#review.comments();
    return send({ type: "plan_response", request_id: this.#requestId, approved: false, feedback, comments });
  }
}

/** @param {EventOf<"check_finished">} check */
function resultBefore({ exit_code, unwritten }) {
  if (unwritten) return unwrittenBadge(unwritten);
  return exit_code === 0 ? badge("passes already") : badge(exit_code ? "fails now" : "did not run", "warn");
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

/** @param {string} text */
function lower(text) {
  return text.toLowerCase();
}
