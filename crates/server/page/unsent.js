// The one place for all that a person has half typed or chosen. The page is drawn from this and the session's log.
//
// The browser stores it by session, so it outlasts a reload, and every tab of that session shows the same.

/** What nobody has come back to for this long is deleted. */
const KEPT_MS = 30 * 24 * 60 * 60 * 1000;

/** Stands for the session until its first turn, since a session without a turn is not kept. */
const NEW_SESSION = "new";
const TABLE = "unsent";

/** @typedef {{ value: unknown, at: number }} Entry */

/** @type {Map<string, Entry | undefined>} By `SESSION/NAME`. */
const entries = new Map();
const changes = new EventTarget();
const otherTabs = new BroadcastChannel(TABLE);
let session = new URLSearchParams(location.search).get("session") ?? NEW_SESSION;

otherTabs.onmessage = ({ data: [key, entry] }) => remember(key, entry);
/** Null where the browser stores nothing for this page. Then all lasts as long as the tab. */
const database = await load().catch(() => null);

/** @template T */
export class Unsent {
  #name;
  #empty;

  /**
   * @param {string} name Unique within the session.
   * @param {T} empty
   */
  constructor(name, empty) {
    this.#name = name;
    this.#empty = empty;
  }

  /** @returns {T} */
  get value() {
    const entry = entries.get(`${session}/${this.#name}`);
    return entry ? /** @type {T} */ (entry.value) : this.#empty;
  }

  set value(value) {
    if (value === this.value) return;
    store(`${session}/${this.#name}`, value === this.#empty ? undefined : { value, at: Date.now() });
  }

  clear() {
    this.value = this.#empty;
  }

  /** @param {T} value For the session that the person starts next. */
  leaveForNewSession(value) {
    store(`${NEW_SESSION}/${this.#name}`, { value, at: Date.now() });
  }

  /** @param {(value: T) => void} draw Is called now, and at each change in any tab. */
  watch(draw) {
    changes.addEventListener(this.#name, () => draw(this.value));
    draw(this.value);
  }
}

/**
 * Makes `box` show `text`, and write to it.
 * @template {HTMLTextAreaElement} Box
 * @param {Box} box
 * @param {Unsent<string>} text
 */
export function bind(box, text) {
  // A quick typist may be ahead of the page's start.
  text.value += box.value;
  box.addEventListener("input", () => (text.value = box.value));
  text.watch((value) => box.value === value || (box.value = value));
  return box;
}

/**
 * The session has got its id, and what was typed for it comes along.
 * @param {string} id
 */
export function moveToSession(id) {
  if (id === session) return;
  const former = `${session}/`;
  session = id;
  for (const [key, entry] of [...entries]) {
    if (key.startsWith(`${id}/`)) remember(key, entry);
    if (!key.startsWith(former) || !entry) continue;
    store(`${id}/${key.slice(former.length)}`, entry);
    store(key, undefined);
  }
}

/**
 * @param {string} key
 * @param {Entry | undefined} entry
 */
function store(key, entry) {
  const table = database?.transaction(TABLE, "readwrite").objectStore(TABLE);
  if (entry) table?.put(entry, key);
  else table?.delete(key);
  // Left to itself, a transaction is rolled back if the page is closed just then.
  table?.transaction.commit();
  otherTabs.postMessage([key, entry]);
  remember(key, entry);
}

/**
 * @param {string} key
 * @param {Entry | undefined} entry
 */
function remember(key, entry) {
  entries.set(key, entry);
  if (key.startsWith(`${session}/`)) changes.dispatchEvent(new Event(key.slice(session.length + 1)));
}

async function load() {
  const opening = indexedDB.open("signoff", 1);
  opening.onupgradeneeded = () => opening.result.createObjectStore(TABLE);
  const opened = await resultOf(opening);
  const table = opened.transaction(TABLE, "readwrite").objectStore(TABLE);
  const [keys, stored] = await Promise.all([resultOf(table.getAllKeys()), resultOf(table.getAll())]);
  for (const [index, key] of keys.map(String).entries()) {
    if (Date.now() - stored[index].at > KEPT_MS) table.delete(key);
    else if (!entries.has(key)) entries.set(key, stored[index]);
  }
  return opened;
}

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}
