// The diffs of a request whose event had no room for all of their lines.

/** @import { FileDiff } from "./types.js" */

import { query } from "./socket.js";

/**
 * Gives what fetches them whole, once. A request that has been answered has only the lines that its event holds.
 * @param {{ request_id: string, files?: FileDiff[], abridged?: string | null }} request
 * @returns {() => Promise<FileDiff[]>}
 */
export function wholeDiffs({ request_id, files = [], abridged }) {
  /** @type {Promise<FileDiff[]> | undefined} */
  let whole = abridged ? undefined : Promise.resolve(files);
  return () =>
    (whole ??= query("request_diff", { request_id }).then(
      (reply) => reply.files,
      () => {
        whole = undefined;
        return files;
      },
    ));
}
