// The packaged extension in a real VS Code build: code-server, driven through its browser window.

import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";

import { expect } from "@playwright/test";

import { BINARIES, BROKEN, CHECK, PARTLY_PROVEN, PROVING, say, test, write } from "./stage.js";

const search = 'command -v "${CODE_SERVER:-code-server}" || true';
const CODE_SERVER = execFileSync("sh", ["-c", search], { encoding: "utf8" }).trim();

test.skip(!CODE_SERVER, "code-server was not found. Install it, or set CODE_SERVER to its path.");
test.use({ viewport: { width: 1400, height: 900 } });

let server;
// Its launcher is a script, so the whole process group is ended.
test.afterEach(() => server?.exitCode === null && process.kill(-server.pid));

/** Installs the extension in a fresh editor, and gives the editor's address. */
async function startEditor(stage, settings) {
  const data = test.info().outputPath("editor");
  const vsix = execFileSync(resolve(import.meta.dirname, "../scripts/vsix"), [join(data, "signoff.vsix")], {
    encoding: "utf8",
    stdio: "pipe",
  }).trim();
  const quiet = {
    "workbench.startupEditor": "none",
    "chat.disableAIFeatures": true,
    "extensions.autoCheckUpdates": false,
  };
  for (const [scope, values] of Object.entries({ User: quiet, Machine: settings })) {
    mkdirSync(join(data, scope), { recursive: true });
    writeFileSync(join(data, scope, "settings.json"), JSON.stringify(values));
  }
  // It needs the Node that was installed beside it.
  const PATH = `${dirname(CODE_SERVER)}:${stage.env.PATH}`;
  const options = { env: { ...stage.env, PATH, EXTENSIONS_GALLERY: "{}" }, stdio: ["ignore", "pipe", "ignore"] };
  const folders = ["--user-data-dir", data, "--extensions-dir", join(data, "extensions")];
  execFileSync(CODE_SERVER, [...folders, "--install-extension", vsix], options);

  const offline = ["--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  const local = ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-workspace-trust"];
  server = spawn(CODE_SERVER, [...folders, ...offline, ...local, stage.cwd], { ...options, detached: true });
  return new Promise((found, failed) => {
    createInterface(server.stdout).on(
      "line",
      (line) => /listening on http/.test(line) && found(/http:\S+/.exec(line)[0]),
    );
    server.on("exit", () => failed(new Error("code-server ended early")));
  });
}

async function openSignoff(page, address) {
  await page.context().route(
    ({ hostname }) => hostname !== "127.0.0.1",
    (route) => route.abort(),
  );
  await page.goto(address);
  await page.getByRole("tab", { name: /^Signoff/ }).click();
  return page.frameLocator("iframe.webview").frameLocator("#active-frame");
}

async function photograph(page, state) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${state}.png`) });
}

test("a draft opens in the diff view, and its findings are problems", async ({ page, stage }) => {
  test.slow();
  const [look, , build, ...rest] = PARTLY_PROVEN;
  await stage.set([look, [...build, write("notes.txt", "Some notes\n")], ...rest, [say("As I said.")]], {
    config: PROVING,
  });
  const settings = {
    "signoff.path": join(BINARIES, "signoff"),
    "signoff.arguments": ["--mode", "draft", "--check", CHECK],
  };
  const view = (await openSignoff(page, await startEditor(stage, settings))).frameLocator("iframe");
  const box = view.getByRole("textbox", { name: "Message" });
  await expect(view.getByRole("button", { name: "Mode: Draft" })).toBeVisible();
  await box.fill("Fix total, and add mean");
  await box.press("Enter");

  await view.getByRole("button", { name: "Compare in the editor" }).click();
  await expect(page.getByRole("tab", { name: /Draft: Fix total/ })).toBeVisible();
  await expect(page.locator(".editor.original").first()).toContainText("sum(range(n))");
  await expect(page.locator(".editor.modified").first()).toContainText("mean");
  await expect(page.locator(".editor.modified").last()).toContainText("Some");
  await page.locator("#status\\.problems").click();
  const problems = page.locator(".markers-panel");
  await expect(problems).toContainText(/calc\.py.*Signoff.*unnoticed_lines.*Ln [56]/s);
  await photograph(page, "vscode-draft");
  expect(stage.file("calc.py")).toBe(BROKEN);

  await box.fill("yes");
  await page.keyboard.press("Enter");
  await expect(view.getByRole("article", { name: /^Receipt:/ })).toContainText("Partly proven");
  expect(stage.file("calc.py")).toContain("def mean");

  await box.fill("Half a thought");
  await page.reload();
  await expect(box).toHaveValue("Half a thought");
  await expect(page.getByRole("button", { name: "Warnings: 1" })).toBeVisible();
  await photograph(page, "vscode-receipt");
});

test("a program that is missing is named, with the remedy", async ({ page, stage }) => {
  await stage.set([]);
  const view = await openSignoff(page, await startEditor(stage, { "signoff.path": join(stage.cwd, "<absent>") }));
  await expect(view.getByRole("alert")).toContainText(/Cannot run .*<absent>.*set signoff\.path/);
});
