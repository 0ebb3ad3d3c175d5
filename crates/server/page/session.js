// What the session's events add up to, apart from the transcript.

/** @import { Card, Event, Mode, Tier, Todo, TypedMessage } from "./types.js" */

/** @type {Event["type"][]} These do not end a wait. */
const ASIDES = ["tool_output", "message_queued", "mode_changed", "model_changed"];

export const session = {
  /** That of the newest stored event. */
  seq: 0,
  /** The `seq` at which the latest turn started, or 0. */
  turnStart: 0,
  title: "",
  workspace: "",
  /** @type {Mode} */
  mode: "plan",
  model: "",
  /** @type {Tier | null} */
  sandbox: null,
  hasPlan: false,
  /** Those of the latest challenge. */
  hasKeptTests: false,
  /** @type {"idle" | "running" | "unfinished"} An unfinished turn can be continued. */
  turn: "idle",
  activity: "",
  /** When the newest stored event happened, in milliseconds since the Unix epoch. */
  quietSince: 0,
  /** @type {TypedMessage[]} Messages that the running turn has yet to take up. */
  queued: [],
  /** When a failed request is sent again, in milliseconds since the Unix epoch. */
  retryAt: 0,
  /** @type {Card | null} */
  waiting: null,
  /** @type {Todo[]} */
  todos: [],
  window: 0,
  windowUsed: 0,
  usage: {
    requests: 0,
    input_tokens: 0,
    cached_tokens: 0,
    output_tokens: 0,
    cost_usd: /** @type {number | null} */ (0),
  },
};

/** @param {Event} event */
export function apply(event) {
  session.seq = event.seq ?? session.seq;
  if (!ASIDES.includes(event.type)) {
    [session.activity, session.retryAt] = ["", 0];
    if (event.seq) session.quietSince = event.at ?? 0;
  }
  switch (event.type) {
    case "session_started":
      Object.assign(session, { workspace: event.workspace, sandbox: event.sandbox, mode: event.mode });
      [session.model, session.window] = [event.model, event.context_window];
      if (session.turn === "running") session.turn = "unfinished";
      break;
    case "model_changed":
      [session.model, session.window] = [event.model, event.context_window];
      break;
    case "mode_changed":
      session.mode = event.mode;
      break;
    case "user_message":
      session.title ||= event.text.trim().split("\n", 1)[0] ?? "";
      if (event.was_queued) session.queued = session.queued.slice(1);
      break;
    case "message_queued":
      session.queued = [...session.queued, { text: event.text, images: event.images ?? [] }];
      break;
    case "queued_message_dropped":
      session.queued = session.queued.slice(1);
      break;
    case "turn_started":
      session.turnStart = session.seq;
      session.hasKeptTests ||= event.task.kind === "keep_tests";
      if (event.task.kind === "apply")
        [session.title, session.hasPlan] = [session.title || event.task.plan.title, true];
      session.turn = "running";
      break;
    case "draft_proposed":
      [session.turn, session.title] = ["running", session.title || (event.title ?? "")];
      break;
    case "approval_requested":
    case "plan_proposed":
    case "tool_started":
    case "text_delta":
      session.turn = "running";
      break;
    case "activity":
      [session.turn, session.activity] = ["running", event.text];
      break;
    case "retrying":
      session.activity = `${event.reason} (attempt ${event.attempt} of ${event.of})`;
      session.retryAt = Date.now() + event.delay_ms;
      break;
    case "turn_finished":
      session.turn = ["interrupted", "limit_reached", "failed"].includes(event.outcome) ? "unfinished" : "idle";
      break;
    case "plan_resolved":
      session.hasPlan ||= event.approved;
      break;
    case "challenge_written":
      session.hasKeptTests = false;
      break;
    case "todos_changed":
      session.todos = event.todos;
      break;
    case "context_reset":
      session.windowUsed = 0;
      break;
    case "model_used":
      count(event);
      break;
  }
}

/** @param {Extract<Event, { type: "model_used" }>} event */
function count({ agent, usage: { input_tokens = 0, cached_tokens = 0, output_tokens = 0, cost_usd } }) {
  const sum = session.usage;
  sum.requests += 1;
  sum.input_tokens += input_tokens;
  sum.cached_tokens += cached_tokens;
  sum.output_tokens += output_tokens;
  sum.cost_usd = sum.cost_usd === null || cost_usd == null ? null : sum.cost_usd + cost_usd;
  if (agent === "main") session.windowUsed = input_tokens + output_tokens;
}
