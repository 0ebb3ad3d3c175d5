// What the page shows is true, and enough.

import { expect } from "@playwright/test";

import { test } from "./browser.js";
import { CHECK, CODEMOD, PAUSE, PLAN_AND_BUILD, fix, propose, read, say, shell, stop, until, write } from "./stage.js";

const EDITING = { flags: ["--mode", "accept-edits"] };

test("long failing output opens at its error", async ({ person }) => {
  await person.open([[shell("seq 200; echo the $((1 + 1))nd fault; exit 1")], [say("It fails.")]], EDITING);
  await person.say("Go");
  await person.hears("It fails.");
  await person.conversation.getByText("failed, exit 1").click();
  const output = person.conversation.locator(".output", { hasText: "2nd fault" });
  const visibleEnds = (node) => {
    const range = document.createRange();
    range.selectNodeContents(node);
    const [text, box] = [range.getBoundingClientRect(), node.getBoundingClientRect()];
    return { top: text.top >= box.top, bottom: text.bottom <= box.bottom };
  };
  expect(await output.evaluate(visibleEnds)).toEqual({ top: false, bottom: true });
  await person.inspect("failing-output");
});

test("diffs show a rename, line ends and Latin-1 for what they are", async ({ person, stage }) => {
  const lines = Array.from({ length: 60 }, (_, index) => `line ${index}\n`).join("");
  const change =
    "mv old.txt new.txt; sed -i 's/line 30/thirty/' new.txt; sed -i 's/$/\\r/' ends.txt; echo b >> latin.txt";
  const files = { "old.txt": lines, "ends.txt": "one\ntwo\n" };
  await stage.set([[shell(change)], [say("Done.")]], { files });
  stage.write("latin.txt", Buffer.from("café\n", "latin1"));
  await person.visit(await stage.serve(...EDITING.flags));
  await person.say("Go");
  await person.hears("Receipt");
  const file = (name) => person.receipt.locator(".file", { hasText: name });
  await expect(file("new.txt")).toContainText("old.txt → new.txtrenamed+1−1");
  await expect(file("new.txt").locator(".diff .added")).toHaveText(["+thirty"]);
  await expect(file("ends.txt")).toContainText("Line ends changed from LF to CRLF");
  await expect(file("latin.txt").locator(".diff .added")).toHaveText(["+b"]);
  await person.inspect("diffs");
});

test("a file that was accepted is named once, and the top folder in words", async ({ person }) => {
  const stray = [[fix, write("notes.txt", "a\n")], [say("Done.")]];
  await person.open([[read("calc.py")], [propose()], ...stray]);
  await person.say("Fix total");
  await person.press("Approve and build");
  await expect(person.conversation).toContainText("Any file in the top folder");
  await person.press("Accept the folder too");
  await person.hears("Receipt");
  await expect(person.receipt).toContainText("notes.txtcreatedadded to the plan");
  await expect(person.receipt).not.toContainText(/not in the plan|\*/);
});

test("a silent model and a check each have a clock of their own", async ({ person, page, stage }) => {
  await person.open([[PAUSE, fix], [say("Fixed.")]], {
    flags: [...EDITING.flags, "--check", `grep -q 'n + 1' calc.py && ${until("on")} && ${CHECK}`],
  });
  await person.say("Fix total");
  await expect(page.locator("#activity")).toHaveText(/^Working([4-9]|\d\d) s$/);
  const releasedAt = Date.now();
  await stage.release();
  const clock = person.conversation.locator(".call[data-state=running] .clock");
  await expect(clock).toHaveText(/^\d+ s$/);
  expect(parseInt(await clock.textContent())).toBeLessThanOrEqual((Date.now() - releasedAt) / 1000);
  stage.write("go/on", "");
  await person.hears("Checks passed");
  await expect(page.locator("#usage")).toContainText(/context [1-9]\d*% full/);
});

test("the list says who waits after a restart, and not after another process answered", async ({ person, stage }) => {
  await person.open(PLAN_AND_BUILD);
  await person.say("Fix total");
  await expect(person.plans).toContainText("fails now");
  const session = new URL(person.page.url()).searchParams.get("session");
  await stop(stage.server, "SIGKILL");
  await person.visit(await stage.serve());
  await expect(person.sessions).toContainText("Waiting for you");

  const other = await person.openSecondTab(`${await stage.serve()}&session=${session}`);
  await other.press("Approve and build");
  await other.hears("Checks passed");
  await expect(person.sessions).not.toContainText("Waiting for you");
});

test("a background task that has ended is no longer shown", async ({ person, page, stage }) => {
  await person.open([[shell(until("on"), { run_in_background: true })], [say("Started.")]], EDITING);
  await person.say("Go");
  await person.hears("Started.");
  const tasks = page.getByRole("list", { name: "Background tasks" }).getByRole("listitem");
  await expect(tasks).toHaveCount(1);
  stage.write("go/on", "");
  await expect(tasks).toHaveCount(0);
});

test("a file in a question opens with the lines that its event had no room for", async ({ person }) => {
  await person.open([[propose()], [CODEMOD]]);
  await person.say("Fix total");
  await person.press("Approve and build");
  const file = person.conversation.locator(".question .file", { hasText: "big3.txt" });
  await file.locator("summary").click();
  await expect(file.locator(".diff .added").last()).toHaveText("+last line of 3");
});
