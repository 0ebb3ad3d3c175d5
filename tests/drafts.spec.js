// The draft card: until it is applied, the real tree is as it was.

import { expect } from "@playwright/test";

import { test } from "./browser.js";
import { BROKEN, CHECK, FIXED, PROVING, fix, read, say, shell, stop, write } from "./stage.js";

const DRAFTING = { flags: ["--mode", "draft", "--check", CHECK] };
const FIX = [[read("calc.py")], [fix], [say("Fixed.")]];
const FIX_WITH_NOTES = [[read("calc.py")], [fix, write("notes.txt", "Notes\n")], [say("Fixed.")]];
/** Right for the one input of the visible test. */
const LUCKY = "def total(n):\n    return n * 2\n";
const CHALLENGE = 'from calc import total\n\nassert total(4) == 10, f"total(4) is {total(4)}"\n';

const listed = (person) => person.sessions.getByRole("list", { name: "Drafts" }).getByRole("link");

test("a draft shows its diff, checks and proof, and Enter applies it", async ({ person, page, stage }) => {
  await person.open(FIX, { flags: ["--check", CHECK], config: PROVING });
  await person.chooseMode("Draft");
  await expect(person.conversation.getByText("private copy")).toBeVisible();
  await person.say("Fix total");
  await expect(person.draft).toContainText(/Proven.*passes/s);
  await expect(person.draft.locator(".diff .added")).toContainText("range(n + 1)");
  await expect(person.sessions).toContainText("Waiting for you");
  await person.inspect("draft");
  expect(stage.file("calc.py")).toBe(BROKEN);

  await person.box.press("Enter");
  await expect(page.getByRole("button", { name: "Apply", exact: true })).toBeFocused();
  await page.keyboard.press("Enter");
  await person.hears("Receipt: passed");
  await expect(person.drafts).toContainText("Applied");
  await expect(listed(person)).toHaveCount(0);
  await person.inspect("draft-applied");
  expect(stage.file("calc.py")).toBe(FIXED);

  await person.press("Undo…");
  await person.press("Restore 1 file");
  await person.hears("Undone");
  expect(stage.file("calc.py")).toBe(BROKEN);
});

test("text is feedback, and a file that is left out stays out", async ({ person, page, stage }) => {
  await person.open([...FIX_WITH_NOTES, [write("more.txt", "More\n")], [say("Added.")]], DRAFTING);
  await person.say("Fix total");
  await page.getByRole("checkbox", { name: "Apply notes.txt" }).uncheck();
  await person.press("Ask for changes");
  await page.keyboard.type("Add more\n");
  await expect(person.draft).toContainText("more.txt");
  await expect(person.drafts.first()).toContainText(/Changes requested.*Add more/s);
  expect((await stage.requests())[3]).toContain("Add more");

  await person.box.fill("yes");
  await person.reload();
  await expect(page.getByRole("button", { name: "Apply 2 of 3 changes" })).toBeVisible();
  await person.inspect("draft-left-out");
  await person.box.press("Enter");
  await person.hears("Receipt: passed");
  expect([stage.file("calc.py"), stage.has("more.txt"), stage.has("notes.txt")]).toEqual([FIXED, true, false]);
});

test("Esc keeps a draft, which outlives the server, and dropping one asks first", async ({ person, page, stage }) => {
  await person.open(FIX, DRAFTING);
  await person.say("Fix total");
  await expect(person.draft).toBeVisible();
  await page.keyboard.press("Escape");
  await person.hears("Kept for later");
  await person.inspect("draft-kept");
  await person.press("Review it again");
  await person.press("Keep for later");
  await expect(person.draft).toBeHidden();

  await stop(stage.server, "SIGKILL");
  await person.visit(await stage.serve());
  await listed(person).click();
  await person.press("Drop the draft");
  await person.inspect("draft-drop");
  await page.keyboard.press("Escape");
  await person.press("Drop the draft");
  await page.getByRole("dialog").getByRole("button", { name: "Drop the draft" }).click();
  await person.hears("Dropped");
  await expect(listed(person)).toHaveCount(0);
  expect(stage.file("calc.py")).toBe(BROKEN);
});

test("a conflict changes nothing, and the agent resolves it", async ({ person, stage }) => {
  const mine = BROKEN.replace("range(n))", "range(n))  # mine");
  await person.open([...FIX_WITH_NOTES, ...FIX], DRAFTING);
  await person.say("Fix total");
  await expect(person.draft).toBeVisible();
  stage.write("calc.py", mine);
  await person.press("Apply");
  await expect(person.draft).toContainText("You have changed the same lines in calc.py");
  await expect(person.drafts.first()).toContainText("Not applied");
  await person.inspect("draft-conflict");
  expect([stage.file("calc.py"), stage.has("notes.txt")]).toEqual([mine, false]);

  await person.draft.getByRole("button", { name: /^Have the agent resolve/ }).click();
  await expect(person.draft.locator(".diff .added").first()).toContainText("range(n + 1))  # mine");
  await person.press("Apply");
  await person.hears("Receipt: passed");
  expect([stage.file("calc.py"), stage.has("notes.txt")]).toEqual([mine.replace("(n))", "(n + 1))"), true]);
});

test("drafts wait side by side in several sessions", async ({ person, stage }) => {
  await person.open([...FIX, [write("notes.txt", "Notes\n")], [say("Noted.")]], { flags: ["--mode", "draft"] });
  await person.say("Fix total");
  await expect(person.draft).toBeVisible();
  await person.sessions.getByRole("link", { name: "New session" }).click();
  await expect(person.drafts).toHaveCount(0);
  await person.say("Write notes");
  await expect(person.draft).toContainText("notes.txt");
  await expect(listed(person)).toHaveText([/Write notes/, /Fix total/]);
  await person.inspect("drafts-listed", ["desktop"]);
  await person.press("Apply");
  await person.hears("Receipt");
  expect([stage.file("calc.py"), stage.has("notes.txt")]).toEqual([BROKEN, true]);

  await listed(person).filter({ hasText: "Fix total" }).click();
  await expect(person.draft).toContainText("calc.py");
  await expect(person.page.getByRole("alert")).toBeEmpty();
  await person.press("Apply");
  await person.hears("Receipt");
  expect([stage.file("calc.py"), stage.has("notes.txt")]).toEqual([FIXED, true]);
});

test("attempts are compared, and the challenge's tests can be kept", async ({ person, page, stage }) => {
  const challenge = [[write("test_challenge.py", CHALLENGE)], [say("Run: python3 -B test_challenge.py")]];
  const attempt = (text) => [[shell(`printf '${text}' > calc.py`)], [say("Done.")]];
  await person.open([...challenge, ...attempt(LUCKY), [say("It stays.")], ...attempt(FIXED)], {
    flags: [...DRAFTING.flags, "--attempts", "2", "--challenge"],
    config: PROVING,
  });
  await person.say("total(n) sums 1 to n");
  await expect(person.draft.locator(".attempt")).toHaveText([
    /Attempt 2Proven.*Shown/,
    /Attempt 1.*Fails the challenge/,
  ]);
  await person.inspect("draft-attempts");
  await person.press("Show attempt 1");
  await expect(person.draft).toContainText("total(4) is 8");
  await expect(person.draft.locator(".diff .added")).toContainText("n * 2");
  await person.inspect("draft-challenged");

  await person.press("Show attempt 2");
  await expect(person.draft.locator(".diff .added")).toContainText("n + 1");
  await page.getByRole("checkbox", { name: "Keep the challenge's tests" }).check();
  await person.press("Apply");
  await person.hears("Receipt: passed");
  expect([stage.file("calc.py"), stage.file("test_challenge.py")]).toEqual([FIXED, CHALLENGE]);
});

test("outside a draft, the receipt offers the challenge's tests", async ({ person, page, stage }) => {
  const challenge = [[write("test_challenge.py", CHALLENGE)], [say("Run: python3 -B test_challenge.py")]];
  const flags = ["--mode", "accept-edits", "--check", CHECK, "--challenge"];
  await person.open([...FIX, ...challenge], { flags, config: PROVING });
  await person.say("total(n) sums 1 to n");
  await person.press("Keep the challenge's tests");
  await expect.poll(() => stage.has("test_challenge.py")).toBe(true);
  await expect(page.getByRole("button", { name: "Undo…" })).toBeVisible();
  await expect(page.getByRole("button", { name: "Keep the challenge's tests" })).toBeHidden();
});
