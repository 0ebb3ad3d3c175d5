// The card of a tool call, an amendment, a folder, or the model's own question.

/** @import { Answer, Card, Child, EventOf, ViewedQuestion } from "./types.js" */

import { wholeDiffs } from "./abridged.js";
import { fileList } from "./diff.js";
import { badge, button, el, fill, note, output, sentence } from "./dom.js";
import { counted } from "./format.js";
import { send } from "./socket.js";
import { isNo, isYes } from "./typed.js";
import { Unsent, bind } from "./unsent.js";
import { words } from "./words.js";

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
  #editedRules;
  #status = el("span", "", badge("Waiting for you", "accent"));
  #body = el("div", "body");
  #footer = el("div", "footer");
  #rules = el("textarea", { className: "editor", rows: 1, spellcheck: false });

  /** @param {ViewedQuestion} request */
  constructor(request) {
    this.#request = request;
    this.key = request.request_id;
    this.#editedRules = new Unsent(`${this.key}/rules`, request.kind === "tool" ? request.rules.join("\n") : "");
    const { title, content } = layout(request, bind(this.#rules, this.#editedRules));
    const { heading, choices } = request.view;
    const head = el("div", "head", el("div", "eyebrow", heading, this.#status), el("h2", "", title));
    this.node = el("article", { className: "card question open", tabIndex: -1 }, head, this.#body, this.#footer);
    this.node.ariaLabel = `${heading}: ${title}`;
    this.notice = request.kind === "question" ? "The agent has a question." : "The agent needs your permission.";

    const buttons = choices.map(({ answer, label, detail, text }, index) => {
      const className = index === 0 && request.kind !== "question" ? "primary" : "";
      const choice = button(label, () => this.#answer(answer, text), className);
      return Object.assign(choice, { title: detail });
    });
    fill(this.#body, ...content);
    fill(this.#footer, el("div", "actions", ...buttons));
    if (request.kind === "question") {
      this.typed = { placeholder: "Type your answer", answer: (text) => this.#answer("text", text) };
    } else {
      const yes = choices[0]?.answer ?? "no";
      const no = choices.some(({ answer }) => answer === "put_back") ? "put_back" : "no";
      const answer = (/** @type {string} */ text) =>
        isYes(text) ? this.#answer(yes) : isNo(text) ? this.#answer(no) : this.#answer("no", text);
      this.typed = { placeholder: "“yes” allows it; other text refuses it, and says what to do instead", answer };
    }
  }

  /** @param {EventOf<"approval_resolved">} response */
  resolve({ by, answer, text, rules }) {
    if (by === "withdrawn") return this.withdraw();
    const outcome =
      by === "nobody" ? "Nobody was there to answer" : `${words.outcomes[answer]}${by === "flag" ? " by a flag" : ""}`;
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
   * @param {string | null} [text]
   */
  async #answer(answer, text) {
    const addsRules = this.#request.kind === "tool" && (answer === "session" || answer === "always");
    const rules = addsRules ? this.#rules.value.split("\n").flatMap((rule) => rule.trim() || []) : null;
    await send({ type: "approval_response", request_id: this.key, answer, text: text ?? null, rules });
    this.#editedRules.clear();
  }
}

/**
 * @param {ViewedQuestion} request
 * @param {HTMLElement} rulesEditor
 * @returns {{ title: string, content: Child[] }}
 */
function layout(request, rulesEditor) {
  switch (request.kind) {
    case "tool": {
      const { summary, description, reason, command, access, diff, rules } = request;
      const reach = REACH[access ?? "sandbox"];
      const content = [
        description && el("p", "", `The agent says: ${description}`),
        command && Object.assign(output(command), { className: "output command" }),
        diff && fileList([diff]),
        reach && note("warning", reach),
        el("p", "hint", sentence(reason)),
        rules.length > 0 && el("label", "field", "Allowing for this session, or always, adds these rules", rulesEditor),
      ];
      return { title: summary, content };
    }
    case "amendment": {
      const { files, made_by, view } = request;
      const subject = files.length === 1 ? files[0]?.path : counted(files.length, "file");
      const wider = view.choices.find(({ answer }) => answer === "accept_folder");
      return {
        title: made_by ? `A command changed ${subject}` : `Change ${subject}`,
        content: [
          made_by && el("p", "", el("code", "", made_by)),
          fileList(files, wholeDiffs(request)),
          wider && el("p", "hint", `${wider.label}: `, sentence(wider.detail)),
        ],
      };
    }
    case "directory":
      return {
        title: request.path,
        content: [el("p", "", `The agent says: ${request.reason}`)],
      };
    case "question":
      return { title: request.question, content: [] };
  }
}
