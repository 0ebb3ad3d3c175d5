import { expect } from "@playwright/test";

import { test } from "./browser.js";
import { BROKEN, FIXED, PAUSE, call, fix, propose, read, say, shell, stop } from "./stage.js";

const ANSWER = `## Why it is short

\`range(n)\` stops **before** \`n\`, as [the manual](https://example.com/range) says:

\`\`\`python
>>> list(range(3))  # a line that is long enough to need scrolling on the screen of a phone
[0, 1, 2]
\`\`\`

| n | Gives | Should give |
|---|--:|--:|
| 3 | 3 | 6 |

1. Add one to the bound.
2. Run the test.`;

test("discuss mode talks, and neither edits nor plans", async ({ person, page, stage }) => {
  await person.open([
    [read("calc.py"), fix, propose()],
    [{ think: "The bound is exclusive." }, say(ANSWER)],
  ]);
  await person.mode.click();
  const labels = ["Discuss", "Plan", "Draft", "Ask for approval", "Accept edits", "Auto", "Full access", "Custom"];
  await expect(page.getByRole("menuitemradio").locator(".name")).toHaveText(labels);
  await expect(page.getByRole("menuitemradio", { checked: true })).toContainText("Investigates read-only");
  await person.inspect("modes", ["desktop"]);
  for (const key of ["ArrowUp", "Enter"]) await page.keyboard.press(key);
  await expect(person.mode).toHaveAccessibleName("Mode: Discuss");

  await person.say("Why is total(3) wrong?");
  await person.hears("Run the test.");
  await expect(person.conversation.getByRole("cell", { name: "6" })).toBeVisible();
  await expect(person.conversation.getByRole("img", { name: "Refused" })).toHaveCount(2);
  await expect(person.plans).toHaveCount(0);
  expect(stage.file("calc.py")).toBe(BROKEN);
  await person.inspect("discuss");
});

test("text streams in, and the mode and a second message reach the running turn", async ({ person, stage }) => {
  await person.open([[say("Let me **look**"), PAUSE, read("calc.py"), fix], [say("Done.")]]);
  await person.say("Fix total");
  await expect(person.conversation.locator("strong")).toHaveText("look");
  await person.chooseMode("Accept edits");
  await person.say("Be brief");
  await expect(person.conversation).toContainText("at its next step");
  await person.inspect("streaming");

  await stage.release();
  await person.hears("Unverified");
  await expect(person.conversation.getByText("Be brief")).toHaveCount(1);
  expect(stage.file("calc.py")).toBe(FIXED);
  expect((await stage.requests())[1]).toContain("Be brief");
});

test("Escape stops a turn, and it can be continued", async ({ person, page }) => {
  await person.open([[say("Thinking"), PAUSE], [{ fail: [401, "bad key"] }], [say("Here I am again.")]]);
  await person.say("Hello");
  await expect(person.conversation).toContainText("Thinking");
  await page.keyboard.press("Escape");
  await person.hears("Stopped");
  await person.press("Continue");
  await person.hears("bad key");
  await person.inspect("error");
  await person.press("Continue");
  await person.hears("Here I am again.");
});

test("permissions, folders and questions are answered on their cards", async ({ person, page, stage }) => {
  await person.open(
    [
      [shell("touch one", { description: "Make a marker file" })],
      [shell("touch two")],
      [shell("rm one")],
      [call("request_directory", { path: "../outside", reason: "The shared code is there" })],
      [call("ask_user", { question: "Which style?", options: ["Tabs", "Spaces"] })],
      [say("Thanks.")],
    ],
    { flags: ["--mode", "ask"] },
  );
  await person.say("Go");
  await page.getByRole("textbox", { name: /adds these rules/ }).fill("Bash(touch *)");
  await person.inspect("permission");
  await person.press("Allow for this session");
  await expect(person.conversation.getByRole("article").last()).toContainText(/Waiting for you.*rm one/);
  await person.say("Keep that file");
  await expect(person.conversation).toContainText("The shared code is there");
  await person.press("Allow for this session");
  await expect(person.conversation).toContainText("Which style?");
  await person.inspect("question");
  await person.press("Spaces");
  await person.hears("Thanks.");

  expect([stage.file("one"), stage.file("two")]).toEqual(["", ""]);
  expect((await stage.requests()).at(-1)).toMatch(/Keep that file.*Spaces.*Spaces/s);
});

test("text from models, tools, files and people stays text", async ({ person, page }) => {
  const markup = '<img src="/seen" onerror="document.title=1"><script>document.title=1</script>';
  const reply = `${markup}\n\n![a picture](/seen) [a link](javascript:void(0)) \x1b[2J \u202e\n\n${"> ".repeat(5000)}deep`;
  const plan = propose({ title: markup, instructions: reply, manual_checks: [markup], checks: [] });
  await person.open([[say(reply), read("page.html"), read("calc.py")], [plan]], { files: { "page.html": markup } });
  await person.say(markup);

  await expect(person.plans.getByRole("heading", { level: 2 })).toHaveText(markup);
  await expect(person.plans.locator("blockquote").last()).toHaveText("deep");
  await expect(person.conversation.locator(".reply")).toContainText(`${markup}a picture a link ␛[2J \ufffd`);
  await expect(person.conversation.locator(".call").first()).toContainText(markup);
  await expect(person.sessions).toContainText("<img src=");
  await expect(person.conversation.locator("img, script, a")).toHaveCount(0);
  expect(await page.evaluate(() => document.title)).toContain("Signoff");
});

test("Enter that confirms an input method's candidate sends nothing", async ({ person, page, stage }) => {
  await person.open([[say("안녕하세요")]]);
  const input = await page.context().newCDPSession(page);
  await input.send("Input.imeSetComposition", { text: "안", selectionStart: 1, selectionEnd: 1 });
  await input.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 13 });
  await input.send("Input.insertText", { text: "안녕" });
  await page.keyboard.press("Shift+Enter");
  await page.keyboard.type("more\n");
  await person.hears("안녕하세요");
  await expect(person.conversation.locator(".user p")).toHaveText(["안녕\nmore"]);
  expect(await stage.requests()).toHaveLength(1);
});

test("the message box completes files, attaches images and runs commands", async ({ person, page, stage }) => {
  await person.open([[say("I see.")]]);
  await page.keyboard.type("Look at @test_c");
  await expect(page.getByRole("option", { selected: true })).toHaveText("@test_calc.py");
  await person.inspect("completion");
  await page.keyboard.press("Enter");
  await expect(person.box).toHaveValue("Look at @test_calc.py ");

  await person.attachImage();
  await person.press("Send");
  await person.hears("I see.");
  await expect(person.conversation.getByRole("img", { name: "Attached image" })).toBeVisible();
  expect((await stage.requests())[0]).toContain("assert total(3) == 6");

  await person.say("!echo $((6 * 7))");
  await expect(person.conversation.getByText(/^42/)).toBeVisible();
});

test("what cannot be sent stays in the box, over a reload too", async ({ person, page, stage }) => {
  await person.open([]);
  await page.getByRole("button", { name: /^Model:/ }).click();
  await page.keyboard.type("nowhere/model\n");
  await expect(page.getByRole("alert")).toContainText("nowhere");

  await person.box.fill("A long thought");
  await page.reload();
  await expect(person.box).toHaveValue("A long thought");
  await stop(stage.server, "SIGKILL");
  await expect(page.getByRole("status")).toContainText("cannot be reached");
  await person.box.press("Enter");
  await expect(person.box).toHaveValue("A long thought");
});

test("the model picker and the session list", async ({ person, page }) => {
  await person.open([[say("One.")], [say("Two.")]]);
  await person.say("First topic");
  await person.hears("One.");
  await person.sessions.getByRole("link", { name: "New session" }).click();

  await page.getByRole("button", { name: /^Model: test/ }).click();
  await expect(page.getByRole("menuitemradio", { checked: true })).toContainText("test/scripted");
  await person.inspect("models", ["desktop"]);
  await page.keyboard.type("test/other\n");
  await expect(page.getByRole("button", { name: "Model: test/other" })).toBeVisible();
  await person.say("Second topic");
  await person.hears("Two.");
  await expect(person.sessions.getByRole("listitem")).toHaveText([/Second topic/, /First topic/]);

  await page.setViewportSize({ width: 375, height: 740 });
  await person.press("Sessions");
  await person.inspect("sessions", ["phone"]);
  await page.getByRole("searchbox", { name: "Search sessions" }).fill("first");
  await expect(person.sessions.getByRole("listitem")).toHaveCount(1);
  await person.sessions.getByRole("link", { name: /First topic/ }).click();
  await person.hears("One.");
});

test("a page that lost its connection catches up", async ({ person, page, stage }) => {
  const lines = [];
  await page.routeWebSocket(/\/ws/, (line) => lines.push([line, line.connectToServer()]));
  await person.open([[say("Before. "), PAUSE, say("After.")]]);
  await person.say("Hello");
  await expect(person.conversation).toContainText("Before.");
  await Promise.all(lines[0].map((end) => end.close()));
  await stage.release();
  await person.hears("Before. After.");
  await expect(person.conversation.locator(".user p, .reply .markdown")).toHaveText(["Hello", "Before. After."]);
  expect(lines).toHaveLength(2);
});

test("the page says why it cannot go on", async ({ person, page, stage }) => {
  await person.open([], { files: { ".signoff/config.toml": '[permissions]\nallow = ["Bash(make *)"]\n' } });
  await expect(person.conversation).toContainText("Bash(make *)");
  await person.inspect("trust");
  await person.press("Trust these settings");
  await expect(person.conversation).not.toContainText("Bash(make *)");

  await page.goto(`${page.url()}&session=nosuch`);
  await expect(person.conversation).toContainText("nosuch");
  await expect(person.box).toBeHidden();

  await stop(stage.server, "SIGTERM");
  await stage.serve("--port", new URL(page.url()).port);
  await expect(page.getByRole("status")).toContainText("restarted");
});

test("typed words answer only a card that was there when they were begun", async ({ person, stage }) => {
  await person.open([[say("Wait."), PAUSE, shell("touch made")], [say("Made.")]], { flags: ["--mode", "ask"] });
  await person.say("Go");
  await person.box.pressSequentially("also the changelog");
  await stage.release();
  await expect(person.conversation).toContainText("Waiting for you");
  await person.box.press("Enter");
  await expect(person.box).toHaveValue("");

  await person.box.fill("/hlep");
  await person.box.press("Enter");
  await expect(person.page.getByText("There is no command /hlep")).toBeVisible();
  await person.box.clear();
  await person.say("ok");
  await person.hears("Made.");
  expect(stage.file("made")).toBe("");
  expect((await stage.requests()).at(-1)).toContain("also the changelog");
});
