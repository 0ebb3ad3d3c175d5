#!/usr/bin/env node
// Writes docs/web.png: the real page of the real binary, with a scripted model, and checks and proof that really ran.
//
// usage: cargo build -p signoff -p signoff-testkit && scripts/picture.js

import { resolve } from "node:path";

import { chromium } from "@playwright/test";

import config from "../playwright.config.js";
import { CHECK, PROVING, Stage, call, fix, read, say } from "../tests/stage.js";

const addCase = call("edit_file", {
  path: "test_calc.py",
  old_string: "\n\nassert",
  new_string: "\n\nassert total(1) == 1\nassert",
});
const replies = [[read("calc.py"), read("test_calc.py")], [fix, addCase], [say("`total(n)` now includes `n`.")]];

const stage = new Stage();
const browser = await chromium.launch(config.use.launchOptions);
try {
  await stage.set(replies, { config: PROVING });
  const page = await browser.newPage({ viewport: { width: 1180, height: 960 }, deviceScaleFactor: 1.5 });
  page.setDefaultTimeout(config.timeout);
  await page.goto(await stage.serve("--mode", "draft", "--check", CHECK));
  await page.getByRole("button", { name: "Mode: Draft" }).waitFor();
  await page.keyboard.type("total(n) should include n\n");
  await page.locator(".draft.open .diff").last().waitFor();
  await page.getByRole("list", { name: "Drafts" }).getByRole("link").waitFor();
  await page.screenshot({ path: resolve(import.meta.dirname, "../docs/web.png") });
} finally {
  await browser.close();
  await stage.clear();
}
