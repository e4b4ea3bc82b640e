import pytest

from tests.settings.driver import Driver


@pytest.fixture
def start(db, clock, tmp_path):
    """Starts the service on the test's store. Starting it again with other variables is a restart."""

    async def start(home=tmp_path, **env):
        return await Driver.start(db, env, clock=clock, home=home)

    return start


@pytest.fixture
async def service(start):
    return await start()
