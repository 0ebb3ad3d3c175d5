// One `signoff serve`, which lives as long as the window does.

const { spawn } = require("node:child_process");
const { createInterface } = require("node:readline");

/** Enough of stderr to hold the reason why the server ended. */
const KEPT_ERROR_CHARS = 2000;

class Server {
  #child;
  #errors = "";
  #isStopped = false;

  /**
   * @param {string} program
   * @param {string[]} flags
   * @param {string} folder
   * @param {(why: string) => void} onEnd Is told if the server cannot start, or ends by itself.
   */
  constructor(program, flags, folder, onEnd) {
    this.#child = spawn(program, ["serve", ...flags], { cwd: folder, stdio: ["ignore", "pipe", "pipe"] });
    const { stdout, stderr } = this.#child;
    stderr.setEncoding("utf8").on("data", (text) => (this.#errors = (this.#errors + text).slice(-KEPT_ERROR_CHARS)));
    this.#child.on("error", (error) => {
      this.#errors = `Cannot run “${program}”: ${error.message}. Install Signoff, or set signoff.path.`;
    });
    /** @type {Promise<void>} */
    this.ended = new Promise((resolve) => {
      this.#child.on("close", (code, signal) => {
        if (!this.#isStopped) onEnd(this.#errors.trim() || `Signoff ended (${signal ?? `exit code ${code}`}).`);
        resolve();
      });
    });
    /** @type {Promise<URL | null>} The page's address, with its token. Null if the server ended first. */
    this.address = new Promise((resolve) => {
      createInterface(stdout).on("line", (line) => line.startsWith("http://127.0.0.1:") && resolve(new URL(line)));
      void this.ended.then(() => resolve(null));
    });
  }

  /** Requests that wait are in their sessions' logs, so the next server asks them again. */
  stop() {
    this.#isStopped = true;
    this.#child.kill();
    return this.ended;
  }
}

module.exports = { Server };
