// The real binary in a scratch project, with a scripted model and nothing of this machine's environment.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";

import { test as base } from "@playwright/test";

export const BINARIES = resolve(import.meta.dirname, "..", process.env.CARGO_TARGET_DIR ?? "target", "debug");

export const BROKEN = "def total(n):\n    return sum(range(n))\n";
export const FIXED = "def total(n):\n    return sum(range(n + 1))\n";
export const CHECK = "python3 -B test_calc.py";
const TEST = 'from calc import total\n\nassert total(3) == 6, f"total(3) is {total(3)}"\n';

// A script is a list of replies, and a reply is a list of these pieces.
export const say = (text) => ({ say: text });
export const call = (tool, input) => ({ call: [tool, input] });
export const read = (path) => call("read_file", { path });
export const shell = (command, more) => call("run_shell", { command, ...more });
export const write = (path, content) => call("write_file", { path, content });
export const fix = call("edit_file", { path: "calc.py", old_string: "range(n)", new_string: "range(n + 1)" });
export const PAUSE = "pause";
/** Shell text that waits for `stage.write("go/NAME", "")`. Git ignores that folder, so it is no change. */
export const until = (name) => `until [ -f go/${name} ]; do sleep 0.1; done`;
export const propose = (changes) =>
  call("propose_plan", {
    title: "Count the last number too",
    instructions: "`total(n)` stops **one short**.\n\n- Include `n` in the range.\n- Leave the test as it is.",
    target_files: [{ path: "calc.py", action: "modify" }],
    checks: [CHECK],
    ...changes,
  });

/** Reads, proposes, and once approved, fixes. */
export const PLAN_AND_BUILD = [[read("calc.py")], [propose()], [fix], [say("Fixed.")]];

/** The test kit turns proof off unless it is given this. */
export const PROVING = "proof_seconds = 600";
/** Fixes `total` and adds a function that nothing tests, and then explains that away. */
export const PARTLY_PROVEN = [
  [read("calc.py")],
  [propose()],
  [write("calc.py", `${FIXED}\n\ndef mean(n):\n    return total(n) / n\n`)],
  [say("Done.")],
  [say("It is <b>trivial</b>.")],
];

function lineReader(child) {
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  return async () => (await lines.next()).value ?? Promise.reject(new Error(`${child.spawnfile} ended early`));
}

export async function stop(child, signal) {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill(signal);
  await once(child, "exit");
}

export class Stage {
  #kit = spawn(join(BINARIES, "signoff-stage"), { stdio: ["pipe", "pipe", "inherit"] });
  #nextLine = lineReader(this.#kit);
  #started = [];

  async #tell(line) {
    this.#kit.stdin.write(`${line}\n`);
    return JSON.parse(await this.#nextLine());
  }

  /** A repository where `CHECK` fails until `calc.py` is `FIXED`. */
  async set(replies, { files, config = "" } = {}) {
    const scene = {
      files: { ".gitignore": "go/\n", "calc.py": BROKEN, "test_calc.py": TEST, ...files },
      config,
      replies,
    };
    Object.assign(this, await this.#tell(JSON.stringify(scene)));
  }

  /** The text of each request that the model has had. */
  requests = () => this.#tell("");
  release = () => this.#tell("release");
  file = (path) => readFileSync(join(this.cwd, path), "utf8");

  has = (path) => existsSync(join(this.cwd, path));

  write(path, content) {
    mkdirSync(dirname(join(this.cwd, path)), { recursive: true });
    writeFileSync(join(this.cwd, path), content);
  }

  start(...args) {
    const options = { cwd: this.cwd, env: this.env, stdio: ["pipe", "pipe", "inherit"] };
    this.#started.push(spawn(join(BINARIES, "signoff"), args, options));
    return this.#started.at(-1);
  }

  /** Gives the exit code. */
  async run(...args) {
    const child = this.start(...args);
    child.stdin.end();
    child.stdout.resume();
    return (await once(child, "exit"))[0];
  }

  /** Gives the page's address. */
  serve(...flags) {
    this.server = this.start("serve", ...flags);
    return lineReader(this.server)();
  }

  async clear() {
    await Promise.all(this.#started.map((child) => stop(child, "SIGKILL")));
    this.#kit.stdin.end();
    await once(this.#kit, "exit");
  }
}

export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  stage: async ({}, use) => {
    const stage = new Stage();
    await use(stage);
    await stage.clear();
  },
});

/** Makes more lines than an event holds. The last of them is `+last line of 3`. */
export const CODEMOD = shell("for n in 1 2 3; do (seq 10000 17000; echo last line of $n) > big$n.txt; done");
