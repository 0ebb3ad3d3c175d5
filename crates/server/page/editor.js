// Inside VS Code, the page hands the editor what that shows better: a draft's diff, and findings at their lines.

/** @import { EditorMessage, Event, ProofFinding, ViewedDraft } from "./types.js" */

import { session } from "./session.js";
import { query, sessionId } from "./socket.js";

/** Whoever frames the page already has its token, so nothing that is posted is a secret from them. */
export const isInEditor = window !== parent;

/** @type {{ draft: ViewedDraft | null, findings: ProofFinding[] }} */
let latest = { draft: null, findings: [] };
let isScheduled = false;

export function startEditorLink() {
  if (!isInEditor) return;
  // An editor's frames may not open windows.
  addEventListener("click", (event) => {
    const link = event.target instanceof Element && event.target.closest("a[target]");
    if (!(link instanceof HTMLAnchorElement)) return;
    event.preventDefault();
    tell({ type: "link", url: link.href });
  });
  void tellFindings();
}

/** @param {Event} event */
export function tellEditorOf(event) {
  if (!isInEditor) return;
  if (event.type === "draft_proposed") {
    latest = { draft: /** @type {ViewedDraft} */ (event), findings: event.receipt?.proof?.findings ?? [] };
  } else if (event.type === "receipt") {
    latest = { draft: null, findings: event.proof?.findings ?? [] };
  } else if (["draft_resolved", "undone", "rewound"].includes(event.type)) {
    latest = { draft: null, findings: [] };
  } else if (event.type !== "turn_started") {
    return;
  }
  // A replay comes in a rush, and only its end matters.
  if (!isScheduled) setTimeout(tellFindings);
  isScheduled = true;
}

/** @param {ViewedDraft} draft */
export async function compareInEditor(draft) {
  const paths = (draft.files ?? []).map(({ path }) => path);
  tell({ type: "compare", title: draft.title ?? "", files: await versions(draft, paths) });
}

async function tellFindings() {
  isScheduled = false;
  const told = latest;
  const paths = [...new Set(told.findings.flatMap(({ path }) => path ?? []))];
  // A replayed draft may be gone by now.
  const files = told.draft ? await versions(told.draft, paths).catch(() => []) : [];
  if (told !== latest) return;
  tell({ type: "findings", session: sessionId(), workspace: session.workspace, findings: told.findings, files });
}

/**
 * Both sides of those `paths` that the draft changes.
 * @param {ViewedDraft} draft
 * @param {string[]} paths
 */
function versions({ draft_id = "", files = [] }, paths) {
  const sides = (/** @type {string} */ path) => query("draft_file", { draft_id, path });
  const changed = files.filter(({ path }) => paths.includes(path));
  return Promise.all(
    changed.map(async ({ path, renamed_from }) => {
      const { before = null, after = null } = await sides(path);
      return {
        draft: draft_id,
        path,
        before: renamed_from ? ((await sides(renamed_from)).before ?? null) : before,
        after,
      };
    }),
  );
}

/** @param {EditorMessage} message */
function tell(message) {
  parent.postMessage(message, "*");
}
