import { expect } from "@playwright/test";

import { test } from "./browser.js";
import {
  BROKEN,
  CHECK,
  FIXED,
  PAUSE,
  PLAN_AND_BUILD,
  call,
  fix,
  propose,
  read,
  say,
  shell,
  stop,
  write,
} from "./stage.js";

test("explore, propose, revise, approve, build, reload and undo", async ({ person, page, stage }) => {
  const todos = (first, second) =>
    call("todo_write", {
      todos: [
        { content: "Include n in the range", status: first },
        { content: "Run the test", status: second },
      ],
    });
  await person.open([
    [say("I'll start with the code."), read("calc.py"), call("grep", { pattern: "total" }), fix],
    [propose({ title: "First try" })],
    [say("Here it is again, with your changes."), propose({ manual_checks: ["Try `total(0)`"] })],
    [todos("in_progress", "pending"), fix],
    [PAUSE, todos("completed", "completed")],
    [say("`total(n)` now includes `n`.")],
  ]);
  await person.inspect("welcome");

  await test.step("exploring changes nothing", async () => {
    await person.say("total(3) should be 6, but it gives 3");
    await expect(person.plans).toContainText("fails now");
    await expect(person.conversation).toContainText("Read calc.py");
    await expect(person.conversation).toContainText("blocked: read-only mode");
    expect(stage.file("calc.py")).toBe(BROKEN);
  });

  await test.step("the proposal", async () => {
    await expect(person.plans.locator("strong")).toHaveText("one short");
    await expect(person.plans).toContainText(`modifycalc.pyChecks${CHECK}`);
    await expect(person.sessions).toContainText("Waiting for you");
    await person.inspect("plan");
  });

  await test.step("feedback leads to a revision", async () => {
    await person.press("Request changes");
    await page.getByRole("button", { name: /^Comment on line 3/ }).click();
    await page.keyboard.type("Mind zero");
    await page.getByRole("textbox", { name: "Feedback" }).fill("Give it a clearer title");
    await person.inspect("feedback");
    await person.press("Send feedback");
    await expect(person.plans.nth(1)).toContainText("fails now");
    expect((await stage.requests())[2]).toMatch(/clearer title.*Mind zero/s);
  });

  await test.step("approval switches the mode, and the same turn builds", async () => {
    await expect(person.mode).toHaveAccessibleName("Mode: Plan");
    await person.press("Approve and build");
    await expect(person.mode).toHaveAccessibleName("Mode: Build the plan");
    await page.getByText("0 of 2 done").click();
    await expect(page.getByText("To do: Run the test")).toBeVisible();
    await expect(person.conversation.locator(".call .diff .added")).toContainText("range(n + 1)");
    await person.inspect("building");
    await stage.release();
    await person.hears("Checks passed");
    expect(stage.file("calc.py")).toBe(FIXED);
  });

  const expectSettled = async () => {
    await expect(person.plans.nth(0)).toContainText(/Changes requested.*clearer title.*Line 3.*Mind zero/s);
    await expect(person.plans.nth(1)).toContainText("Approved: within the plan");
    await expect(person.plans.getByRole("button")).toHaveCount(0);
    await expect(person.receipt).toContainText(/failed beforepasses.*Try/);
    await expect(person.receipt.locator(".diff .added")).toContainText("range(n + 1)");
    await expect(page.locator("#usage")).toContainText(/tokens in.*out/);
  };

  await test.step("the receipt, and the same after a reload", async () => {
    await expectSettled();
    await person.inspect("receipt");
    const before = await person.conversation.textContent();
    await page.reload();
    await expectSettled();
    await expect(person.conversation).toHaveText(before);
  });

  await test.step("undo", async () => {
    await person.press("Undo…");
    await expect(page.getByRole("dialog").locator(".diff .removed")).toContainText("range(n + 1)");
    await person.inspect("undo");
    await person.press("Restore 1 file");
    await person.hears("Undone: restored 1 file");
    expect(stage.file("calc.py")).toBe(BROKEN);
  });
});

test("a plan that waits outlives the server", async ({ person, page, stage }) => {
  await person.open(PLAN_AND_BUILD);
  await person.say("Fix total");
  await expect(person.plans).toContainText("fails now");

  await stop(stage.server, "SIGKILL");
  await expect(page.getByRole("status")).toContainText("cannot be reached");
  await person.inspect("offline");
  const address = await stage.serve();

  await person.visit(address);
  await person.sessions.getByRole("link", { name: /Fix total/ }).click();
  await person.press("Approve and build");
  await person.hears("Checks passed");
  await expect(person.plans).toHaveCount(1);
  expect(stage.file("calc.py")).toBe(FIXED);
  expect(await stage.requests()).toHaveLength(PLAN_AND_BUILD.length);
});

test("another tab sees the answer", async ({ person }) => {
  await person.open(PLAN_AND_BUILD);
  await person.say("Fix total");
  await expect(person.plans).toContainText("Waiting for you");
  const other = await person.openSecondTab();

  await other.page.getByRole("radio", { name: "Full access" }).check();
  await other.press("Approve, full access");
  await expect(person.plans).toContainText("Approved: full access");
  await expect(person.mode).toHaveAccessibleName("Mode: Full access");
  await person.hears("Checks passed");
});

test("a plan is approved and built, step by step, with the keyboard alone", async ({ person, page, stage }) => {
  const tabTo = async (target, key) => {
    await expect(target).toBeVisible();
    while (!(await target.evaluate((node) => node === document.activeElement))) await page.keyboard.press(key);
  };
  await person.open(PLAN_AND_BUILD);
  await page.keyboard.type("Fix total\n");
  await expect(page.locator("[aria-live]")).toContainText("A plan waits for your approval");
  await tabTo(page.getByRole("radio", { name: "Within the plan" }), "Shift+Tab");
  for (const key of ["ArrowRight", "Tab", "Enter"]) await page.keyboard.press(key);

  await expect(person.plans).toContainText("Approved: step by step");
  await expect(person.box).toBeFocused();
  await tabTo(page.getByRole("button", { name: "Allow once" }), "Shift+Tab");
  expect(stage.file("calc.py")).toBe(BROKEN);
  await page.keyboard.press("Enter");
  await person.hears("Checks passed");
});

test("the message box takes feedback, and a plain yes", async ({ person, stage }) => {
  await person.open([[read("calc.py")], [propose()], ...PLAN_AND_BUILD.slice(1)]);
  await person.say("Fix total");
  await expect(person.box).toHaveAttribute("placeholder", /what to change/);
  await person.say("yes, but keep it short");
  await expect(person.plans.nth(1)).toContainText("Waiting for you");
  expect(stage.file("calc.py")).toBe(BROKEN);
  await person.say("Yes");
  await person.hears("Checks passed");
});

test("a question keeps the plan and its diff, and /check runs its checks again", async ({ person, stage }) => {
  const edits = [{ path: "calc.py", old_string: "range(n)", new_string: "range(n + 1)" }];
  await person.open([[propose({ edits })], [say("Only whole numbers.")], [say("Fixed.")]]);
  await person.say("Fix total");
  await expect(person.plans).toContainText("fails now");
  await person.say("Does this cover inf?");
  await expect(person.plans.nth(0)).toContainText(/You replied.*cover inf/s);
  await expect(person.plans.nth(1)).toContainText(/Waiting for you.*fails now/s);
  await expect(person.plans.nth(1).locator(".diff .added")).toContainText("range(n + 1)");
  await person.inspect("edits");
  await person.say("ok");
  await person.hears("Checks passed");
  expect(stage.file("calc.py")).toBe(FIXED);

  await person.say("/check");
  await expect(person.conversation).toContainText("Follow-up:");
  expect(await stage.requests()).toHaveLength(3);
});

test("a plan can be dropped", async ({ person }) => {
  await person.open([[propose()], [say("What instead?")]]);
  await person.say("Fix total");
  await person.press("Drop the plan");
  await person.hears("What instead?");
  await expect(person.plans).toContainText("Dropped");
});

test("an edited plan is vetted again before it is built", async ({ person, page }) => {
  await person.open(PLAN_AND_BUILD);
  await person.say("Fix total");
  await person.press("Edit the plan");
  const editor = page.getByRole("textbox", { name: "The plan's text" });
  const text = await editor.inputValue();
  await editor.fill(text.replace(/\bcalc\.py/, "calk.py"));
  await person.press("Approve and build");
  await expect(page.getByRole("alert")).toContainText("calk.py");
  await person.inspect("editing");

  await editor.fill(text.replace("Count the last number too", "My own title"));
  await person.press("Approve and build");
  await expect(person.plans).toContainText(/as edited.*My own title/);
  await person.hears("Checks passed");
});

test("changes outside the plan are asked about, and a failing check fails the receipt", async ({ person, stage }) => {
  const stray = [[write("notes.txt", "a\n")], [shell("echo b > extra.txt")]];
  await person.open([[read("calc.py")], [propose()], ...stray, ...Array(4).fill([say("All checks pass!")])]);
  await person.say("Fix total");
  await person.press("Approve and build");
  await person.press("Accept");
  await expect(person.conversation).toContainText("A command changed extra.txt");
  await person.inspect("amendment");
  await person.press("Put back");
  await person.hears("Checks failed");
  await expect(person.receipt).toContainText("planned, but not changed");
  await person.inspect("failed");
  expect(stage.file("notes.txt")).toBe("a\n");
  expect(() => stage.file("extra.txt")).toThrow("ENOENT");
});

test("a plan that `signoff run` left is built here", async ({ person, stage }) => {
  await stage.set(PLAN_AND_BUILD);
  expect(await stage.run("run", "Fix total")).toBe(3);
  await person.visit(await stage.serve());
  await person.sessions.getByRole("link", { name: /Fix total/ }).click();
  await expect(person.plans).toContainText("Saved, not approved");
  await person.press("Approve and build");
  await person.hears("Checks passed");
  expect(stage.file("calc.py")).toBe(FIXED);
});

test("feedback that is not sent yet outlasts a reload", async ({ person, page }) => {
  await person.open(PLAN_AND_BUILD);
  await person.say("Fix total");
  await person.press("Request changes");
  await page.getByRole("textbox", { name: "Feedback" }).fill("Keep the name");
  await page.getByRole("button", { name: /^Comment on line 3/ }).click();
  await page.getByRole("textbox", { name: "Comment on line 3" }).fill("Why?");
  await page.reload();
  await expect(page.getByRole("textbox", { name: "Feedback" })).toHaveValue("Keep the name");
  await expect(page.getByRole("textbox", { name: "Comment on line 3" })).toHaveValue("Why?");
});
