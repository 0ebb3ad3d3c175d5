// The next message, and one that is on its way. A message that the conversation does not take comes back.

/** @import { Command, Event, Image, TypedMessage } from "./types.js" */

import { session } from "./session.js";
import { send } from "./socket.js";
import { Unsent } from "./unsent.js";

export const text = new Unsent("message", "");
export const images = new Unsent("images", /** @type {Image[]} */ ([]));
/** The key of the card that waited when the text was begun. One that came later is not answered by it. */
export const begunAt = new Unsent("begun at", /** @type {string | null} */ (null));

/** A message that starts a turn is in the log only once the turn has found it fit. `after` is a `seq`. */
const onItsWay = new Unsent("on its way", /** @type {TypedMessage & { after: number } | null} */ (null));
/** Queued messages that were dropped up to this `seq` are dealt with, so no reload or tab brings one back twice. */
const dealtWith = new Unsent("dealt with", /** @type {number | null} */ (null));

/**
 * @param {TypedMessage} message
 * @param {Command} command
 */
export async function sendMessage(message, command = { type: "user_message", ...message }) {
  const [after, startsTurn] = [session.seq, session.turn !== "running"];
  dealtWith.value ??= after;
  await send(command);
  if (startsTurn) onItsWay.value = { ...message, after };
}

/**
 * Must see the event before the session does.
 * @param {Event} event
 * @param {boolean} isLive
 */
export function takeBackRefused(event, isLive) {
  const seq = event.seq ?? 0;
  if (event.type === "queued_message_dropped" && seq > (dealtWith.value ?? (isLive ? 0 : Infinity))) {
    dealtWith.value = seq;
    if (session.queued[0]) handBack(session.queued[0]);
  }
  const sent = onItsWay.value;
  if (!sent || seq <= sent.after) return;
  const hasItsTurn = session.turnStart > sent.after;
  if (event.type === (hasItsTurn ? "user_message" : "message_queued")) onItsWay.clear();
  if (hasItsTurn && (event.type === "turn_finished" || event.type === "session_started")) {
    onItsWay.clear();
    if (event.type === "session_started" || ["failed", "interrupted"].includes(event.outcome)) handBack(sent);
  }
}

/** @param {TypedMessage} message */
function handBack(message) {
  begunAt.clear();
  text.value = [text.value, message.text].filter(Boolean).join("\n\n");
  if (message.images.length > 0) images.value = [...images.value, ...message.images];
}
