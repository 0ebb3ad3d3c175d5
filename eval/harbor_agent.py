"""Lets Harbor run Signoff: `PYTHONPATH=eval harbor run --agent harbor_agent:Signoff --model PROVIDER/NAME ...`."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

from harbor.agents.capabilities import AgentCapabilities
from harbor.agents.installed import base
from harbor.agents.installed.base import BaseInstalledAgent, NonZeroAgentExitCodeError
from harbor.agents.options import InstalledAgentOptions
from harbor.environments.base import BaseEnvironment
from harbor.models.agent.context import AgentContext, ModelUsage
from pydantic import Field

Event = dict[str, Any]

FOLDER = PurePosixPath("/installed-agent/signoff")
BINARY = FOLDER / "signoff"
INSTRUCTION = FOLDER / "instruction.md"
# It holds copies of the task's files, so it stays out of the logs that Harbor downloads.
HOME = FOLDER / "home"
EVENTS = "signoff.ndjson"
STDERR = "signoff.stderr"
# The instruction follows this, so one that starts with `/` is not taken for a command.
PREFACE = "Carry out this task. Nobody is there to answer questions."

# Done, needs a person, the checks fail, and not proven. The task's own tests judge these.
FINISHED = (0, 3, 4, 5)
FAILED = 1
# A failure with one of these codes is the model's, so its trial counts like any other.
GAVE_UP = (
    "max_steps",
    "max_cost",
    "repeated_call",
    "unusable_reply",
    "invalid_json",
    "invalid_plan",
    "plan_generation_failed",
    "unfinished",
)
# Harbor decides by an error's class whether to try again.
ERRORS: dict[str, type[NonZeroAgentExitCodeError]] = {
    "authentication": base.AgentAuthenticationError,
    "billing": base.ApiUsageLimitError,
    "connection": base.NetworkConnectionError,
    "context_overflow": base.ContextWindowExceededError,
    "model_not_found": base.ModelNotFoundError,
    "provider": base.UnknownApiError,
    "rate_limit": base.ApiRateLimitError,
    "refusal": base.AgentSafetyRefusalError,
    "truncated": base.OutputTokenExceededError,
}
# Only those of the model's provider are passed on. Harbor's `--agent-env` adds any other.
VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"),
    "openai": ("OPENAI_API_KEY", "OPENAI_BASE_URL"),
    "openrouter": ("OPENROUTER_API_KEY", "OPENROUTER_BASE_URL"),
    "deepseek": ("DEEPSEEK_API_KEY",),
    "gemini": ("GEMINI_API_KEY",),
    "ollama": ("OLLAMA_API_KEY", "OLLAMA_HOST"),
}


class Options(InstalledAgentOptions):
    binary: Path = Field(
        default=Path(__file__).resolve().parent.parent / "target/release/signoff",
        description="The program to upload. It must run on the task's image.",
    )
    mode: str = Field(default="full", description="The mode to start in. Plans are approved into `full`.")
    attempts: int | None = Field(default=None, ge=1, description="As `--attempts`, with the mode `plan` or `draft`.")
    max_steps: int | None = Field(default=None, ge=1, description="Model requests for one task.")
    max_cost: float | None = Field(default=None, gt=0, description="US dollars for one task.")


class Signoff(BaseInstalledAgent):
    capabilities = AgentCapabilities(native_config=True, native_web_tools=True, reasoning_effort=True)
    options_model = Options
    options: Options

    @staticmethod
    def name() -> str:
        return "signoff"

    def get_version_command(self) -> str:
        return f"{BINARY} --version"

    def parse_version(self, stdout: str) -> str:
        return stdout.strip().removeprefix("signoff ")

    async def install(self, environment: BaseEnvironment) -> None:
        if not self.options.binary.is_file():
            raise RuntimeError(f"{self.options.binary} is not there; build it, or pass --agent-kwarg binary=PATH")
        await self.ensure_system_dependencies(environment, ("bash",))
        if (await environment.exec("test -d /etc/ssl/certs")).return_code != 0:
            await self.ensure_system_dependencies(environment, ("ca_certificates",))
        await self.exec_as_root(environment, f"mkdir -p {FOLDER}")
        await environment.upload_file(self.options.binary, str(BINARY))
        await self.exec_as_root(environment, f"chmod 755 {BINARY} && {self.get_version_command()}")

    async def configure(self, environment: BaseEnvironment) -> None:
        owner = shlex.quote(str(environment.default_user or "root"))
        await self.exec_as_root(environment, f"mkdir -p {HOME} && chown {owner} {HOME}")
        config = self.config_source
        if isinstance(config, dict):
            raise TypeError("`config` must be the path of a config.toml")
        if config is not None:
            await self._upload_text(environment, config.read_text(encoding="utf-8"), HOME / "config.toml")
        if self.skills_dir:
            await self._signoff_shell(environment, shlex.join(["ln", "-sfn", self.skills_dir, str(HOME / "skills")]))
        for server in self.mcp_servers:
            headers = [word for name, value in server.headers.items() for word in ("--header", f"{name}: {value}")]
            address = [server.url, *headers] if server.url else ["--", server.command or "", *server.args]
            await self._signoff_shell(environment, shlex.join([str(BINARY), "mcp", "add", server.name, *address]))

    async def run(self, instruction: str, environment: BaseEnvironment, context: AgentContext) -> None:
        await self._upload_text(environment, self.render_instruction(instruction), INSTRUCTION)
        events, stderr = (shlex.quote(str(self.environment_logs_dir / name)) for name in (EVENTS, STDERR))
        command = f"{shlex.join(self._command())} <{INSTRUCTION} >{events} 2>{stderr}"
        code = (await environment.exec(command, env=self._variables())).return_code
        if code in FINISHED:
            return
        # A fatal error is among a turn's last events.
        ending = (await environment.exec(f"tail -n 50 {events}")).stdout or ""
        fatal = [event for event in parse_events(ending) if event["type"] == "error" and not event["recovered"]]
        if code != FAILED or not fatal:
            said = (await environment.exec(f"tail -n 20 {stderr}")).stdout or ""
            raise NonZeroAgentExitCodeError(f"Signoff exited with {code}: {said.strip() or ending.strip()}")
        if fatal[-1]["code"] not in GAVE_UP:
            raise ERRORS.get(fatal[-1]["code"], NonZeroAgentExitCodeError)(fatal[-1]["message"])

    def populate_context_post_run(self, context: AgentContext) -> None:
        """Adds up each request, so that a run which Harbor cut short still reports what it spent."""
        log = self.logs_dir / EVENTS
        if not log.is_file():
            return
        events = list(parse_events(log.read_text(encoding="utf-8", errors="replace")))
        requests = [event for event in events if event["type"] == "model_used"]
        total = usage_of(requests)
        context.n_input_tokens, context.n_cache_tokens = total.n_input_tokens, total.n_cache_tokens
        context.n_output_tokens, context.cost_usd = total.n_output_tokens, total.cost_usd
        models = {request["model"] for request in requests}
        context.model_usage = {model: usage_of([it for it in requests if it["model"] == model]) for model in models}
        last = {event["type"]: event for event in events}
        context.metadata = {
            "outcome": last.get("turn_finished", {}).get("outcome"),
            "receipt": last.get("receipt", {}).get("status"),
        }

    def _command(self) -> list[str]:
        if not self.model_name:
            raise ValueError("give a model, as --model PROVIDER/NAME")
        options = self.options
        command = [str(BINARY), "run", "--json", "--model", self.model_name, "--mode", options.mode, "--approve=full"]
        # The container is the sandbox, and tasks install packages and write outside their folder.
        command += ["-c", "sandbox=off"]
        limits = {"--attempts": options.attempts, "--max-steps": options.max_steps, "--max-cost": options.max_cost}
        command += [f"{flag}={value}" for flag, value in limits.items() if value is not None]
        if options.reasoning_effort:
            command += ["-c", f"effort={options.reasoning_effort}"]
        if options.disable_web_search:
            command += ["--deny", "WebFetch", "--deny", "WebSearch", "--deny", "github_read"]
        return [*command, PREFACE]

    def _variables(self) -> dict[str, str]:
        names = VARIABLES.get((self.model_name or "").partition("/")[0], ())
        return {"SIGNOFF_HOME": str(HOME)} | {name: value for name in names if (value := self._get_env(name))}

    async def _signoff_shell(self, environment: BaseEnvironment, command: str) -> None:
        await self.exec_as_agent(environment, command, env={"SIGNOFF_HOME": str(HOME)})

    async def _upload_text(self, environment: BaseEnvironment, text: str, path: PurePosixPath) -> None:
        await self._upload_config_text(environment, content=text, remote_path=str(path), filename=path.name)


def parse_events(text: str) -> Iterator[Event]:
    """Passes over a line that was cut off when the run was ended."""
    for line in text.split("\n"):
        try:
            yield json.loads(line)
        except json.JSONDecodeError:
            continue


def usage_of(requests: list[Event]) -> ModelUsage:
    usages = [request["usage"] for request in requests]
    costs = [usage.get("cost_usd") for usage in usages]
    return ModelUsage(
        n_input_tokens=sum(usage["input_tokens"] for usage in usages),
        n_cache_tokens=sum(usage["cached_tokens"] for usage in usages),
        n_output_tokens=sum(usage["output_tokens"] for usage in usages),
        cost_usd=None if None in costs else sum(costs),
    )
