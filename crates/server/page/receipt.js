// The receipt's card. It shows the receipt as it stands now, which an undo changes.

/** @import { ReceiptView, ViewedReceipt } from "./types.js" */

import { button, el, fill, whenInView } from "./dom.js";
import { counted } from "./format.js";
import { sendMessage } from "./outbox.js";
import { Files, partOf, verdictOf } from "./report.js";
import { session } from "./session.js";
import { query, send } from "./socket.js";
import { offerUndo } from "./undo.js";
import { words } from "./words.js";

/** Within this time, a replay has usually brought the next receipt, if there is one. */
const REPLAY_GAP_MS = 50;

/** @type {ReceiptCard[]} */
const cards = [];
/** A rewind takes cards off the page. */
const newest = () => cards.findLast((card) => card.node.isConnected);

/** @param {boolean} wasUndone An undo can change any of them. Otherwise only what the newest offers can change. */
export function refreshReceipts(wasUndone = false) {
  for (const card of wasUndone ? cards : [newest()]) card?.refresh();
}

export class ReceiptCard {
  node = el("article", "card receipt");
  #receipt;
  #drawn = "";
  #actions = el("div", "actions");
  #isStale = false;

  /** @param {ViewedReceipt} receipt */
  constructor(receipt) {
    this.#receipt = receipt;
    this.#draw(receipt.view);
    cards.push(this);
  }

  /** What it offers goes at once, and comes back if it still holds. */
  refresh() {
    fill(this.#actions);
    if (this.#isStale) return;
    this.#isStale = true;
    // A long session has many receipts, and only those that come into view are worth a query.
    setTimeout(() => (this === newest() ? this.#ask() : whenInView(this.node, () => this.#ask())), REPLAY_GAP_MS);
  }

  async #ask() {
    this.#isStale = false;
    const [{ seq = null, challenge_tests = [] }, askedAt] = [this.#receipt, session.turnStart];
    const { view, can_undo, can_commit } = await query("receipt", { receipt: Number(seq) });
    this.#draw(view);
    if (this !== newest() || session.turn === "running" || session.turnStart !== askedAt) return;
    const keepTests = button(words.actions.keep_tests.label, () => send({ type: "keep_challenge_tests" }), "small");
    fill(
      this.#actions,
      challenge_tests.length > 0 && can_undo && !session.hasKeptTests && keepTests,
      can_commit && button("Commit", () => sendMessage({ text: "/commit", images: [] }), "small"),
      can_undo && button("Undo…", () => offerUndo(seq), "small"),
    );
  }

  /** @param {ReceiptView} view */
  #draw(view) {
    if (JSON.stringify(view) === this.#drawn) return;
    this.#drawn = JSON.stringify(view);
    const files = new Files(async () => (await query("diff", { receipt: this.#receipt.seq ?? null })).files);
    const parts = view.sections.map((part) => partOf(part, files));
    const title = view.title ?? `${counted(files.count, "file")} changed`;
    this.node.ariaLabel = `Receipt: ${title}`;
    fill(
      this.node,
      el("div", "head", el("div", "eyebrow", view.heading), el("h2", "", title)),
      el("div", "body", verdictOf(view), ...parts),
      el("div", "footer totals", el("p", "hint", view.totals), this.#actions),
    );
  }
}
