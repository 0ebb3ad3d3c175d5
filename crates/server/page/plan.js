// The plan card: what would be built, the ways to answer, and afterwards the answer that was given.
//
// Every way to answer sends what the card shows: the plan as edited, its waivers, its options and the comments.

/** @import { Card, Child, EventOf, Finding, Plan, Waiver } from "./types.js" */

import { runIfCommand } from "./commands.js";
import { badge, button, el, fill } from "./dom.js";
import { Markdown } from "./markdown.js";
import { PlanChecks } from "./plan-checks.js";
import { PlanEditor } from "./plan-editor.js";
import { planAccess, planChanges } from "./plan-facts.js";
import { PlanOptions, wayToBuild } from "./plan-options.js";
import { Review, givenFeedback } from "./review.js";
import { Refused, send } from "./socket.js";
import { isNo, isYes } from "./typed.js";
import { Unsent } from "./unsent.js";
import { words } from "./words.js";

/** @typedef {"plan" | "review" | "editor"} View */

/** @implements {Card} */
export class PlanCard {
  notice = "A plan waits for your approval.";
  typed = {
    placeholder: "Ask about the plan, say what to change, or “yes” to approve it",
    answer: (/** @type {string} */ text) => {
      if (isYes(text)) return this.#approve();
      return isNo(text) && this.#review.isEmpty ? this.#drop() : this.#reject(text);
    },
  };
  /** @type {string} Shared by the cards of one plan, which comes back after a question or a stop. */
  key;
  /** @type {string} Shared by a plan's revisions too, until one is approved or dropped. */
  #thread;
  /** @type {"open" | "set aside" | "decided"} */
  #standing = "open";
  /** @type {View | undefined} */
  #drawnView;
  #requestId;
  #proposed;
  #findings;
  #view;
  /** @type {PlanChecks} */
  #checks;
  #options;
  #editor;
  #review;
  #markdown = new Markdown();
  #status = el("span");
  #title = el("h2");
  #instructions = el("div", "instructions");
  #facts = el("div", "facts");
  #body = el("div", "body", this.#instructions, this.#facts);
  #footer = el("div", "footer");
  #approveButton = button("", () => this.#approve(), "primary");
  #discardButton = button("Discard my edits", () => this.#editor.discard(), "link");
  node = el(
    "article",
    { className: "card plan open", tabIndex: -1 },
    el("div", "head", el("div", "eyebrow", "Plan", this.#status), this.#title),
    this.#body,
    this.#footer,
  );

  /**
   * @param {{ request_id: string, plan: Plan, findings: Finding[] }} proposal
   * @param {PlanCard} [earlier]
   */
  constructor({ request_id, plan, findings }, earlier) {
    const revised = earlier && earlier.#standing !== "decided" ? earlier : undefined;
    const same = earlier && JSON.stringify(earlier.#proposed) === JSON.stringify(plan) ? earlier : undefined;
    this.#requestId = request_id;
    this.#proposed = plan;
    this.#findings = findings;
    this.key = revised && same ? same.key : request_id;
    this.#thread = revised ? revised.#thread : request_id;
    this.#checks = new PlanChecks(this.#thread, same && same.#checks.runs);
    this.#options = new PlanOptions(this.#thread, request_id);
    this.#review = new Review(this.key, plan.instructions);
    this.#editor = new PlanEditor(this.key, plan, (before, after) =>
      this.#checks.followEdit(before.checks ?? [], after.checks ?? []),
    );
    this.#view = new Unsent(`${this.key}/view`, /** @type {View} */ ("plan"));
    this.#view.watch(() => this.#draw());
    this.#editor.watch(() => this.#draw());
    this.#options.watch(() => fill(this.#approveButton, this.#options.label));
  }

  /**
   * Shows how a check does before the change.
   * @param {EventOf<"check_started" | "check_finished">} run
   * @returns Whether the check is this plan's.
   */
  showCheck(run) {
    this.#checks.showRun(run);
    return this.#proposed.checks?.includes(run.command);
  }

  /** @param {EventOf<"plan_resolved">} response */
  resolve({ by, approved, mode, plan, model, fresh_context, feedback, comments = [], waivers = {} }) {
    const given = givenFeedback((plan ?? this.#proposed).instructions, feedback, comments);
    if (approved) {
      const way = wayToBuild(mode ?? "build").toLowerCase();
      const how = [way, plan && "as edited", model && `with ${model}`, fresh_context && "in a fresh context"];
      const text = `Approved${by === "flag" ? " by a flag" : ""}: ${how.filter(Boolean).join(", ")}`;
      this.#close("decided", badge(text, "good"));
    } else if (by === "person" && (given.length > 0 || plan)) {
      this.#close("set aside", badge(comments.length > 0 ? "Changes requested" : "You replied", "warn"), ...given);
    } else if (by === "person") {
      this.#close("decided", badge("Dropped", "warn"));
    } else if (by === "nobody") {
      const apply = button("Approve and build", () => send({ type: "apply_plan", plan: this.#proposed }), "primary");
      this.#close("decided", badge("Saved, not approved", "warn"), el("div", "actions saved", apply));
    } else {
      return this.withdraw();
    }
    this.#showSettled(plan ?? this.#proposed, waivers, !approved && by === "person");
  }

  withdraw() {
    this.#close("set aside", badge("Withdrawn"));
    this.#showSettled(this.#proposed, {}, true);
  }

  /**
   * @param {"set aside" | "decided"} standing
   * @param {Node} status
   * @param {Child[]} footer
   */
  #close(standing, status, ...footer) {
    this.#standing = standing;
    this.node.classList.remove("open");
    fill(this.#status, status);
    fill(this.#footer, ...footer);
  }

  /**
   * @param {Plan} plan
   * @param {Record<string, Waiver>} waivers
   * @param {boolean} isFolded
   */
  #showSettled(plan, waivers, isFolded) {
    fill(this.#instructions, this.#markdown.node);
    this.#showPlan(plan, waivers);
    if (!isFolded) return;
    const fold = el("details", "fold", el("summary", "", "Show the plan"));
    this.#body.replaceWith(fold);
    fold.append(this.#body);
  }

  /**
   * @param {Plan} plan
   * @param {Record<string, Waiver>} [waivers] Those of a settled card.
   */
  #showPlan(plan, waivers) {
    this.node.ariaLabel = `Plan: ${plan.title}`;
    this.#markdown.set(plan.instructions);
    this.#checks.show(plan.checks ?? [], waivers);
    fill(this.#title, plan.title);
    // The editor's text holds all but the waivers.
    if (!waivers && this.#view.value === "editor") return fill(this.#facts, this.#checks.node);
    const findings = plan === this.#proposed ? this.#findings : [];
    fill(this.#facts, ...planChanges(plan, this.#proposed), this.#checks.node, ...planAccess(plan, findings));
  }

  #draw() {
    if (this.#standing !== "open") return;
    const [view, { plan, isEdited }] = [this.#view.value, this.#editor];
    const edited = isEdited ? [this.#discardButton, badge("Edited by you", "warn")] : [];
    fill(this.#status, ...edited, badge("Waiting for you", "accent"));
    this.#showPlan(plan);
    this.#review.show(plan.instructions);
    if (view !== this.#drawnView) this.#drawControls((this.#drawnView = view));
  }

  /** @param {View} view */
  #drawControls(view) {
    const [editor, review, options] = [this.#editor, this.#review, this.#options];
    const back = button("Back", () => this.#goTo("plan"), "quiet");
    if (view === "review") {
      const reject = button("Send feedback", () => this.#sendFeedback(), "primary");
      fill(this.#instructions, el("p", "hint", "Choose a line to comment on it."), review.lines);
      return fill(this.#footer, review.field, el("div", "actions", reject, back));
    }
    const others = [
      button("Request changes", () => this.#goTo("review")),
      button(words.actions.edit_plan.label, () => this.#goTo("editor"), "quiet"),
      button(words.actions.drop_plan.label, () => this.#drop(), "quiet"),
    ];
    const actions = [this.#approveButton, ...(view === "editor" ? [back] : others), options.more];
    fill(this.#instructions, ...(view === "editor" ? [editor.box, editor.problem] : [this.#markdown.node]));
    fill(this.#footer, review.summary, options.ways, el("div", "actions", ...actions));
    if (view === "editor") void editor.load();
  }

  /** @param {View} view */
  async #goTo(view) {
    // Outside the editor, there is no way to show a text that is no plan.
    await (view === "editor" ? this.#editor.load() : this.#editor.edited());
    this.#view.value = view;
    if (view === "editor") this.#editor.box.setSelectionRange(0, 0);
    ({ plan: this.#approveButton, review: this.#review.box, editor: this.#editor.box })[view].focus();
  }

  async #approve() {
    const edited = await this.#editor.edited();
    const shown = edited ?? this.#proposed;
    const { feedback, comments } = this.#review.written(shown.instructions);
    // An approval carries comments, but no feedback.
    const instructions = `${shown.instructions}\n\nThe user adds: ${feedback}`;
    const plan = feedback ? { ...shown, instructions } : edited;
    const response = { ...this.#options.chosen, waivers: this.#checks.waivers(), plan, comments };
    await send({ type: "plan_response", request_id: this.#requestId, approved: true, ...response });
    this.#forget();
  }

  async #drop() {
    await send({ type: "plan_response", request_id: this.#requestId, approved: false });
    this.#forget();
  }

  async #sendFeedback() {
    if (await runIfCommand(this.#review.box)) return;
    if (this.#review.isEmpty && !this.#editor.isEdited) throw new Refused("Write what should be different first.");
    await this.#reject(this.#review.isEmpty ? "See my own version." : "");
  }

  /**
   * Edits, waivers and options stay, since the plan may come back.
   * @param {string} typed What the message box adds to the card's own feedback.
   */
  async #reject(typed) {
    const plan = await this.#editor.edited();
    const response = { plan, ...this.#review.written((plan ?? this.#proposed).instructions, typed) };
    await send({ type: "plan_response", request_id: this.#requestId, approved: false, ...response });
    this.#review.forget();
    this.#view.clear();
  }

  #forget() {
    this.#editor.discard();
    for (const part of [this.#checks, this.#options, this.#review]) part.forget();
    this.#view.clear();
  }
}
