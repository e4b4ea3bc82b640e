"""Claude Code's session files."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from jurat_common.transcripts.building import Builder
from jurat_common.transcripts.content import message_events, text_in, tokens_in
from jurat_common.transcripts.model import Event, PlanItem, Tokens
from jurat_common.transcripts.records import Record, as_record, as_records, as_text, as_time_ms

_BOOKKEEPING = {
    "agent-name",
    "ai-title",
    "attachment",
    "custom-title",
    "file-history-snapshot",
    "last-prompt",
    "permission-mode",
    "pr-link",
    "progress",
    "queue-operation",
    "summary",
    "tag",
}
_NOT_THE_PERSON = (
    "<local-command-",
    "<system-reminder>",
    "<task-notification>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<ide_",
    "[Request interrupted by user",
)
_REMINDER_END = "</system-reminder>"
_COMMAND_NAME = re.compile(r"<command-name>([^<]*)</command-name>")


def recognises(record: Record) -> bool:
    return record.get("type") in ("user", "assistant") and isinstance(record.get("message"), dict)


def with_sub_agents(records: Iterable[Any], sub_agents: list[tuple[int, Iterable[Any]]]) -> Iterator[Any]:
    """Put each sub-agent's records, given with the time that they start, where it started in the parent."""
    waiting = sorted(sub_agents, key=lambda sub_agent: sub_agent[0], reverse=True)
    for record in records:
        while waiting and waiting[-1][0] < (as_time_ms(as_record(record).get("timestamp")) or 0):
            yield from waiting.pop()[1]
        yield record
    while waiting:
        yield from waiting.pop()[1]


def read(records: Iterable[Any]) -> Iterator[Builder]:
    session = _Session()
    for record in records:
        session.add(as_record(record))
    yield session.finish()


class _Session:
    def __init__(self) -> None:
        self._builder = Builder("claude-code")
        self._seen: set[str] = set()
        self._usage: dict[str, Tokens] = {}
        self._tasks: dict[str, PlanItem] = {}
        self._tasks_made = 0
        self._has_main_thread = False

    def add(self, record: Record) -> None:
        shape = as_text(record.get("type"))
        if shape in _BOOKKEEPING:
            return
        if shape != "system" and not recognises(record):
            self._builder.unknown += 1
            return
        if uuid := as_text(record.get("uuid")):
            if uuid in self._seen:
                return
            self._seen.add(uuid)
        agent = (as_text(record.get("agentId")) or "sidechain") if record.get("isSidechain") else ""
        message = as_record(record.get("message"))
        self._describe(record, message, agent)
        at_ms = as_time_ms(record.get("timestamp"))
        for event in self._events(record, message, agent):
            event.agent, event.at_ms = agent, at_ms
            self._builder.add(event)

    def finish(self) -> Builder:
        for tokens in self._usage.values():
            self._builder.spend(tokens)
        return self._builder

    def _describe(self, record: Record, message: Record, agent: str) -> None:
        builder = self._builder
        model = as_text(message.get("model"))
        is_api_call = model != "<synthetic>"
        if is_api_call and (tokens := tokens_in(message.get("usage"))):
            # Every line of a reply repeats its usage, and only the last has the whole output.
            self._usage[as_text(message.get("id")) or str(len(self._usage))] = tokens
        if agent and self._has_main_thread:
            return
        self._has_main_thread = not agent
        # The last id wins: a resumed file opens with lines of the session that it came from.
        if session_id := as_text(record.get("sessionId")):
            builder.source_id = f"{session_id}/{agent}" if agent else session_id
        builder.cwd = builder.cwd or as_text(record.get("cwd"))
        builder.branch = as_text(record.get("gitBranch")) or builder.branch
        if is_api_call and model:
            builder.model = model
        for block in as_records(message.get("content")):
            if block.get("type") == "tool_use":
                self._follow_plan(block.get("name"), as_record(block.get("input")))

    def _events(self, record: Record, message: Record, agent: str) -> Iterator[Event]:
        if record["type"] == "system":
            yield Event("context", text_in(record.get("content")))
        elif record["type"] == "assistant":
            yield from message_events(message, "assistant")
        else:
            # A sub-agent's prompt is written by its parent; it is the request only when the file is read alone.
            injected = record.get("isMeta") or record.get("isCompactSummary") or (agent and self._has_main_thread)
            for event in message_events(message, "context" if injected else "user"):
                yield from _as_typed(event.text) if event.kind == "user" else [event]

    def _follow_plan(self, tool: Any, arguments: Record) -> None:
        if tool == "TodoWrite":
            self._builder.set_plan(arguments.get("todos"), "content")
        elif tool == "ExitPlanMode" and (plan := as_text(arguments.get("plan"))):
            self._builder.plan = [PlanItem(plan)]
        elif tool == "TaskCreate":
            self._tasks_made += 1
            self._tasks[str(self._tasks_made)] = PlanItem(as_text(arguments.get("subject")), "pending")
            self._builder.plan = self._tasks.values()
        elif tool == "TaskUpdate" and (task := self._tasks.get(number := as_text(arguments.get("taskId")))):
            status = as_text(arguments.get("status")) or task.status
            self._tasks[number] = PlanItem(as_text(arguments.get("subject")) or task.text, status)
            if status == "deleted":
                del self._tasks[number]
            self._builder.plan = self._tasks.values()


def _as_typed(text: str) -> Iterator[Event]:
    """Tell what the person typed from what Claude Code wrote in their name."""
    start = text.lstrip()
    if start.startswith("<system-reminder>") and _REMINDER_END in text:
        reminders, _, typed = text.rpartition(_REMINDER_END)
        yield Event("context", reminders + _REMINDER_END)
        yield Event("user", typed.strip())
    elif start.startswith(_NOT_THE_PERSON):
        yield Event("context", text)
    elif start.startswith("<command-") and (name := _COMMAND_NAME.search(text)):
        arguments = text.partition("<command-args>")[2].partition("</command-args>")[0]
        yield Event("user", f"{name[1]} {arguments}".strip())
    else:
        yield Event("user", text)
