// One task, broken into at random points: the page and all that was typed are the same afterwards.
//
// `SEED=7 npx playwright test interruptions` plays another sequence, or replays one that failed.

import { expect } from "@playwright/test";

import { test } from "./browser.js";
import { CHECK, FIXED, PAUSE, fix, propose, read, say, shell, until, write } from "./stage.js";

const SEED = Number(process.env.SEED ?? 1);

const REPLIES = [
  [say("Other business.")],
  [say("Let me **look**"), PAUSE, say(" at it."), read("calc.py")],
  [propose({ checks: [CHECK, "ls absent"] })],
  [shell(`mkdir -p go; echo so $((1 + 1)) far; ${until("on")}`)],
  [fix, write("notes.txt", "Notes\n")],
  [say("Fixed.")],
];

/** Each step ends when the page has come to rest. */
function task(person, page, stage) {
  const field = (name) => page.getByRole("textbox", { name });
  const sees = (text) => expect(person.conversation).toContainText(text);
  return {
    "choose a mode": () => person.chooseMode("Discuss"),
    "type the task": () => person.box.fill("Fix total"),
    "attach an image": () => person.attachImage(),
    send: () => person.box.press("Enter").then(() => expect(person.conversation.locator("strong")).toHaveText("look")),
    "change the mode": () => person.chooseMode("Plan"),
    steer: () => person.say("Be brief").then(() => sees("at its next step")),
    "begin a message": () => person.box.fill("And also"),
    "get the plan": () => stage.release().then(() => sees(/fails now.*ls absent.*fails now/s)),
    waive: () => page.getByRole("combobox", { name: "How to treat ls absent" }).selectOption("Skip"),
    "choose a way to build": () => page.getByRole("radio", { name: "Step by step" }).check(),
    "open the review": () => person.press("Request changes").then(() => field("Feedback").fill("Keep the name")),
    comment: async () => {
      await page.getByRole("button", { name: /^Comment on line 3/ }).click();
      await field("Comment on line 3").fill("Mind zero");
    },
    "open the editor": async () => {
      await person.press("Back");
      await person.press("Edit the plan");
      await expect(field("The plan's text")).toHaveValue(/title/);
    },
    edit: async () => {
      const text = await field("The plan's text").inputValue();
      await field("The plan's text").fill(
        text.replace("Count the last", "Count my last").replace("ls absent", "ls gone"),
      );
      await expect(person.plans).toContainText("Edited by you");
    },
    "go back": () => person.press("Back").then(() => sees("Request changes")),
    "type yes": () => person.box.fill("yes"),
    approve: () => person.box.press("Enter").then(() => sees("Allow once")),
    "watch the command": () => person.press("Allow once").then(() => sees("so 2 far")),
    "get the edit": async () => {
      stage.write("go/on", "");
      await sees(/Waiting for you.*calc\.py/s);
    },
    "edit the rules": () => field(/adds these rules/).fill("Edit(*.py)"),
    "get the amendment": () => person.press("Allow once").then(() => sees(/Waiting for you.*notes\.txt/s)),
    "type a refusal": () => person.box.fill("No notes, please"),
    "get the receipt": () => person.box.press("Enter").then(() => sees("Undo…")),
  };
}

const INTERRUPTIONS = {
  async "a reload"(person, isAsBefore) {
    await person.reload();
    await isAsBefore(person);
  },
  async "another session"(person, isAsBefore) {
    await person.sessions.getByRole("link", { name: /Something else/ }).click();
    await expect(person.conversation).toContainText("Other business.");
    await expect(person.box).toHaveValue("Meant for the other");
    await person.page.goBack();
    await isAsBefore(person);
  },
  async "a second tab"(person, isAsBefore) {
    const other = await person.openSecondTab();
    await isAsBefore(other);
    await other.page.close();
    await isAsBefore(person);
  },
};

/** All that the page says and holds, but for clocks, and for diffs, which are drawn when they come into view. */
function contents() {
  const texts = [...document.querySelectorAll("#title, #scroller, #dock")].map((part) => {
    const copy = part.cloneNode(true);
    for (const node of copy.querySelectorAll(".clock, [hidden], .file > :not(summary)")) node.remove();
    return copy.textContent;
  });
  const controls = [...document.querySelectorAll("main :is(textarea, select, input, img)")]
    .filter((node) => node.checkVisibility())
    .map((node) => [node.ariaLabel, node.placeholder, node.src || node.value, node.checked].join());
  return { texts, controls };
}

/** The minimal standard generator of Park and Miller. */
function randomFrom(seed) {
  let state = (seed * 7919 + 1) % 0x7fffffff;
  return (count) => (state = (state * 48271) % 0x7fffffff) % count;
}

test(`the page is the same after each interruption (seed ${SEED})`, async ({ person, page, stage }) => {
  test.slow();
  await person.open(REPLIES);
  await person.say("Something else");
  await person.hears("Other business.");
  await person.box.fill("Meant for the other");
  await person.sessions.getByRole("link", { name: "New session" }).click();

  const random = randomFrom(SEED);
  const kinds = Object.entries(INTERRUPTIONS);
  for (const [name, step] of Object.entries(task(person, page, stage))) {
    await test.step(name, step);
    const [kind, interrupt] = kinds[random(kinds.length + 1)] ?? [];
    if (!interrupt) continue;
    await expect(page.locator(".markdown.plain:not(:empty)")).toHaveCount(0);
    // The header and the dock are drawn by a timer.
    await page.evaluate(() => new Promise((resolve) => setTimeout(resolve)));
    const before = await page.evaluate(contents);
    const isAsBefore = (tab) => expect.poll(() => tab.page.evaluate(contents)).toEqual(before);
    await test.step(`${kind} after “${name}”`, () => interrupt(person, isAsBefore));
  }

  await expect(person.receipt).toContainText(/Count my last.*Checks passed.*ls gone.*skipped/s);
  expect([stage.file("calc.py"), stage.has("notes.txt")]).toEqual([FIXED, false]);
  const requests = await stage.requests();
  expect(requests).toHaveLength(REPLIES.length);
  expect(requests.at(-1)).toMatch(/Be brief.*Keep the name.*Mind zero.*No notes, please/s);
});
