import pytest


@pytest.fixture
def desk(scheduling):
    from tests.sessions.driver import Desk

    return Desk(scheduling)
