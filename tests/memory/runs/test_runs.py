import pytest

from accounts.errors import Conflict
from memory.runs.actions import open_run
from tests.factories import make_agent, make_incident


def test_a_key_is_its_callers_own_and_its_subject_is_named_once(team):
    first, second, incident = make_agent(team), make_agent(team), make_incident(team)
    run = open_run(first, "r-1")
    assert open_run(second, "r-1") != run
    assert (open_run(first, "r-1", incident).pk, open_run(first, "r-1").subject) == (run.pk, incident)
    with pytest.raises(Conflict):
        open_run(first, "r-1", make_incident(team))
