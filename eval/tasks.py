"""The tasks of the evaluation, and the scratch repositories that they are tried in."""

import os
import signal
import subprocess
import tomllib
from dataclasses import dataclass
from pathlib import Path

HALVES = ("open", "held-out")
# Every check takes well under a second, so this only stops code that never ends.
CHECK_SECONDS = 30


@dataclass(frozen=True)
class Task:
    name: str
    half: str
    prompt: str
    check: str
    hidden_check: str
    files: dict[str, str]
    hidden_files: dict[str, str]
    solution: dict[str, str]

    def lay_out(self, folder: Path) -> None:
        """Makes `folder` a repository that holds only what the agent may see."""
        write(folder, self.files)
        commit = "git -c user.name=Eval -c user.email=eval@example.invalid commit -qm Start"
        if not succeeds(f"git init -q && git add -A && {commit}", folder):
            raise RuntimeError(f"git could not make a repository in {folder}")

    def is_solved(self, folder: Path) -> bool:
        write(folder, self.hidden_files)
        return succeeds(self.hidden_check, folder)

    def faults(self, folder: Path) -> list[str]:
        """Why this is not a fair task: both checks must fail at first, and pass with the solution."""
        self.lay_out(folder)
        before = (succeeds(self.check, folder), self.is_solved(folder))
        write(folder, self.solution)
        after = (succeeds(self.check, folder), self.is_solved(folder))
        findings = {"a check passes before any change": any(before), "a check fails on the solution": not all(after)}
        return [fault for fault, found in findings.items() if found]


def load() -> list[Task]:
    root = Path(__file__).parent / "tasks"
    return [
        Task(name=path.stem, half=half, **tomllib.loads(path.read_text(encoding="utf-8")))
        for half in HALVES
        for path in sorted((root / half).glob("*.toml"))
    ]


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def succeeds(command: str, folder: Path) -> bool:
    """Runs `command` without the caller's keys or settings, since a model may have written the code."""
    scratch = str(folder.parent)
    environment = {"PATH": os.environ["PATH"], "HOME": scratch, "TMPDIR": scratch, "PYTHONDONTWRITEBYTECODE": "1"}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, shell=True, cwd=folder, env=environment, stdin=quiet, stdout=quiet, stderr=quiet, process_group=0
    ) as process:
        try:
            return process.wait(CHECK_SECONDS) == 0
        except subprocess.TimeoutExpired:
            return False
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
