"""Apps that are declared, not coded: an HTTP endpoint, or a prompt and a model."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, WithJsonSchema, model_validator

from jurat_common.documents import templates
from jurat_common.documents.fields import Count, Data, Document, Mistake, Name, Number, Text, suggest

ENVIRONMENT_VARIABLE = re.compile(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
REQUEST_VARIABLES = ("input", "resume", "history", "messages", "conversation_id", "context", "vars")
PROMPT_VARIABLES = ("input", "history", "context", "vars")


def expand_environment(text: str, env: Mapping[str, str]) -> str:
    """Fill each `${NAME}`. Raises Mistake for one that is not set."""

    def value(match: re.Match[str]) -> str:
        if not env.get(match[1]):
            raise Mistake(f"the environment variable {match[1]} is not set")
        return env[match[1]]

    return ENVIRONMENT_VARIABLE.sub(value, text)


def _refuse_unknown_variables(template: Any, known: tuple[str, ...], key: str) -> None:
    for name in templates.names_in(template):
        if name not in known and not name.startswith("vars."):
            advice = suggest(name, [*known, f"vars.{name}"])
            raise Mistake(f"unknown variable {{{{{name}}}}}; {advice}", key)


_Method = Annotated[
    Literal["GET", "POST", "PUT", "PATCH", "DELETE"],
    BeforeValidator(lambda method: method.upper() if isinstance(method, str) else method),
]


class HttpApp(Document):
    """An endpoint. `answer` and the keys after it are paths into its JSON reply, such as `choices.0.text`."""

    url: Text = Field(description="May use ${ENV} and the variables of `body`.")
    method: _Method = "POST"
    headers: dict[str, Text] = Field(default_factory=dict, description="Values may use ${ENV}, and are never stored.")
    body: Data = Field(
        default_factory=lambda: {"input": "{{input}}"},
        description="May use {{input}}, {{resume}}, {{history}}, {{messages}}, {{conversation_id}} and {{vars.name}}.",
    )
    answer: Text | None = None
    context: Text | None = None
    events: Text | None = None
    outputs: Text | None = None
    usage: Text | None = None
    interrupt: Text | None = None

    @model_validator(mode="after")
    def _can_be_sent(self) -> Self:
        if not self.url.lower().startswith(("http://", "https://", "${")):
            raise Mistake("must start with http:// or https://", "url")
        for key in ("url", "headers", "body"):
            _refuse_unknown_variables(getattr(self, key), REQUEST_VARIABLES, key)
        return self

    @property
    def variables(self) -> list[str]:
        return list(templates.names_in([self.url, self.headers, self.body]))


class PromptMessage(Document):
    role: Literal["system", "user", "assistant"]
    content: Text


class PromptApp(Document):
    """A prompt sent to a model. It may use {{input}}, {{history}}, {{context}} and {{vars.name}}."""

    prompt: Annotated[
        list[PromptMessage],
        Field(min_length=1),
        BeforeValidator(lambda prompt: [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt),
        WithJsonSchema({"type": ["string", "array"], "items": {"type": "object", "required": ["role", "content"]}}),
    ]
    model: Name = Field(description="PROVIDER or PROVIDER:MODEL.")
    temperature: Number | None = Field(default=None, ge=0)
    max_tokens: Count | None = Field(default=None, ge=1, lt=2**31)
    json_schema: Data = Field(default=None, description="A JSON Schema that constrains the reply.")

    @model_validator(mode="after")
    def _uses_known_variables(self) -> Self:
        _refuse_unknown_variables([message.content for message in self.prompt], PROMPT_VARIABLES, "prompt")
        return self

    @property
    def variables(self) -> list[str]:
        return list(templates.names_in([message.content for message in self.prompt]))
