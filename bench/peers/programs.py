"""Installs the pinned peers from npm, and finds each product's program, version and size."""

import json
import os
import platform
import subprocess
from dataclasses import dataclass
from pathlib import Path

PEERS_DIR = Path(os.environ.get("PEERS_DIR", "~/.cache/signoff-peers")).expanduser().absolute()
CPU = "arm64" if platform.machine() == "aarch64" else "x64"


class NotInstalledError(Exception):
    pass


@dataclass(frozen=True)
class Package:
    folder: str
    name: str
    version: str
    # A pattern under `node_modules`. It names the native program where there is one, so no launcher is timed.
    program: str

    @property
    def modules(self) -> Path:
        return PEERS_DIR / self.folder / "node_modules"


# pi needs a newer Node than many systems have.
NODE = Package("node", f"node-linux-{CPU}", "24.24.0", f"node-linux-{CPU}/bin/node")
NODE_FOLDER = (NODE.modules / NODE.program).parent
PEERS = {
    "Codex": Package("codex", "@openai/codex", "0.177.4", f"@openai/codex-linux-{CPU}/vendor/*/bin/codex"),
    "Claude Code": Package(
        "claude", "@anthropic-ai/claude-code", "2.1.358", f"@anthropic-ai/claude-code-linux-{CPU}/claude"
    ),
    "opencode": Package("opencode", "opencode-ai", "1.19.5", f"opencode-linux-{CPU}/bin/opencode"),
    "pi": Package("pi", "@earendil-works/pi-coding-agent", "1.11.0", ".bin/pi"),
}


@dataclass(frozen=True)
class Program:
    path: Path
    version: str
    installed_bytes: int


def install_peers() -> None:
    variables = {**os.environ, "PATH": f"{NODE_FOLDER}:{os.environ['PATH']}"}
    for package in (NODE, *PEERS.values()):
        # Install scripts are left out, since one of them starts its agent, which would be outside any namespace.
        npm = ["npm", "install", "--ignore-scripts", "--save-exact", "--no-audit", "--no-fund", "--silent"]
        where = ["--prefix", str(package.modules.parent)]
        subprocess.run([*npm, *where, f"{package.name}@{package.version}"], env=variables, check=True)


def find_peer(product: str) -> Program:
    package = PEERS[product]
    path = next(package.modules.glob(package.program), None)
    if path is None:
        raise NotInstalledError(f"{product} is not in {PEERS_DIR}; run again with --install")
    version = json.loads((package.modules / package.name / "package.json").read_text())["version"]
    return Program(path, version, disk_usage(package.modules))


def find_signoff(path: Path) -> Program:
    if not path.is_file():
        raise NotInstalledError(f"there is no binary at {path}; build it, or name one in SIGNOFF_BIN")
    version = subprocess.check_output([path, "--version"], text=True).split()[1]
    return Program(path.resolve(), version, disk_usage(path.resolve()))


def disk_usage(path: Path) -> int:
    return int(subprocess.check_output(["du", "--summarize", "--block-size=1", path], text=True).split()[0])
