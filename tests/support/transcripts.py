"""One small session in each transcript format: the person asks, the agent runs a command, and it answers."""

import json

REQUEST = "Tidy the café build"
ANSWER = "It is tidy now."


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def claude_line(role, content, second, *, message=None, **fields):
    return {
        "type": role,
        "uuid": f"u{second}",
        "sessionId": "s-1",
        "cwd": "/src/shop",
        "gitBranch": "main",
        "timestamp": f"2026-03-01T10:00:{second:02}Z",
        "message": {"role": role, "content": content} | (message or {}),
    } | fields


def tool_use(call_id, name, **arguments):
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def claude_code():
    def reply(reply_id, output):
        usage = {"input_tokens": 5, "output_tokens": output, "cache_read_input_tokens": 100}
        return {"id": reply_id, "model": "claude-x", "usage": usage}

    return [
        {"type": "file-history-snapshot", "snapshot": {}},
        claude_line("user", "<local-command-stdout>ok</local-command-stdout>", 0),
        claude_line("user", REQUEST, 1),
        claude_line("assistant", [{"type": "thinking", "thinking": "Clean first."}], 2, message=reply("m1", 1)),
        claude_line("assistant", [tool_use("c1", "Bash", command="make clean")], 3, message=reply("m1", 20)),
        claude_line("user", [{"type": "tool_result", "tool_use_id": "c1", "content": "cleaned"}], 4),
        claude_line("assistant", [{"type": "text", "text": ANSWER}], 5, message=reply("m2", 10)),
    ]


def codex_line(shape, /, **payload):
    return {"timestamp": "2026-03-01T10:00:00Z", "type": shape, "payload": payload}


def codex():
    def message(role, text):
        return codex_line("response_item", type="message", role=role, content=[{"type": "input_text", "text": text}])

    def total(output):
        usage = {"input_tokens": 210, "cached_input_tokens": 200, "output_tokens": output}
        return codex_line("event_msg", type="token_count", info={"total_token_usage": usage})

    git = {"repository_url": "https://me:hunter2@example.com/acme/shop.git", "branch": "main"}
    return [
        codex_line("session_meta", id="s-1", cwd="/src/shop", git=git),
        codex_line("turn_context", model="gpt-x"),
        message("user", "<environment_context><cwd>/src/shop</cwd></environment_context>"),
        message("user", REQUEST),
        codex_line("event_msg", type="user_message", message=REQUEST),
        codex_line("response_item", type="function_call", name="Bash", call_id="c1", arguments='{"cmd":"make clean"}'),
        total(20),
        codex_line("response_item", type="function_call_output", call_id="c1", output="cleaned"),
        message("assistant", ANSWER),
        total(30),
        codex_line("event_msg", type="token_count", info=None),
    ]


def openai():
    call = {"id": "c1", "type": "function", "function": {"name": "Bash", "arguments": '{"command": "make clean"}'}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": REQUEST},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": "cleaned"},
        {"role": "assistant", "content": ANSWER},
    ]
    usage = {"prompt_tokens": 210, "completion_tokens": 30, "prompt_tokens_details": {"cached_tokens": 200}}
    return [{"messages": messages, "usage": usage}]


def anthropic():
    usage = {"input_tokens": 10, "output_tokens": 30, "cache_read_input_tokens": 200}
    messages = [
        {"role": "user", "content": REQUEST},
        {"role": "assistant", "content": [tool_use("c1", "Bash", command="make clean")]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "cleaned"}]},
        {"role": "assistant", "content": [{"type": "text", "text": ANSWER}], "usage": usage},
    ]
    return [{"messages": messages}]


def span(number, attributes, *, parent=None, trace=1, lasts=0.5):
    def wrapped(value):
        if isinstance(value, int):
            return {"intValue": str(value)}
        return {"stringValue": value if isinstance(value, str) else json.dumps(value)}

    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "startTimeUnixNano": str(number * 10**9),
        "endTimeUnixNano": str(int((number + lasts) * 10**9)),
        "attributes": [{"key": f"gen_ai.{key}", "value": wrapped(value)} for key, value in attributes.items()],
    }


def export(spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def said(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def otlp_spans():
    asked = said("user", REQUEST)
    call = {"type": "tool_call", "id": "c1", "name": "Bash", "arguments": {"command": "make clean"}}
    called = {"role": "assistant", "parts": [call]}
    result = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": "cleaned"}]}
    answered = said("assistant", ANSWER)
    usage = {"usage.input_tokens": 105, "usage.cache_read.input_tokens": 100, "usage.output_tokens": 15}
    whole = {"conversation.id": "s-1", "usage.input_tokens": 210, "usage.output_tokens": 30}
    return [
        span(1, whole | {"input.messages": [asked], "output.messages": [answered]}, lasts=9),
        span(2, usage | {"input.messages": [asked], "output.messages": [called]}, parent=1),
        span(3, {"operation.name": "execute_tool", "tool.name": "Bash", "tool.call.id": "c1"}, parent=1),
        span(4, usage | {"input.messages": [asked, called, result], "output.messages": [answered]}, parent=1),
    ]


def otlp():
    return [export(otlp_spans())]


def atif():
    call = {"tool_call_id": "c1", "function_name": "Bash", "arguments": {"command": "make clean"}}
    metrics = {"prompt_tokens": 105, "completion_tokens": 15, "cached_tokens": 100}
    results = {"results": [{"source_call_id": "c1", "content": "cleaned"}]}
    steps = [
        {"step_id": 1, "source": "user", "message": REQUEST},
        {"step_id": 2, "source": "agent", "tool_calls": [call], "observation": results, "metrics": metrics},
        {"step_id": 3, "source": "agent", "message": ANSWER, "metrics": metrics},
    ]
    totals = {"total_prompt_tokens": 210, "total_completion_tokens": 30}
    return [{"schema_version": "ATIF-v1.5", "session_id": "s-1", "steps": steps, "final_metrics": totals}]


SAMPLES = {
    "claude-code": claude_code,
    "codex": codex,
    "openai": openai,
    "anthropic": anthropic,
    "otlp": otlp,
    "atif": atif,
}
