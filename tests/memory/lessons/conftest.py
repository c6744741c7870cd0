import pytest

from tests.factories import make_agent


@pytest.fixture
def writer(team):
    return make_agent(team, "writer")
