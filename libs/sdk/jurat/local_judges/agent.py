"""`--judge agent`: the user's own agent CLI, with its own sign-in and model, without tools, in an empty folder."""

import asyncio
import os
import shlex
import shutil
import signal
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE

from jurat.client.connection import Connection
from jurat.local_judges.running import LocalJudge
from jurat_common.errors import Refused
from jurat_common.judging.environment import AGENT_JUDGE_MARKER, MAX_CALLS, read_limit
from jurat_common.judging.failures import Fault, JudgeError, timed_out
from jurat_common.judging.jobs import Job
from jurat_common.judging.outages import OutageWatch
from jurat_common.judging.prompts import Prompt
from jurat_common.judging.replies import Reply, ask_for_verdict
from jurat_common.v1.gradings_pb2 import ExchangeLocalGradingsRequest
from jurat_common.v1.results_pb2 import Verdict

COMMAND = "JURAT_AGENT_COMMAND"

# Each call is a process of a few hundred megabytes.
_DEFAULT_PROCESSES = 4
# `--tools ""` alone would leave the tools of the user's MCP servers.
_CLAUDE_FLAGS = ("--tools", "", "--strict-mcp-config", "--no-session-persistence")
_CODEX_FLAGS = ("--ephemeral", "--skip-git-repo-check")
_CODEX_SETTINGS = (
    'sandbox_mode="read-only"',
    'web_search="disabled"',
    "mcp_servers={}",
    *(f"features.{tool}=false" for tool in ("shell_tool", "unified_exec", "apps", "plugins", "multi_agent")),
)


def start_agent_judge(connection: Connection, evaluation_id: str) -> LocalJudge:
    claim = ExchangeLocalGradingsRequest(evaluation_id=evaluation_id)
    capacity = read_limit(os.environ, MAX_CALLS, _DEFAULT_PROCESSES)
    return LocalJudge(connection, claim, AgentGrader(dict(os.environ)), capacity=capacity)


def find_agent_command(env: Mapping[str, str] = os.environ) -> list[str]:
    """The command that reads a prompt on standard input and prints the reply. Raises Refused when there is none."""
    try:
        words = shlex.split(env.get(COMMAND, ""))
    except ValueError as error:
        raise Refused(f"{COMMAND} cannot be read as a command: {error}", field="judge") from error
    found = (shutil.which(name, path=env.get("PATH")) for name in words[:1] or ("claude", "codex"))
    program = next(filter(None, found), None)
    if program is None:
        problem = f"{words[0]} is not a program here; correct" if words else "neither claude nor codex is on PATH; set"
        raise Refused(f"the judge `agent` has no command: {problem} {COMMAND}", field="judge")
    program, arguments = os.path.abspath(program), words[1:]
    if Path(program).stem == "claude":
        return [program, "-p", *(word for word in arguments if word not in ("-p", "--print")), *_CLAUDE_FLAGS]
    if Path(program).stem == "codex":
        own = (word for word in arguments if word not in ("exec", "-", *_CODEX_FLAGS))
        settings = (word for setting in _CODEX_SETTINGS for word in ("-c", setting))
        return [program, "exec", *own, *_CODEX_FLAGS, *settings, "-"]
    # The command runs in another folder, where `python judge.py` would not find its file.
    return [program, *(os.path.abspath(word) if os.path.isfile(word) else word for word in arguments)]


class AgentGrader:
    def __init__(self, env: Mapping[str, str]) -> None:
        # Claude Code refuses to start where CLAUDECODE says that it is inside another of its sessions.
        self._env = {name: value for name, value in env.items() if name != "CLAUDECODE"} | {AGENT_JUDGE_MARKER: "1"}
        self._outages = OutageWatch()

    async def __call__(self, job: Job, prompt: Prompt) -> Verdict:
        return await self._outages.grade(job, prompt, self._grade, self._grade)

    async def _grade(self, job: Job, prompt: Prompt) -> Verdict:
        try:
            command = find_agent_command(self._env)
        except Refused as error:
            raise JudgeError("provider_unavailable", error.message, fault=Fault.VENDOR) from error
        name, timeout_ms = Path(command[0]).name, job.grading.judge.timeout_ms
        try:
            async with asyncio.timeout(timeout_ms / 1000):
                verdict = await ask_for_verdict(prompt, lambda _: self._ask(name, command, prompt))
        except TimeoutError:
            raise timed_out(name, timeout_ms) from None
        verdict.model = name
        return verdict

    async def _ask(self, name: str, command: list[str], prompt: Prompt) -> Reply:
        with tempfile.TemporaryDirectory(prefix="jurat-judge-", ignore_cleanup_errors=True) as folder:
            env = self._env | {"PWD": folder}
            try:
                process = await asyncio.create_subprocess_exec(
                    *command, stdin=PIPE, stdout=PIPE, stderr=PIPE, cwd=folder, env=env, start_new_session=True
                )
            except OSError as error:
                message = f"{name} could not be started: {error.strerror}"
                raise JudgeError("provider_unavailable", message, fault=Fault.VENDOR) from error
            try:
                streams = await process.communicate(prompt.text.encode())
            except asyncio.CancelledError:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                await process.wait()
                raise
        output, errors = (stream.decode(errors="replace") for stream in streams)
        response = {"exit_code": process.returncode, "body": output, "stderr": errors}
        if process.returncode == 0:
            return Reply(output, lambda: response)
        said = (errors.strip() or output.strip()).rpartition("\n")[2] or "it printed nothing"
        message = f"{name} exited with code {process.returncode}: {said}"
        raise JudgeError("agent_failed", message, fault=Fault.RETRY, response=response)
