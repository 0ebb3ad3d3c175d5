"""How each agent is pointed at the scripted model, and what it calls its tools.

Every agent may use its tools without asking, and has its updates and telemetry switched off.
"""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from pathlib import Path

from model import Call, Json

TASK = "Do the scripted task."
KEY = "dummy-key"


@dataclass(frozen=True)
class Setup:
    arguments: list[str]
    variables: dict[str, str] = field(default_factory=dict)
    home_files: dict[str, str] = field(default_factory=dict)


class Agent(ABC):
    # This heads the agent's column. Two ways to run one product share it.
    product: str
    has_sandbox = True

    @abstractmethod
    def setup(self, url: str, sandboxed: bool) -> Setup: ...

    @abstractmethod
    def read(self, path: Path) -> Call: ...

    @abstractmethod
    def shell(self, command: str) -> Call: ...


class Signoff(Agent):
    product = "Signoff"

    def setup(self, url: str, sandboxed: bool) -> Setup:
        arguments = ["run", "--mode", "accept-edits" if sandboxed else "full", "--max-steps", "10000"]
        # The others go by the scripted token counts and never compact. So large a window does the same here.
        arguments += ["--model", "anthropic/claude-sonnet-4-6", "-c", "provider.anthropic.num_ctx=9000000"]
        return Setup([*arguments, TASK], {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY})

    def read(self, path: Path) -> Call:
        return Call("read_file", {"path": str(path)})

    def shell(self, command: str) -> Call:
        return Call("run_shell", {"command": command})


class Codex(Agent):
    """With its default model, Codex reaches each tool through a piece of JavaScript."""

    product = "Codex"
    model: str | None = None

    def setup(self, url: str, sandboxed: bool) -> Setup:
        settings: Json = {
            "model_provider": "scripted",
            "model_providers.scripted.name": "scripted",
            "model_providers.scripted.base_url": f"{url}/v1",
            "model_providers.scripted.env_key": "SCRIPTED_KEY",
            "model_providers.scripted.wire_api": "responses",
            "approval_policy": "never",
            "sandbox_mode": "workspace-write" if sandboxed else "danger-full-access",
            "check_for_update_on_startup": False,
            "analytics.enabled": False,
            "feedback.enabled": False,
            "otel.metrics_exporter": "none",
        }
        for feature in ("plugins", "apps", "api_key_model_discovery", "model_catalog_lookup", "daemon_updates"):
            settings[f"features.{feature}"] = False
        if self.model:
            settings["model"] = self.model
        toml = "".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items())
        return Setup(["exec", TASK], {"SCRIPTED_KEY": KEY}, {".codex/config.toml": toml})

    def read(self, path: Path) -> Call:
        return self.shell(f"cat {path}")

    def shell(self, command: str) -> Call:
        return Call("exec", f"text(await tools.exec_command({json.dumps({'cmd': command})}));")


class CodexWithPlainTools(Codex):
    """With this model Codex calls its tools directly, which is often faster."""

    model = "gpt-5.5"

    def shell(self, command: str) -> Call:
        return Call("exec_command", {"cmd": command})


class ClaudeCode(Agent):
    product = "Claude Code"

    def setup(self, url: str, sandboxed: bool) -> Setup:
        variables = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": KEY}
        for feature in ("NONESSENTIAL_TRAFFIC", "OFFICIAL_MARKETPLACE_AUTOINSTALL"):
            variables[f"CLAUDE_CODE_DISABLE_{feature}"] = "1"
        for feature in ("AUTOUPDATER", "TELEMETRY", "ERROR_REPORTING"):
            variables[f"DISABLE_{feature}"] = "1"
        settings: Json = {"permissions": {"allow": ["Bash", "Read", "Write", "Edit"]}}
        if sandboxed:
            settings["sandbox"] = {"enabled": True, "failIfUnavailable": True, "allowUnsandboxedCommands": False}
        files = {".claude/settings.json": json.dumps(settings)}
        return Setup(["--permission-mode", "manual", "-p", TASK], variables, files)

    def read(self, path: Path) -> Call:
        return Call("Read", {"file_path": str(path)})

    def shell(self, command: str) -> Call:
        return Call("Bash", {"command": command})


class Opencode(Agent):
    product = "opencode"
    has_sandbox = False

    def setup(self, url: str, sandboxed: bool) -> Setup:
        variables = {"npm_config_offline": "true"}
        for feature in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE"):
            variables[f"OPENCODE_DISABLE_{feature}"] = "1"
        settings = {
            "enabled_providers": ["anthropic"],
            "provider": {"anthropic": {"options": {"apiKey": KEY, "baseURL": f"{url}/v1"}}},
            "model": "anthropic/claude-sonnet-4-5",
            "share": "disabled",
            "autoupdate": False,
        }
        files = {".config/opencode/opencode.json": json.dumps(settings)}
        return Setup(["run", "--agent", "build", TASK], variables, files)

    def read(self, path: Path) -> Call:
        return Call("read", {"filePath": str(path)})

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command, "description": "A scripted step"})


class Pi(Agent):
    product = "pi"
    has_sandbox = False

    def setup(self, url: str, sandboxed: bool) -> Setup:
        models = [{"id": "scripted", "contextWindow": 200_000, "maxTokens": 32_000}]
        provider = {"api": "anthropic-messages", "baseUrl": url, "apiKey": KEY, "models": models}
        return Setup(
            ["--provider", "scripted", "--model", "scripted", "-p", TASK],
            {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"},
            {".pi/agent/models.json": json.dumps({"providers": {"scripted": provider}})},
        )

    def read(self, path: Path) -> Call:
        return Call("read", {"path": str(path)})

    def shell(self, command: str) -> Call:
        return Call("bash", {"command": command})


AGENTS: dict[str, Agent] = {
    "signoff": Signoff(),
    "codex": Codex(),
    "codex-plain": CodexWithPlainTools(),
    "claude": ClaudeCode(),
    "opencode": Opencode(),
    "pi": Pi(),
}
