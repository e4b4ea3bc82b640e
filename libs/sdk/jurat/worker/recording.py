"""Builds a step's observation from what the app returns or streams."""

import time
from collections.abc import AsyncGenerator, AsyncIterable, Awaitable, Generator, Iterator
from contextlib import aclosing, closing
from typing import Any

from jurat_common import jsondoc, limits
from jurat_common.documents.observation import (
    Event,
    Interrupt,
    Observation,
    Output,
    ToolCall,
    Usage,
    to_event,
    to_interrupt,
)
from jurat_common.errors import InvalidInput, TooLarge

Document = dict[str, Any]
_Record = Observation | ToolCall | Event | Output | Interrupt | Usage

INCOMPLETE = "incomplete"
"""The key that marks the observation of a step that did not finish. Such an observation is never graded."""

_TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")


def too_large() -> TooLarge:
    return TooLarge(f"The app's observation is larger than the limit of {limits.OBSERVATION_BYTES // limits.MIB} MiB")


class Recording:
    """Holds plain copies, so that what the app changes afterwards does not change the record.

    The app's code adds to it while another thread may read it, which appending to lists allows.
    """

    def __init__(self) -> None:
        self._fields: Document = {}
        self._fragments: list[str] = []
        # The type of what was yielded as the whole answer.
        self._whole_answer: str | None = None
        self._bytes = 0
        self.has_news = False
        # What the app's spans say, for the fields that it does not report itself.
        self.traced: Recording | None = None
        self.fault: Exception | None = None
        self.closed = False
        self._started_at: float | None = None
        self.duration_ms = 0

    def begin(self) -> None:
        self._started_at = time.perf_counter()

    def close(self) -> None:
        self.closed = True
        if self._started_at is not None:
            self.duration_ms = round((time.perf_counter() - self._started_at) * 1000)

    def take_result(self, result: Any) -> None:
        """Take what the app returned. Anything but Jurat's own records is the answer."""
        if isinstance(result, _Record):
            self.add(result)
        elif result is not None:
            self._fields["answer"] = _as_answer(result)

    def read(self, stream: Generator[Any, None, Any]) -> None:
        self.expect_events()
        with closing(stream):
            while not self.closed:
                try:
                    item = next(stream)
                except StopIteration as end:
                    self.take_result(end.value)
                    return
                self._add_streamed(item)

    async def read_async(self, stream: AsyncGenerator[Any, None]) -> None:
        self.expect_events()
        async with aclosing(stream):
            async for item in stream:
                if self.closed:
                    return
                self._add_streamed(item)

    def expect_events(self) -> None:
        """From now on, no events means that there were none."""
        self._fields.setdefault("events", [])

    def add(self, record: _Record) -> None:
        self.has_news = True
        if isinstance(record, Observation):
            self._add_observation(record)
            return
        copy = self._copy({key: value for key, value in vars(record).items() if value is not None})
        if isinstance(record, Usage):
            self._fields["usage"] = _sum_usage(self._fields.get("usage"), _priced(record, copy))
        elif isinstance(record, Interrupt):
            self._fields["interrupt"] = copy
        else:
            self._fields.setdefault("outputs" if isinstance(record, Output) else "events", []).append(copy)

    def document(self) -> Document:
        """The observation so far."""
        document: Document = {"answer": jsondoc.clean_text("".join(self._fragments)) if self._fragments else None}
        for key, value in self._fields.copy().items():
            document[key] = value.copy() if isinstance(value, list) else value
        if self.traced is not None:
            traced, events = self.traced.document(), document.get("events", [])
            if "events" in traced and not any(event["type"] == "tool_call" for event in events):
                document["events"] = traced["events"] + events
            if "usage" in traced:
                document.setdefault("usage", traced["usage"])
        return document

    def _add_observation(self, observation: Observation) -> None:
        if observation.answer is not None:
            self._fields["answer"] = _as_answer(observation.answer)
        if observation.context is not None:
            self._fields["context"] = _plain(observation.context, "the context")
        if observation.events is not None:
            self.expect_events()
        for record in (*(observation.events or ()), *observation.outputs, observation.interrupt, observation.usage):
            if record is not None:
                self.add(record)

    def _add_streamed(self, item: Any) -> None:
        if isinstance(item, dict) and "type" in item:
            self.add(to_interrupt(item) if item["type"] == "interrupt" else to_event(item))
        elif item is None or isinstance(item, _Record):
            self.take_result(item)
        elif self._whole_answer or (self._fragments and not isinstance(item, str)):
            # One part would take the place of the others, and be graded as if it were all.
            raise InvalidInput(
                f"The app yielded a {self._whole_answer or type(item).__name__} among other parts of its answer, and "
                "only text can be joined; yield text, records such as ToolCall and Event, or one whole answer"
            )
        elif isinstance(item, str):
            self.has_news = True
            self._count(len(item))
            self._fragments.append(item)
        else:
            self._whole_answer = type(item).__name__
            self.take_result(item)

    def _copy(self, fields: Document) -> Document:
        copy: Document = _plain(fields, "the observation")
        self._count(len(jsondoc.dump(copy)))
        return copy

    def _count(self, size: int) -> None:
        """Stops a stream that never ends before it fills the memory."""
        self._bytes += size
        if self._bytes > limits.OBSERVATION_BYTES:
            raise too_large()


def _plain(value: Any, where: str) -> Any:
    """Refuses what is plainly too large before it is copied, masked and encoded."""
    room, pending = limits.OBSERVATION_BYTES, [(value, 0)]
    while pending:
        item, depth = pending.pop()
        if isinstance(item, str | bytes):
            room -= len(item)
        elif isinstance(item, dict | list | tuple):
            if depth >= limits.NESTING:
                break
            if (room := room - 2 * len(item)) >= 0:
                pending += ((child, depth + 1) for child in (item.values() if isinstance(item, dict) else item))
        if room < 0:
            raise too_large()
    return jsondoc.plain(value, where=where)


def _as_answer(value: Any) -> Any:
    """Refuses what only stands for an answer: its `repr` would pass every check under `not`."""
    if type(value) is not str:
        if isinstance(value, BaseException):
            raise InvalidInput(f"The app returned a {type(value).__name__} as its answer: {value}") from value
        if isinstance(value, Awaitable):
            raise InvalidInput(f"The app's answer is a {type(value).__name__} that was never awaited")
        if isinstance(value, Iterator | AsyncIterable):
            raise InvalidInput(f"The app's answer is an unread {type(value).__name__}; yield its text, or join it")
    answer = _plain(value, "the answer")
    if answer is not value and answer == object.__repr__(value):
        raise InvalidInput(f"The app's answer is a {type(value).__name__} object, not text or data; return its content")
    return answer


def _priced(usage: Usage, document: Document) -> Document:
    if usage.cost is None and usage.model:
        from jurat_common import pricing
        from jurat_common.v1 import results_pb2

        provider, _, model = (
            usage.model.rpartition(":") if usage.provider is None else (usage.provider, "", usage.model)
        )
        tokens = results_pb2.Usage(**{name: document[name] for name in _TOKENS})
        if (cost := pricing.cost_of(tokens, provider, model)) is not None:
            document["cost"] = cost
    return document


def _sum_usage(earlier: Document | None, later: Document) -> Document:
    """The cost is known only if that of every call is."""
    if earlier is None:
        return later
    total = {key: earlier[key] + later[key] for key in (*_TOKENS, "cost") if key in earlier and key in later}
    return total | {key: later[key] for key in ("provider", "model") if key in later and earlier.get(key) == later[key]}
