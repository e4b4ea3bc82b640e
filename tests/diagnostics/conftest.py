import pytest

from tests.diagnostics.harness import Diagnostics


@pytest.fixture
async def diagnostics(db, clock, tmp_path):
    return await Diagnostics.start(db, "settings", "diagnostics", clock=clock, home=tmp_path)
