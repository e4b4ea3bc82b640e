"""One OTLP request as spans that keep only what a transcript needs."""

import base64
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel, ConfigDict

from jurat_common import jsondoc, limits
from jurat_common.remotes import repository_name
from jurat_common.transcripts.building import mask
from jurat_common.transcripts.content import ROLES, message_events, role_of, text_in, tokens_in, tool_call, tool_result
from jurat_common.transcripts.model import Event, Kind, Tokens
from jurat_common.transcripts.records import Record, as_count, as_record, as_records, as_text, decoded, first_of

if TYPE_CHECKING:
    from google.protobuf.message import Message

_RESOURCES = ("resourceSpans", "resource_spans", "batches")
_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans", "instrumentation_library_spans")
_HEX_ID = re.compile(r"[0-9a-fA-F]{16}|[0-9a-fA-F]{32}")
_NUMBERED = re.compile(r"gen_ai\.(prompt|completion)\.(\d{1,9})\.(?:tool_calls\.(\d{1,9})\.)?(?:function\.)?(\w+)")
_ADK = "gcp.vertex.agent."


class Span(BaseModel):
    """A span, masked. One without GenAI content is kept too, because it links a child to its ancestors."""

    model_config = ConfigDict(defer_build=True)

    trace_id: str
    span_id: str
    parent_id: str = ""
    conversation_id: str = ""
    """Often on only some spans of a trace; the others belong with them."""
    repo: str = ""
    """The repository that its resource names, or else its service."""
    start_ns: int = 0
    end_ns: int = 0
    model: str = ""
    usage: Tokens | None = None
    is_tool: bool = False
    inputs: list[Event] = []
    outputs: list[Event] = []


def recognises(record: Record) -> bool:
    return isinstance(_resources(record), list)


def _resources(record: Record) -> Any:
    # Tempo's and Jaeger's query APIs wrap the request.
    return first_of(as_record(first_of(record, "trace", "result")) or record, *_RESOURCES)


def read_spans(request: "Record | Message") -> list[Span]:
    """The spans of an ExportTraceServiceRequest, given as a protobuf message or as JSON from `jsondoc.parse`."""
    if not isinstance(request, dict):
        from google.protobuf.json_format import MessageToDict

        request = MessageToDict(request)
    return [
        _span(span, _attributes(as_record(resource.get("resource")).get("attributes")))
        for resource in as_records(_resources(request))
        for scope in as_records(first_of(resource, *_SCOPES))
        for span in as_records(scope.get("spans"))
    ]


def _span(raw: Record, resource: Record) -> Span:
    attributes = _attributes(raw.get("attributes"))
    operation = attributes.get("gen_ai.operation.name")
    is_tool = operation == "execute_tool" or (operation is None and "gen_ai.tool.name" in attributes)
    inputs, outputs = _tool_events(raw, attributes) if is_tool else _model_events(raw, attributes)
    start_ns = as_count(first_of(raw, "startTimeUnixNano", "start_time_unix_nano"), below=2**63)
    conversation = first_of(resource | attributes, "gen_ai.conversation.id", "session.id", _ADK + "session_id")
    return Span(
        trace_id=_id(first_of(raw, "traceId", "trace_id")),
        span_id=_id(first_of(raw, "spanId", "span_id")),
        parent_id=_id(first_of(raw, "parentSpanId", "parent_span_id")),
        conversation_id=_name(conversation),
        repo=_name(repository_name(as_text(first_of(resource, "vcs.repository.url.full", "service.name")))),
        start_ns=start_ns,
        end_ns=max(start_ns, as_count(first_of(raw, "endTimeUnixNano", "end_time_unix_nano"), below=2**63)),
        model=_name(first_of(attributes, "gen_ai.response.model", "gen_ai.request.model")),
        usage=_usage(attributes),
        is_tool=is_tool,
        inputs=[mask(event) for event in inputs if event.text or event.kind.startswith("tool")],
        outputs=[mask(event) for event in outputs if event.text or event.kind.startswith("tool")],
    )


def _name(value: Any) -> str:
    return jsondoc.clean_text(as_text(value)[: limits.NAME_CHARS])


def _id(value: Any) -> str:
    """OTLP's JSON has hexadecimal ids, but protobuf's own JSON, which some stores use, has base64."""
    text = _name(value)
    if _HEX_ID.fullmatch(text):
        return text.lower()
    try:
        raw = base64.b64decode(text, validate=True)
    except ValueError:
        return text
    return raw.hex() if len(raw) in (8, 16) else text


def _attributes(pairs: Any) -> Record:
    if isinstance(pairs, dict):
        return pairs
    return {as_text(pair.get("key")): _value(pair.get("value")) for pair in as_records(pairs)}


def _value(wrapped: Any) -> Any:
    if not isinstance(wrapped, dict):
        return wrapped
    for shape, value in wrapped.items():
        if shape.startswith("array"):
            return [_value(item) for item in as_records(as_record(value).get("values"))]
        if shape.startswith("kvlist"):
            return _attributes(as_record(value).get("values"))
        return value
    return None


def _usage(attributes: Record) -> Tokens | None:
    prefix = "gen_ai.usage."
    usage = {name.removeprefix(prefix): value for name, value in attributes.items() if name.startswith(prefix)}
    # The conventions count cached tokens in the input, whichever the vendor.
    cached = first_of(usage, "cache_read.input_tokens", "cache_read_input_tokens", "input_tokens.cached")
    written = as_count(first_of(usage, "cache_creation.input_tokens", "cache_creation_input_tokens"))
    if (tokens := tokens_in(usage | {"cached_tokens": cached})) is None:
        return None
    return Tokens(max(0, tokens.input - written), tokens.output, tokens.cache_read, written)


def _tool_events(raw: Record, attributes: Record) -> tuple[list[Event], list[Event]]:
    tool = attributes.get("gen_ai.tool.name") or as_text(raw.get("name")).removeprefix("execute_tool ")
    # ADK adds one more span for parallel calls, each of which has its own.
    if as_text(tool).startswith("(merged"):
        return [], []
    call_id = attributes.get("gen_ai.tool.call.id")
    arguments = first_of(attributes, "gen_ai.tool.call.arguments", _ADK + "tool_call_args", "tool_arguments")
    result = first_of(attributes, "gen_ai.tool.call.result", _ADK + "tool_response", "tool_response")
    status = as_record(raw.get("status"))
    failed = status.get("code") in (2, "STATUS_CODE_ERROR") or "error.type" in attributes
    result = status.get("message") if result is None and failed else result
    return [tool_call(call_id, tool, arguments)], [tool_result(call_id, result, tool=tool, error=failed)]


def _model_events(raw: Record, attributes: Record) -> tuple[list[Event], list[Event]]:
    inputs: list[Record] = []
    outputs: list[Record] = []
    for event in as_records(raw.get("events")):
        fields, name = _attributes(event.get("attributes")), as_text(event.get("name"))
        body = as_record(decoded(fields.get("gen_ai.event.content"))) or fields
        if name == "gen_ai.choice":
            outputs.append(as_record(decoded(body.get("message"))) or body)
        elif (role := name.removeprefix("gen_ai.").removesuffix(".message")) in ROLES:
            inputs.append({"role": role} | body | {"tool_calls": decoded(body.get("tool_calls"))})
        else:
            attributes = fields | attributes
    request = as_record(decoded(attributes.get(_ADK + "llm_request")))
    response = as_record(decoded(attributes.get(_ADK + "llm_response")))
    inputs = (
        _listed(attributes, "gen_ai.input.messages", "gen_ai.prompt")
        or _numbered(attributes, "prompt")
        or inputs
        or as_records(request.get("contents"))
    )
    outputs = (
        _listed(attributes, "gen_ai.output.messages", "gen_ai.completion")
        or _numbered(attributes, "completion")
        or outputs
        or as_records([response.get("content")])
    )
    system = decoded(attributes.get("gen_ai.system_instructions"))
    instructions = Event("context", text_in(system or as_record(request.get("config")).get("system_instruction")))
    return [instructions, *_events(inputs, "user")], list(_events(outputs, "assistant"))


def _listed(attributes: Record, *names: str) -> list[Record]:
    value = decoded(first_of(attributes, *names))
    if isinstance(value, str):
        # Plain text, or JSON that an attribute length limit cut short.
        return [{"content": value}]
    return as_records(value if isinstance(value, list) else as_record(value).get("messages", [value]))


def _numbered(attributes: Record, side: str) -> list[Record]:
    """Messages flattened into `gen_ai.prompt.N.*` or `gen_ai.completion.N.*`."""
    messages: dict[int, Record] = {}
    calls: dict[int, dict[int, Record]] = {}
    for name, value in attributes.items():
        if (match := _NUMBERED.fullmatch(name)) and match[1] == side:
            number = int(match[2])
            message = messages.setdefault(number, {})
            target = calls.setdefault(number, {}).setdefault(int(match[3]), {}) if match[3] else message
            is_parts = match[4] == "content" and any("type" in part for part in as_records(decoded(value)))
            target[match[4]] = decoded(value) if is_parts else value
    for number, numbered_calls in calls.items():
        messages[number]["tool_calls"] = [numbered_calls[index] for index in sorted(numbered_calls)]
    return [messages[number] for number in sorted(messages)]


def _events(messages: list[Record], default: Kind) -> Iterator[Event]:
    for message in messages:
        yield from message_events(message, role_of(message) or default)
