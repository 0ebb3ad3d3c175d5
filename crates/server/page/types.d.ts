// Ways into `protocol.d.ts`, which `npm run typecheck` generates from the published schema.

import type { Command, Image, ProofFinding, Record as Event, Request, ServerFrame } from "./protocol.js";

export type * from "./protocol.js";
export type { Event };

export type EventOf<T extends Event["type"]> = Extract<Event, { type: T }>;
export type CommandOf<T extends Command["type"]> = Extract<Command, { type: T }>;
export type FrameOf<T extends ServerFrame["type"]> = Extract<ServerFrame, { type: T }>;
/** On the socket, the event `receipt` comes with its view. */
export type ViewedReceipt = Extract<ServerFrame, { type: "receipt"; view: unknown }>;
export type ViewedDraft = Extract<ServerFrame, { type: "draft_proposed"; view: unknown }>;
export type ViewedQuestion = Extract<ServerFrame, { type: "approval_requested"; view: unknown }>;

export type QueryName = Extract<Request, { type: "query" }>["query"];
export type QueryFields<Q extends QueryName> = Omit<Extract<Request, { query: Q }>, "type" | "query">;
export type ReplyTo<Q extends QueryName> = Extract<ServerFrame, { query: Q }>;

/** What may go inside an element. Strings become text, and the falsy values are left out. */
export type Child = Node | string | false | null | undefined;

export interface TypedMessage {
  text: string;
  images: Image[];
}

/** A request that waits for a person. */
export interface Card {
  node: HTMLElement;
  /** The same after a reload. What is typed for the card is kept under it. */
  key: string;
  /** What waits, as a sentence. */
  notice: string;
  /** How the message box answers this request. */
  typed: { placeholder: string; answer(text: string): Promise<unknown> };
  /** What Esc does, if anything. */
  escape?(): unknown;
  /** Takes the controls away when nobody answered. */
  withdraw(): void;
}

/** Both sides of a file that a draft changes. A side is null where the file is absent, or is not text. */
export interface DraftFile {
  draft: string;
  path: string;
  before: string | null;
  after: string | null;
}

/** What the page posts to the editor that frames it. */
export type EditorMessage =
  | { type: "compare"; title: string; files: DraftFile[] }
  | { type: "link"; url: string }
  /** All that there are now. One whose path is among `files` is about the draft's side of that file. */
  | { type: "findings"; session: string | null; workspace: string; findings: ProofFinding[]; files: DraftFile[] };
