"""OpenAI and Anthropic message lists."""

from collections.abc import Iterable, Iterator
from typing import Any

from jurat_common.transcripts.building import Builder
from jurat_common.transcripts.content import message_events, role_of, text_in, tokens_in
from jurat_common.transcripts.model import Event
from jurat_common.transcripts.records import Record, as_record, as_records, as_text, first_of


def recognises(record: Record) -> bool:
    return role_of(record) is not None or any(map(role_of, as_records(_messages_in(record))))


def read(records: Iterable[Any]) -> Iterator[Builder]:
    """Each record that holds messages is a conversation; messages on lines of their own make one together."""
    loose = Builder("openai")
    for value in records:
        record = as_record(value)
        if isinstance(messages := _messages_in(record), list):
            builder = Builder("anthropic" if "system" in record else "openai")
            builder.unknown, loose.unknown = loose.unknown, 0
            builder.model = as_text(as_record(record.get("request", record)).get("model"))
            builder.add(Event("context", text_in(as_record(record.get("request", record)).get("system"))))
            for message in messages:
                _add(builder, as_record(message))
            if response := as_record(record.get("response")):
                _add(builder, response)
            if builder.usage is None:
                builder.spend(tokens_in(record.get("usage")))
            yield builder
        else:
            _add(loose, record)
    yield loose


def _messages_in(record: Record) -> Any:
    return first_of(as_record(record.get("request", record)), "messages", "traj")


def _add(builder: Builder, record: Record) -> None:
    """Add a message, or a whole response."""
    choices = as_records(record.get("choices"))
    message = as_record(choices[0].get("message")) if choices else record
    if (kind := role_of(message)) is None:
        builder.unknown += 1
        return
    builder.model = as_text(record.get("model")) or builder.model
    builder.spend(tokens_in(record.get("usage")))
    blocks = (as_text(block.get("type")) for block in as_records(message.get("content")))
    if "stop_reason" in message or any(block.endswith(("tool_use", "tool_result", "thinking")) for block in blocks):
        builder.format = "anthropic"
    for event in message_events(message, kind):
        builder.add(event)
