// Controls do what they say, by keyboard too.

import { expect } from "@playwright/test";

import { test } from "./browser.js";
import { otherProvider } from "./provider.js";
import { BROKEN, PAUSE, PLAN_AND_BUILD, fix, say, shell } from "./stage.js";

const EDITING = { flags: ["--mode", "accept-edits"] };
const ASKING = { flags: ["--mode", "ask"] };

test("Stop hands a queued message back, once, and starts nothing", async ({ person, page, stage }) => {
  await person.open([[say("Thinking"), PAUSE], [fix]], EDITING);
  await person.say("Look at total");
  await expect(person.conversation).toContainText("Thinking");
  await person.attachImage();
  await person.say("And fix it");
  const other = await person.openSecondTab();
  await expect(other.conversation).toContainText("at its next step");
  await person.press("Stop");

  for (const tab of [person, other]) {
    await tab.hears("Stopped");
    await tab.reload();
    await tab.hears("Stopped");
    await expect(tab.box).toHaveValue("And fix it");
    await expect(tab.conversation).not.toContainText("And fix it");
  }
  await expect(page.getByRole("button", { name: "Remove the image" })).toHaveCount(1);
  expect(await stage.requests()).toHaveLength(1);
  expect(stage.file("calc.py")).toBe(BROKEN);
});

test("Enter in the model picker takes the model that was named", async ({ person, page }) => {
  const provider = await otherProvider({ models: ["a-big-5", "big-5-mini", "big-5", "big-6-mini"] });
  await person.open([], { config: provider.config });
  for (const [typed, model] of [
    ["big-5", "other/big-5"],
    ["5-MINI", "other/big-5-mini"],
    ["other/big-6", "other/big-6"],
  ]) {
    await page.getByRole("button", { name: /^Model:/ }).click();
    await page.keyboard.type(`${typed}\n`);
    await expect(page.getByRole("button", { name: `Model: ${model}`, exact: true })).toBeVisible();
  }
});

test("Always allow needs a rule, and holds in a session that is open already", async ({ person, page, stage }) => {
  const replies = [[say("Ready.")], [shell("touch one")], [say("One.")], [shell("touch two")], [say("Two.")]];
  await person.open(replies, ASKING);
  const other = await person.openSecondTab();
  await other.say("Get ready");
  await other.hears("Ready.");
  await person.say("Go");
  const rules = page.getByRole("textbox", { name: /adds these rules/ });
  await rules.clear();
  await person.press("Always allow");
  await expect(page.getByRole("alert")).toContainText("rule");
  await rules.fill("Bash(touch *)");
  await person.reload();
  await expect(rules).toHaveValue("Bash(touch *)");
  await person.press("Always allow");
  await person.hears("One.");

  await other.say("Your turn");
  await other.hears("Two.");
  expect(stage.has("two")).toBe(true);
});

test("Undo is offered only between turns, and the receipt says what was undone", async ({ person, page, stage }) => {
  await person.open([...PLAN_AND_BUILD, [say("Let me see."), PAUSE]]);
  const [undo, commit] = ["Undo…", "Commit"].map((name) => page.getByRole("button", { name, exact: true }));
  await person.say("Fix total");
  await person.press("Approve and build");
  await expect(undo).toBeVisible();
  await expect(commit).toBeVisible();
  await person.say("Why?");
  await expect(person.conversation).toContainText("Let me see.");
  await expect(undo).toBeHidden();
  await page.keyboard.type("/");
  await expect(page.getByRole("option", { name: /^\/plan/ })).toBeVisible();
  await expect(page.getByRole("option", { name: /^\/undo/ })).toBeHidden();
  await person.box.clear();

  await stage.release();
  await undo.click();
  await person.press("Restore 1 file");
  for (const step of [() => {}, () => person.reload()]) {
    await step();
    await expect(person.receipt).toContainText("Receipt: undone");
    await expect(person.receipt).not.toContainText("Checks passed");
    await expect(person.receipt.locator(".diff")).toHaveCount(0);
    await expect(person.receipt.getByRole("button")).toHaveCount(0);
  }
  await person.inspect("receipt-undone");
});

test("commands are listed as they are now, and a card's fields complete too", async ({ person, page, stage }) => {
  await person.open([[say("Hello.")], [say("Greeted.")], ...PLAN_AND_BUILD]);
  await person.say("Hi");
  await person.hears("Hello.");
  stage.write(".signoff/commands/greet.md", "Greet the neighbours.");
  await page.keyboard.type("/");
  for (const name of ["review", "commit", "pr", "init", "check", "greet"]) {
    await expect(page.getByRole("option", { name: new RegExp(`^/${name}\\b`) })).toHaveCount(1);
  }
  await person.inspect("commands");
  await person.say("/greet");
  await person.hears("Greeted.");
  expect((await stage.requests())[1]).toContain("Greet the neighbours.");

  await person.say("Fix total");
  await person.press("Request changes");
  const feedback = page.getByRole("textbox", { name: "Feedback" });
  await feedback.pressSequentially("/gre");
  await expect(page.getByRole("option", { name: /^\/greet/ })).toBeVisible();
  await feedback.fill("See @test_c");
  await expect(page.getByRole("option", { selected: true, name: "@test_calc.py" })).toBeVisible();
  await person.inspect("card-completion");
  await page.keyboard.press("Tab");
  await person.reload();
  await expect(feedback).toHaveValue("See @test_calc.py ");
});

test("Esc stops from anywhere, and the focus is never dropped", async ({ person, page }) => {
  await person.open([[say("Thinking"), PAUSE], [say("Again"), PAUSE], ...PLAN_AND_BUILD]);
  await page.keyboard.type("Fix total\n");
  await expect(person.conversation).toContainText("Thinking");
  await person.mode.focus();
  for (const key of ["Enter", "Escape"]) await page.keyboard.press(key);
  await expect(page.getByRole("menu")).toBeHidden();
  await expect(page.getByRole("button", { name: "Stop", exact: true })).toBeVisible();
  await person.conversation.focus();
  await page.keyboard.press("Escape");

  const takeUp = page.getByRole("button", { name: "Continue" });
  await takeUp.press("Enter");
  await expect(person.conversation).toContainText("Again");
  await expect(person.box).toBeFocused();
  await page.getByRole("button", { name: "Stop", exact: true }).press("Enter");
  await expect(person.box).toBeFocused();
  await takeUp.press("Enter");

  await expect(person.plans).toContainText("Waiting for you");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("button", { name: "Approve and build" })).toBeFocused();
  await page.keyboard.type("no way");
  await expect(person.box).toHaveValue("no way");
  await person.box.clear();
  for (const key of ["Enter", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("button", { name: "Undo…" }).press("Enter");
  await page.getByRole("button", { name: "Restore 1 file" }).press("Enter");
  await person.hears("Undone");
  await expect(person.box).toBeFocused();
});

test("an answer that comes second is told so in plain words", async ({ person, page }) => {
  let isBehind = false;
  await page.routeWebSocket(/\/ws/, (line) => {
    line.connectToServer().onMessage((frame) => (isBehind && "seq" in JSON.parse(frame)) || line.send(frame));
  });
  await person.open([[shell("touch one")], [say("Made.")]], ASKING);
  await person.say("Go");
  await expect(person.conversation).toContainText("Waiting for you");
  const other = await person.openSecondTab();
  isBehind = true;
  await other.press("Allow once");
  await other.hears("Made.");
  await person.press("Refuse");
  await expect(page.getByRole("alert")).toContainText("answered already");
  await expect(page.getByRole("alert")).not.toContainText("request-");
});
