import asyncio
import contextlib

import pytest
from opentelemetry.sdk.trace import TracerProvider

from jurat import Observation, ToolCall
from jurat.worker import spans

TOKENS = {"gen_ai.usage.input_tokens": 100, "gen_ai.usage.cache_read.input_tokens": 60, "gen_ai.usage.output_tokens": 7}


@pytest.fixture
def span(monkeypatch):
    """Starts spans of a provider that stands for the app's global one."""
    provider = TracerProvider(shutdown_on_exit=False)
    monkeypatch.setattr(spans, "_installed", False)
    monkeypatch.setattr(spans.trace, "get_tracer_provider", lambda: provider)

    def start(operation, attributes=None):
        attributes = {"gen_ai.operation.name": operation} | (attributes or {})
        return provider.get_tracer("app").start_as_current_span(operation, attributes=attributes)

    return start


def observation(report):
    return report["steps"][0]["observation"]


def test_tokens_that_nested_spans_repeat_are_counted_once(bench, span):
    def run(input):
        with span("invoke_agent", TOKENS):
            for _ in range(2):
                with span("chat", TOKENS), span("chat", TOKENS):
                    pass
        return "ok"

    seen = observation(bench.run_one(run))
    assert seen["events"] == []
    assert [seen["usage"][f"{kind}_tokens"] for kind in ("input", "cache_read", "output")] == [80, 120, 14]


def test_concurrent_attempts_each_get_their_own_tool_calls_with_their_errors(bench, span):
    async def run(input):
        with contextlib.suppress(KeyError), span("execute_tool", {"gen_ai.tool.name": input}):
            await asyncio.sleep(0.01)
            raise KeyError(input)
        return "ok"

    reports = bench.run_all(run, [{"input": name} for name in "abc"], concurrency=3)
    for name, report in zip("abc", reports, strict=True):
        (call,) = observation(report)["events"]
        assert call["name"] == name and "KeyError" in call["error"]


def test_a_models_span_alone_says_nothing_of_tools(bench, span):
    def run(input):
        with span("chat", TOKENS):
            return "ok"

    assert "events" not in observation(bench.run_one(run))


def test_tool_calls_that_the_app_reports_itself_are_not_doubled(bench, span):
    def run(input):
        with span("execute_tool", {"gen_ai.tool.name": "search"}):
            return Observation(answer="ok", events=[ToolCall(name="search")])

    assert len(observation(bench.run_one(run))["events"]) == 1
