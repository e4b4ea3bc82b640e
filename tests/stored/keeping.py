"""The stores that releases wrote: for each release and kind, a dump and what the API answered on it."""

import asyncio
import json
import tempfile
from contextlib import closing
from pathlib import Path

from tests.stored import answers, contents
from tests.stored.dumps import PostgresStore, SqliteStore
from tests.support.servers import PostgresServer
from tests.support.services import FakeClock

FOLDER = Path(__file__).parent


def releases():
    return sorted(dump.parent.name for dump in FOLDER.glob("*/sqlite.sql"))


def keep(release):
    with tempfile.TemporaryDirectory() as home, closing(PostgresServer()) as server:
        written = asyncio.run(_write(SqliteStore(Path(home)))) | asyncio.run(_write(PostgresStore(server)))
    (FOLDER / release).mkdir(exist_ok=True)
    for name, text in written.items():
        (FOLDER / release / name).write_bytes(text.encode())


def restore(release, store):
    """Fill the empty store. Returns a clock that stands where the release's did, and the recorded answers."""
    store.run((FOLDER / release / f"{store.kind}.sql").read_bytes().decode())
    header, *recorded = map(json.loads, (FOLDER / release / f"{store.kind}.jsonl").read_bytes().splitlines())
    clock = FakeClock()
    clock.now = header["now_ms"]
    return clock, recorded


async def _write(store):
    clock = FakeClock()
    with store.open() as db:
        installation = await contents.start(db, clock)
        secrets = await contents.fill(installation)
        # Before the answers, because reading errors empties the outbox.
        dump = store.dump()
        lines = [{"now_ms": clock.now}, *await answers.record(installation, secrets)]
    return {f"{store.kind}.sql": dump, f"{store.kind}.jsonl": "".join(json.dumps(line) + "\n" for line in lines)}
