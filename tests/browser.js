// A person at the page. A test also fails if the page throws, breaks its content policy or asks another server.

import { join } from "node:path";

import { expect } from "@playwright/test";
import axe from "axe-core";

import { test as base } from "./stage.js";

const SCREENS = { desktop: { width: 1200, height: 860 }, phone: { width: 375, height: 740 } };

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

export class Person {
  constructor(page, stage) {
    Object.assign(this, { page, stage });
    this.box = page.getByRole("textbox", { name: "Message" });
    this.conversation = page.getByRole("region", { name: "Conversation" });
    this.plans = page.getByRole("article", { name: /^Plan:/ });
    this.drafts = page.getByRole("article", { name: /^Draft:/ });
    this.draft = page.locator(".draft.open");
    this.receipt = page.getByRole("article", { name: /^Receipt:/ });
    this.mode = page.getByRole("button", { name: /^Mode:/ });
    this.sessions = page.getByRole("navigation", { name: "Sessions" });
  }

  async open(replies, { flags = [], ...scene } = {}) {
    await this.stage.set(replies, scene);
    await this.visit(await this.stage.serve(...flags));
  }

  async visit(address) {
    await this.page.goto(address);
    await expect(this.page.getByRole("button", { name: /^Model: test/ })).toBeVisible();
  }

  async say(text) {
    // It is enabled once the page is connected.
    await expect(this.mode).toBeEnabled();
    await this.box.fill(text);
    await this.box.press("Enter");
    await expect(this.box).toHaveValue("");
  }

  press(name) {
    return this.page.getByRole("button", { name, exact: true }).click();
  }

  async attachImage() {
    const chooser = this.page.waitForEvent("filechooser");
    await this.press("Attach an image");
    await (await chooser).setFiles({ name: "a.png", mimeType: "image/png", buffer: Buffer.from(PIXEL, "base64") });
    await expect(this.page.getByRole("button", { name: "Remove the image" })).toBeVisible();
  }

  async reload() {
    await this.visit(this.page.url());
  }

  async openSecondTab(address = this.page.url()) {
    const other = new Person(await this.page.context().newPage(), this.stage);
    await other.visit(address);
    return other;
  }

  async chooseMode(label) {
    await this.mode.click();
    await this.page.getByRole("menuitemradio", { name: new RegExp(`^${label}`) }).click();
    await expect(this.mode).toHaveAccessibleName(`Mode: ${label}`);
  }

  /** Waits until the conversation holds `text` and the turn is over. */
  async hears(text) {
    await expect(this.conversation).toContainText(text);
    await expect(this.page.getByRole("button", { name: "Stop", exact: true })).toBeHidden();
  }

  /**
   * The page as it stands must fit its screen and break no accessibility rule: in both themes, and on a phone.
   * With `SCREENSHOTS` set to a folder, each view is saved there.
   */
  async inspect(state, screens = Object.keys(SCREENS)) {
    const { page } = this;
    await page.evaluate(axe.source);
    for (const screen of screens) {
      await page.setViewportSize(SCREENS[screen]);
      for (const colorScheme of ["dark", "light"]) {
        await page.emulateMedia({ colorScheme });
        const view = `${state}-${screen}-${colorScheme}`;
        if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${view}.png`) });
        expect.soft(await page.evaluate(faults), view).toEqual([]);
      }
    }
    await page.setViewportSize(SCREENS.desktop);
  }
}

async function faults() {
  const { violations } = await globalThis.axe.run({ resultTypes: ["violations"], preload: false });
  const tooWide = [...document.querySelectorAll("body, #scroller")].filter((box) => box.scrollWidth > box.clientWidth);
  return [
    ...violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.target}: ${node.failureSummary}`)),
    ...tooWide.map((box) => `${box.id || "the page"} scrolls sideways`),
  ];
}

export const test = base.extend({
  viewport: SCREENS.desktop,
  person: async ({ page, context, stage }, use) => {
    const problems = [];
    context.on("weberror", (error) => problems.push(error.error().stack));
    context.on("console", (message) => /Security Policy|Trusted/.test(message.text()) && problems.push(message.text()));
    context.on("request", (request) => {
      if (!/^(data:|http:\/\/127\.0\.0\.1:\d+\/(assets\/|\?token=))/.test(request.url())) problems.push(request.url());
    });
    await use(new Person(page, stage));
    expect(problems).toEqual([]);
  },
});
