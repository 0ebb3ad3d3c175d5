// The page's one WebSocket. After a break it asks for what follows the last stored event that it saw.

/** @import { Command, Event, FrameOf, QueryFields, QueryName, ReplyTo, Request, ServerFrame } from "./types.js" */

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 4000;

/** The server said no, and nothing changed. */
export class Refused extends Error {
  /**
   * @param {string} message
   * @param {string} [code]
   */
  constructor(message, code) {
    super(message);
    this.code = code;
  }
}

/** There is no connection, which the page is already saying. */
export class Offline extends Error {}

/**
 * @typedef {object} Listener
 * @property {(event: Event) => void} event
 * @property {(states: FrameOf<"session_states">["states"]) => void} states
 * @property {(about: FrameOf<"about">) => void} connected
 * @property {() => void} closed What was under way is told again after the next connection.
 * @property {(restarted: boolean) => void} lost After a restart the token is void, so there is no further attempt.
 * @property {(why: string) => void} turnedAway The session cannot be opened. The socket goes on without it.
 * @property {() => void} commandSent
 */

const address = new URLSearchParams(location.search);
const token = address.get("token") ?? "";
let session = address.get("session");
/** @type {string | null} The id of a session that has had no turn yet. The server does not keep such a one. */
let unborn = null;
let lastSeq = 0;
let lastId = 0;
let retryMs = FIRST_RETRY_MS;
let maxMessageBytes = Infinity;
/** @type {Listener} */
let listener;
/** @type {WebSocket | undefined} */
let socket;
/** @type {Map<unknown, PromiseWithResolvers<ServerFrame>>} */
const unanswered = new Map();

export const sessionId = () => session;

/** @param {string | null} id Null for a new session. */
export function pageOf(id) {
  const embedded = address.has("embedded") && { embedded: "" };
  return `/?${new URLSearchParams({ token, ...embedded, ...(id && { session: id }) })}`;
}

/** @param {Listener} newListener */
export function connect(newListener) {
  listener = newListener;
  const parameters = new URLSearchParams({ token, ...(session && { session, after: String(lastSeq) }) });
  socket = new WebSocket(`ws://${location.host}/ws?${parameters}`);
  socket.onmessage = (message) => receive(JSON.parse(message.data));
  socket.onclose = reconnect;
  socket.onopen = async () => {
    const about = /** @type {FrameOf<"about">} */ (await ask({ type: "about" }));
    [retryMs, maxMessageBytes] = [FIRST_RETRY_MS, about.max_message_bytes];
    listener.connected(about);
  };
}

async function reconnect() {
  for (const { reject } of unanswered.values()) reject(new Offline());
  unanswered.clear();
  listener.closed();
  // A browser does not say why a WebSocket failed, but the page's own address does.
  const page = await fetch(pageOf(null), { method: "HEAD" }).catch(() => null);
  const restarted = page?.status === 401;
  if (!page?.ok) listener.lost(restarted);
  if (restarted) return;
  setTimeout(connect, retryMs, listener);
  retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS);
}

/** @param {ServerFrame} frame */
function receive(frame) {
  if ("id" in frame) {
    const waiting = unanswered.get(frame.id);
    unanswered.delete(frame.id);
    if ("refused" in frame) waiting?.reject(new Refused(frame.message, frame.code));
    else waiting?.resolve(frame);
  } else if ("refused" in frame) {
    session = null;
    listener.turnedAway(frame.message);
  } else if (frame.type === "session_states") {
    listener.states(frame.states);
  } else {
    const event = /** @type {Event} */ (frame);
    lastSeq = event.seq ?? lastSeq;
    if (event.type === "session_started" && session) session = event.session_id;
    else if (event.type === "session_started") unborn = event.session_id;
    if (event.type === "turn_started") session ??= unborn;
    listener.event(event);
  }
}

/**
 * @param {Command | Request} frame
 * @returns {Promise<ServerFrame>}
 */
export async function ask(frame) {
  if (socket?.readyState !== WebSocket.OPEN) throw new Offline();
  const id = ++lastId;
  const text = JSON.stringify({ ...frame, id }, (_, value) =>
    typeof value === "string" ? value.toWellFormed() : value,
  );
  if (new Blob([text]).size > maxMessageBytes) {
    throw new Refused(`The message is too large: the limit is ${maxMessageBytes >> 20} MiB, images included.`);
  }
  socket.send(text);
  /** @type {PromiseWithResolvers<ServerFrame>} */
  const answer = Promise.withResolvers();
  unanswered.set(id, answer);
  return answer.promise;
}

/** @param {Command} command */
export async function send(command) {
  listener.commandSent();
  await ask(command);
}

/**
 * @template {QueryName} Q
 * @param {Q} name
 * @param {QueryFields<Q>} [fields]
 */
export async function query(name, fields) {
  return /** @type {ReplyTo<Q>} */ (await ask(/** @type {Request} */ ({ type: "query", query: name, ...fields })));
}
