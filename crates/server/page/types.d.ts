// Ways into `protocol.d.ts`, which `npm run typecheck` generates from the published schema.

import type { Command, Record as Event, Request, ServerFrame } from "./protocol.js";

export type * from "./protocol.js";
export type { Event };

export type EventOf<T extends Event["type"]> = Extract<Event, { type: T }>;
export type CommandOf<T extends Command["type"]> = Extract<Command, { type: T }>;
export type FrameOf<T extends ServerFrame["type"]> = Extract<ServerFrame, { type: T }>;
/** On the socket, the event `receipt` comes with its view. */
export type ViewedReceipt = Extract<ServerFrame, { view: unknown }>;

export type QueryName = Extract<Request, { type: "query" }>["query"];
export type QueryFields<Q extends QueryName> = Omit<Extract<Request, { query: Q }>, "type" | "query">;
export type ReplyTo<Q extends QueryName> = Extract<ServerFrame, { query: Q }>;

/** What may go inside an element. Strings become text, and the falsy values are left out. */
export type Child = Node | string | false | null | undefined;

/** A request that waits for a person. */
export interface Card {
  node: HTMLElement;
  /** What waits, as a sentence. */
  notice: string;
  /** Set if the message box answers this request. */
  typed?: { placeholder: string; answer(text: string): Promise<unknown> };
  /** Takes the controls away when nobody answered. */
  withdraw(): void;
}
