// Proof on the page: its progress, its verdict, and the way from a finding to its line.

import { expect } from "@playwright/test";

import { test } from "./browser.js";
import { CHECK, PARTLY_PROVEN, PROVING, fix, propose, say, write } from "./stage.js";

test("a finding leads to its line, and the builder's answer is only its claim", async ({ person, page }) => {
  await person.open(PARTLY_PROVEN, { config: PROVING });
  await person.say("Fix total, and add mean");
  await person.press("Approve and build");
  await person.hears("Partly proven: Fails without this change and passes with it.");
  await expect(person.conversation).toContainText("Proof has 1 finding");

  await page.reload();
  await expect(person.receipt).toContainText("not that the change is right");
  await expect(person.receipt.locator("blockquote")).toHaveText("It is <b>trivial</b>.");
  await person.receipt.getByRole("button", { name: /^calc\.py:\d+$/ }).click();
  await expect(person.receipt.locator(".diff > :focus")).toContainText(/def mean|total\(n\) \/ n/);
  await person.inspect("proof");
});

test("the card shows a claim and an unwritten test, and experiments can be skipped", async ({ person }) => {
  // Only an experiment has the old source beside the new test.
  const waits = `if [ -f test_new.py ] && grep -qF 'range(n))' calc.py; then sleep 1000; fi; ${CHECK}`;
  const target_files = [
    { path: "calc.py", action: "modify" },
    { path: "test_new.py", action: "create" },
  ];
  const plan = { target_files, checks: [waits, "python3 -B test_new.py"] };
  const build = [fix, write("test_new.py", "from calc import total\n\nassert total(4) == 10\n")];
  await person.open([[propose({ ...plan, refactor: true })], [propose(plan)], build, [say("Done.")]], {
    config: PROVING,
  });
  await person.say("Fix total");
  await expect(person.plans).toContainText("claims that behaviour stays the same");
  await expect(person.plans).toContainText("cannot run until test_new.py is written");
  await person.inspect("claim", ["desktop"]);
  await person.say("That is no refactoring");
  await expect(person.plans.nth(1)).toContainText("cannot run until");
  await person.press("Approve and build");

  await expect(person.conversation).toContainText("Experiment 1 of");
  await person.press("Skip the experiments");
  await person.hears("Not proven");
  await expect(person.receipt).toContainText("the experiments were skipped");
});
