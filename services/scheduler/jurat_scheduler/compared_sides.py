"""A stored evaluation as one side of a comparison."""

from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from jurat_common import comparison
from jurat_scheduler import states, text_columns, views
from jurat_scheduler.store import Row, Tx, equals
from jurat_scheduler.tables import attempts, cases
from jurat_scheduler.tables import evaluation_suites as suites

_PAGE = 10_000

_CLAIMED = (
    sa.select(attempts.c.case_id, attempts.c.case_hash, text_columns.has_tag(attempts.c.tags, comparison.CRITICAL))
    .add_columns(*attempts.c["position", "status", "duration", "app_cost", "judge_cost"])
    .where(equals(attempts.c.evaluation), attempts.c.position.between(sa.bindparam("first"), sa.bindparam("last")))
    .order_by(attempts.c.position)
)
_UNCLAIMED = (
    sa.select(cases.c.ordinal, cases.c.case_id, cases.c.hash, text_columns.has_tag(cases.c.tags, comparison.CRITICAL))
    .where(equals(cases.c.suite_version), cases.c.ordinal.between(sa.bindparam("first"), sa.bindparam("last")))
    .order_by(cases.c.ordinal)
)
_SUITES = (
    sa.select(*suites.c["suite_id", "suite_version", "first_position", "claimed", "total", "repetitions"])
    .where(equals(suites.c.evaluation))
    .order_by(suites.c.number)
)


def side(tx: Tx, evaluation: Row) -> comparison.Side:
    judges = comparison.judges_of(views.evaluation(tx, evaluation))
    return comparison.Side(evaluation.id, _attempts(tx, evaluation.pk), judges)


def _attempts(tx: Tx, evaluation: int) -> Iterator[Any]:
    for suite_id, version, start, claimed, total, repetitions in tx.rows(_SUITES, evaluation_is=evaluation):
        for first in range(start, start + claimed, _PAGE):
            last = min(first + _PAGE, start + claimed) - 1
            for row in tx.rows(_CLAIMED, evaluation_is=evaluation, first=first, last=last):
                yield (suite_id, *row)
        for first in range(claimed // repetitions, total // repetitions, _PAGE):
            for ordinal, *case in tx.rows(_UNCLAIMED, suite_version_is=version, first=first, last=first + _PAGE - 1):
                for offset in range(max(claimed, ordinal * repetitions), (ordinal + 1) * repetitions):
                    yield (suite_id, *case, start + offset, states.NOT_STARTED, None, None, None)
