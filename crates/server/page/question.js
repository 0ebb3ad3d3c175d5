// The card of every request but a plan: a tool call, an amendment, a folder, or the model's own question.

/** @import { Answer, Card, Child, EventOf } from "./types.js" */

import { fileList } from "./diff.js";
import { badge, button, el, fill, note, output, sentence } from "./dom.js";
import { counted } from "./format.js";
import { send } from "./socket.js";
import { isNo, isYes } from "./typed.js";

/** @typedef {EventOf<"approval_requested">} Request */
/** @typedef {{ kind: string, title: string, content: Child[], choices: [Answer, string][] }} Layout */

/** @type {{ [answer in Answer]: string }} */
const OUTCOMES = {
  once: "Allowed",
  session: "Allowed for this session",
  always: "Always allowed",
  no: "Refused",
  accept: "Accepted",
  accept_folder: "Accepted, with the folder",
  put_back: "Put back",
  mine: "Kept as your own change",
  text: "Answered",
};

const REACH = {
  sandbox: "",
  network: "It would have the network.",
  host: "It would run outside the sandbox, where undo cannot reach.",
};

/** @implements {Card} */
export class QuestionCard {
  /** @type {Card["typed"]} */
  typed;
  #request;
  #status = el("span", "", badge("Waiting for you", "accent"));
  #body = el("div", "body");
  #footer = el("div", "footer");
  #rules = el("textarea", { className: "editor", rows: 1, spellcheck: false });

  /** @param {Request} request */
  constructor(request) {
    this.#request = request;
    const { kind, title, content, choices } = this.#layout();
    const head = el("div", "head", el("div", "eyebrow", kind, this.#status), el("h2", "", title));
    this.node = el("article", { className: "card question open", tabIndex: -1 }, head, this.#body, this.#footer);
    this.node.ariaLabel = `${kind}: ${title}`;
    this.notice = request.kind === "question" ? "The agent has a question." : "The agent needs your permission.";

    const buttons = choices.map(([answer, label], index) => {
      const text = answer === "text" ? label : undefined;
      return button(
        label,
        () => this.#answer(answer, text),
        index === 0 && request.kind !== "question" ? "primary" : "",
      );
    });
    fill(this.#body, ...content);
    fill(this.#footer, el("div", "actions", ...buttons));
    if (request.kind === "question") {
      this.typed = { placeholder: "Type your answer", answer: (text) => this.#answer("text", text) };
    } else {
      const [yes, no] = [choices[0]?.[0] ?? "no", choices.find(([answer]) => answer === "put_back")?.[0] ?? "no"];
      const answer = (/** @type {string} */ text) =>
        isYes(text) ? this.#answer(yes) : isNo(text) ? this.#answer(no) : this.#answer("no", text);
      this.typed = { placeholder: "“yes” allows it; other text refuses it, and says what to do instead", answer };
    }
  }

  /** @param {EventOf<"approval_resolved">} response */
  resolve({ by, answer, text, rules }) {
    if (by === "withdrawn") return this.withdraw();
    const outcome =
      by === "nobody" ? "Nobody was there to answer" : OUTCOMES[answer] + (by === "flag" ? " by a flag" : "");
    const added = (answer === "session" || answer === "always") && rules?.map((rule) => el("code", "", rule));
    const tone = answer === "no" || answer === "put_back" ? "warn" : "good";
    this.#close(badge(outcome, tone), text && el("p", "feedback", text), ...(added || []));
  }

  withdraw() {
    this.#close(badge("Withdrawn"));
  }

  /**
   * @param {Node} status
   * @param {Child[]} footer
   */
  #close(status, ...footer) {
    this.node.classList.remove("open");
    this.#rules.parentElement?.remove();
    // A call's own row goes on to show what it did. Changes that a command made are shown only here.
    if (this.#request.kind !== "amendment" || !this.#request.made_by) this.#body.remove();
    fill(this.#status, status);
    fill(this.#footer, ...footer.filter(Boolean));
  }

  /**
   * @param {Answer} answer
   * @param {string} [text]
   */
  #answer(answer, text) {
    const addsRules = this.#request.kind === "tool" && (answer === "session" || answer === "always");
    const rules = addsRules ? this.#rules.value.split("\n").flatMap((rule) => rule.trim() || []) : null;
    return send({ type: "approval_response", request_id: this.#request.request_id, answer, text: text ?? null, rules });
  }

  /** @returns {Layout} */
  #layout() {
    const request = this.#request;
    switch (request.kind) {
      case "tool":
        this.#rules.value = request.rules.join("\n");
        return toolLayout(request, this.#rules);
      case "amendment":
        return amendmentLayout(request);
      case "directory":
        return {
          kind: "Folder",
          title: `${request.writable ? "Read and change" : "Read"} ${request.path}`,
          content: [el("p", "", `The agent says: ${request.reason}`)],
          choices: [
            ["session", "Allow for this session"],
            ["no", "Refuse"],
          ],
        };
      case "question":
        return {
          kind: "Question",
          title: request.question,
          content: [],
          choices: [...request.options.map((option) => choice("text", option)), ["no", "Skip the question"]],
        };
    }
  }
}

/**
 * @param {Extract<Request, { kind: "tool" }>} request
 * @param {HTMLElement} rulesEditor
 * @returns {Layout}
 */
function toolLayout({ summary, description, reason, command, access, diff, rules }, rulesEditor) {
  const reach = REACH[access ?? "sandbox"];
  const lasting =
    rules.length > 0 ? [choice("session", "Allow for this session"), choice("always", "Always allow")] : [];
  return {
    kind: "Permission",
    title: summary,
    content: [
      description && el("p", "", `The agent says: ${description}`),
      command && Object.assign(output(command), { className: "output command" }),
      diff && fileList([diff]),
      reach && note("warning", reach),
      el("p", "hint", sentence(reason)),
      rules.length > 0 && el("label", "field", "Allowing for this session, or always, adds these rules", rulesEditor),
    ],
    choices: [["once", "Allow once"], ...lasting, ["no", "Refuse"]],
  };
}

/**
 * @param {Extract<Request, { kind: "amendment" }>} request
 * @returns {Layout}
 */
function amendmentLayout({ files, made_by, folders }) {
  const subject = files.length === 1 ? files[0]?.path : counted(files.length, "file");
  const places = folders.map((folder) => (folder === "*" ? "the top folder" : folder.replace(/\*\*$/, "")));
  const wider = places.length > 0 ? [choice("accept_folder", `Accept all in ${places.join(", ")}`)] : [];
  const refusals = made_by ? [choice("put_back", "Put back"), choice("mine", "That was me")] : [choice("no", "Refuse")];
  return {
    kind: "Outside the plan",
    title: made_by ? `A command changed ${subject}` : `Change ${subject}`,
    content: [made_by && el("p", "", el("code", "", made_by)), fileList(files)],
    choices: [["accept", "Accept"], ...wider, ...refusals],
  };
}

/**
 * @param {Answer} answer
 * @param {string} label
 * @returns {[Answer, string]}
 */
function choice(answer, label) {
  return [answer, label];
}
