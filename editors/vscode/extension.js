// Starts `signoff serve` in the window's folder, and shows its page in the side bar.

/** @import { EditorMessage } from "../../crates/server/page/types.js" with { "resolution-mode": "import" } */

const vscode = require("vscode");

const { framed, problem } = require("./frame.js");
const { Review } = require("./review.js");
const { Server } = require("./server.js");

const VIEW = "signoff.page";
/** The key under which the window remembers the session that it last showed. */
const SESSION = "session";

/** @implements {vscode.WebviewViewProvider} */
class Page {
  #memory;
  #review;
  /** @type {vscode.Webview | undefined} */
  #webview;
  /** @type {InstanceType<typeof Server> | undefined} */
  #server;

  /**
   * @param {vscode.Memento} memory
   * @param {InstanceType<typeof Review>} review
   */
  constructor(memory, review) {
    this.#memory = memory;
    this.#review = review;
  }

  /** @param {vscode.WebviewView} view */
  resolveWebviewView(view) {
    this.#webview = view.webview;
    view.webview.options = { enableScripts: true, enableCommandUris: ["signoff.restart"], localResourceRoots: [] };
    view.webview.onDidReceiveMessage((message) => this.#receive(message));
    view.onDidDispose(() => (this.#webview = undefined));
    return this.#load();
  }

  open() {
    return vscode.commands.executeCommand(`${VIEW}.focus`);
  }

  async newSession() {
    await this.#memory.update(SESSION, undefined);
    await this.#load();
    await this.open();
  }

  async restart() {
    await this.stop();
    await this.#load();
    await this.open();
  }

  async stop() {
    const server = this.#server;
    this.#server = undefined;
    this.#review.clear();
    await server?.stop();
  }

  async #load() {
    if (!this.#webview) return;
    const folder = vscode.workspace.workspaceFolders?.[0];
    if (!folder) return this.#show(problem("Open a folder for Signoff to work in."));
    const settings = vscode.workspace.getConfiguration("signoff");
    const [program, flags] = [settings.get("path", "") || "signoff", settings.get("arguments", [])];
    this.#server ??= new Server(program, flags, folder.uri.fsPath, (why) => {
      this.#server = undefined;
      this.#show(problem(why));
    });
    const served = await this.#server.address;
    if (!served) return;

    const address = new URL(served.search, await reachable(served.origin));
    const session = this.#memory.get(SESSION, "");
    address.searchParams.set("embedded", "");
    if (session) address.searchParams.set("session", session);
    this.#show(framed(address));
  }

  /** @param {string} html */
  #show(html) {
    if (this.#webview) this.#webview.html = html;
  }

  /** @param {EditorMessage} message */
  #receive(message) {
    switch (message.type) {
      case "compare":
        return this.#review.compare(message);
      case "findings":
        this.#review.showFindings(message);
        return this.#memory.update(SESSION, message.session ?? undefined);
      case "link":
        return /^(https?|mailto):/.test(message.url) && vscode.env.openExternal(vscode.Uri.parse(message.url));
    }
  }
}

/**
 * Over SSH or in a container, the desktop editor forwards the port. An editor in a browser would put a proxy in
 * between, under a host name that the server refuses.
 * @param {string} origin
 */
async function reachable(origin) {
  if (vscode.env.uiKind === vscode.UIKind.Web) return origin;
  return (await vscode.env.asExternalUri(vscode.Uri.parse(origin))).toString(true);
}

/** @type {Page | undefined} */
let page;

/** @param {vscode.ExtensionContext} context */
function activate({ subscriptions, workspaceState }) {
  const review = new Review();
  const view = (page = new Page(workspaceState, review));
  subscriptions.push(
    review,
    vscode.window.registerWebviewViewProvider(VIEW, view, { webviewOptions: { retainContextWhenHidden: true } }),
    vscode.commands.registerCommand("signoff.open", () => view.open()),
    vscode.commands.registerCommand("signoff.newSession", () => view.newSession()),
    vscode.commands.registerCommand("signoff.restart", () => view.restart()),
  );
}

function deactivate() {
  return page?.stop();
}

module.exports = { activate, deactivate };
