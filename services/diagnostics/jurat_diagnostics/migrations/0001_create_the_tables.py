"""Create the tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "diagnostics_clusters",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("repo", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("weight", sa.Integer(), nullable=False),
        sa.Column("decision", sa.Text(), nullable=False),
        sa.Column("decided_by", sa.Text(), nullable=False),
        sa.Column("promoted_by_hand", sa.Boolean(), nullable=False),
        sa.Column("edited", sa.Boolean(), nullable=False),
        sa.Column("settled", sa.Boolean(), nullable=False),
        sa.Column("first_served_at_ms", sa.BigInteger(), nullable=True),
        sa.Column("created_at_ms", sa.BigInteger(), nullable=False),
        sa.CheckConstraint(
            "decision IN ('', 'approved', 'revoked', 'dismissed')", name="diagnostics_clusters_decision"
        ),
        sa.PrimaryKeyConstraint("seq"),
    )
    op.create_index("diagnostics_clusters_id", "diagnostics_clusters", ["project", "id"], unique=True)
    op.create_index(
        "diagnostics_clusters_settled", "diagnostics_clusters", ["project", "repo", "settled"], unique=False
    )
    op.create_table(
        "diagnostics_deleted_evaluations",
        sa.Column("project", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), autoincrement=False, nullable=False),
        sa.PrimaryKeyConstraint("project", "id"),
    )
    op.create_table(
        "diagnostics_error_groups",
        sa.Column("project", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("total", sa.BigInteger(), nullable=False),
        sa.Column("first_seen_at_ms", sa.BigInteger(), nullable=False),
        sa.Column("last_seen_at_ms", sa.BigInteger(), nullable=False),
        sa.Column("latest_seq", sa.BigInteger(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.CheckConstraint("state IN ('open', 'resolved', 'came_back')", name="diagnostics_error_groups_state"),
        sa.PrimaryKeyConstraint("project", "id"),
    )
    op.create_index(
        "diagnostics_error_groups_latest", "diagnostics_error_groups", ["project", "latest_seq"], unique=False
    )
    op.create_table(
        "diagnostics_exceptions",
        sa.Column("project", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("hash", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("document", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("project", "hash"),
    )
    op.create_table(
        "diagnostics_facts",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("wording_key", sa.Text(), nullable=False),
        sa.Column("session_id", sa.Text(), nullable=False),
        sa.Column("evaluation_id", sa.Text(), nullable=False),
        sa.Column("category", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("created_at_ms", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("seq"),
    )
    op.create_index("diagnostics_facts_id", "diagnostics_facts", ["project", "id"], unique=True)
    op.create_index(
        "diagnostics_facts_wording", "diagnostics_facts", ["project", "wording_key", "session_id"], unique=False
    )
    op.create_table(
        "diagnostics_occurrences",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("evaluation_id", sa.Text(), nullable=False),
        sa.Column("group_id", sa.Text(), nullable=False),
        sa.Column("phase", sa.Text(), nullable=False),
        sa.Column("code", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("app", sa.Text(), nullable=False),
        sa.Column("suite", sa.Text(), nullable=False),
        sa.Column("case_id", sa.Text(), nullable=False),
        sa.Column("repetition", sa.Integer(), nullable=True),
        sa.Column("position", sa.BigInteger(), nullable=True),
        sa.Column("created_at_ms", sa.BigInteger(), nullable=False),
        sa.Column("counted", sa.Boolean(), nullable=False),
        sa.Column("expired", sa.Boolean(), nullable=False),
        sa.Column("exception_hash", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("seq"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "diagnostics_occurrences_age",
        "diagnostics_occurrences",
        ["project", "created_at_ms"],
        unique=False,
        sqlite_where=sa.text("exception_hash IS NOT NULL"),
        postgresql_where=sa.text("exception_hash IS NOT NULL"),
    )
    op.create_index(
        "diagnostics_occurrences_evaluation",
        "diagnostics_occurrences",
        ["project", "evaluation_id", "seq", "group_id", "created_at_ms"],
        unique=False,
    )
    op.create_index(
        "diagnostics_occurrences_exception", "diagnostics_occurrences", ["project", "exception_hash"], unique=False
    )
    op.create_index(
        "diagnostics_occurrences_group",
        "diagnostics_occurrences",
        ["project", "group_id", "seq", "counted"],
        unique=False,
    )
    op.create_index(
        "diagnostics_occurrences_id", "diagnostics_occurrences", ["project", "id", "evaluation_id"], unique=True
    )
    op.create_index("diagnostics_occurrences_project", "diagnostics_occurrences", ["project", "seq"], unique=False)
    op.create_table(
        "diagnostics_sessions",
        sa.Column("project", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("repo", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("id", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("started_at_ms", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("project", "repo", "id"),
    )
    op.create_index(
        "diagnostics_sessions_start", "diagnostics_sessions", ["project", "repo", "started_at_ms"], unique=False
    )
    op.create_table(
        "diagnostics_vectors",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("repo", sa.Text(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("wording_seq", sa.BigInteger(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("seq"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "diagnostics_vectors_model", "diagnostics_vectors", ["project", "repo", "model", "seq"], unique=False
    )
    op.create_index("diagnostics_vectors_wording", "diagnostics_vectors", ["wording_seq"], unique=True)
    op.create_table(
        "diagnostics_word_vectors",
        sa.Column("project", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("model", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("word", sa.Text(), autoincrement=False, nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("project", "model", "word"),
    )
    op.create_table(
        "diagnostics_wordings",
        sa.Column("seq", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("repo", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("cluster_id", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("placed_with", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("seq"),
    )
    op.create_index(
        "diagnostics_wordings_cluster", "diagnostics_wordings", ["project", "cluster_id", "seq"], unique=False
    )
    op.create_index("diagnostics_wordings_key", "diagnostics_wordings", ["project", "key"], unique=True)
    op.create_index(
        "diagnostics_wordings_placed", "diagnostics_wordings", ["project", "placed_with", "seq"], unique=False
    )
    op.create_index(
        "diagnostics_clusters_weight",
        "diagnostics_clusters",
        ["project", "repo", sa.literal_column("weight DESC"), "seq"],
        unique=False,
    )
