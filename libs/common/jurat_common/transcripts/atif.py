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
_DEEPEST_SUB_AGENT = 20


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
            _add_steps(builder, part, sibling, skips_copies=is_continuation)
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
            current = record | {"steps": _steps_of(record)}
        elif current:
            current["steps"].append(record.get("step", record))
    if current:
        yield current


def _steps_of(trajectory: Record) -> list[Any]:
    return steps if isinstance(steps := trajectory.get("steps"), list) else []


def _follow(builder: Builder, reference: Any, sibling: Sibling) -> Record | None:
    if not (name := as_text(reference)):
        return None
    if (records := sibling(name)) is None:
        builder.missing_files.append(name)
        return None
    found = list(_trajectories(records))
    return found[0] if found else None


def _add_steps(
    builder: Builder, trajectory: Record, sibling: Sibling, agents: tuple[str, ...] = (), *, skips_copies: bool
) -> None:
    """Each sub-agent follows the step that names it. An embedded one that no step names comes last."""
    embedded = list(as_records(trajectory.get("subagent_trajectories")))
    for step in map(as_record, _steps_of(trajectory)):
        if skips_copies and step.get("is_copied_context"):
            continue
        results = as_records(as_record(step.get("observation")).get("results"))
        _add_step(builder, step, results, agents[-1] if agents else "")
        for reference in (named for result in results for named in as_records(result.get("subagent_trajectory_ref"))):
            wanted = as_text(reference.get("trajectory_id"))
            child = next((one for one in embedded if wanted and one.get("trajectory_id") == wanted), None)
            if child is not None:
                embedded.remove(child)
            _add_sub_agent(
                builder, child or _follow(builder, reference.get("trajectory_path"), sibling), sibling, agents
            )
    for child in embedded:
        _add_sub_agent(builder, child, sibling, agents)


def _add_sub_agent(builder: Builder, trajectory: Record | None, sibling: Sibling, agents: tuple[str, ...]) -> None:
    if trajectory and len(agents) == _DEEPEST_SUB_AGENT:
        builder.unknown += 1
    elif trajectory:
        name = as_text(first_of(trajectory, "trajectory_id", "session_id")) or "sub-agent"
        _add_steps(builder, trajectory, sibling, (*agents, name), skips_copies=True)


def _add_step(builder: Builder, step: Record, results: list[Record], agent: str) -> None:
    if (kind := _SOURCES.get(as_text(step.get("source")).lower())) is None:
        builder.unknown += 1
        return
    if not step.get("is_copied_context"):
        builder.spend(tokens_in(step.get("metrics")))
    if not agent:
        builder.model = builder.model or as_text(step.get("model_name"))
    at_ms = as_time_ms(step.get("timestamp"))
    for event in _step_events(step, "context" if agent and kind == "user" else kind, results):
        event.agent, event.at_ms = agent, at_ms
        builder.add(event)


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
