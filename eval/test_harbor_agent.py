"""Whole Harbor trials of the real binary. `SIGNOFF_TEST_BIN` names it, if it is not the debug build."""

import os
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from harbor.models.trial.config import TrialConfig
from harbor.models.trial.result import TrialResult
from harbor.trial.trial import Trial
from harbor_testkit import Reply, ScriptedModel

BINARY = os.environ.get("SIGNOFF_TEST_BIN", str(Path(__file__).resolve().parent.parent / "target/debug/signoff"))
INSTRUCTION = "/init --help\nWrite 'ok' to \"answer\". Not $(touch stray), `touch stray` or $HOME, naïvely."
VERIFIER = '#!/bin/sh\nr=0; [ "$(cat answer)" = ok ] && r=1; echo $r >../logs/verifier/reward.txt\n'
SOLVE: Reply = ("run_shell", {"command": "echo ok >answer"})


class Trials(unittest.IsolatedAsyncioTestCase):
    async def trial(self, replies: list[Reply], settings: str = "", **options: object) -> TrialResult:
        scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.model = self.enterContext(ScriptedModel(replies))
        self.addCleanup(self.model.shutdown)
        prices = "prices = { input = 1000, output = 1000 }"
        address = f'base_url = "http://127.0.0.1:{self.model.server_port}/v1"'
        files = {
            "task/task.toml": "",
            "task/instruction.md": INSTRUCTION,
            "task/environment/Dockerfile": "",
            "task/tests/test.sh": VERIFIER,
            "config.toml": f"{settings}\n[provider.deepseek]\n{address}\n{prices}\n",
        }
        for name, text in files.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_text(text, encoding="utf-8")
        options = {"binary": BINARY, "config": str(scratch / "config.toml"), **options}
        config = {
            "task": {"path": scratch / "task"},
            "trials_dir": scratch / "trials",
            "agent": {"import_path": "harbor_agent:Signoff", "model_name": "deepseek/scripted", "kwargs": options},
            "environment": {"import_path": "harbor_testkit:LocalEnvironment"},
        }
        keys = {"DEEPSEEK_API_KEY": "key-for-this-model", "OPENAI_API_KEY": "key-for-another"}
        # Harbor imports LiteLLM, which would otherwise download its prices.
        variables = {"PATH": os.environ["PATH"], "HOME": str(scratch), "LITELLM_LOCAL_MODEL_COST_MAP": "True", **keys}
        with mock.patch.dict(os.environ, variables, clear=True):
            trial = await Trial.create(TrialConfig.model_validate(config))
            return await trial.run()

    def assert_reward(self, result: TrialResult, reward: int) -> None:
        self.assertIsNone(result.exception_info)
        self.assertEqual(result.verifier_result and result.verifier_result.rewards, {"reward": reward})

    def assert_error(self, result: TrialResult, kind: str, words: str) -> None:
        assert result.exception_info
        self.assertEqual(result.exception_info.exception_type, kind)
        self.assertIn(words, result.exception_info.exception_message)

    async def test_a_task_is_solved_and_its_tokens_and_cost_are_reported(self) -> None:
        result = await self.trial([("run_shell", {"command": "env; ls"}), SOLVE, "Done."])
        self.assert_reward(result, 1)
        assert result.agent_result
        used = result.agent_result
        self.assertEqual((used.n_input_tokens, used.n_cache_tokens, used.n_output_tokens), (3_000, 1_200, 30))
        self.assertAlmostEqual(used.cost_usd or 0, 3.03)
        self.assertRegex(result.agent_info.version, r"^\d+\.\d+")
        self.assertEqual(self.model.keys, {"Bearer key-for-this-model"})
        messages = self.model.requests[1]["messages"]
        self.assertIn(INSTRUCTION, messages[1]["content"])
        self.assertNotRegex(messages[-1]["content"], "stray|OPENAI_API_KEY")

    async def test_failing_checks_and_limits_are_left_to_the_verifier(self) -> None:
        plan = {"title": "Answer", "instructions": "Write it.", "target_files": ["answer"], "checks": ["false"]}
        result = await self.trial([("propose_plan", plan), SOLVE], mode="plan")
        self.assert_reward(result, 1)
        assert result.agent_result and result.agent_result.metadata
        self.assertEqual(result.agent_result.metadata["receipt"], "failed")
        self.assert_reward(await self.trial([("list_files", {}), SOLVE], max_steps=1), 0)

    async def test_web_tools_can_be_turned_off(self) -> None:
        with ScriptedModel([]) as site:
            self.addCleanup(site.shutdown)
            fetch: Reply = ("web_fetch", {"url": f"http://127.0.0.1:{site.server_port}/"})
            await self.trial([fetch], disable_web_search=True)
        self.assertIn("WebFetch", self.model.requests[1]["messages"][-1]["content"])

    async def test_what_is_not_the_models_fault_is_an_error(self) -> None:
        self.assert_error(await self.trial([401]), "AgentAuthenticationError", "401")
        self.assert_error(await self.trial([], settings="mode = 7"), "NonZeroAgentExitCodeError", "mode")
        self.assert_error(await self.trial([], binary="absent"), "RuntimeError", "absent is not there")
