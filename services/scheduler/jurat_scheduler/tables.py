"""The scheduler's tables. Times are milliseconds since the epoch, and binary columns hold protos or JSON."""

from pathlib import Path
from typing import Any

import sqlalchemy as sa

from jurat_common.columns import Serial, Text, partial_index
from jurat_common.schema import Schema
from jurat_scheduler import states

metadata = sa.MetaData()
SCHEMA = Schema(
    service="scheduler",
    metadata=metadata,
    migrations=Path(__file__).with_name("migrations"),
    revision="0001",
    oldest_reader="0001",
)


def _table(name: str, *parts: Any) -> sa.Table:
    # Without AUTOINCREMENT SQLite reuses the key of a deleted row, which a late report could then hit.
    serial = any(isinstance(part, sa.Column) and part.name == "pk" for part in parts)
    return sa.Table(f"scheduler_{name}", metadata, *parts, sqlite_autoincrement=serial)


def _serial() -> sa.Column[int]:
    return sa.Column("pk", Serial, primary_key=True)


def _key(name: str, kind: Any = sa.BigInteger) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def _text(name: str) -> sa.Column[str]:
    return sa.Column(name, Text, nullable=False, server_default="")


def _zero(name: str, kind: Any = sa.BigInteger) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default=sa.text("0"))


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())


def _counts(table: str) -> list[Any]:
    within_total = f"{' + '.join(states.COUNTED)} <= total AND running >= 0 AND grading >= 0"
    return [
        _required("total", sa.BigInteger),
        *(_zero(status) for status in states.COUNTED),
        sa.CheckConstraint(within_total, name=f"scheduler_{table}_counts"),
    ]


suite_versions = _table(
    "suite_versions",
    _serial(),
    _required("project", Text),
    _required("version", Text),
    # Empty for the whole suite; else a hash of the filters that chose these cases from it.
    _text("selection"),
    _required("case_count", sa.BigInteger),
    _zero("stored_count"),
    _zero("judge_calls"),
    _text("cases_hash"),
    _required("created_at", sa.BigInteger),
    _required("manifest", sa.LargeBinary),
    sa.UniqueConstraint("project", "version", "selection", name="scheduler_suite_versions_identity"),
)

cases = _table(
    "cases",
    _key("suite_version"),
    _key("ordinal"),
    _required("case_id", Text),
    _required("hash", Text),
    _text("tags"),
    _text("label"),
    _zero("judge_calls", sa.Integer),
    _required("size", sa.Integer),
    _required("document", sa.LargeBinary),
    sa.UniqueConstraint("suite_version", "case_id", name="scheduler_cases_id"),
)

apps = _table(
    "apps",
    _serial(),
    _required("project", Text),
    _required("name", Text),
    _required("environment", Text),
    # False when only `jurat run FILE` has used it, so that it is shown but has no workers to wait for.
    _flag("shared"),
    _required("registered_at", sa.BigInteger),
    _required("manifest", sa.LargeBinary),
    sa.UniqueConstraint("project", "name", "environment", name="scheduler_apps_identity"),
)

authored_suites = _table(
    "authored_suites",
    _key("project", Text),
    _key("app", Text),
    _key("suite_id", Text),
    _required("version", Text),
)

leases = _table(
    "leases",
    _serial(),
    # Empty for the judge service, which works for every project.
    _required("project", Text),
    _required("id", Text),
    _text("engine"),
    _zero("sequence"),
    _required("renewed_at", sa.BigInteger),
    _flag("exclusive"),
    _text("commit"),
    # A worker's registration; null for a judge.
    sa.Column("registration", sa.LargeBinary),
    sa.UniqueConstraint("project", "id", name="scheduler_leases_identity"),
)

# What each worker can run. Every app also has a row with an empty version, which stands for its authored suites.
offers = _table(
    "offers",
    _key("lease"),
    _key("app", Text),
    _key("version", Text),
    _required("project", Text),
    _required("environment", Text),
    _flag("shared"),
    sa.Index("scheduler_offers_app", "project", "app", "environment", "version"),
)

evaluations = _table(
    "evaluations",
    _serial(),
    sa.Column("id", Text, nullable=False),
    _required("project", Text),
    _required("kind", sa.Text),
    _required("status", sa.Text),
    # The command's engine that alone works on it; empty for a server's.
    _text("engine"),
    # The worker that alone executes it; empty when the app's workers share it.
    _text("worker_id"),
    _text("environment"),
    _text("branch"),
    sa.Column("idempotency_key", Text),
    _text("request_hash"),
    _text("traceparent"),
    sa.Column("regrade_of", sa.BigInteger),
    sa.Column("reuse_from", sa.BigInteger),
    _required("timeout", sa.BigInteger),
    _required("concurrency", sa.Integer),
    _required("judge_concurrency", sa.Integer),
    sa.Column("budget", sa.Double),
    *_counts("evaluations"),
    _zero("app_slots"),
    _zero("judge_slots"),
    _zero("gradings_waiting"),
    _zero("gradings_leased"),
    _zero("app_calls"),
    _zero("verdicts"),
    _zero("reused_verdicts"),
    _zero("app_time"),
    _zero("judge_time"),
    _zero("app_cost", sa.Double),
    _zero("judge_cost", sa.Double),
    _zero("user_cost", sa.Double),
    _flag("app_cost_unknown"),
    _flag("judge_cost_unknown"),
    _flag("user_cost_unknown"),
    # Rises with each change that a watcher would see.
    _zero("revision"),
    _required("created_at", sa.BigInteger),
    sa.Column("started_at", sa.BigInteger),
    sa.Column("deadline_at", sa.BigInteger),
    sa.Column("finished_at", sa.BigInteger),
    _required("repetitions", sa.Integer),
    _required("filters", sa.LargeBinary),
    # Two parts of the Evaluation message: what was frozen at enqueue, and what was settled at the end.
    _required("frozen", sa.LargeBinary),
    sa.Column("ending", sa.LargeBinary),
    sa.CheckConstraint("(finished_at IS NULL) = (status IN ('queued', 'running'))", name="scheduler_evaluations_end"),
    sa.UniqueConstraint("id", name="scheduler_evaluations_id"),
    sa.UniqueConstraint("project", "idempotency_key", name="scheduler_evaluations_idempotency"),
    sa.Index("scheduler_evaluations_history", "project", "kind", "pk"),
    partial_index("scheduler_evaluations_open", "engine", "project", where="finished_at IS NULL"),
)

evaluation_suites = _table(
    "evaluation_suites",
    _key("evaluation"),
    _key("number", sa.Integer),
    _required("suite_id", Text),
    _required("app", Text),
    _required("version", Text),
    _required("suite_version", sa.BigInteger),
    _text("cases_hash"),
    _flag("authored"),
    _flag("calls_app"),
    _flag("replayable"),
    _flag("reuses_verdicts"),
    _required("first_position", sa.BigInteger),
    # Attempts before this offset have a row; the others have never been claimed.
    _zero("claimed"),
    _required("repetitions", sa.Integer),
    _required("concurrency", sa.Integer),
    sa.Column("case_timeout", sa.BigInteger),
    *_counts("evaluation_suites"),
    _required("judge", sa.LargeBinary),
    _required("declaration", sa.LargeBinary),
    # Two parts of the EvaluationSuite message, as for the evaluation.
    _required("frozen", sa.LargeBinary),
    sa.Column("ending", sa.LargeBinary),
    sa.Index("scheduler_evaluation_suites_version", "suite_version"),
)

attempts = _table(
    "attempts",
    _key("evaluation"),
    _key("position"),
    _required("suite", sa.Integer),
    _required("case_id", Text),
    _required("repetition", sa.Integer),
    _required("status", sa.Text),
    sa.Column("lease", sa.BigInteger),
    # Every step that was due ran without an error, so its observations can be graded.
    _flag("executed"),
    # The evaluation's revision when the attempt ended.
    sa.Column("revision", sa.BigInteger),
    _required("case_hash", Text),
    _text("tags"),
    _text("label"),
    _text("commit"),
    sa.Column("duration", sa.BigInteger),
    sa.Column("app_cost", sa.Double),
    sa.Column("judge_cost", sa.Double),
    sa.Column("user_cost", sa.Double),
    _text("error_ids"),
    _text("failure_code"),
    _text("reason"),
    _text("input_preview"),
    _text("answer_preview"),
    # The bytes of the result and of the blobs that it names, which bounds a page.
    _zero("size"),
    # An Attempt message with only its steps and verification.
    sa.Column("result", sa.LargeBinary),
    sa.CheckConstraint("(lease IS NOT NULL) = (status = 'running')", name="scheduler_attempts_leased"),
    sa.Index("scheduler_attempts_status", "evaluation", "status", "position"),
    partial_index("scheduler_attempts_lease", "lease", where="lease IS NOT NULL"),
    partial_index("scheduler_attempts_ended", "evaluation", "revision", "position", where="revision IS NOT NULL"),
)

gradings = _table(
    "gradings",
    _serial(),
    _required("evaluation", sa.BigInteger),
    _required("position", sa.BigInteger),
    _required("step", sa.Integer),
    _required("number", sa.Integer),
    _required("suite", sa.Integer),
    _required("lane", sa.Text),
    _required("kind", sa.Text),
    _required("criterion", Text),
    # For a question or retrospective; a criterion is its own task.
    sa.Column("task", sa.LargeBinary),
    _required("evidence_hash", sa.Text),
    _required("key", sa.Text),
    sa.Column("lease", sa.BigInteger),
    _zero("lapses", sa.Integer),
    _required("created_at", sa.BigInteger),
    sa.UniqueConstraint("evaluation", "position", "step", "number", name="scheduler_gradings_identity"),
    partial_index("scheduler_gradings_lease", "lease", where="lease IS NOT NULL"),
)

# A row for each judge that holds gradings of an evaluation.
judge_slots = _table("judge_slots", _key("lease"), _key("evaluation"), _required("slots", sa.Integer))

verdicts = _table(
    "verdicts",
    _key("evaluation"),
    _key("position"),
    _key("step", sa.Integer),
    _key("number", sa.Integer),
    _required("criterion", Text),
    _required("verdict", sa.Text),
    _required("key", sa.Text),
    _flag("reused"),
    sa.Column("cost", sa.Double),
    _text("failure_code"),
    # The rest of the Verdict message.
    _required("body", sa.LargeBinary),
)

blobs = _table(
    "blobs",
    _key("project", Text),
    _key("hash", sa.Text),
    _required("size", sa.Integer),
    _required("data", sa.LargeBinary),
)

blob_refs = _table("blob_refs", _key("evaluation"), _key("position"), _key("hash", sa.Text))

outbox = _table("outbox", _serial(), _required("size", sa.Integer), _required("item", sa.LargeBinary))
