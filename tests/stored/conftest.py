from itertools import count

import pytest

from tests.stored.dumps import PostgresStore, SqliteStore


@pytest.fixture(params=["sqlite", "postgresql"])
def new_store(request, tmp_path):
    """Makes empty stores of each kind."""
    if request.param == "postgresql":
        return lambda: PostgresStore(request.getfixturevalue("postgres"))
    numbers = count()
    return lambda: SqliteStore(tmp_path / f"home-{next(numbers)}")
