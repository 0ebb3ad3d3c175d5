import { execFileSync } from "node:child_process";

import { defineConfig } from "@playwright/test";

/** Only a hang takes this long, even on a loaded machine. */
const DEADLINE_MS = 120_000;

/** The system's own browser, so that nothing is downloaded. */
function chromium() {
  const search = "command -v chromium || command -v chromium-browser || command -v google-chrome || true";
  const path = process.env.CHROMIUM || execFileSync("sh", ["-c", search], { encoding: "utf8" }).trim();
  if (!path) throw new Error("Chromium was not found. Install it, or set CHROMIUM to its path.");
  return path;
}

const EXPECT_MS = Number(process.env.EXPECT_MS ?? DEADLINE_MS / 2);

export default defineConfig({
  testDir: "tests",
  reporter: "list",
  forbidOnly: true,
  timeout: 2 * DEADLINE_MS,
  expect: { timeout: EXPECT_MS },
  use: { actionTimeout: EXPECT_MS, launchOptions: { executablePath: chromium() } },
});
