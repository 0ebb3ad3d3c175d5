// The conversation on the page. Replayed and live events take the same path, so a reload shows the same thing.

/** @import { Event, EventOf, Image, Part, Proof, ViewedDraft, ViewedQuestion, ViewedReceipt } from "./types.js" */

import { Call, Check, Experiments, picture } from "./call.js";
import { el, fill, find } from "./dom.js";
import { DraftCard } from "./draft.js";
import { Markdown } from "./markdown.js";
import { PlanCard } from "./plan.js";
import { QuestionCard } from "./question.js";
import { ReceiptCard, refreshReceipts } from "./receipt.js";
import { remark } from "./remarks.js";
import { session } from "./session.js";

const transcript = find("#transcript");
const queued = find("#queued");

/** @type {Map<string, Call>} Unfinished calls, by id. */
const calls = new Map();
/** @type {Map<string, PlanCard | QuestionCard | DraftCard>} Open requests, by id. */
const cards = new Map();
/** @type {PlanCard | undefined} */
let latestPlan;
/** @type {Map<string, DraftCard>} The newest card of each draft, by its id. */
const latestDrafts = new Map();
/** @type {Check | undefined} */
let check;
/** @type {Experiments | undefined} */
let experiments;
/** @type {Reply | undefined} The reply that is streaming in. */
let reply;
let isUsersCommand = false;
let seq = 0;

class Reply {
  text = new Markdown();
  thoughts = el("div", "thoughts");
  #reasoning = el("details", { className: "reasoning", hidden: true }, el("summary", "", "Reasoning"), this.thoughts);
  node = el("div", "reply", el("h2", "unseen", "Signoff said:"), this.#reasoning, this.text.node);

  /** @param {string} text */
  setThoughts(text) {
    this.#reasoning.hidden = !text.trim();
    fill(this.thoughts, text);
  }
}

/** @param {Event} event */
export function show(event) {
  seq = event.seq ?? seq;
  switch (event.type) {
    case "turn_started":
      return startTurn(event);
    case "session_started":
      return dropLiveWork();
    case "turn_finished":
      dropLiveWork();
      withdrawRequests();
      refreshReceipts();
      return add(remark(event));
    case "rewound":
      return rewind(event.to);
    case "user_message":
      showQueued();
      endExperiments();
      return add(bubble(event.text, event.images));
    case "message_queued":
    case "queued_message_dropped":
      return showQueued();

    case "text_delta":
      return streaming().text.set(streaming().text.text + event.text);
    case "reasoning_delta":
      return streaming().setThoughts(streaming().thoughts.textContent + event.text);
    case "text_discarded":
      return dropReply();
    case "assistant_message":
      return finishReply(event.parts);

    case "tool_proposed":
      return propose(event);
    case "tool_decided":
      return calls.get(event.call_id)?.decide(event);
    case "tool_started":
      return calls.get(event.call_id)?.setState("running", event.at);
    case "tool_output":
      return (event.call_id === "check" ? check : calls.get(event.call_id))?.addOutput(event.text);
    case "tool_finished":
      calls.get(event.call_id)?.finish(event);
      return void calls.delete(event.call_id);
    case "check_started":
    case "check_finished":
      return showCheck(event);
    case "proof_started":
      return add((experiments = new Experiments(event)).node);
    case "proof_progress":
      return experiments?.showProgress(event.text);
    case "proof_finished":
      return endExperiments(event.proof);

    case "plan_proposed":
    case "approval_requested":
    case "draft_proposed":
      return raise(event);
    case "plan_resolved":
    case "approval_resolved":
    case "draft_resolved":
      return resolve(event);
    case "draft_opened":
    case "draft_applied":
    case "draft_dropped":
      latestDrafts.get(event.draft_id)?.follow(event);
      return add(remark(event));
    case "receipt":
      return add(new ReceiptCard(/** @type {ViewedReceipt} */ (event)).node);
    case "undone":
      refreshReceipts(true);
      return add(remark(event));
    case "notice":
      // Warnings about settings are given again each time that the session is opened.
      return remark(event)?.textContent === transcript.lastChild?.textContent ? undefined : add(remark(event));
    case "todos_changed":
      // The list itself is shown above the message box.
      return removeAll(".call.todos");
    default:
      return add(remark(event));
  }
}

/** Drops the reply and the output that were streaming in. */
export function dropStreams() {
  dropReply();
  for (const row of [check, ...calls.values()]) row?.dropOutput();
}

function dropReply() {
  reply?.node.remove();
  reply = undefined;
}

/** Messages that steer a running turn stand below it until the turn takes them up. */
function showQueued() {
  const hint = () => el("p", "hint", "The agent gets this at its next step");
  fill(queued, ...session.queued.map(({ text, images }) => el("div", "", bubble(text, images), hint())));
}

/** @param {HTMLElement | null} node */
function add(node) {
  // Settings that were chosen before the first message are no part of the conversation.
  if (!node || (node.className === "divider" && !transcript.hasChildNodes())) return;
  node.dataset.seq = String(seq);
  // The log has a reply only once it is whole, so what happens meanwhile stands before it.
  transcript.insertBefore(node, reply?.node.parentNode ? reply.node : null);
}

/** @param {string} selector */
function removeAll(selector) {
  for (const node of transcript.querySelectorAll(selector)) node.remove();
}

/**
 * @param {string} text
 * @param {Image[]} images
 */
function bubble(text, images = []) {
  return el("div", "user", el("h2", "unseen", "You said:"), ...images.map(picture), text && el("p", "", text));
}

/** @param {EventOf<"turn_started">} event */
function startTurn({ task }) {
  withdrawRequests();
  refreshReceipts();
  removeAll(".actions.saved");
  isUsersCommand = task.kind === "shell";
  if (task.kind === "shell") add(bubble(`!${task.command}`));
}

/** What was under way when a turn or a process ended is not under way now. */
function dropLiveWork() {
  dropReply();
  check?.finish({ output: "The check was cut short." });
  check = undefined;
  endExperiments();
  for (const call of calls.values()) call.setState("waiting");
}

/** @param {Proof} [proof] */
function endExperiments(proof) {
  experiments?.finish(proof);
  experiments = undefined;
}

/** @param {number} to */
function rewind(to) {
  for (const node of /** @type {HTMLElement[]} */ ([...transcript.children])) {
    if (Number(node.dataset.seq) >= to) node.remove();
  }
  refreshReceipts(true);
}

function streaming() {
  if (!reply) add((reply = new Reply()).node);
  return reply;
}

/** @param {Part[]} parts */
function finishReply(parts) {
  const joined = (/** @type {"text" | "reasoning"} */ type) =>
    parts.map((part) => (part.type === type ? part.text : "")).join("");
  const [text, thoughts] = [joined("text"), joined("reasoning")];
  if (!text.trim() && !thoughts.trim()) return dropReply();
  streaming().text.set(text);
  streaming().setThoughts(thoughts);
  reply = undefined;
}

/** @param {EventOf<"tool_proposed">} event */
function propose(event) {
  if (calls.has(event.call_id)) return;
  const call = new Call(event, isUsersCommand);
  call.node.classList.toggle("todos", event.tool === "todo_write");
  calls.set(event.call_id, call);
  add(call.node);
}

/** @param {EventOf<"check_started" | "check_finished">} event */
function showCheck(event) {
  const isOnCard = event.phase === "before" && latestPlan?.showCheck(event);
  if (event.type === "check_finished") {
    check?.finish(event);
    check = undefined;
  } else if (!isOnCard || !session.waiting) {
    add((check = new Check(event)).node);
  }
}

/** @param {EventOf<"plan_proposed" | "approval_requested" | "draft_proposed">} event */
function raise(event) {
  // After a restart a request is raised again. Its card stays, with whatever was typed into it.
  if (cards.has(event.request_id)) return;
  const card = cardOf(event);
  const asks = event.type === "approval_requested" && (event.kind === "question" || event.kind === "directory");
  if (asks || event.type === "plan_proposed") calls.get(event.call_id ?? "")?.node.remove();
  cards.set(event.request_id, card);
  session.waiting = card;
  add(card.node);
}

/** @param {EventOf<"plan_proposed" | "approval_requested" | "draft_proposed">} event */
function cardOf(event) {
  if (event.type === "plan_proposed") return (latestPlan = new PlanCard(event, latestPlan));
  if (event.type === "approval_requested") return new QuestionCard(/** @type {ViewedQuestion} */ (event));
  const card = new DraftCard(/** @type {ViewedDraft} */ (event));
  latestDrafts.get(card.key)?.follow(event);
  latestDrafts.set(card.key, card);
  return card;
}

/** @param {EventOf<"plan_resolved" | "approval_resolved" | "draft_resolved">} event */
function resolve(event) {
  const card = cards.get(event.request_id);
  if (event.type === "plan_resolved" && card instanceof PlanCard) card.resolve(event);
  if (event.type === "approval_resolved" && card instanceof QuestionCard) card.resolve(event);
  if (event.type === "draft_resolved" && card instanceof DraftCard) card.resolve(event);
  cards.delete(event.request_id);
  session.waiting = null;
}

function withdrawRequests() {
  for (const card of cards.values()) card.withdraw();
  cards.clear();
  session.waiting = null;
}
