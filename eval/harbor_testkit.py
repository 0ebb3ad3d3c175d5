"""What a Harbor trial needs where there is no container engine and no model."""

import asyncio
import json
import os
import re
import shutil
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from harbor.environments.base import BaseEnvironment, ExecResult
from harbor.environments.capabilities import EnvironmentCapabilities

# The folders that Harbor and the adapter name.
CONTAINER_PATH = re.compile(r"(?<![\w/.-])/(?=(?:installed-agent|logs|tests|solution|harbor)\b)")
# All that commands find: no git.
PROGRAMS = ("bash", "sh", "cat", "chmod", "chown", "env", "find", "ln", "ls", "mkdir", "rm", "sleep", "tail", "tar")

# A reply in words, a call, or an HTTP status to fail with.
Reply = str | tuple[str, dict[str, Any]] | int


class LocalEnvironment(BaseEnvironment):
    """Runs commands on this machine, with the container's folders moved under the trial's own."""

    @staticmethod
    def type() -> str:
        return "local"

    @property
    def capabilities(self) -> EnvironmentCapabilities:
        return EnvironmentCapabilities()

    @property
    def root(self) -> Path:
        return self.trial_paths.trial_dir.resolve() / "root"

    def _validate_definition(self) -> None:
        pass

    def _local(self, text: str) -> str:
        return CONTAINER_PATH.sub(f"{self.root}/", text)

    async def start(self, force_build: bool) -> None:
        for folder in ("app", "bin", "home", "logs/agent", "logs/verifier", "logs/artifacts"):
            (self.root / folder).mkdir(parents=True)
        for program in PROGRAMS:
            (self.root / "bin" / program).symlink_to(shutil.which(program) or program)

    async def stop(self, delete: bool) -> None:
        pass

    async def upload_file(self, source_path: Path | str, target_path: str) -> None:
        shutil.copy(source_path, self._local(target_path))

    async def upload_dir(self, source_dir: Path | str, target_dir: str) -> None:
        shutil.copytree(source_dir, self._local(target_dir), dirs_exist_ok=True)

    async def download_file(self, source_path: str, target_path: Path | str) -> None:
        shutil.copy(self._local(source_path), target_path)

    async def download_dir(self, source_dir: str, target_dir: Path | str) -> None:
        shutil.copytree(self._local(source_dir), target_dir, dirs_exist_ok=True)

    async def exec(
        self,
        command: str,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        timeout_sec: int | None = None,
        user: str | int | None = None,
    ) -> ExecResult:
        variables = {name: self._local(value) for name, value in (self._merge_env(env) or {}).items()}
        process = await asyncio.create_subprocess_exec(
            *("bash", "-c", self._local(command)),
            cwd=self._local(cwd) if cwd else self.root / "app",
            env={"PATH": str(self.root / "bin"), "HOME": str(self.root / "home"), **variables},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            process_group=0,
        )
        try:
            stdout, stderr = await asyncio.wait_for(process.communicate(), timeout_sec)
        finally:
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
        return ExecResult(stdout=stdout.decode(), stderr=stderr.decode(), return_code=await process.wait())


class ScriptedModel(ThreadingHTTPServer):
    """Speaks the Chat dialect on loopback. Each reply counts 1,000 tokens in, 400 of them cached, and 10 out."""

    def __init__(self, replies: list[Reply]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies = replies
        self.requests: list[dict[str, Any]] = []
        self.keys: set[str] = set()
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def log_message(self, format: str, *args: object) -> None:
        pass

    def do_GET(self) -> None:
        self.send_error(404)

    def do_POST(self) -> None:
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        self.server.keys.add(self.headers.get("authorization", ""))
        reply = self.server.replies.pop(0) if self.server.replies else "Done."
        if isinstance(reply, int):
            return self.send_error(reply)
        delta: dict[str, Any] = {"content": reply}
        if isinstance(reply, tuple):
            function = {"name": reply[0], "arguments": json.dumps(reply[1])}
            delta = {"tool_calls": [{"index": 0, "id": f"call_{len(self.server.requests)}", "function": function}]}
        usage = {"prompt_tokens": 1_000, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 400}}
        chunk = {"choices": [{"index": 0, "delta": delta, "finish_reason": "stop"}], "usage": usage}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())
