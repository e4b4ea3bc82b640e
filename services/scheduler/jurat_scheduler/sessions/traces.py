"""Sessions from spans, which arrive in any order over many requests, and may name their conversation late."""

import asyncio
import zlib
from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from jurat_common import jsondoc
from jurat_common.calls import Caller
from jurat_common.columns import upsert
from jurat_common.v1 import sessions_pb2 as pb
from jurat_scheduler.sessions import contents, finding, removal
from jurat_scheduler.sessions.intake import Intake
from jurat_scheduler.sessions.tables import sessions, spans
from jurat_scheduler.store import Store, Tx, in_chunks

if TYPE_CHECKING:
    from jurat_common.transcripts import Span, Transcript

_TRACES_AT_ONCE = 100


class Traces:
    def __init__(self, store: Store, intake: Intake) -> None:
        self._store = store
        self._intake = intake

    async def add_spans(self, request: pb.AddSpansRequest, caller: Caller) -> pb.AddSpansResponse:
        project, rows = caller.project, await asyncio.to_thread(_rows, request.spans)
        for trace_ids in in_chunks(sorted({row["trace_id"] for row in rows}), _TRACES_AT_ONCE):
            arrived = [row for row in rows if row["trace_id"] in trace_ids]
            await self._store.write(partial(_keep, project=project, rows=arrived), long=True)
            for transcript, own, repo in await self._store.read(partial(_read, project=project, trace_ids=trace_ids)):
                source = await self._intake.source(transcript.header, request.repo or repo, False, request, caller)
                await self._store.write(partial(_adopt, project=project, transcript=transcript, trace_ids=own))
                session, _ = await self._intake.add(transcript, source, project)
                await self._store.write(partial(_link, project=project, session=session.pk, trace_ids=own), long=True)
        return pb.AddSpansResponse()


def _rows(document: bytes) -> list[dict[str, Any]]:
    rows: dict[tuple[str, bool, str], dict[str, Any]] = {}

    def add(trace_id: str, span_id: str, data: bytes, *, is_input: bool, conversation_id: str = "") -> str:
        if (place := (trace_id, is_input, span_id)) not in rows:
            names = {"trace_id": trace_id, "is_input": is_input, "span_id": span_id, "conversation_id": conversation_id}
            rows[place] = names | contents.pack(data)
        return span_id

    for span in jsondoc.load(document):
        trace_id, span_id = span["trace_id"], span["span_id"] or f"at {span['start_ns']}"
        inputs = map(jsondoc.dump, span.pop("inputs", ()))
        hashes = [add(trace_id, jsondoc.digest(data)[:16], data, is_input=True) for data in inputs]
        add(trace_id, span_id, jsondoc.dump([span, hashes]), is_input=False, conversation_id=span["conversation_id"])
    return [rows[place] for place in sorted(rows)]


def _load(tx: Tx, which: sa.ColumnElement[bool]) -> list["Span"]:
    from jurat_common.transcripts import Span, load_chunk

    stored = tx.rows(sa.select(spans.c.is_input, spans.c.span_id, spans.c.data).where(which))
    packed = {row.span_id: row.data for row in stored if row.is_input}
    inputs = dict(zip(packed, load_chunk(b"[%s]" % b",".join(map(zlib.decompress, packed.values()))), strict=True))
    found = []
    for fields, hashes in (jsondoc.load(zlib.decompress(row.data)) for row in stored if not row.is_input):
        found.append(span := Span.model_validate(fields))
        # An input may have gone with a deleted session that shared the trace.
        span.inputs = [inputs[name] for name in hashes if name in inputs]
    return found


def _related(project: str, trace_ids: Collection[str]) -> sa.ColumnElement[bool]:
    """The spans of these traces, and of the other traces of their conversations."""
    seen, kin = spans.alias(), spans.alias()
    named = sa.select(seen.c.conversation_id).where(
        seen.c.project == project, seen.c.trace_id.in_(trace_ids), seen.c.conversation_id != ""
    )
    others = sa.select(kin.c.trace_id).where(kin.c.project == project, kin.c.conversation_id.in_(named))
    own = sa.select(seen.c.trace_id).where(seen.c.project == project, seen.c.trace_id.in_(trace_ids))
    return (spans.c.project == project) & spans.c.trace_id.in_(sa.union(own, others))


def _keep(tx: Tx, *, project: str, rows: list[dict[str, Any]]) -> None:
    contents.remove_unclaimed(tx)
    insert = upsert(tx.connection, spans).values(project=project, received_at=tx.now).on_conflict_do_nothing()
    tx.run_each(insert, rows)
    related = _related(project, {row["trace_id"] for row in rows})
    contents.refuse_if_too_large(tx.scalar(sa.select(sa.func.sum(spans.c.size)).where(related)))


def _read(tx: Tx, *, project: str, trace_ids: Collection[str]) -> list[tuple["Transcript", set[str], str]]:
    """Each conversation that these traces touch, with its traces and its repository."""
    from jurat_common.transcripts import from_spans

    found = _load(tx, _related(project, trace_ids))
    conversations = []
    for transcript in from_spans(found):
        own = [span for span in found if transcript.header.source_id in (span.conversation_id, span.trace_id)]
        if any(span.trace_id in trace_ids for span in own):
            conversations.append((transcript, {span.trace_id for span in own}, max(span.repo for span in own)))
    return conversations


def _adopt(tx: Tx, *, project: str, transcript: "Transcript", trace_ids: set[str]) -> None:
    """A trace that stood alone until it named its conversation gives that its session, or is merged into it."""
    header = transcript.header
    finding.take_turn(tx, project)
    alone = sessions.select().where(sessions.c.project == project, sessions.c.source_id.in_(trace_ids))
    for session in tx.rows(alone.where(sessions.c.key != header.key).order_by(sessions.c.pk)):
        if tx.row(sa.select(sessions.c.pk).filter_by(project=project, key=header.key)):
            tx.run(spans.update().filter_by(session=session.pk).values(session=None, received_at=tx.now))
            removal.delete(tx, session)
        else:
            renamed = {"key": header.key, "source_id": header.source_id}
            known = jsondoc.dump(jsondoc.load(session.header) | renamed)
            tx.run(sessions.update().filter_by(pk=session.pk).values(header=known, **renamed))


def _link(tx: Tx, *, project: str, session: int, trace_ids: set[str]) -> None:
    own = spans.update().where(spans.c.project == project, spans.c.trace_id.in_(trace_ids), spans.c.session.is_(None))
    tx.run(own.values(session=session))
