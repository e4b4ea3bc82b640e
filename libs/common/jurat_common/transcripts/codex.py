"""Codex's rollout files."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from jurat_common.transcripts.building import Builder
from jurat_common.transcripts.content import message_events, role_of, text_in, tokens_in, tool_call, tool_result
from jurat_common.transcripts.model import Event
from jurat_common.transcripts.records import Record, as_record, as_text, as_time_ms, decoded, first_of

_ENVELOPES = ("session_meta", "turn_context", "response_item", "event_msg", "compacted")
_INJECTED = (
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<turn_aborted>",
    "<skill>",
    "<subagent_notification>",
)
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)", re.MULTILINE)
_CWD = re.compile(r"<cwd>([^<]*)</cwd>")


def recognises(record: Record) -> bool:
    return (record.get("type") in _ENVELOPES and "payload" in record) or "record_type" in record or _is_old_meta(record)


def _is_old_meta(record: Record) -> bool:
    return "type" not in record and record.keys() >= {"id", "timestamp", "instructions"}


def read(records: Iterable[Any]) -> Iterator[Builder]:
    builder = Builder("codex")
    for record in map(as_record, records):
        shape = record.get("type")
        # The oldest files have no envelope.
        payload = as_record(record.get("payload", record))
        at_ms = as_time_ms(record.get("timestamp"))
        builder.saw_time(at_ms)
        if shape == "session_meta" or _is_old_meta(record):
            _describe(builder, payload)
        elif shape == "turn_context":
            builder.model = as_text(payload.get("model")) or builder.model
            builder.cwd = builder.cwd or as_text(payload.get("cwd"))
        elif shape == "event_msg":
            # These repeat the items, apart from the usage, which is a running total.
            builder.usage = tokens_in(as_record(payload.get("info")).get("total_token_usage")) or builder.usage
        elif shape == "compacted":
            builder.add(Event("context", as_text(payload.get("message")) or "Conversation compacted", at_ms=at_ms))
        elif "record_type" not in record:
            for event in _item_events(builder, payload):
                event.at_ms = at_ms
                builder.add(event)
    yield builder


def _describe(builder: Builder, meta: Record) -> None:
    # A fork repeats its parent's record after its own.
    if not builder.source_id:
        git = as_record(meta.get("git"))
        builder.source_id, builder.cwd = as_text(meta.get("id")), as_text(meta.get("cwd"))
        builder.remote, builder.branch = as_text(git.get("repository_url")), as_text(git.get("branch"))


def _item_events(builder: Builder, item: Record) -> Iterator[Event]:
    shape = as_text(item.get("type"))
    if shape == "message" and (kind := role_of(item)):
        for event in message_events(item, kind):
            if event.kind == "user" and event.text.lstrip().startswith(_INJECTED):
                event.kind = "context"
                if not builder.cwd and (cwd := _CWD.search(event.text)):
                    builder.cwd = cwd[1]
            yield event
    elif shape == "reasoning":
        yield Event("thinking", text_in(item.get("content") or item.get("summary")))
    elif shape.endswith("_call"):
        arguments = first_of(item, "arguments", "input", "action")
        if item.get("name") == "update_plan":
            builder.set_plan(as_record(decoded(arguments)).get("plan"), "step")
        yield tool_call(item.get("call_id"), item.get("name") or shape.removesuffix("_call"), arguments)
    elif shape.endswith("_output"):
        yield _result(item)
    elif shape not in ("ghost_snapshot", "compaction"):
        builder.unknown += 1


def _result(item: Record) -> Event:
    output = first_of(item, "output", "tools")
    wrapped = as_record(decoded(output))
    if "output" in wrapped and (code := as_record(wrapped.get("metadata")).get("exit_code")) is not None:
        return tool_result(item.get("call_id"), wrapped["output"], error=code != 0)
    event = tool_result(item.get("call_id"), output)
    # Only Codex's own preamble counts: the command's output may mention exit codes too.
    stated = _EXIT_CODE.search(event.text[:500].partition("\nOutput:")[0])
    event.error = stated is not None and stated[1] != "0"
    return event
