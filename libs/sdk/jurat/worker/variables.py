"""The values of `{{name}}` in an endpoint's request and in a prompt."""

from typing import Any

from jurat.worker.context import Context
from jurat_common import jsondoc


def variables(input: Any, ctx: Context) -> dict[str, Any]:
    history = ctx.messages
    return {
        "input": input,
        "resume": ctx.resume,
        "history": history,
        "messages": [*history, {"role": "user", "content": jsondoc.text_of(input)}],
        "conversation_id": ctx.conversation_id,
        "context": ctx.context,
        "vars": ctx.case.vars,
    }
