"""Finds a project's sessions, and orders the changes to them."""

import sqlalchemy as sa

from jurat_common.columns import lock_name
from jurat_common.errors import NotFound
from jurat_scheduler.sessions.tables import session_evaluations, sessions
from jurat_scheduler.store import Row, Tx
from jurat_scheduler.tables import evaluations


def session(tx: Tx, project: str, session_id: str, field: str = "id") -> Row:
    """By its id, by the id of one of its evaluations, or `last`."""
    own = sessions.select().filter_by(project=project)
    if session_id == "last":
        row = tx.row(own.order_by(sessions.c.pk.desc()).limit(1))
        missing = "there is no session yet; add one with `jurat sessions add PATH`"
    else:
        graded = sa.select(session_evaluations.c.session).where(
            session_evaluations.c.evaluation == evaluations.c.pk, evaluations.c.id == session_id
        )
        row = tx.row(own.filter_by(id=session_id)) or tx.row(own.where(sessions.c.pk.in_(graded)))
        missing = f"there is no session {session_id[:80]!r}; `jurat sessions list` shows them"
    if row is None:
        raise NotFound(missing, field=field)
    return row


def take_turn(tx: Tx, project: str) -> None:
    """Storing, deleting, queueing and starting take turns across replicas. Lock evaluations after this."""
    lock_name(tx.connection, f"sessions of {project}")
