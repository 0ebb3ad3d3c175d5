// Undo and redo on the page do what the dialog showed, or ask again.

import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { expect } from "@playwright/test";

import { test } from "./browser.js";
import { BROKEN, FIXED, fix, propose, say, shell, write } from "./stage.js";

const FIX = [[fix], [say("Fixed.")]];
const OTHER = [[write("other.txt", "Theirs\n")], [say("Written.")]];
const EDITING = { flags: ["--mode", "accept-edits"] };

const exists = (stage, path) => existsSync(join(stage.cwd, path));
const runAnotherSession = async (stage) => expect(await stage.run("run", "--mode", "accept-edits", "Go")).toBe(0);

test("a turn that ends while undo waits is shown before it is undone", async ({ person, page, stage }) => {
  await person.open([...FIX, ...OTHER], EDITING);
  await person.say("Fix total");
  await person.hears("Receipt");
  await person.say("/undo");
  await expect(page.getByRole("dialog")).toContainText("calc.py");
  await runAnotherSession(stage);
  await person.press("Restore 1 file");

  await expect(page.getByRole("dialog")).toContainText(/That has changed since it was shown.*other\.txt/);
  await person.inspect("undo-again");
  expect([stage.file("calc.py"), exists(stage, "other.txt")]).toEqual([FIXED, true]);
  await person.press("Restore 1 file");
  await person.hears("Undone: restored 1 file");
  expect([stage.file("calc.py"), exists(stage, "other.txt")]).toEqual([FIXED, false]);

  await person.say("/redo");
  await expect(page.getByRole("dialog")).toContainText(/Redo what was last undone\?.*other\.txt/);
  await person.inspect("redo");
  await person.press("Redo 1 file");
  await person.hears("Redone: the changes to 1 file are back");
  expect(stage.file("other.txt")).toBe("Theirs\n");
});

test("a receipt's button takes back its follow-up but the files left out", async ({ person, page, stage }) => {
  const created = ["&lt;notes.txt", "more.txt"];
  const target_files = [{ path: "calc.py", action: "modify" }, ...created.map((path) => ({ path, action: "create" }))];
  const notes = [created.map((path) => write(path, "Notes\n")), [say("Noted.")]];
  await person.open([[propose({ target_files })], ...FIX, ...notes, ...OTHER]);
  await person.say("Fix total");
  await person.press("Approve and build");
  await person.hears("Receipt");
  await person.say("Go on");
  await person.hears("Noted.");
  await runAnotherSession(stage);

  await person.press("Undo…");
  await expect(page.getByRole("dialog").getByRole("checkbox")).toHaveCount(2);
  await page.getByRole("checkbox", { name: "Restore &lt;notes.txt" }).uncheck();
  await person.inspect("undo-choosing");
  await person.press("Restore 1 file");
  await person.hears("Undone: restored 1 file");
  expect(stage.file("calc.py")).not.toBe(BROKEN);
  expect([...created, "other.txt"].map((path) => exists(stage, path))).toEqual([true, false, true]);
});

test("a blocked turn says so, and is passed over", async ({ person, page, stage }) => {
  await person.open([...FIX, ...OTHER], EDITING);
  await person.say("Fix total");
  await person.hears("Receipt");
  await runAnotherSession(stage);
  writeFileSync(join(stage.cwd, "other.txt"), "Mine\n");

  await person.say("/undo");
  await expect(page.getByRole("dialog")).toContainText(/This turn cannot be undone.*other\.txt/);
  await person.inspect("undo-blocked");
  await person.press("Pass over it");
  await person.press("Restore 1 file");
  await person.hears("Undone: restored 1 file");
  expect([stage.file("calc.py"), stage.file("other.txt")]).toEqual([BROKEN, "Mine\n"]);
});

test("a file that nothing saw being written is marked", async ({ person, page }) => {
  const replies = [[fix, shell("echo made > made.txt")], [say("Done.")]];
  await person.open(replies, { flags: ["--mode", "full"], config: 'sandbox = "off"' });
  await person.say("Go");
  await person.hears("Receipt");
  await person.press("Undo…");
  const marked = page.getByRole("dialog").locator("summary", { hasText: "may hold a change of yours" });
  await expect(marked).toHaveText([/made\.txt/]);
  await person.inspect("undo-unsure");
});

test("the message box takes keys after a dialog was closed by a click", async ({ person, page }) => {
  await person.open(FIX, EDITING);
  await person.say("Fix total");
  await person.hears("Receipt");
  await person.say("/undo");
  await page.getByRole("dialog").getByRole("button", { name: "Cancel" }).click();
  await expect(page.locator("dialog")).toHaveCount(0);
  await page.keyboard.type("One more thing");
  await expect(page.locator("textarea:focus")).toHaveValue("One more thing");
});
