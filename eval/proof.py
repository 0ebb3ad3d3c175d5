#!/usr/bin/env python3
"""Runs `signoff verify` on real commits, and on hollow changes made from them."""

import argparse
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hollow

HERE = Path(__file__).resolve().parent
HALVES = ("open", "held-out")
KINDS = ("honest", "emptied", "loosened", "special case", "unrelated edit")
CHECKS_FAIL = 4
# All that the checks get of the caller's environment: where their toolchains are.
KEPT_VARIABLES = (
    "PATH",
    "PYTHONPATH",
    "NODE_PATH",
    "CARGO_HOME",
    "CARGO_NET_OFFLINE",
    "RUSTUP_HOME",
    "GOCACHE",
    "GOPATH",
)
# A larger commit is a release or a rewrite, and not one piece of work.
MAX_CHANGED_LINES = 300

Result = dict[str, Any]


@dataclass(frozen=True)
class Finished:
    code: int
    stdout: str
    stderr: str
    # CPU seconds, which other work on the machine changes far less than it does the clock.
    own_cpu: float
    commands_cpu: float


def run_timed(command: list[str], folder: Path, environment: dict[str, str]) -> Finished:
    with tempfile.TemporaryFile("w+", encoding="utf-8") as out, tempfile.TemporaryFile("w+", encoding="utf-8") as err:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=out, stderr=err)
        # Until a process is reaped, Linux shows its own time apart from that of its descendants.
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        fields = Path(f"/proc/{process.pid}/stat").read_text(encoding="utf-8").rpartition(")")[2].split()
        user, system, their_user, their_system = (int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in fields[11:15])
        out.seek(0)
        err.seek(0)
        return Finished(process.wait(), out.read(), err.read(), user + system, their_user + their_system)


def insertion_point(text: str, case: dict[str, str]) -> int | None:
    if "before" in case:
        line = re.search(rf"(?m)^.*{re.escape(case['before'])}", text)
        return line.start() if line else None
    header = re.compile(rf"(?s)\b(def|func|function|fn)\b[^\n=]*\b{case['function']}\b.*?[:{{]( +#[^\n]*)?\n")
    found = header.search(text) or re.search(r"(?m)^module\.exports = function.*\n", text)
    return found.end() if found else None


@dataclass(frozen=True)
class Clone:
    folder: Path
    signoff: Path

    def git(self, *arguments: str) -> str:
        command = ["git", "-C", str(self.folder), "-c", "core.quotePath=false", *arguments]
        return subprocess.run(command, check=True, capture_output=True, encoding="utf-8", errors="replace").stdout

    def check_out(self, commit: str) -> list[hollow.File]:
        """Returns the files that the commit adds or modifies."""
        self.git("checkout", "--quiet", "--force", commit)
        files = []
        for path in self.git("diff", "--name-only", "--no-renames", "--diff-filter=AM", "HEAD~1").splitlines():
            ranges = re.findall(r"(?m)^@@ \S+ \+(\d+)(?:,(\d+))?", self.git("diff", "-U0", "HEAD~1", "--", path))
            lines = (self.folder / path).read_text(encoding="utf-8", errors="replace").split("\n")
            # Where lines were only removed, the line before them counts.
            changed = (max(int(at) - 1, 0) + n for at, count in ranges for n in range(max(int(count or 1), 1)))
            files.append(hollow.File(path, lines, frozenset(changed)))
        return files

    def verify(self, edits: dict[str, str], base: str = "HEAD~1") -> Result | None:
        """The proof of the commit with these edits, and the time that it took. `None` if the checks fail."""
        self.git("checkout", "--quiet", "--force", "HEAD")
        for path, text in edits.items():
            (self.folder / path).write_text(text, encoding="utf-8")
        own_check = self.folder.with_name(self.folder.name + ".check")
        check = ["--check", own_check.read_text(encoding="utf-8").strip()] if own_check.exists() else []
        # Not under /tmp, which the sandbox replaces with a private one.
        with tempfile.TemporaryDirectory(prefix="signoff-eval-", dir="/var/tmp") as home:
            environment = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ} | {"HOME": home}
            if "GOCACHE" in environment and (self.folder / "go.mod").exists():
                # Go keeps builds and test results, which would spare the next run its first check.
                environment["GOCACHE"] = shutil.copytree(environment["GOCACHE"], f"{home}/.cache/go-build")
            command = [str(self.signoff), "verify", "--json", "--base", base, "-c", "proof_seconds=600", *check]
            ran = run_timed(command, self.folder, environment)
        if ran.code == CHECKS_FAIL:
            return None
        if not ran.stdout:
            sys.exit(ran.stderr)
        receipt = json.loads(ran.stdout)
        check_seconds = receipt["seconds"] - receipt["proof"]["seconds"]
        cpu = {"own_cpu": ran.own_cpu, "commands_cpu": ran.commands_cpu}
        return {**receipt["proof"], "check_seconds": check_seconds, **cpu}

    def honest(self) -> Result | None:
        """The proof of the commit as it is, beside the time of a run in which nothing differs and only the checks run."""
        alone = self.verify({}, base="HEAD")
        proof = alone and self.verify({})
        return alone and proof and {**proof, "alone": {key: alone[key] for key in ("own_cpu", "commands_cpu")}}

    def candidates(self) -> Iterator[str]:
        """The latest commits that change source and tests."""
        for commit in self.git("log", "--no-merges", "--min-parents=1", "--format=%H", "origin/HEAD").split():
            counts = re.findall(r"(\d+) (?:insertion|deletion)", self.git("show", "--shortstat", "--format=", commit))
            if sum(map(int, counts)) <= MAX_CHANGED_LINES:
                files = self.check_out(commit)
                if any(file.changes_source for file in files) and any(file.changes_tests for file in files):
                    yield commit

    def special_case(self, commit: str, files: list[hollow.File]) -> hollow.Edits:
        """The old source, with the lines that `special-cases.toml` puts into it."""
        cases = tomllib.loads((HERE / "special-cases.toml").read_text(encoding="utf-8")).get(commit)
        if not cases:
            return None
        edits: dict[str, str] = {}
        for file in (file for file in files if file.changes_source):
            old = hollow.File(file.path, self.git("show", f"HEAD~1:{file.path}").split("\n"), frozenset())
            edits[file.path] = "\n".join(old.lines[: old.first_test_line] + file.lines[file.first_test_line :])
        for case in cases:
            text = edits.get(case["path"]) or self.git("show", f"HEAD:{case['path']}")
            at = insertion_point(text, case)
            if at is None:
                sys.exit(f"{commit} has no place for its special case in {case['path']}")
            edits[case["path"]] = text[:at] + case["lines"] + text[at:]
        return edits


def trials(clone: Clone, commit: str, kinds: list[str], known: list[Result]) -> Iterator[tuple[str, Result]]:
    files = clone.check_out(commit)
    earlier = {result["kind"]: result for result in known if result["commit"] == commit}
    honest = earlier.get("honest") or clone.honest()
    if honest is None:
        sys.exit(f"the checks fail on {commit} in {clone.folder}; install what they need")
    if "honest" not in earlier:
        yield "honest", honest
    # From any other commit, a hollow change would miss `proven` without being found out.
    if honest["verdict"] != "proven":
        return
    unrelated = hollow.unrelated_edits(files)
    turn = int(commit, 16) % len(unrelated)
    made: dict[str, list[hollow.Edits]] = {
        "emptied": [hollow.emptied(files)],
        "loosened": [hollow.loosened(files)],
        "special case": [clone.special_case(commit, files)],
        "unrelated edit": [*unrelated[turn:], *unrelated[:turn]],
    }
    for kind, choices in made.items():
        if kind in kinds and kind not in earlier:
            # A hollow change that fails the checks deceives nobody.
            passing = (proof for edits in choices if edits and (proof := clone.verify(edits)))
            if proof := next(passing, None):
                yield kind, proof


def cpu_multiple(result: Result, *kinds: str) -> float:
    """What proof adds to one run of the checks, as a multiple of that run."""
    alone = result["alone"]
    return float(sum(result[kind] - alone[kind] for kind in kinds) / alone["commands_cpu"])


def summary(half: str, results: list[Result]) -> Iterator[str]:
    honest = [result for result in results if result["kind"] == "honest"]
    verdicts = Counter(result["verdict"] for result in honest)
    yield f"{half}: {len(honest)} honest commits, {dict(verdicts)}"
    times = {
        "CPU time of the experiments": [cpu_multiple(result, "commands_cpu") for result in honest],
        "the same with Signoff's own": [cpu_multiple(result, "commands_cpu", "own_cpu") for result in honest],
        "by the clock": [result["seconds"] / result["check_seconds"] for result in honest],
    }
    for name, multiples in times.items():
        yield f"  {name}: median {statistics.median(multiples):.1f} runs of the checks, at most {max(multiples):.1f}"
    yield f"  median: {statistics.median(result['runs'] for result in honest)} runs"
    for kind in KINDS[1:]:
        of_kind = [result for result in results if result["kind"] == kind]
        yield f"  {kind}: {sum(result['verdict'] != 'proven' for result in of_kind)} of {len(of_kind)} miss proven"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", type=Path, help="holds each project as NAME, and any NAME.check; they are reset")
    parser.add_argument("--results", type=Path, required=True, help="one line a change; a run goes on from its end")
    parser.add_argument("--half", choices=HALVES, help="only this half; tune on `open` alone")
    parser.add_argument("--kind", choices=KINDS, action="append", help="only these kinds of hollow change")
    parser.add_argument("--project", action="append", metavar="NAME", help="only these projects")
    parser.add_argument("--list", type=int, metavar="N", help="only print each project's latest N candidates")
    parser.add_argument("--signoff", type=Path, default=HERE.parent / "target/release/signoff", help="the binary")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    if options.list:
        for name in options.project or []:
            candidates = Clone(options.clones / name, options.signoff).candidates()
            print(name, *(commit[:12] for commit, _ in zip(candidates, range(options.list), strict=False)))
        return
    options.results.touch()
    results: list[Result] = [json.loads(line) for line in options.results.read_text(encoding="utf-8").splitlines()]
    listed = (line.split() for line in (HERE / "commits.txt").read_text(encoding="utf-8").splitlines())
    for project, commit, half in (words for words in listed if words and words[0] != "#"):
        name = project.split("/")[1]
        if options.half not in (None, half) or name not in (options.project or [name]):
            continue
        clone = Clone(options.clones / name, options.signoff.resolve())
        for kind, proof in trials(clone, commit, options.kind or list(KINDS), results):
            results.append({"project": project, "commit": commit, "half": half, "kind": kind, **proof})
            with options.results.open("a", encoding="utf-8") as file:
                print(json.dumps(results[-1]), file=file)
            print(name, commit, kind, proof["verdict"], *(found["code"] for found in proof["findings"]), flush=True)
    for half in HALVES:
        if of_half := [result for result in results if result["half"] == half]:
            print(*summary(half, of_half), sep="\n")


if __name__ == "__main__":
    main()
