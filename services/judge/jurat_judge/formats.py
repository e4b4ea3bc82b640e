"""Each vendor's spelling of a chat request, its reply and its token counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from jurat_common.judging.environment import MAX_TOKENS
from jurat_common.judging.replies import Reply
from jurat_common.v1.results_pb2 import Usage
from jurat_judge.faults import Response

_CONTEXT_IS_FULL = "where the model's context ends; show the judge less evidence, or choose a larger model"


@dataclass(slots=True, kw_only=True)
class Chat:
    model: str
    system: str
    messages: Sequence[tuple[str, str]]
    """Roles and texts."""
    max_tokens: int
    schema: dict[str, Any] | None = None
    strict: bool = True
    """Whether the schema keeps to the subset that OpenAI can enforce."""
    temperature: float | None = None
    prefix: str = ""
    """Text that goes before the last message's, and that other calls share."""
    cache_key: str = ""
    """Names the prefix, when the vendor should cache it."""


def _at_the_limit(chat: Chat) -> str:
    return f"at {chat.max_tokens:,} tokens; raise {MAX_TOKENS}"


class OpenAIFormat:
    chat_path = "/chat/completions"
    models_path = "/models"

    def __init__(self, provider: str) -> None:
        self._provider = provider

    def body(self, chat: Chat) -> dict[str, Any]:
        messages = [{"role": "system", "content": chat.system}] if chat.system else []
        messages += [{"role": role, "content": text} for role, text in chat.messages]
        if chat.prefix:
            messages[-1]["content"] = f"{chat.prefix}\n\n{messages[-1]['content']}"
        body: dict[str, Any] = {"model": chat.model, "messages": messages}
        body["max_completion_tokens" if self._provider == "openai" else "max_tokens"] = chat.max_tokens
        if chat.temperature is not None:
            body["temperature"] = chat.temperature
        if chat.schema and self._provider == "cohere":
            body["response_format"] = {"type": "json_object", "schema": chat.schema}
        elif chat.schema:
            named = {"name": "reply", "strict": chat.strict, "schema": chat.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        if chat.schema and self._provider == "openrouter":
            body["provider"] = {"require_parameters": True}
        if chat.cache_key and self._provider == "openai":
            body["prompt_cache_key"] = chat.cache_key
        if chat.cache_key and self._provider == "openrouter" and chat.model.startswith("anthropic/"):
            body["messages"][-1]["content"] = _marked_blocks(chat)
        return body

    def reply(self, response: Response, chat: Chat) -> Reply:
        choice = response.body["choices"][0]
        message, stop = choice["message"], choice.get("finish_reason")
        text = message.get("content") or message.get("refusal") or ""
        if not isinstance(text, str):
            text = "".join(part["text"] for part in text if part["type"] == "text")
        refused = bool(message.get("refusal")) or stop == "content_filter"
        return Reply(text, response.describe, refused, _at_the_limit(chat) if stop == "length" else "")

    def usage(self, counts: dict[str, Any]) -> Usage:
        details = counts.get("prompt_tokens_details") or {}
        read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
        return Usage(
            input_tokens=max(0, counts["prompt_tokens"] - read - written),
            output_tokens=counts.get("completion_tokens") or 0,
            cache_read_tokens=read,
            cache_write_tokens=written,
        )

    def shutdown_date(self, model: dict[str, Any]) -> str:
        return str(model.get("shutdown_date") or model.get("expiration_date") or "")[:10]


class AnthropicFormat:
    chat_path = "/v1/messages"
    models_path = "/v1/models?limit=1000"

    def body(self, chat: Chat) -> dict[str, Any]:
        """Without `temperature`, which this version of the API refuses."""
        messages: list[dict[str, Any]] = [{"role": role, "content": text} for role, text in chat.messages]
        if chat.prefix:
            messages[-1]["content"] = _marked_blocks(chat)
        body = {"model": chat.model, "max_tokens": chat.max_tokens, "messages": messages}
        if chat.system:
            body["system"] = chat.system
        if chat.schema:
            body["output_config"] = {"format": {"type": "json_schema", "schema": chat.schema}}
        return body

    def reply(self, response: Response, chat: Chat) -> Reply:
        stop = response.body.get("stop_reason")
        blocks = [] if stop == "schema_enforcement_failed" else response.body["content"]
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        cut_off = {"max_tokens": _at_the_limit(chat), "model_context_window_exceeded": _CONTEXT_IS_FULL}.get(stop, "")
        return Reply(text, response.describe, stop == "refusal", cut_off)

    def usage(self, counts: dict[str, Any]) -> Usage:
        return Usage(
            input_tokens=counts["input_tokens"],
            output_tokens=counts["output_tokens"],
            cache_read_tokens=counts.get("cache_read_input_tokens") or 0,
            cache_write_tokens=counts.get("cache_creation_input_tokens") or 0,
        )

    def shutdown_date(self, model: dict[str, Any]) -> str:
        return str(model.get("retires_at") or "")[:10]


def _marked_blocks(chat: Chat) -> list[dict[str, Any]]:
    """Anthropic's models cache only up to a block that asks for it."""
    mark = {"cache_control": {"type": "ephemeral"}} if chat.cache_key else {}
    return [{"type": "text", "text": chat.prefix, **mark}, {"type": "text", "text": chat.messages[-1][1]}]


FORMATS: dict[str, OpenAIFormat | AnthropicFormat] = {
    "managed": OpenAIFormat("managed"),
    "anthropic": AnthropicFormat(),
    "openai": OpenAIFormat("openai"),
    "openrouter": OpenAIFormat("openrouter"),
    "cohere": OpenAIFormat("cohere"),
}
