// Events that take one line of the transcript.

/** @import { Event } from "./types.js" */

import { attemptResults } from "./attempts.js";
import { el, note, output, sentence } from "./dom.js";
import { counted } from "./format.js";
import { modeLabel } from "./words.js";

/** @type {Partial<Record<Extract<Event, { type: "context_reset" }>["cause"], string>>} */
const RESETS = {
  compaction: "The conversation was summarised to free the context window",
  fresh_context: "The build starts from the plan alone",
};

/** @param {Event} event */
export function remark(event) {
  switch (event.type) {
    case "mode_changed":
      return divider(`Mode: ${modeLabel(event.mode)}`);
    case "model_changed":
      return divider(`Model: ${event.model}`);
    case "context_reset":
      return divider(RESETS[event.cause]);
    case "repair_started":
      return divider(`A check fails. Repair round ${event.round} of ${event.of}`);
    case "findings_returned":
      return divider(`Proof has ${counted(event.count, "finding")}, which the builder now gets to cure or answer`);
    case "draft_opened":
      return divider("In a draft. Your files stay as they are");
    case "draft_applied":
      return divider(`Applied to your files: ${counted(event.paths.length, "change")}`);
    case "attempt_started":
      return divider(`Attempt ${event.number} of up to ${event.of}`);
    case "attempt_finished":
      return el("div", "row attempt", el("strong", "", `Attempt ${event.number}`), attemptResults(event));
    case "challenge_written": {
      const paths = event.tests.map(({ path }) => `\`${path}\``).join(", ");
      const wrote = paths ? `wrote ${paths} from your request, without seeing the change` : "wrote no test";
      return note("info", sentence(`The challenge: a fresh agent ${wrote}.`));
    }
    case "challenge_finished":
      return divider(event.findings.length > 0 ? "A test of the challenge fails" : "The challenge's tests pass");
    case "turn_finished":
      return divider(event.outcome === "interrupted" ? "Stopped" : undefined);
    case "notice":
      return note(event.level, sentence(event.text));
    case "error": {
      const reply = event.response_text;
      const details = reply && el("details", "", el("summary", "", "The model's reply"), output(reply));
      return note(event.recovered ? "warning" : "error", sentence(event.message), details);
    }
    case "plan_saved":
      return note("info", "The plan is saved in ", el("code", "", event.path));
    case "changes_put_back": {
      const what = counted(event.paths.length, "file");
      return note("info", `Put back ${what}. The changed content is kept in `, el("code", "", event.saved_in));
    }
    case "undone": {
      const kept = event.conflicts.length > 0 && ` Conflicts, left as they are: ${event.conflicts.join(", ")}.`;
      const files = counted(event.restored.length, "file");
      const done = event.redo ? `Redone: the changes to ${files} are back.` : `Undone: restored ${files}.`;
      return note(kept ? "warning" : "info", done, kept);
    }
    default:
      return null;
  }
}

/** @param {string | undefined} text */
function divider(text) {
  return text ? el("p", "divider", text) : null;
}
