"""What an app did in a step, and what a `verify` hook found afterwards."""

from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field

from jurat_common import jsondoc
from jurat_common.errors import InvalidInput


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, coerce_numbers_to_str=True)


def _to_error(value: Any) -> Any:
    if isinstance(value, BaseException):
        return f"{type(value).__name__}: {value}"
    return jsondoc.text_of(value) if isinstance(value, dict | list) else value


class ToolCall(_Record):
    """One call of a tool, with its whole result."""

    type: Literal["tool_call"] = "tool_call"
    name: str
    input: Any = None
    output: Any = None
    error: Annotated[str | None, BeforeValidator(_to_error)] = None
    id: str | None = None


class Output(_Record):
    """A structured result, such as a card. A later `invalidated` envelope with its id withdraws it."""

    type: Literal["output"] = "output"
    id: str
    version: str | None = None
    data: Any = None
    state: Literal["partial", "completed", "invalidated"] = "completed"
    visible: bool = True


class Event(_Record):
    """Anything else that happened. A `partial` event is a fragment of a stream, and is not evidence."""

    type: Literal["event"] = "event"
    name: str
    data: Any = None
    partial: bool = False


class Interrupt(_Record):
    """The app asks for approval or a choice in place of an answer."""

    type: Literal["interrupt"] = "interrupt"
    name: str = ""
    message: str = ""
    choices: list[Any] | None = None
    data: Any = None


_Tokens = Annotated[int, Field(ge=0), BeforeValidator(lambda count: 0 if count is None else count)]


class Usage(_Record):
    """Tokens, each counted once, and their cost in US dollars where the app knows it.

    A vendor's own usage, as a mapping or an object, is read as it is.
    """

    model_config = ConfigDict(extra="ignore", from_attributes=True)

    input_tokens: _Tokens = Field(default=0, validation_alias=AliasChoices("input_tokens", "prompt_tokens"))
    output_tokens: _Tokens = Field(default=0, validation_alias=AliasChoices("output_tokens", "completion_tokens"))
    cache_read_tokens: _Tokens = Field(
        default=0, validation_alias=AliasChoices("cache_read_tokens", "cache_read_input_tokens")
    )
    cache_write_tokens: _Tokens = Field(
        default=0, validation_alias=AliasChoices("cache_write_tokens", "cache_creation_input_tokens")
    )
    cost: float | None = Field(default=None, ge=0, allow_inf_nan=False)
    provider: str | None = None
    model: str | None = None


_TOOL_CALL_TYPES = (None, "tool_call", "tool_use", "tool", "function", "function_call")


def _known_keys(model: type[BaseModel], data: dict[str, Any]) -> dict[str, Any]:
    return {key: data[key] for key in model.model_fields if key in data and key != "type"}


def to_output(value: Any) -> Any:
    """Read an output from JSON, which may hold keys that Jurat does not know."""
    return Output(**_known_keys(Output, value)) if isinstance(value, dict) else value


def to_event(value: Any) -> Any:
    """Read an event from JSON: Jurat's own, a tool call in OpenAI's or Anthropic's form, or anything else."""
    if not isinstance(value, dict):
        return value
    kind = value.get("type")
    if kind == "output" and "id" in value:
        return to_output(value)
    if kind == "event" and "name" in value:
        return Event(**_known_keys(Event, value))
    call = value | value["function"] if isinstance(value.get("function"), dict) else value
    if kind not in _TOOL_CALL_TYPES or "name" not in call:
        return Event(name=str(value.get("name") or kind or "event"), data=value)
    arguments = call.get("arguments", call.get("args"))
    if isinstance(arguments, str):
        # Models do write broken JSON here; it is then kept as the text it was.
        with suppress(InvalidInput):
            arguments = jsondoc.parse(arguments, where="arguments")
    return ToolCall(**{"input": arguments, "output": call.get("result")} | _known_keys(ToolCall, call))


def to_interrupt(value: Any) -> Any:
    if isinstance(value, str):
        return Interrupt(message=value)
    return Interrupt(**_known_keys(Interrupt, value)) if isinstance(value, dict) else value


class Observation(_Record):
    """All that the app did in a step. `events=None` means that it does not report them; `[]` that there were none."""

    answer: Any = None
    interrupt: Annotated[Interrupt | None, BeforeValidator(to_interrupt)] = None
    context: Any = None
    events: list[Annotated[ToolCall | Output | Event, BeforeValidator(to_event)]] | None = None
    outputs: Annotated[
        list[Annotated[Output, BeforeValidator(to_output)]],
        BeforeValidator(lambda outputs: [] if outputs is None else outputs),
    ] = Field(default_factory=list)
    usage: Usage | None = None
    incomplete: bool = False
    """Set by Jurat on a step that was cut short. Such an observation is never graded."""

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [event for event in self.events or () if isinstance(event, ToolCall)]

    @property
    def envelopes(self) -> list[Output]:
        """Every output envelope in order: those among the events, then `outputs`."""
        return [event for event in self.events or () if isinstance(event, Output)] + self.outputs

    @property
    def delivered_outputs(self) -> list[Output]:
        """The outputs that count: completed, visible, and not invalidated afterwards."""
        standing: list[Output] = []
        for envelope in self.envelopes:
            if envelope.state == "invalidated":
                standing = [
                    output
                    for output in standing
                    if output.id != envelope.id or envelope.version not in (None, output.version)
                ]
            elif envelope.state == "completed" and envelope.visible:
                standing.append(envelope)
        return standing


class Verification(_Record):
    """Whether the app's state is as it should be after an attempt."""

    passed: bool
    reason: str = ""
    evidence: Any = None

    def __init__(self, passed: bool, reason: str = "", evidence: Any = None) -> None:
        BaseModel.__init__(self, passed=passed, reason=reason, evidence=evidence)
