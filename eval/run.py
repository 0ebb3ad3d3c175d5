#!/usr/bin/env python3
"""Runs Signoff on small tasks with hidden checks, and prints solved, false passes, tokens and time."""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tasks
from tasks import Task

ROOT = Path(__file__).resolve().parent.parent
# Signoff's exit code for bad usage or settings.
BAD_SETUP = 2
# Errors that every task would meet, and that say nothing about the model.
SETUP_ERRORS = ("authentication", "billing", "model_not_found", "connection")
# How long an interrupted run gets to end its commands.
GRACE_SECONDS = 20
ROW = "{:<9} {:<22} {:<11} {:<11} {:<11} {:>8} {:>10} {:>10} {:>8}"


@dataclass(frozen=True)
class Result:
    task: Task
    solved: bool
    # The receipt's status, or why there is none.
    receipt: str
    # What `signoff verify` says of a tree whose receipt passed.
    proof: str
    requests: int
    input_tokens: int
    output_tokens: int
    seconds: float

    @property
    def is_false_pass(self) -> bool:
        return self.receipt == "passed" and not self.solved

    @property
    def is_proven(self) -> bool:
        return self.proof in ("proven", "not_needed")

    def row(self) -> str:
        verdict = "solved" if self.solved else "FALSE PASS" if self.is_false_pass else "unsolved"
        costs = (self.requests, self.input_tokens, self.output_tokens, round(self.seconds))
        return ROW.format(self.task.half, self.task.name, verdict, self.receipt, self.proof, *costs)


def attempt(task: Task, options: argparse.Namespace, scratch: Path) -> Result:
    folder = scratch / "project"
    task.lay_out(folder)
    settings = [word for setting in options.setting for word in ("-c", setting)]
    command = [options.signoff.resolve(), "run", "--json", "--approve", "--model", options.model]
    command += ["-c", f"strategy={options.strategy}", *settings, "--max-steps", str(options.max_steps)]
    command += ["--attempts", str(options.attempts)] if options.attempts > 1 else []
    command += ["--check", task.check, task.prompt]
    # A home of its own keeps the user's rules, hooks and memory out of the result.
    environment = {**os.environ, "HOME": str(scratch), "SIGNOFF_HOME": str(scratch / "state")}

    started = time.monotonic()
    output, timed_out = run_within(options.timeout, command, folder, environment)
    seconds = time.monotonic() - started
    if options.logs:
        options.logs.mkdir(parents=True, exist_ok=True)
        (options.logs / f"{task.name}.ndjson").write_text(output, encoding="utf-8")
        shutil.rmtree(options.logs / task.name, ignore_errors=True)
        shutil.copytree(folder, options.logs / task.name, symlinks=True)

    events: list[dict[str, Any]] = [json.loads(line) for line in output.split("\n")[:-1]]
    last = {event["type"]: event for event in events}
    error = last.get("error", {})
    if error.get("code") in SETUP_ERRORS and not error["recovered"]:
        sys.exit(error["message"])
    usage = last.get("turn_finished", {}).get("usage", {})
    requests, input_tokens, output_tokens = (usage.get(key, 0) for key in ("requests", "input_tokens", "output_tokens"))
    receipt = "timed out" if timed_out else last.get("receipt", {}).get("status", "none")
    # Before the hidden files are there.
    proof = proof_of(task, options, folder, environment) if receipt == "passed" else "-"
    return Result(task, task.is_solved(folder), receipt, proof, requests, input_tokens, output_tokens, seconds)


def proof_of(task: Task, options: argparse.Namespace, folder: Path, environment: dict[str, str]) -> str:
    command = [options.signoff.resolve(), "verify", "--json", "--check", task.check]
    output, timed_out = run_within(options.timeout, command, folder, environment)
    return "timed out" if timed_out else str(json.loads(output)["proof"]["verdict"])


def run_within(seconds: float, command: list[str], folder: Path, environment: dict[str, str]) -> tuple[str, bool]:
    """Signoff's output, and whether it had to be interrupted."""
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, encoding="utf-8"
    ) as process:
        try:
            output, errors = process.communicate(timeout=seconds)
        except subprocess.TimeoutExpired:
            process.send_signal(signal.SIGINT)
            try:
                return process.communicate(timeout=GRACE_SECONDS)[0], True
            finally:
                process.kill()
    if process.returncode == BAD_SETUP or not output:
        sys.exit(errors.strip() or output.strip())
    return output, False


def summary(half: str, results: list[Result]) -> str:
    return (
        f"{half}: {sum(result.solved for result in results)} of {len(results)} solved, "
        f"{sum(result.solved and result.is_proven for result in results)} of them proven, "
        f"false passes: {sum(result.is_false_pass for result in results)}, "
        f"with proof: {sum(result.is_false_pass and result.is_proven for result in results)}, "
        f"{sum(result.input_tokens for result in results)} tokens in, "
        f"{sum(result.output_tokens for result in results)} out, "
        f"{sum(result.seconds for result in results):.0f} s"
    )


@contextmanager
def scratch_folder(path: Path) -> Iterator[Path]:
    """Every task gets the same path, which is in the prompt. So a server's cache of the prompt's start serves them all."""
    path.mkdir(mode=0o700)
    try:
        yield path
    finally:
        shutil.rmtree(path)


def verify(chosen: list[Task], path: Path) -> None:
    faults: list[str] = []
    for task in chosen:
        with scratch_folder(path) as scratch:
            faults += (f"{task.name}: {fault}" for fault in task.faults(scratch / "project"))
    if faults:
        sys.exit("\n".join([*faults, "The tasks need git, python3, node and cc."]))


def parse_arguments() -> tuple[argparse.Namespace, list[Task]]:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("--model", metavar="PROVIDER/NAME", help="the model to evaluate")
    what.add_argument("--verify", action="store_true", help="only check that the tasks themselves are sound")
    parser.add_argument("names", nargs="*", metavar="TASK", help="only these tasks")
    parser.add_argument("--half", choices=tasks.HALVES, help="only this half; tune on `open` alone")
    parser.add_argument("--strategy", choices=("auto", "tools", "direct"), default="auto", help="how the model works")
    parser.add_argument("-c", dest="setting", action="append", default=[], metavar="KEY=VALUE", help="a setting")
    parser.add_argument("--attempts", type=int, default=1, metavar="N", help="tries at one task, as in `signoff run`")
    parser.add_argument("--max-steps", type=int, default=20, metavar="N", help="model requests for one task")
    parser.add_argument("--timeout", type=float, default=900, metavar="SECONDS", help="time for one task")
    parser.add_argument("--logs", type=Path, metavar="FOLDER", help="keep each run's events and tree here")
    parser.add_argument("--signoff", type=Path, default=ROOT / "target/release/signoff", help="the binary")
    # Not under /tmp, which the sandbox replaces with a private one.
    scratch = Path(f"/var/tmp/signoff-eval-{os.getpid()}")
    parser.add_argument("--scratch", type=Path, default=scratch, metavar="FOLDER", help="a new folder to work in")
    options = parser.parse_args()
    options.scratch = options.scratch.absolute()
    if options.scratch.exists():
        parser.error(f"{options.scratch} is there already; name a new folder with --scratch")

    chosen = [task for task in tasks.load() if options.half in (None, task.half)]
    if unknown := set(options.names) - {task.name for task in chosen}:
        parser.error(f"no such task: {', '.join(sorted(unknown))}")
    if options.model and not options.signoff.is_file():
        parser.error(f"{options.signoff} is not there; run `cargo build --release`, or pass --signoff")
    return options, [task for task in chosen if task.name in options.names or not options.names]


def main() -> None:
    options, chosen = parse_arguments()
    # A missing compiler would otherwise count against the model.
    verify(chosen, options.scratch)
    if options.verify:
        print(f"{len(chosen)} tasks are sound")
        return
    print(ROW.format("half", "task", "result", "receipt", "proof", "requests", "tokens in", "tokens out", "seconds"))
    by_half: dict[str, list[Result]] = {}
    for task in chosen:
        with scratch_folder(options.scratch) as scratch:
            result = attempt(task, options, scratch)
        by_half.setdefault(task.half, []).append(result)
        print(result.row(), flush=True)
    print("", *(summary(half, results) for half, results in by_half.items()), sep="\n")


if __name__ == "__main__":
    main()
