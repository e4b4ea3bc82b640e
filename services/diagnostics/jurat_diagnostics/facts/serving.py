"""The text that an agent is given."""

import re
from collections.abc import Iterable, Sequence

import sqlalchemy as sa

from jurat_common.v1.guidelines_pb2 import ServeGuidelinesResponse
from jurat_diagnostics.facts.recording import lock_facts
from jurat_diagnostics.tables import Record, clusters

_OPENING = "Guidelines for this repository, learned from earlier coding sessions:\n\n"
# In CLAUDE.md, @PATH outside a code span pulls that file into the agent's context.
_IMPORT = re.compile(r"(`[^`]*`)|(?<!\S)(@[^\s`]*[\w/])")


def within_limit(approved: Sequence[Record], max_chars: int) -> ServeGuidelinesResponse:
    """A guideline is never cut. One that does not fit makes room for lighter, shorter ones."""
    response = ServeGuidelinesResponse()
    lines: list[str] = []
    room = max_chars - len(_OPENING)
    for cluster in approved:
        line = f"- {_inert(cluster.text)}\n"
        if len(line) > room:
            response.omitted += 1
        else:
            room -= len(line)
            lines.append(line)
            response.guidelines.add(id=cluster.id, text=cluster.text)
    response.text = _OPENING + "".join(lines) if lines else ""
    return response


def _inert(text: str) -> str:
    """It can neither open nor close a comment, such as the markers around it, nor import a file."""
    quoted = _IMPORT.sub(lambda match: match[1] or f"`{match[2]}`", text)
    return quoted.replace("<!--", "&lt;!--").replace("-->", "--&gt;")


def mark_served(connection: sa.Connection, project: str, ids: Iterable[str], now: int) -> None:
    lock_facts(connection, project)
    unserved = (clusters.c.project == project, clusters.c.id.in_(ids), clusters.c.first_served_at_ms.is_(None))
    connection.execute(clusters.update().where(*unserved).values(first_served_at_ms=now, settled=True))
