"""Spans as conversations. Each model call repeats the history, so the work is to keep everything once."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from jurat_common.transcripts.building import Builder
from jurat_common.transcripts.model import Event, Transcript
from jurat_common.transcripts.records import as_record
from jurat_common.transcripts.spans import Span, read_spans, recognises

_SpanKey = tuple[str, str]


def read(records: Iterable[Any]) -> Iterator[Builder]:
    spans: list[Span] = []
    unknown = 0
    for record in map(as_record, records):
        spans += read_spans(record)
        unknown += not recognises(record)
    for builder in _conversations(spans):
        builder.unknown = unknown
        yield builder


def from_spans(spans: Iterable[Span]) -> list[Transcript]:
    """One transcript for each conversation id, or for each trace that has none.

    Order and repeats among `spans` do not matter. Traces without GenAI content give nothing.
    """
    return [builder.finish() for builder in _conversations(spans) if builder.events]


def _conversations(spans: Iterable[Span]) -> Iterator[Builder]:
    by_key = {(span.trace_id, span.span_id or f"at {span.start_ns}"): span for span in spans}
    ordered = sorted(by_key.values(), key=lambda span: (span.start_ns, -span.end_ns, span.trace_id, span.span_id))
    of_trace = {span.trace_id: span.conversation_id for span in reversed(ordered) if span.conversation_id}
    inherited: dict[_SpanKey, str] = {}
    groups: dict[str, list[Span]] = defaultdict(list)
    for span in ordered:
        conversation = span.conversation_id or inherited.get((span.trace_id, span.parent_id), "")
        inherited[span.trace_id, span.span_id] = conversation
        groups[conversation or of_trace.get(span.trace_id, span.trace_id)].append(span)
    wrappers = _ancestors((span for span in ordered if span.outputs and not span.is_tool), by_key)
    repeating_usage = _ancestors((span for span in ordered if span.usage), by_key)
    for source_id, group in groups.items():
        builder = Builder("otlp")
        builder.source_id = source_id
        for span in group:
            key = (span.trace_id, span.span_id)
            if key not in repeating_usage:
                builder.spend(span.usage)
                builder.model = builder.model or span.model
        _Timeline(builder, group, wrappers).play()
        yield builder


def _ancestors(spans: Iterable[Span], by_key: dict[_SpanKey, Span]) -> set[_SpanKey]:
    found: set[_SpanKey] = set()
    for span in spans:
        while (key := (span.trace_id, span.parent_id)) in by_key and key not in found:
            found.add(key)
            span = by_key[key]
    return found


def _signature(event: Event) -> tuple[str, str]:
    """What stays the same when an event is repeated. Tools' arguments and results get re-encoded on the way."""
    return event.kind, (event.call_id or event.tool) if event.kind.startswith("tool") else event.text.strip()


class _Timeline:
    def __init__(self, builder: Builder, spans: list[Span], wrappers: set[_SpanKey]) -> None:
        self._builder = builder
        self._spans = spans
        self._wrappers = wrappers
        self._told: Counter[tuple[str, str]] = Counter()
        self._last_trace: dict[tuple[str, str], str] = {}
        self._requested: dict[str, deque[str]] = defaultdict(deque)
        self._call_ids: dict[int, str] = {}
        self._results = {
            event.call_id: event.text
            for span in spans
            for event in span.inputs
            if event.kind == "tool_result" and event.call_id
        }

    def play(self) -> None:
        # At one instant, what ends comes before what starts.
        moments = [(span.start_ns, True, index) for index, span in enumerate(self._spans)]
        moments += [(max(span.end_ns, span.start_ns + 1), False, index) for index, span in enumerate(self._spans)]
        for at_ns, starts, index in sorted(moments):
            span = self._spans[index]
            if span.is_tool:
                events = self._tool_started(span, index) if starts else self._tool_ended(span, index)
            else:
                events = self._unseen_inputs(span) if starts else self._outputs(span)
            for event in events:
                self._told[_signature(event)] += 1
                self._last_trace[_signature(event)] = span.trace_id
                self._builder.add(replace(event, at_ms=at_ns // 1_000_000 or None))

    def _unseen_inputs(self, span: Span) -> Iterator[Event]:
        wraps = (span.trace_id, span.span_id) in self._wrappers
        occurrences: Counter[tuple[str, str]] = Counter()
        for number, event in enumerate(span.inputs, 1):
            if wraps and event.kind != "user":
                continue
            signature = _signature(event)
            occurrences[signature] += 1
            # A new trace that ends on the person's words is a new turn, even if they said the same before.
            asks_again = number == len(span.inputs) and event.kind == "user"
            if occurrences[signature] > self._told[signature] or (
                asks_again and self._last_trace.get(signature) != span.trace_id
            ):
                yield event

    def _outputs(self, span: Span) -> Iterator[Event]:
        wraps = (span.trace_id, span.span_id) in self._wrappers
        for event in span.outputs:
            if not (wraps and self._told[_signature(event)]):
                if event.kind == "tool_call":
                    self._requested[event.tool].append(event.call_id)
                yield event

    def _tool_started(self, span: Span, index: int) -> Iterator[Event]:
        for call in span.inputs:
            requested = self._requested[call.tool]
            if call.call_id in requested:
                requested.remove(call.call_id)
            elif requested and not (call.call_id and requested[0]):
                self._call_ids[index] = requested.popleft()
            elif not (call.call_id and self._told[_signature(call)]):
                yield call

    def _tool_ended(self, span: Span, index: int) -> Iterator[Event]:
        for result in span.outputs:
            call_id = self._call_ids.get(index, result.call_id)
            told = self._told["tool_result", call_id]
            if not call_id or told < max(1, self._told["tool_call", call_id]):
                yield replace(result, call_id=call_id, text=result.text or self._results.get(call_id, ""))
