// What a person has typed or chosen is kept, and what is on the screen is what gets approved.

import { expect } from "@playwright/test";

import { test } from "./browser.js";
import { otherProvider } from "./provider.js";
import { CHECK, FIXED, PAUSE, PLAN_AND_BUILD, fix, propose, read, say, shell, stop, until } from "./stage.js";

const editor = (page) => page.getByRole("textbox", { name: "The plan's text" });
const waiver = (page, command) => page.getByRole("combobox", { name: `How to treat ${command}`, exact: true });

async function edit(page, from, to) {
  await editor(page).fill((await editor(page).inputValue()).replace(from, to));
}

async function openEditor(person) {
  await person.press("Edit the plan");
  await expect(editor(person.page)).toBeFocused();
}

test("an edit outlasts Back and a reload, and “yes” builds it", async ({ person, page, stage }) => {
  await person.open(PLAN_AND_BUILD);
  await person.say("Fix total");
  await openEditor(person);
  await edit(page, "Leave the test as it is", "Mind zero");
  await person.reload();
  await expect(editor(page)).toHaveValue(/Mind zero/);
  await person.press("Back");
  await expect(person.plans).toContainText(/Edited by you.*Mind zero/s);
  await person.inspect("edited");

  await person.box.fill("yes");
  await person.reload();
  await expect(person.plans).toContainText("Mind zero");
  await person.box.press("Enter");
  await person.hears("Checks passed");
  await expect(person.plans).toContainText(/as edited.*Mind zero/s);
  expect((await stage.requests())[2]).toContain("Mind zero");
});

test("an edit that is no plan is never passed over for the original", async ({ person, page, stage }) => {
  await person.open(PLAN_AND_BUILD);
  await person.say("Fix total");
  await openEditor(person);
  await edit(page, "title:", "titel:");
  await expect(person.plans.getByRole("status")).toContainText("did you mean");
  await person.box.fill("yes");
  await person.box.press("Enter");
  await expect(page.getByRole("alert")).toContainText("Your edit is not a plan yet");
  expect(await stage.requests()).toHaveLength(2);

  await person.press("Discard my edits");
  await expect(editor(page)).toHaveValue(/title:/);
  await person.box.press("Enter");
  await person.hears("Checks passed");
  await expect(person.plans).not.toContainText("as edited");
});

test("“ok” takes the comments to the builder, also on lines that were edited", async ({ person, page, stage }) => {
  await person.open(PLAN_AND_BUILD);
  await person.say("Fix total");
  await person.press("Request changes");
  await page.getByRole("button", { name: /^Comment on line 3/ }).click();
  await page.keyboard.type("Mind zero");
  await person.press("Back");
  await openEditor(person);
  await edit(page, "- Include", "- First, read it.\n- Include");
  await person.press("Back");
  await person.press("Request changes");
  await expect(page.getByRole("textbox", { name: "Comment on line 4" })).toHaveValue("Mind zero");
  await page.getByRole("button", { name: /^Comment on line 3/ }).click();
  await page.keyboard.type("Slowly");
  await person.press("Back");
  await person.inspect("comments-unsent");

  await person.say("ok");
  await person.hears("Checks passed");
  await expect(person.plans).toContainText(/Approved.*Slowly.*Mind zero/s);
  expect((await stage.requests())[2]).toMatch(/First, read it\.": Slowly.*Include `n` in the range[^\n]*Mind zero/s);
});

test("waivers outlast a reload and an edit, and an added check can have one", async ({ person, page }) => {
  await person.open([[read("calc.py")], [propose({ checks: [CHECK, "ls absent"] })], ...PLAN_AND_BUILD.slice(2)]);
  await person.say("Fix total");
  await waiver(page, "ls absent").selectOption("Known to fail");
  await page.getByRole("radio", { name: "Any file" }).check();
  await person.reload();
  await expect(waiver(page, "ls absent")).toHaveValue("known_to_fail");

  await openEditor(person);
  await edit(page, /( *- )ls absent/, "$1cat nothing\n$1ls -l absent");
  await expect(waiver(page, "ls -l absent")).toHaveValue("known_to_fail");
  await expect(waiver(page, "cat nothing")).toHaveValue("");
  await waiver(page, "cat nothing").selectOption("Skip");
  await person.press("Approve, any file");
  await person.hears("Receipt: passed");
  await expect(person.receipt).toContainText(/cat nothing.*skipped.*ls -l absent.*known to fail/);
});

test("choices on a card outlast a question and a stop", async ({ person, page }) => {
  await person.open([[read("calc.py")], [propose()], [say("It does.")], [propose()]]);
  await person.say("Fix total");
  await waiver(page, CHECK).selectOption("Skip");
  await person.say("Does it cover zero?");
  await expect(person.plans.nth(1)).toContainText("Waiting for you");
  await openEditor(person);
  await edit(page, "Count the last", "Count my last");
  await person.press("Stop");
  await person.press("Continue");
  await expect(person.plans.nth(2)).toContainText("Waiting for you");
  await expect(editor(page)).toHaveValue(/Count my last/);
  await expect(waiver(page, CHECK)).toHaveValue("skip");
});

test("the message, its image and the mode outlast a visit elsewhere and a restart", async ({ person, page, stage }) => {
  await person.open([[say("One.")], [fix], [say("Fixed.")]]);
  await person.say("First topic");
  await person.hears("One.");
  await person.box.fill("For the first");
  await person.sessions.getByRole("link", { name: "New session" }).click();
  await person.chooseMode("Accept edits");
  await person.attachImage();
  await person.box.fill("Fix total");

  await person.sessions.getByRole("link", { name: /First topic/ }).click();
  await expect(person.box).toHaveValue("For the first");
  await expect(person.mode).toHaveAccessibleName("Mode: Plan");
  await stop(stage.server, "SIGTERM");
  await person.visit(await stage.serve());
  await expect(person.box).toHaveValue("Fix total");
  await expect(person.mode).toHaveAccessibleName("Mode: Accept edits");
  await person.box.press("Enter");
  await person.hears("Fixed.");
  await expect(person.conversation.getByRole("img", { name: "Attached image" })).toBeVisible();
  expect(stage.file("calc.py")).toBe(FIXED);

  await person.say("/clear");
  await expect(page.getByRole("heading", { name: "New session" })).toBeVisible();
  await expect(person.mode).toHaveAccessibleName("Mode: Accept edits");
  await expect(person.box).toHaveValue("");
  await expect(page.getByRole("button", { name: "Remove the image" })).toBeHidden();
});

test("a message that is too long stays in the box", async ({ person, page }) => {
  const provider = await otherProvider({ models: ["small"], window: 20_000 });
  await person.open([], { config: provider.config });
  await page.getByRole("button", { name: /^Model:/ }).click();
  await page.keyboard.type("other/small\n");
  await expect(page.getByRole("button", { name: "Model: other/small" })).toBeVisible();
  const long = "a".repeat(120_000);
  await person.box.fill(long);
  await person.box.press("Enter");
  await person.hears("the model's window holds");
  await expect.poll(async () => (await person.box.inputValue()) === long).toBe(true);
  await page.reload();
  await person.hears("the model's window holds");
  expect((await person.box.inputValue()).length).toBe(long.length);
});

test("a reload in a turn keeps the reply so far, the queued message and live output", async ({ person, stage }) => {
  const slow = shell(`printf '\\033[31mfirst %s\\033[0m\\n' line; ${until("on")}`);
  await person.open([[say("The start"), PAUSE, say(" and the end."), slow], [say("Done.")]], {
    flags: ["--mode", "accept-edits"],
  });
  await person.say("Go");
  await expect(person.conversation).toContainText("The start");
  await person.say("Be brief");
  await person.reload();
  await expect(person.conversation).toContainText(/The start.*Be brief.*at its next step/s);

  await stage.release();
  await expect(person.conversation.locator(".output.end")).toHaveText("first line");
  await person.reload();
  await expect(person.conversation.locator(".output.end")).toHaveText("first line");
  stage.write("go/on", "");
  await person.hears("Done.");
  await expect(person.conversation.getByText("Be brief")).toHaveCount(1);
});

test("a reload keeps a rate limit's countdown", async ({ person, page }) => {
  const provider = await otherProvider({ retryAfter: 55 });
  await person.open([], { config: provider.config });
  await page.getByRole("button", { name: /^Model:/ }).click();
  await page.keyboard.type("other/busy\n");
  await expect(page.getByRole("button", { name: "Model: other/busy" })).toBeVisible();
  await person.say("Hello");
  await expect(page.locator("#activity")).toContainText(/Trying again in \d+ s/);
  await page.reload();
  await expect(page.locator("#activity")).toContainText(/Trying again in \d+ s/);
});

test("a stopped command of one's own keeps its output, for the model too", async ({ person, page, stage }) => {
  await person.open([[say("I saw it.")]]);
  await person.say(`!echo $((6 * 7))nd; ${until("never")}`);
  await expect(person.conversation).toContainText("42nd");
  await page.keyboard.press("Escape");
  await person.hears("Stopped");
  await person.reload();
  await expect(person.conversation.getByText("42nd")).toBeVisible();
  await person.say("What did it print?");
  await person.hears("I saw it.");
  expect((await stage.requests())[0]).toContain("42nd");
});
