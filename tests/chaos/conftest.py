import pytest

from tests.behaviour.project import Project


@pytest.fixture
def local(embedded):
    return Project(embedded)
