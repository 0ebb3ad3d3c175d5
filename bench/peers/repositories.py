"""Makes the two git repositories that the agents work in."""

import os
import subprocess
from pathlib import Path

LINES_TO_READ = 200
LINES_IN_LARGE = 100
FILES_PER_FOLDER = 20
FILES_PER_TOP_FOLDER = 1000


def file_to_read(repository: Path, number: int) -> Path:
    return repository / "src" / f"f{number:03}.txt"


def name_on_line(number: int, line: int) -> str:
    return f"value_{number:03}_{line:03}"


def make_small(repository: Path, files: int) -> None:
    """Each read gets a file of its own, about 8 KB, because some agents do not send a file twice."""
    for number in range(files):
        lines = (f"let {name_on_line(number, line)} = compute({line:3}, 7919);\n" for line in range(LINES_TO_READ))
        write(file_to_read(repository, number), "".join(lines))
    commit_all(repository)


def make_large(repository: Path, files: int) -> None:
    """The files are about 2 KB each."""
    for number in range(files):
        folder = repository / f"d{number // FILES_PER_TOP_FOLDER}" / f"d{number // FILES_PER_FOLDER}"
        write(folder / f"f{number}.txt", f"let value_{number} = 1;\n" * LINES_IN_LARGE)
    commit_all(repository)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def commit_all(repository: Path) -> None:
    # Packing in the background would take CPU time from whoever is measured first.
    settings = ["user.name=Bench", "user.email=bench@example.invalid", "gc.auto=0", "maintenance.auto=false"]
    git = ["git", *(word for setting in settings for word in ("-c", setting))]
    for command in ("init --quiet --initial-branch=main", "add --all", "commit --quiet --message=Start"):
        subprocess.run([*git, *command.split()], cwd=repository, env={"PATH": os.environ["PATH"]}, check=True)
