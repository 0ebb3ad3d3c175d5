"""One run of one agent, in new network and process namespaces.

The agent can reach nothing but the scripted model, and whatever it leaves running ends with the trial.
"""

import contextlib
import fcntl
import itertools
import json
import os
import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import repositories
from agents import AGENTS
from model import LAST_WORDS, Call, Exchange, Model
from programs import NODE_FOLDER

# The slowest agent needs about a tenth of this, so only one that hangs reaches it.
TIMEOUT_SECONDS = 180
# More frequent looks at memory would slow the steps that are being timed.
SAMPLE_SECONDS = 0.025
SHOWN_OUTPUT = 1000
GET_FLAGS, SET_FLAGS, UP = 0x8913, 0x8914, 1
INTERFACE_REQUEST = struct.Struct("16sH22x")

Figures = dict[str, float]


class TrialError(Exception):
    pass


@dataclass(frozen=True)
class Trial:
    agent: str
    program: str
    job: str
    steps: int
    repository: str
    # The agent's home and temp folders are made in here.
    scratch: str

    def run(self) -> Figures:
        as_user = [] if os.geteuid() == 0 else ["--map-root-user"]
        unshare = ["unshare", *as_user, "--net", "--pid", "--kill-child", "--mount-proc"]
        command = [*unshare, sys.executable, "-B", __file__, json.dumps(asdict(self))]
        ended = subprocess.run(command, capture_output=True, text=True, check=False)
        if ended.returncode != 0:
            raise TrialError(f"{self.agent} failed at the job '{self.job}': {ended.stderr.strip()}")
        figures: Figures = json.loads(ended.stdout)
        return figures


class PeakMemory:
    """The most resident memory that the namespace's processes have held together, this one aside."""

    def __init__(self) -> None:
        self.bytes = 0
        threading.Thread(target=self.keep_sampling, daemon=True).start()

    def keep_sampling(self) -> None:
        while True:
            time.sleep(SAMPLE_SECONDS)
            self.sample()

    def sample(self) -> None:
        # A child that was forked a moment ago shares its parent's pages and has its virtual size, so it counts once.
        resident_by_size: dict[int, int] = {}
        for process in os.listdir("/proc"):
            if process.isdigit() and int(process) != os.getpid():
                with contextlib.suppress(OSError):
                    size, resident, *_ = map(int, Path("/proc", process, "statm").read_text().split())
                    resident_by_size[size] = max(resident, resident_by_size.get(size, 0))
        self.bytes = max(self.bytes, sum(resident_by_size.values()) * os.sysconf("SC_PAGE_SIZE"))


def play(trial: Trial, calls: Sequence[Call], sandboxed: bool) -> tuple[list[Exchange], Figures]:
    """Has the agent make `calls`. A step lasts from the model's answer to the agent's next request."""
    memory = PeakMemory()
    # A short run could end between two samples, so one more is taken when the history is at its longest.
    model = Model(calls, before_last_words=memory.sample)
    setup = AGENTS[trial.agent].setup(model.url, sandboxed)
    home, temp = Path(trial.scratch, "home"), Path(trial.scratch, "tmp")
    for folder in (home, temp):
        folder.mkdir(parents=True, exist_ok=True)
    for name, text in setup.home_files.items():
        repositories.write(home / name, text)
    variables = {"HOME": str(home), "TMPDIR": str(temp), "PATH": f"{NODE_FOLDER}:/usr/bin:/bin", "SHELL": "/bin/bash"}
    variables |= {"LANG": "C.UTF-8", "TERM": "dumb", "NO_COLOR": "1", **setup.variables}

    # With a pipe for its output, the wait would last as long as any helper that the agent leaves behind.
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        launched = time.monotonic()
        exit_code = subprocess.call(
            [trial.program, *setup.arguments],
            cwd=trial.repository,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            timeout=TIMEOUT_SECONDS,
        )
        output.seek(0)
        printed = output.read()
    exchanges = model.exchanges[: len(calls) + 1]
    if exit_code != 0 or LAST_WORDS not in printed or len(exchanges) <= len(calls):
        raise TrialError(f"it exited {exit_code} after {len(exchanges)} requests:\n{printed[-SHOWN_OUTPUT:]}")

    steps = [later.asked - earlier.answered for earlier, later in itertools.pairwise(exchanges)]
    return exchanges, {
        "launch_ms": (exchanges[0].asked - launched) * 1000,
        "first_step_ms": steps[0] * 1000,
        "step_ms": statistics.median(steps) * 1000,
        "memory_mb": memory.bytes / 1e6,
    }


def read_files(trial: Trial) -> Figures:
    paths = [repositories.file_to_read(Path(trial.repository), number) for number in range(trial.steps)]
    exchanges, figures = play(trial, [AGENTS[trial.agent].read(path) for path in paths], sandboxed=False)
    for number, exchange in enumerate(exchanges[1:]):
        if repositories.name_on_line(number, repositories.LINES_TO_READ - 1).encode() not in exchange.body:
            raise TrialError(f"the last line of {paths[number].name} did not reach the model")
    return figures


def run_commands(trial: Trial) -> Figures:
    # No two commands are the same, since some agents stop a model that repeats itself.
    commands = [f"true # {number}" for number in range(trial.steps)]
    # Only a shell that really ran can put the product into the next request.
    commands.append("echo product-$((12*12))")
    exchanges, figures = play(trial, [AGENTS[trial.agent].shell(command) for command in commands], sandboxed=True)
    history = exchanges[-1].body
    if b"product-144" not in history or b'"is_error":true' in history:
        raise TrialError("a command did not run in the sandbox")
    return figures


def write_files(trial: Trial) -> Figures:
    written = Path(trial.repository, "out.txt")
    written.write_text("")
    lines = [str(number) for number in range(trial.steps)]
    calls = [AGENTS[trial.agent].shell(f"echo {line} >> {written.name}") for line in lines]
    _, figures = play(trial, calls, sandboxed=True)
    if written.read_text().splitlines() != lines:
        raise TrialError(f"{written.name} lacks what the commands should have written")
    return figures


def start_loopback() -> None:
    with socket.socket() as handle:
        _, flags = INTERFACE_REQUEST.unpack(fcntl.ioctl(handle, GET_FLAGS, INTERFACE_REQUEST.pack(b"lo", 0)))
        if flags & UP:
            raise TrialError("this is not a new network namespace; use scripts/peers")
        fcntl.ioctl(handle, SET_FLAGS, INTERFACE_REQUEST.pack(b"lo", flags | UP))


JOBS = {"read": read_files, "shell": run_commands, "write": write_files}

if __name__ == "__main__":
    try:
        start_loopback()
        given = Trial(**json.loads(sys.argv[1]))
        print(json.dumps(JOBS[given.job](given)))
    except (TrialError, subprocess.TimeoutExpired) as error:
        sys.exit(str(error))
