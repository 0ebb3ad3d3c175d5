// What the session's events add up to, apart from the transcript.

/** @import { Card, Event, Mode, Tier, Todo } from "./types.js" */

export const session = {
  title: "",
  workspace: "",
  /** @type {Mode} */
  mode: "plan",
  model: "",
  /** @type {Tier | null} */
  sandbox: null,
  hasPlan: false,
  /** @type {"idle" | "running" | "unfinished"} An unfinished turn can be continued. */
  turn: "idle",
  activity: "",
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
  if (event.type !== "tool_output") [session.activity, session.retryAt] = ["", 0];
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
      break;
    case "turn_started":
      if (event.task.kind === "apply")
        [session.title, session.hasPlan] = [session.title || event.task.plan.title, true];
      session.turn = "running";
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
