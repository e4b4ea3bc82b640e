"""The settings service's tables."""

from pathlib import Path

import sqlalchemy as sa

from jurat_common.calls import DEFAULT_PROJECT
from jurat_common.columns import Serial, Text
from jurat_common.schema import Schema

metadata = sa.MetaData()

projects = sa.Table(
    "settings_projects",
    metadata,
    sa.Column("serial", Serial, primary_key=True),
    sa.Column("name", Text, nullable=False, unique=True),
    sa.Column("created_at_ms", sa.BigInteger),
)


@sa.event.listens_for(projects, "after_create")
def _add_default_project(table: sa.Table, connection: sa.Connection, **_: object) -> None:
    connection.execute(table.insert().values(name=DEFAULT_PROJECT))


keys = sa.Table(
    "settings_keys",
    metadata,
    sa.Column("serial", Serial, primary_key=True),
    sa.Column("id", Text, nullable=False, unique=True),
    sa.Column("project", Text, nullable=False, index=True),
    sa.Column("name", Text, nullable=False),
    sa.Column("secret_hash", Text, nullable=False, unique=True),
    sa.Column("hint", Text, nullable=False),
    sa.Column("permissions", Text, nullable=False),
    sa.Column("created_at_ms", sa.BigInteger, nullable=False),
    sa.Column("revoked_at_ms", sa.BigInteger),
)

# Only what someone set. The project's own values have an empty `repo`.
values = sa.Table(
    "settings_values",
    metadata,
    sa.Column("project", Text, primary_key=True),
    sa.Column("repo", Text, primary_key=True),
    sa.Column("key", Text, primary_key=True),
    sa.Column("value", sa.LargeBinary, nullable=False),
)

repositories = sa.Table(
    "settings_repositories",
    metadata,
    sa.Column("serial", Serial, primary_key=True),
    sa.Column("project", Text, nullable=False),
    sa.Column("name", Text, nullable=False),
    sa.Column("member", sa.Boolean, nullable=False),
    sa.Column("first_seen_at_ms", sa.BigInteger, nullable=False),
    sa.UniqueConstraint("project", "name"),
)

provider_keys = sa.Table(
    "settings_provider_keys",
    metadata,
    sa.Column("project", Text, primary_key=True),
    sa.Column("provider", Text, primary_key=True),
    sa.Column("encrypted_key", sa.LargeBinary, nullable=False),
)

# These rows belong to the project `default`, and hold for the whole installation.
provider_addresses = sa.Table(
    "settings_provider_addresses",
    metadata,
    sa.Column("project", Text, primary_key=True),
    sa.Column("provider", Text, primary_key=True),
    sa.Column("base_url", Text, nullable=False),
    sa.Column("model", Text, nullable=False),
)

# Every saved version of a question or template. Without a document, it undoes the edits before it.
catalog_versions = sa.Table(
    "settings_catalog_versions",
    metadata,
    sa.Column("project", Text, primary_key=True),
    sa.Column("kind", Text, primary_key=True),
    sa.Column("id", Text, primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True),
    sa.Column("document", sa.LargeBinary),
    sa.Column("saved_by", Text, nullable=False),
    sa.Column("saved_at_ms", sa.BigInteger, nullable=False),
)

SCHEMA = Schema(
    service="settings",
    metadata=metadata,
    migrations=Path(__file__).with_name("migrations"),
    revision="0001",
    oldest_reader="0001",
)
