// Drafts in the editor's diff view, and findings as its diagnostics.

/** @import { DraftFile, EditorMessage } from "../../crates/server/page/types.js" with { "resolution-mode": "import" } */

const vscode = require("vscode");

/** Documents of this scheme are read-only. */
const SCHEME = "signoff-draft";

/** @implements {vscode.TextDocumentContentProvider} */
class Review {
  /** @type {Map<string, string>} By URI. */
  #texts = new Map();
  /** @type {vscode.EventEmitter<vscode.Uri>} */
  #changes = new vscode.EventEmitter();
  #diagnostics = vscode.languages.createDiagnosticCollection("signoff");
  onDidChange = this.#changes.event;
  #provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, this);

  /** @param {vscode.Uri} uri */
  provideTextDocumentContent(uri) {
    return this.#texts.get(uri.toString());
  }

  /** @param {Extract<EditorMessage, { type: "compare" }>} draft */
  compare({ title, files }) {
    const sides = files.map((file) => /** @type {const} */ ([this.#side(file, "before"), this.#side(file, "after")]));
    if (sides.length === 1) return vscode.commands.executeCommand("vscode.diff", ...sides.flat(), `Draft: ${title}`);
    const changes = sides.map(([before, after]) => [after, before, after]);
    return vscode.commands.executeCommand("vscode.changes", `Draft: ${title}`, changes);
  }

  /**
   * A finding about no one file has no place in the editor, and stays on its card.
   * @param {Extract<EditorMessage, { type: "findings" }>} message
   */
  showFindings({ workspace, findings, files }) {
    /** @type {[vscode.Uri, vscode.Diagnostic[]][]} */
    const entries = [];
    for (const { path, line, text, code } of findings) {
      if (!path) continue;
      const drafted = files.find((file) => file.path === path);
      const uri = drafted ? this.#side(drafted, "after") : vscode.Uri.joinPath(vscode.Uri.file(workspace), path);
      const row = Math.max((line ?? 1) - 1, 0);
      const range = new vscode.Range(row, 0, row, Number.MAX_SAFE_INTEGER);
      const diagnostic = new vscode.Diagnostic(range, text, vscode.DiagnosticSeverity.Warning);
      entries.push([uri, [Object.assign(diagnostic, { source: "Signoff", code })]]);
    }
    this.clear();
    this.#diagnostics.set(entries);
  }

  clear() {
    this.#diagnostics.clear();
  }

  dispose() {
    for (const part of [this.#provider, this.#diagnostics, this.#changes]) part.dispose();
  }

  /**
   * @param {DraftFile} file
   * @param {"before" | "after"} side
   */
  #side(file, side) {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${file.path}`, query: `${file.draft} ${side}` });
    this.#texts.set(uri.toString(), file[side] ?? "");
    this.#changes.fire(uri);
    return uri;
  }
}

module.exports = { Review };
