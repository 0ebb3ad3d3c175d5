"""Measures Signoff beside other coding agents, against a scripted model, and prints Markdown tables."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import repositories
from agents import AGENTS, Signoff
from programs import NotInstalledError, Program, find_peer, find_signoff, install_peers
from tables import Results, markdown
from trial import Figures, Trial, TrialError

# Sandboxes let commands write anywhere in /tmp, and some agents refuse a home there.
SCRATCH_PARENT = "/var/tmp"
# A median needs no more, and such steps are the slowest.
MOST_WRITING_STEPS = 15


@dataclass(frozen=True)
class Comparison:
    agents: list[str]
    programs: dict[str, Program]
    rounds: int
    steps: int
    scratch: Path

    def run(self, agent: str, job: str, steps: int, repository: Path) -> Figures:
        program = self.programs[AGENTS[agent].product].path
        # Nobody should be timed while the disk catches up with what was written before.
        os.sync()
        figures = Trial(agent, str(program), job, steps, str(repository), str(self.scratch / agent)).run()
        shown = ", ".join(f"{name} {value:.1f}" for name, value in figures.items())
        print(f"{agent}, {steps} x {job}: {shown}", file=sys.stderr)
        return figures

    def small_repository(self) -> str:
        repository, results = self.scratch / "small", Results()
        repositories.make_small(repository, self.steps)
        # An agent's first launch sets up its home, which is not what a user waits for each day.
        for agent in self.agents:
            self.run(agent, "read", 1, repository)
        for _ in range(self.rounds):
            for agent in self.agents:
                results.add(agent, "read", self.run(agent, "read", self.steps, repository))
            for agent in self.sandboxed_agents():
                results.add(agent, "shell", self.run(agent, "shell", self.steps, repository))
        rows = {
            "Launch to the first request, ms": results.row("read", "launch_ms"),
            "A read step, ms": results.row("read", "step_ms"),
            "A sandboxed shell step, ms": results.row("shell", "step_ms"),
            f"Peak memory over {self.steps} reads, MB": results.row("read", "memory_mb"),
            "Installed size, MB": {name: program.installed_bytes / 1e6 for name, program in self.programs.items()},
        }
        return markdown("A small repository", rows, self.programs)

    def large_repository(self, files: int) -> str:
        repository, results = self.scratch / "large", Results()
        repositories.make_large(repository, files)
        for _ in range(self.rounds):
            for agent in self.sandboxed_agents():
                # With a new home, no snapshot or index from an earlier round can make the first step cheaper.
                shutil.rmtree(self.scratch / agent, ignore_errors=True)
                results.add(agent, "write", self.run(agent, "write", min(self.steps, MOST_WRITING_STEPS), repository))
        rows = {
            "Launch to the first request, ms": results.row("write", "launch_ms"),
            "A sandboxed step that writes, ms": results.row("write", "step_ms"),
            "The first such step, ms": results.row("write", "first_step_ms"),
        }
        return markdown(f"{files:,} files", rows, self.programs)

    def sandboxed_agents(self) -> list[str]:
        return [agent for agent in self.agents if AGENTS[agent].has_sandbox]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/peers", description=__doc__)
    parser.add_argument("--install", action="store_true", help="first install the pinned peers into PEERS_DIR")
    parser.add_argument("--only", nargs="+", choices=AGENTS, default=list(AGENTS), help="measure only these")
    parser.add_argument("--table", choices=["small", "large"], help="make only this table")
    parser.add_argument("--rounds", type=positive, default=5, help="runs of each agent at each job (default: 5)")
    parser.add_argument("--steps", type=positive, default=50, help="tool calls in a run (default: 50)")
    parser.add_argument("--files", type=positive, default=50_000, help="files in the large repository (default: 50000)")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    if arguments.install:
        install_peers()
    signoff = Path(os.environ["SIGNOFF_BIN"])
    products = dict.fromkeys(AGENTS[agent].product for agent in arguments.only)
    programs = {name: find_signoff(signoff) if name == Signoff.product else find_peer(name) for name in products}

    load = os.getloadavg()[0]
    with tempfile.TemporaryDirectory(prefix="signoff-peers-", dir=SCRATCH_PARENT) as scratch:
        comparison = Comparison(arguments.only, programs, arguments.rounds, arguments.steps, Path(scratch))
        if arguments.table != "large":
            print(comparison.small_repository(), end="\n\n", flush=True)
        if arguments.table != "small":
            print(comparison.large_repository(arguments.files), end="\n\n", flush=True)
    print(f"Medians of {arguments.rounds}, on {os.cpu_count()} cores. The load average at the start was {load:.1f}.")


if __name__ == "__main__":
    try:
        main()
    except (NotInstalledError, TrialError, subprocess.CalledProcessError) as error:
        sys.exit(f"peers: {error}")
