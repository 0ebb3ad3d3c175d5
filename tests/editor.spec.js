// `signoff acp`, driven by the official client, which also checks every message against the protocol's schema.

import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";

import * as acp from "@agentclientprotocol/sdk";
import { expect } from "@playwright/test";

import {
  BROKEN,
  CODEMOD,
  FIXED,
  PAUSE,
  PARTLY_PROVEN,
  PLAN_AND_BUILD,
  PROVING,
  call,
  fix,
  propose,
  read,
  say,
  shell,
  stop,
  test,
  write,
} from "./stage.js";

const { agent, client } = acp.methods;
const NEVER = new Promise(() => {});

class Editor {
  updates = [];
  asked = [];

  /** `answers` are the options that the person picks, or functions that give them. After them, the person is silent. */
  static async start(stage, answers = []) {
    const editor = new Editor();
    editor.process = stage.start("acp");
    const stream = acp.ndJsonStream(Writable.toWeb(editor.process.stdin), Readable.toWeb(editor.process.stdout));
    const connection = acp
      .client({ name: "test" })
      .onNotification(client.session.update, ({ params }) => void editor.updates.push(params.update))
      .onRequest(client.session.requestPermission, async ({ params }) => {
        editor.asked.push(params);
        const answer = answers.shift();
        const optionId = typeof answer === "function" ? await answer() : answer;
        if (!optionId) return NEVER;
        return { outcome: optionId === "cancelled" ? { outcome: "cancelled" } : { outcome: "selected", optionId } };
      })
      .connect(stream);
    Object.assign(editor, { agent: connection.agent, cwd: stage.cwd });
    editor.introduction = await editor.agent.request(agent.initialize, { protocolVersion: acp.PROTOCOL_VERSION });
    return editor;
  }

  async newSession(mcpServers = []) {
    const session = await this.agent.request(agent.session.new, { cwd: this.cwd, mcpServers });
    this.sessionId = session.sessionId;
    return session;
  }

  request(method, params) {
    return this.agent.request(agent.session[method], { sessionId: this.sessionId, ...params });
  }

  async prompt(text, ...more) {
    return (await this.request("prompt", { prompt: [{ type: "text", text }, ...more] })).stopReason;
  }

  of(kind) {
    return this.updates.filter((update) => update.sessionUpdate === kind);
  }

  text(kind = "agent_message_chunk") {
    return this.of(kind).reduce((text, update) => text + update.content.text, "");
  }
}

async function open(stage, replies, answers, scene) {
  await stage.set(replies, scene);
  const editor = await Editor.start(stage, answers);
  editor.session = await editor.newSession();
  return editor;
}

test("plan, approval, build and undo", async ({ stage }) => {
  const todos = call("todo_write", { todos: [{ content: "Fix it", status: "in_progress" }] });
  const editor = await open(stage, [[read("calc.py")], [propose()], [todos, fix], [say("Fixed.")]], ["build", "undo"]);
  expect(editor.introduction).toMatchObject({ protocolVersion: 1, agentCapabilities: { loadSession: true } });
  expect(editor.session.modes.currentModeId).toBe("plan");

  expect(await editor.prompt("Fix total")).toBe("end_turn");
  expect(stage.file("calc.py")).toBe(FIXED);
  expect(editor.asked).toHaveLength(1);
  expect(JSON.stringify(editor.asked[0].toolCall)).toMatch(/Count the last number too.*one short.*calc\.py/);
  expect(editor.of("current_mode_update")).toMatchObject([{ currentModeId: "build" }]);
  expect(editor.of("plan")).toMatchObject([{ entries: [{ content: "Fix it", status: "in_progress" }] }]);
  const diff = { type: "diff", path: join(stage.cwd, "calc.py"), oldText: BROKEN, newText: FIXED };
  expect(editor.of("tool_call_update").flatMap((update) => update.content)).toContainEqual(diff);
  expect(editor.text()).toMatch(/Fixed\..*Receipt: passed/s);
  expect(editor.of("usage_update").at(-1).used).toBeGreaterThan(0);

  expect(await editor.prompt("/undo")).toBe("end_turn");
  expect(stage.file("calc.py")).toBe(BROKEN);
  const lastStatus = new Map(editor.updates.filter((it) => it.status).map((it) => [it.toolCallId, it.status]));
  for (const { toolCallId } of editor.of("tool_call")) expect(lastStatus.get(toolCallId)).toMatch(/completed|failed/);
});

test("proof has a row, and its findings link to their lines", async ({ stage }) => {
  const editor = await open(stage, PARTLY_PROVEN, ["build"], { config: PROVING });
  expect(await editor.prompt("Fix total")).toBe("end_turn");
  const { toolCallId } = editor.of("tool_call").find(({ title }) => title.startsWith("Proving"));
  const updates = editor.of("tool_call_update").filter((update) => update.toolCallId === toolCallId);
  expect(JSON.stringify(updates[0])).toContain("Experiment 1 of");
  expect(updates.at(-1).status).toBe("completed");
  expect(editor.text()).toContain("## Receipt: passed\n\n**Partly proven**");
  expect(editor.text()).toContain(`](file://${stage.cwd}/calc.py#L`);
  expect(editor.text()).toContain("> It is \\<b\\>trivial\\</b\\>.");
});

test("undo asks again if another turn ends meanwhile, leaves files out, and can be redone", async ({ stage }) => {
  const writes = (...paths) => [paths.map((path) => call("write_file", { path, content: "New\n" })), [say("Done.")]];
  const runTurn = async () => expect(await stage.run("run", "--mode", "accept-edits", "Go")).toBe(0);
  const present = () => ["a", "b", "c"].filter((path) => existsSync(join(stage.cwd, path)));
  const undoAfterAnotherTurn = () => runTurn().then(() => "undo");
  const answers = [undoAfterAnotherTurn, "choose", "leave", "restore", "redo"];
  const editor = await open(stage, [...writes("a"), ...writes("b", "c")], answers);
  await runTurn();

  expect(await editor.prompt("/undo")).toBe("end_turn");
  const titles = ["Undo the changes to 1 file", "Undo the changes to 2 files", "Restore b?", "Restore c?"];
  expect(editor.asked.map(({ toolCall }) => toolCall.title)).toEqual(titles);
  expect(present()).toEqual(["a", "b"]);

  expect(await editor.prompt("/redo")).toBe("end_turn");
  expect(present()).toEqual(["a", "b", "c"]);
  expect(editor.text()).toContain("Redone");
});

async function openDraft(stage, replies, answers) {
  const editor = await open(stage, replies, answers);
  await editor.request("setMode", { modeId: "draft" });
  return editor;
}

test("a draft is revised, has a file left out, and is applied", async ({ stage }) => {
  const replies = [[read("calc.py")], [fix], [say("Fixed.")], [write("NOTES.md", "Notes\n")], [say("Noted.")]];
  const editor = await openDraft(stage, replies, ["revise", "choose", "leave", "take", "apply"]);
  expect(await editor.prompt("Fix total")).toBe("end_turn");
  expect(editor.asked[0].toolCall.content).toContainEqual(expect.objectContaining({ type: "diff", newText: FIXED }));
  expect(stage.file("calc.py")).toBe(BROKEN);

  expect(await editor.prompt("Add notes")).toBe("end_turn");
  expect((await stage.requests())[3]).toContain("Add notes");
  expect(editor.asked.slice(2, 4).map(({ toolCall }) => toolCall.title)).toEqual(["Apply NOTES.md?", "Apply calc.py?"]);
  expect(editor.asked[4].options[0].name).toBe("Apply 1 of 2 files");
  expect([stage.file("calc.py"), existsSync(join(stage.cwd, "NOTES.md"))]).toEqual([FIXED, false]);
  expect(editor.text()).toContain("Receipt: ");
});

test("a kept draft is listed, meets a conflict, and is resolved by the agent", async ({ stage }) => {
  const mine = BROKEN.replace("range(n)", "range(int(n))");
  const again = call("edit_file", { path: "calc.py", old_string: "int(n)", new_string: "int(n) + 1" });
  const replies = [[read("calc.py")], [fix], [say("Fixed.")], [read("calc.py")], [again], [say("Resolved.")]];
  const editor = await openDraft(stage, replies, ["keep", "resolve", "apply"]);
  expect(await editor.prompt("Fix total")).toBe("end_turn");
  expect(await editor.prompt("/drafts")).toBe("end_turn");
  const [, id] = editor.text().match(/- `(\S+)` Fix total/);

  writeFileSync(join(stage.cwd, "calc.py"), mine);
  expect(await editor.prompt(`/drafts ${id}`)).toBe("end_turn");
  expect(JSON.stringify(editor.asked[1].toolCall)).toContain("Conflicts");
  expect(stage.file("calc.py")).toContain("range(int(n) + 1)");
});

test("a rejected plan is revised after the next prompt", async ({ stage }) => {
  const replies = [[read("calc.py")], [propose()], ...PLAN_AND_BUILD.slice(1)];
  const editor = await open(stage, replies, ["reject", "ask", "once"]);
  expect(await editor.prompt("Fix total")).toBe("end_turn");
  expect(stage.file("calc.py")).toBe(BROKEN);
  expect(await stage.requests()).toHaveLength(2);
  expect(await editor.prompt("Keep it short")).toBe("end_turn");
  expect((await stage.requests())[2]).toContain("Keep it short");
  expect(editor.asked[2].toolCall.content).toContainEqual(expect.objectContaining({ type: "diff", newText: FIXED }));
  expect(stage.file("calc.py")).toBe(FIXED);
});

test("a question keeps the plan, whose edits are shown as a diff", async ({ stage }) => {
  const edits = [{ path: "calc.py", old_string: "range(n)", new_string: "range(n + 1)" }];
  const replies = [[propose({ edits })], [say("Only whole numbers.")], [say("Fixed.")]];
  const editor = await open(stage, replies, ["reject", "build"]);
  expect(await editor.prompt("Fix total")).toBe("end_turn");
  expect(await editor.prompt("Does this cover inf?")).toBe("end_turn");
  expect(editor.asked[1].toolCall.content).toContainEqual(expect.objectContaining({ type: "diff", newText: FIXED }));
  expect(stage.file("calc.py")).toBe(FIXED);
  expect(await editor.prompt("/check")).toBe("end_turn");
  expect(editor.text()).toContain("Only what is new");
});

test("modes, models, permissions and questions", async ({ stage }) => {
  const question = call("ask_user", { question: "Which name?", options: ["sum"] });
  const replies = [[shell("touch a")], [shell("touch a")], [shell("rm a")], [question], [say("Good.")]];
  const editor = await open(stage, replies, ["session", "no", "text"]);
  await editor.request("setMode", { modeId: "ask" });
  const { configOptions } = await editor.request("setConfigOption", { configId: "model", value: "test/other" });
  expect(configOptions.map((option) => option.currentValue)).toEqual(["ask", "test/other"]);

  expect(await editor.prompt("Go")).toBe("end_turn");
  expect(editor.asked.map(({ toolCall }) => toolCall.title).join()).toMatch(/^[^,]*touch a,[^,]*rm a,Which name\?$/);
  expect(stage.file("a")).toBe("");
  expect(await editor.prompt("Call it triangle")).toBe("end_turn");
  expect(editor.text()).toContain("Good.");
  expect((await stage.requests()).at(-1)).toContain("Call it triangle");
});

test("cancel ends the prompt, and a dropped request approves nothing", async ({ stage }) => {
  const editor = await open(stage, [[say("Thinking"), PAUSE], ...PLAN_AND_BUILD], ["cancelled"]);
  const prompt = editor.prompt("Hello");
  await expect.poll(() => editor.text()).toContain("Thinking");
  await editor.agent.notify(agent.session.cancel, { sessionId: editor.sessionId });
  expect(await prompt).toBe("cancelled");

  expect(await editor.prompt("Fix total")).toBe("cancelled");
  expect(stage.file("calc.py")).toBe(BROKEN);
});

test("cancel gives a steering prompt back, and starts no turn for it", async ({ stage }) => {
  const editor = await open(stage, [[say("Thinking"), PAUSE], [say("Never.")]]);
  const first = editor.prompt("Hello");
  await expect.poll(() => editor.text()).toContain("Thinking");
  const second = editor.prompt("And fix it");
  await editor.request("setMode", { modeId: "plan" });
  await editor.agent.notify(agent.session.cancel, { sessionId: editor.sessionId });
  expect(await Promise.all([first, second])).toEqual(["cancelled", "cancelled"]);
  expect(editor.text()).toContain("This was not sent:\n\n```\nAnd fix it\n```");
  expect(await stage.requests()).toHaveLength(1);
});

test("a command's row has its description, the command, and its output", async ({ stage }) => {
  const editor = await open(stage, [[shell("echo $((6 * 7))", { description: "Multiply" })], [say("Done.")]]);
  await editor.prompt("Go");
  const texts = editor
    .of("tool_call_update")
    .at(-1)
    .content.map(({ content }) => content.text);
  expect(texts).toEqual(["Multiply\n\n```\necho $((6 * 7))\n```", "```\n42\n```"]);
});

test("built-in commands are listed, and so is a file that is added later", async ({ stage }) => {
  const editor = await open(stage, [[say("Hello.")]]);
  const names = () => (editor.of("available_commands_update").at(-1)?.availableCommands ?? []).map(({ name }) => name);
  await expect.poll(names).toEqual(expect.arrayContaining(["review", "commit", "pr", "init", "check", "drafts"]));
  mkdirSync(join(stage.cwd, ".signoff/commands"), { recursive: true });
  writeFileSync(join(stage.cwd, ".signoff/commands/ship.md"), "Ship it");
  await editor.prompt("Hi");
  await expect.poll(names).toContain("ship");
  expect(new Set(names()).size).toBe(names().length);
});

test("sessions are listed for any folder, or for all", async ({ stage }) => {
  const editor = await open(stage, [[say("One.")], [say("Two.")]]);
  await editor.prompt("Here");
  editor.cwd = join(stage.cwd, "other");
  mkdirSync(editor.cwd);
  await editor.newSession();
  await editor.prompt("There");

  const later = await Editor.start(stage);
  const listed = async (cwd) => (await later.request("list", { cwd })).sessions.map((it) => [it.title, it.cwd]);
  expect(await listed(editor.cwd)).toEqual([["There", editor.cwd]]);
  expect(await listed(undefined)).toEqual([
    ["There", editor.cwd],
    ["Here", stage.cwd],
  ]);
});

test("a loaded session is replayed, and asks again what was waiting", async ({ stage }) => {
  const first = await open(stage, [[say("Looking."), read("calc.py")], ...PLAN_AND_BUILD.slice(1)]);
  first.prompt("Fix total").catch(() => "the process is killed");
  await expect.poll(() => first.asked.length).toBe(1);
  await stop(first.process, "SIGKILL");

  const second = await Editor.start(stage, ["build"]);
  const { sessions } = await second.request("list", { cwd: stage.cwd });
  expect(sessions).toMatchObject([{ sessionId: first.sessionId, title: "Fix total" }]);
  second.sessionId = first.sessionId;
  await second.request("load", { cwd: stage.cwd, mcpServers: [] });
  expect([second.text("user_message_chunk"), second.text()]).toEqual(["Fix total", "Looking."]);
  await expect.poll(() => second.text()).toContain("Receipt: passed");
  expect(second.asked).toHaveLength(1);
  expect(stage.file("calc.py")).toBe(FIXED);
});

test("the editor's MCP servers and linked files reach the model", async ({ stage }) => {
  await stage.set([[call("mcp__notes__lookup", {})], [say("Found it.")]]);
  const editor = await Editor.start(stage, ["once"]);
  const [args, env] = [[join(import.meta.dirname, "mcp-server.js")], [{ name: "NOTE", value: "buy milk" }]];
  await editor.newSession([{ name: "notes", command: process.execPath, args, env }]);
  await editor.request("setMode", { modeId: "ask" });
  const link = { type: "resource_link", name: "calc.py", uri: `file://${stage.cwd}/calc.py` };
  expect(await editor.prompt("Look at", link)).toBe("end_turn");
  expect((await stage.requests()).at(-1)).toMatch(/sum\(range\(n\)\).*buy milk/s);
});

test("what goes wrong is an error that says why, and the agent goes on", async ({ stage }) => {
  const editor = await open(stage, [[{ fail: [401, "bad key"] }], [say("Hello.")]]);
  await expect(editor.request("new", { cwd: "here", mcpServers: [] })).rejects.toThrow("absolute");
  await expect(editor.request("load", { sessionId: "nosuch", cwd: stage.cwd, mcpServers: [] })).rejects.toThrow(
    "nosuch",
  );
  await expect(editor.request("setMode", { modeId: "yolo" })).rejects.toThrow("accept-edits");
  await expect(editor.prompt("/undo")).rejects.toThrow("nothing to undo");
  await expect(editor.prompt("Hi")).rejects.toThrow("bad key");
  expect(await editor.prompt("Hi")).toBe("end_turn");

  await editor.request("close");
  await expect(editor.prompt("Hi")).rejects.toThrow("not open");
  editor.process.stdin.end();
  expect(await once(editor.process, "exit")).toEqual([0, null]);
});

test("the lines that a question left out can be asked for", async ({ stage }) => {
  const editor = await open(stage, [[propose()], [fix], [CODEMOD], [say("Done.")]], ["build", "show-all", "put_back"]);
  await editor.prompt("Fix total");
  const hasLastLine = ({ toolCall }) => JSON.stringify(toolCall).includes("last line of 3");
  expect(editor.asked.map(hasLastLine)).toEqual([false, false, true]);
  expect(existsSync(join(stage.cwd, "big3.txt"))).toBe(false);
});
