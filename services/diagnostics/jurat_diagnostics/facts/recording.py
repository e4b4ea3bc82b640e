"""Stores raw facts. A new wording starts as a cluster of its own, until deduplication places it."""

import unicodedata
from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa

from jurat_common import jsondoc, limits
from jurat_common.columns import lock_name, upsert
from jurat_common.ids import new_id
from jurat_common.phrasing import shorten
from jurat_common.redaction import redact_text
from jurat_common.v1.outbox_pb2 import SessionFacts
from jurat_diagnostics.tables import clusters, facts, sessions, wordings

# Keeps a statement below the number of parameters that the databases take.
_BATCH_SESSIONS = 100
_c, _w, _f = clusters.c, wordings.c, facts.c


def lock_facts(connection: sa.Connection, project: str) -> None:
    lock_name(connection, f"facts {project}")


def visible_line(text: str) -> str:
    """One line without invisible characters, so that an agent is told exactly what the approver saw."""
    line = " ".join(text.split())
    if not (line.isascii() and line.isprintable()):
        line = "".join(character for character in line if unicodedata.category(character) not in ("Cc", "Cf"))
    return line.strip()


def facts_in(project: str, cluster_id: Any) -> sa.ColumnElement[bool]:
    keys = sa.select(_w.key).where(_w.project == project, _w.cluster_id == cluster_id).correlate(clusters)
    return sa.and_(_f.project == project, _f.wording_key.in_(keys))


def new_cluster(project: str, repo: str, text: str, category: str, now: int) -> dict[str, Any]:
    return {
        "project": project,
        "repo": repo,
        "id": new_id("cl"),
        "text": text,
        "category": category,
        "created_at_ms": now,
    }


def record_facts(connection: sa.Connection, project: str, graded: Sequence[SessionFacts], *, now: int) -> None:
    lock_facts(connection, project)
    for start in range(0, len(graded), _BATCH_SESSIONS):
        _record_batch(connection, project, graded[start : start + _BATCH_SESSIONS], now)


def _record_batch(connection: sa.Connection, project: str, graded: Sequence[SessionFacts], now: int) -> None:
    connection.execute(
        upsert(connection, sessions).on_conflict_do_nothing(),
        [
            {
                "project": project,
                "repo": session.repo,
                "id": session.session_id,
                "started_at_ms": session.session_started_at_ms or now,
            }
            for session in graded
        ],
    )

    raw: list[dict[str, Any]] = []
    founders: dict[str, dict[str, Any]] = {}
    for session in graded:
        for lesson in session.lessons:
            text = redact_text(lesson.text)
            if not (line := visible_line(text)):
                continue
            key = jsondoc.digest(session.repo, line.casefold().rstrip(".! "))
            shown = shorten(line, limits.GUIDELINE_CHARS)
            founders.setdefault(key, new_cluster(project, session.repo, shown, lesson.category, now))
            identity = jsondoc.digest(session.session_id, session.evaluation_id, lesson.source, key, lesson.text)
            raw.append(
                {
                    "project": project,
                    "id": f"fact_{identity[:20]}",
                    "wording_key": key,
                    "session_id": session.session_id,
                    "evaluation_id": session.evaluation_id,
                    "category": lesson.category,
                    "source": lesson.source,
                    "text": text,
                    "created_at_ms": now,
                }
            )
    if not raw:
        return

    known = connection.execute(sa.select(_w.key, _w.cluster_id).where(_w.project == project, _w.key.in_(founders)))
    cluster_of = {row.key: row.cluster_id for row in known}
    if new := {key: cluster for key, cluster in founders.items() if key not in cluster_of}:
        connection.execute(clusters.insert(), list(new.values()))
        connection.execute(
            wordings.insert().values(project=project, placed_with=""),
            [
                {"repo": cluster["repo"], "key": key, "cluster_id": cluster["id"], "text": cluster["text"]}
                for key, cluster in new.items()
            ],
        )
    connection.execute(upsert(connection, facts).on_conflict_do_nothing(), raw)
    _weigh(connection, project, {*cluster_of.values(), *(cluster["id"] for cluster in new.values())})


def move_wordings(connection: sa.Connection, project: str, which: sa.ColumnElement[bool], cluster_id: str) -> None:
    """Put wordings into a cluster. One that is left empty goes; one that lost its text takes another of its own."""
    left = set(connection.scalars(sa.select(_w.cluster_id).where(_w.project == project, which))) - {cluster_id}
    connection.execute(wordings.update().where(_w.project == project, which).values(cluster_id=cluster_id))

    own = sa.select(_w.text).where(_w.project == project, _w.cluster_id == _c.id).correlate(clusters)
    sources = sa.and_(_c.project == project, _c.id.in_(left))
    connection.execute(clusters.delete().where(sources, ~own.exists()))
    retitled = clusters.update().where(sources, ~_c.edited, _c.decision == "", ~own.where(_w.text == _c.text).exists())
    connection.execute(retitled.values(text=own.order_by(_w.seq).limit(1).scalar_subquery()))
    _weigh(connection, project, left | {cluster_id})


def _weigh(connection: sa.Connection, project: str, cluster_ids: Collection[str]) -> None:
    weight = sa.select(sa.func.count(_f.session_id.distinct())).where(facts_in(project, _c.id)).scalar_subquery()
    connection.execute(clusters.update().where(_c.project == project, _c.id.in_(cluster_ids)).values(weight=weight))
