"""Takes tool calls and token usage from the OpenTelemetry GenAI spans that an app makes during a step."""

import contextlib
import threading
from collections.abc import Mapping
from contextvars import ContextVar
from typing import Any

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.trace import ReadableSpan, Span, SpanProcessor, TracerProvider

from jurat.worker.recording import Recording
from jurat_common import jsondoc
from jurat_common.documents.observation import ToolCall, Usage
from jurat_common.errors import InvalidInput, TooLarge

_current: ContextVar[Recording | None] = ContextVar("jurat_recording", default=None)
_lock = threading.RLock()
_installed = False


def follow(recording: Recording) -> None:
    """Record the spans that are started from this context on."""
    if not _installed:
        _install()
    _current.set(recording)


def _install() -> None:
    global _installed
    with _lock:
        if _installed:
            return
        if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
            # Without a provider the app's instrumentation makes no spans. This one exports nothing.
            trace.set_tracer_provider(TracerProvider(shutdown_on_exit=False))
        if add := getattr(trace.get_tracer_provider(), "add_span_processor", None):
            add(_Collector())
        _installed = True


class _Collector(SpanProcessor):
    def __init__(self) -> None:
        self._open: dict[int, Recording] = {}
        # Open spans whose tokens a span inside them has reported already.
        self._counted: set[int] = set()

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        # A thread of the app's may have been given the parent span and nothing else.
        recording = _current.get() or (self._open.get(span.parent.span_id) if span.parent else None)
        if recording is not None and not recording.closed:
            self._open[span.context.span_id] = recording

    def on_end(self, span: ReadableSpan) -> None:
        if (recording := self._open.pop(span.context.span_id, None)) is None:
            return
        attributes = span.attributes or {}
        with _lock:
            traced = recording.traced = recording.traced or Recording()
            counted = span.context.span_id in self._counted
            self._counted.discard(span.context.span_id)
            try:
                if call := _tool_call(span, attributes):
                    traced.add(call)
                elif attributes.get("gen_ai.operation.name") == "invoke_agent":
                    # A model's span alone does not show that tool calls would have been traced.
                    traced.expect_events()
                if not counted and (usage := _usage(attributes)):
                    traced.add(usage)
                    counted = True
            except (TooLarge, ValueError) as error:
                # Raised here it would reach the app, and dropped it would leave a tool call unseen.
                recording.fault = error
            recording.has_news = True
            if counted and span.parent and span.parent.span_id in self._open:
                self._counted.add(span.parent.span_id)


def _tool_call(span: ReadableSpan, attributes: Mapping[str, Any]) -> ToolCall | None:
    if "gen_ai.tool.name" not in attributes or attributes.get("gen_ai.operation.name") not in (None, "execute_tool"):
        return None
    error = None
    if span.status.status_code is trace.StatusCode.ERROR:
        raised = [(event.attributes or {}).get("exception.message") for event in span.events]
        error = str(next(filter(None, (span.status.description, *raised, attributes.get("error.type"))), "failed"))
    return ToolCall(
        name=attributes["gen_ai.tool.name"],
        id=attributes.get("gen_ai.tool.call.id"),
        input=_decoded(attributes.get("gen_ai.tool.call.arguments")),
        output=_decoded(attributes.get("gen_ai.tool.call.result")),
        error=error and jsondoc.clean_text(error),
    )


def _decoded(value: Any) -> Any:
    """Attributes hold objects and lists as JSON text."""
    if isinstance(value, str) and value.startswith(("{", "[")):
        with contextlib.suppress(InvalidInput):
            return jsondoc.parse(value, where="a span")
    return value


def _usage(attributes: Mapping[str, Any]) -> Usage | None:
    def tokens(*names: str) -> int:
        return int(next((attributes[key] for name in names if (key := f"gen_ai.usage.{name}") in attributes), 0))

    prompt, output = tokens("input_tokens", "prompt_tokens"), tokens("output_tokens", "completion_tokens")
    if not prompt and not output:
        return None
    read, written = tokens("cache_read.input_tokens"), tokens("cache_creation.input_tokens")
    return Usage(
        # The conventions count cached tokens among the input.
        input_tokens=max(prompt - read - written, 0),
        output_tokens=output,
        cache_read_tokens=read,
        cache_write_tokens=written,
        provider=attributes.get("gen_ai.provider.name") or attributes.get("gen_ai.system"),
        model=attributes.get("gen_ai.response.model") or attributes.get("gen_ai.request.model"),
    )
