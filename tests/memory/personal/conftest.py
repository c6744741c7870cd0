import pytest

from memory.personal import actions


@pytest.fixture
def person(member):
    return actions.person_for(member)
