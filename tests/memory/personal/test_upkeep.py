from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from memory.folders.records import MAX_BODY
from memory.personal import actions, tidy_ups
from memory.personal.actions import store
from memory.personal.models import Turn
from tests.memory.personal.people import bodies, save

SECOND = timedelta(seconds=1)


@pytest.fixture
def clock():
    with time_machine.travel(datetime(2026, 1, 1, tzinfo=UTC), tick=False) as traveller:
        yield traveller


def put(person, clock, name, body, type="infrastructure", description=None):
    """As an imported file would, past the check for a known fact."""
    clock.shift(SECOND)
    with store.locked(person):
        store.put(person, actions.Draft(name, type, description or body, body).record())


def archive(person):
    return dict(person.memories.exclude(archived="").values_list("name", "archived"))


def test_it_runs_at_most_once_in_six_hours(person, clock):
    assert actions.keep_up(person)
    clock.shift(timedelta(hours=6) - SECOND)
    assert not actions.keep_up(person)
    clock.shift(SECOND)
    assert actions.keep_up(person)


@pytest.mark.parametrize(("short_by", "archived"), [(SECOND, {}), (timedelta(), {"idle": "idle"})])
def test_it_archives_what_sat_120_days_but_never_the_profile_or_a_preference(
    person, clock, short_by, archived
):
    save(person, "idle", "Kafka keeps a week.")
    save(person, "shown", "Redis evicts at random.")
    save(person, "changed", "Loki is sharded.")
    save(person, "me", "My name is Sam.", "user")
    save(person, "short", "I prefer short answers.", "preference")
    clock.shift(SECOND)
    actions.recall(person, "Redis", 1)
    actions.edit(person, "changed", body="Loki is not sharded.")
    clock.shift(timedelta(days=120) - SECOND - short_by)
    actions.keep_up(person)
    assert archive(person) == archived
    assert person.memories.count() == 5


def test_an_archived_memory_is_never_shown_and_a_restored_one_stays(person, clock):
    save(person, "idle", "Kafka keeps a week.")
    save(person, "demo", "Kafka lagged in the demo run.")
    clock.shift(timedelta(days=120))
    actions.keep_up(person)
    assert archive(person) == {"idle": "idle", "demo": "demo"}
    assert (actions.context_for(person, "Kafka").text, actions.recall(person, "Kafka")) == ("", [])
    actions.restore(person, "idle")
    actions.restore(person, "demo")
    clock.shift(timedelta(days=1))
    actions.keep_up(person)
    assert archive(person) == {}


def test_two_about_one_repository_are_merged_into_the_newer(person, clock):
    put(person, clock, "older", "Default branch: main\nCI takes 20 minutes.", "repository", "acme/pay")
    put(person, clock, "newer", "Default branch: main", "repository", "github.com/acme/pay")
    put(person, clock, "other", "Default branch: main", "repository", "acme/cart")
    actions.keep_up(person)
    assert bodies(person)["newer"] == "Default branch: main\n\n## Merged from older\nCI takes 20 minutes."
    assert archive(person) == {"older": "merged"}


def test_only_those_of_one_type_that_say_the_same_are_merged(person, clock):
    for name, body, type_ in [
        ("first", "checkout uses Redis", "infrastructure"),
        ("second", "Checkout uses redis.", "infrastructure"),
        ("third", "Our checkout is using Redis", "infrastructure"),
        ("different", "checkout uses Postgres", "infrastructure"),
        ("typed", "checkout uses Redis", "investigation_learning"),
    ]:
        put(person, clock, name, body, type_)
    actions.keep_up(person)
    assert archive(person) == {"first": "merged", "second": "merged"}


@pytest.mark.parametrize(("over", "archived"), [(0, {"older": "merged"}), (1, {})])
def test_a_merge_that_would_pass_the_size_limit_is_not_made(person, clock, over, archived):
    put(person, clock, "older", "CI is slow", "repository", "acme/pay")
    room = MAX_BODY - len("\n\n## Merged from older\nCI is slow")
    put(person, clock, "newer", ("word " * 2000)[: room + over - 1] + ".", "repository", "acme/pay")
    actions.keep_up(person)
    assert archive(person) == archived


def test_the_summary_takes_one_request_from_the_memories_and_the_last_30_sessions(
    person, clock, model_server
):
    save(person, "me", "My name is Sam.", "user")
    save(person, "demo", "The sample data is odd.")
    for number in range(31):
        person.session_summaries.create(
            name=str(number), text=f"<session {number}>", updated_at=datetime.now(UTC)
        )
        clock.shift(SECOND)
    model_server.script("Sam is an engineer.")
    actions.keep_up(person)
    clock.shift(timedelta(hours=6))
    actions.keep_up(person)
    (request,) = model_server.requests
    sent = [text in request.text for text in ("Sam", "<session 30>", "<session 1>", "<session 0>", "is odd")]
    assert sent == [True, True, True, False, False]
    context = actions.context_for(person, "session")
    assert context.summary == "Sam is an engineer."
    assert "<session" not in context.text


def test_a_changed_fact_does_not_live_on_in_the_summary(person, model_server):
    actions.learn(person, "our prod cluster is eks-1")
    model_server.script("They run eks-1.")
    actions.keep_up(person)
    actions.learn(person, "we moved from eks-1 to eks-2")
    assert "eks-1" not in actions.context_for(person, "cluster").text


def test_with_no_model_there_is_no_summary_and_with_the_switch_no_upkeep(person, settings):
    save(person, "me", "My name is Sam.", "user")
    settings.MEMORY_AUTOEXTRACT_DISABLED = True
    assert not actions.keep_up(person)
    settings.MEMORY_AUTOEXTRACT_DISABLED = False
    assert actions.keep_up(person)
    assert actions.context_for(person, "").summary == ""


def test_turns_are_dropped_after_90_days(team, person, clock):
    actions.add_turns(person, actions.open_conversation(person), [("user", "hello")])
    for shift, left in [(timedelta(days=90), 1), (SECOND, 0)]:
        clock.shift(shift)
        tidy_ups.drop_old_turns(team)
        assert Turn.objects.count() == left
