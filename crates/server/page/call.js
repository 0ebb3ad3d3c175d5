// One line of work in the transcript, a tool call, a check or the experiments, which opens to show its result.

/** @import { Child, EventOf, Image, Proof } from "./types.js" */

import { stopwatch } from "./clock.js";
import { diffStat, diffView, isShort } from "./diff.js";
import { badge, button, el, fill, icon, output, sentence } from "./dom.js";
import { send } from "./socket.js";

/** Live output keeps only its end. The result that replaces it is bounded by the engine. */
const LIVE_OUTPUT_CHARS = 8000;

/** A command that fails is no error of its call. The code is among the notes in brackets that end its result. */
const EXIT_CODE = /(?:^|\n)\[Exit code (-?\d+)\](?:\n\[.*)*\s*$/;

/** The icon of each state, and its name for a screen reader. */
const STATES = {
  waiting: ["circle", "Waiting"],
  running: ["spinner", "Running"],
  done: ["check", "Done"],
  failed: ["cross", "Failed"],
  refused: ["blocked", "Refused"],
};

class Row {
  #mark = el("span", { className: "mark", role: "img" });
  /** @type {HTMLPreElement | undefined} */
  #live;
  #clock = el("span", "hint");
  remark = el("span", "remark");
  body = el("div", "body");

  /** @param {Child[]} label */
  constructor(...label) {
    this.node = el(
      "details",
      "call",
      el("summary", "", this.#mark, el("span", "label", ...label), this.#clock, this.remark),
      this.body,
    );
    this.setState("waiting");
  }

  /**
   * @param {keyof typeof STATES} state
   * @param {number | null} [since] When it began to run.
   */
  setState(state, since) {
    fill(this.#clock, state === "running" && stopwatch(since));
    const [picture = "", name = ""] = STATES[state];
    this.node.dataset.state = state;
    this.#mark.ariaLabel = name;
    fill(this.#mark, icon(picture));
  }

  /** @param {string} text */
  addOutput(text) {
    if (!this.#live) [this.#live, this.node.open] = [this.body.appendChild(outputEnd("")), true];
    fill(this.#live, el("span", "", (this.#live.textContent + text).slice(-LIVE_OUTPUT_CHARS)));
  }

  dropOutput() {
    this.#live?.remove();
    this.#live = undefined;
  }
}

export class Call extends Row {
  #isRefused = false;
  #isUsersOwn;
  #isCommand;
  #input;

  /**
   * @param {EventOf<"tool_proposed">} call
   * @param {boolean} isUsersOwn
   */
  constructor({ agent, summary, arguments: given }, isUsersOwn) {
    super(agent !== "main" && !isUsersOwn && badge(agent), summary);
    const command = given?.command;
    this.#input = output(typeof command === "string" ? `$ ${command}` : JSON.stringify(given, null, 2));
    this.#isUsersOwn = isUsersOwn;
    this.#isCommand = typeof command === "string";
    if (this.#isCommand && typeof given?.description === "string") this.node.title = given.description;
    fill(this.body, this.#input);
  }

  /** @param {EventOf<"tool_decided">} verdict */
  decide({ decision, reason }) {
    if (decision === "allow") return;
    this.#isRefused = true;
    fill(this.remark, badge(decision === "deny" ? "refused" : "blocked: read-only mode", "warn"));
    this.body.append(el("p", "hint", sentence(reason)));
  }

  /** @param {EventOf<"tool_finished">} result */
  finish({ is_error, output: text, diff, images = [] }) {
    if (this.#isRefused) return this.setState("refused");
    const exitCode = this.#isCommand ? Number(EXIT_CODE.exec(text)?.[1] ?? 0) : 0;
    this.setState(is_error || exitCode ? "failed" : "done");
    if (exitCode) fill(this.remark, checkResult(exitCode));
    this.node.open = diff ? isShort([diff]) : this.#isUsersOwn;
    if (diff) fill(this.remark, diffStat(diff));
    const result = text && (is_error || this.#isCommand ? outputEnd(text) : output(text));
    fill(this.body, ...(diff ? [diffView(diff)] : [this.#input, result]), ...images.map(picture));
  }
}

export class Check extends Row {
  #isExpectedToFail;

  /** @param {EventOf<"check_started">} check */
  constructor({ command, phase, at }) {
    super(phase === "before" ? "Check before the change " : "Check ", el("code", "", command));
    this.#isExpectedToFail = phase === "before";
    this.setState("running", at);
    const skip = button("Skip this check", () => send({ type: "skip_check" }), "small");
    this.node.open = true;
    fill(this.body, el("p", "hint", skip));
  }

  /** @param {{ exit_code?: number | null, output: string, unwritten?: string | null }} result */
  finish({ exit_code, output: text, unwritten }) {
    this.setState(exit_code === 0 ? "done" : exit_code == null || unwritten ? "refused" : "failed");
    this.node.open = exit_code !== 0 && !this.#isExpectedToFail;
    fill(this.remark, unwritten ? unwrittenBadge(unwritten) : checkResult(exit_code));
    fill(this.body, outputEnd(text || "No output."));
  }
}

export class Experiments extends Row {
  #progress = el("span");

  /** @param {EventOf<"proof_started">} start */
  constructor({ at }) {
    super("Proving the change");
    this.setState("running", at);
    this.node.open = true;
    const skip = button("Skip the experiments", () => send({ type: "skip_check" }), "small");
    fill(this.body, el("p", "hint", skip, " ", this.#progress));
  }

  /** @param {string} text */
  showProgress(text) {
    fill(this.#progress, text);
  }

  /** @param {Proof} [proof] None if they were cut short. */
  finish(proof) {
    this.setState(proof ? "done" : "refused");
    this.node.open = false;
    fill(this.body, el("p", "hint", sentence(proof?.summary ?? "The experiments were cut short.")));
  }
}

/**
 * Output that opens at its end, where the error or the latest news is.
 * @param {string} text
 */
export function outputEnd(text) {
  return el("pre", { className: "output end", tabIndex: 0 }, el("span", "", text));
}

/** @param {string} path The test file that a check failed for want of. */
export function unwrittenBadge(path) {
  return badge(`cannot run until ${path} is written`);
}

/** @param {number | null | undefined} exitCode */
function checkResult(exitCode) {
  if (exitCode == null) return badge("not run");
  return exitCode === 0 ? badge("passed", "good") : badge(`failed, exit ${exitCode}`, "bad");
}

/** @param {Image} image */
export function picture({ media_type, base64 }) {
  return el("img", { className: "picture", src: `data:${media_type};base64,${base64}`, alt: "Attached image" });
}
