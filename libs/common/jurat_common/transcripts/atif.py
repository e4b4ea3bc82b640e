"""The Agent Trajectory Interchange Format."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jurat_common.transcripts.building import Builder
from jurat_common.transcripts.content import text_in, tokens_in, tool_call, tool_result
from jurat_common.transcripts.model import Event, Kind
from jurat_common.transcripts.records import Record, as_record, as_records, as_text, as_time_ms, first_of

# Gives the records of a file beside this one: none if it was read already, None if it is not there.
Sibling = Callable[[str], Iterable[Any] | None]

_SOURCES: dict[str, Kind] = {"system": "context", "user": "user", "agent": "assistant"}


def recognises(record: Record) -> bool:
    return as_text(record.get("schema_version")).upper().startswith("ATIF")


def read(records: Iterable[Any], sibling: Sibling) -> Iterator[Builder]:
    for trajectory in _trajectories(records):
        builder = Builder("atif")
        agent = as_record(trajectory.get("agent"))
        extra = as_record(agent.get("extra"))
        builder.source_id = as_text(trajectory.get("session_id"))
        builder.model = as_text(agent.get("model_name"))
        builder.cwd = as_text(first_of(extra, "cwd", "working_directory"))
        builder.branch = as_text(extra.get("git_branch"))
        part: Record | None = trajectory
        is_continuation = False
        while part:
            for step in part["steps"]:
                if not (is_continuation and as_record(step).get("is_copied_context")):
                    _add_step(builder, as_record(step), sibling)
            totals = as_record(part.get("final_metrics"))
            part, is_continuation = _follow(builder, part.get("continued_trajectory_ref"), sibling), True
        if builder.usage is None:
            builder.spend(tokens_in({name.removeprefix("total_"): count for name, count in totals.items()}))
        yield builder


def _trajectories(records: Iterable[Any]) -> Iterator[Record]:
    """Whole trajectories. In the JSON lines form, the steps follow their trajectory's first line."""
    current: Record | None = None
    for record in map(as_record, records):
        if recognises(record):
            if current:
                yield current
            current = record | {"steps": record["steps"] if isinstance(record.get("steps"), list) else []}
        elif current:
            current["steps"].append(record.get("step", record))
    if current:
        yield current


def _follow(builder: Builder, reference: Any, sibling: Sibling) -> Record | None:
    if not (name := as_text(reference)):
        return None
    if (records := sibling(name)) is None:
        builder.missing_files.append(name)
        return None
    found = list(_trajectories(records))
    return found[0] if found else None


def _add_step(builder: Builder, step: Record, sibling: Sibling, agent: str = "") -> None:
    if (kind := _SOURCES.get(as_text(step.get("source")).lower())) is None:
        builder.unknown += 1
        return
    if not step.get("is_copied_context"):
        builder.spend(tokens_in(step.get("metrics")))
    if not agent:
        builder.model = builder.model or as_text(step.get("model_name"))
    results = as_records(as_record(step.get("observation")).get("results"))
    at_ms = as_time_ms(step.get("timestamp"))
    for event in _step_events(step, "context" if agent and kind == "user" else kind, results):
        event.agent, event.at_ms = agent, at_ms
        builder.add(event)
    if agent:
        return
    for result in results:
        for reference in as_records(result.get("subagent_trajectory_ref")):
            if child := _follow(builder, reference.get("trajectory_path"), sibling):
                for child_step in map(as_record, child["steps"]):
                    if not child_step.get("is_copied_context"):
                        _add_step(builder, child_step, sibling, as_text(child.get("session_id")) or "sub-agent")


def _step_events(step: Record, kind: Kind, results: list[Record]) -> Iterator[Event]:
    yield Event("thinking", as_text(step.get("reasoning_content")))
    yield Event(kind, text_in(step.get("message")))
    for call in as_records(first_of(step, "tool_calls", "actions")):
        name, arguments = first_of(call, "function_name", "name"), first_of(call, "arguments", "input")
        yield tool_call(first_of(call, "tool_call_id", "id"), name, arguments)
    for result in results:
        if kind == "assistant":
            yield tool_result(result.get("source_call_id"), result.get("content"))
        else:
            yield Event("context", text_in(result.get("content")))
