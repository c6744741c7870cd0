"""Changing, undoing and forgetting, as someone in a chat does."""

import re
from datetime import UTC, datetime

import pytest
import time_machine

from investigations.assistant.talking import Session, respond
from memory.personal import actions as personal
from tests.factories import Api
from tests.memory.personal.people import bodies, proposal, save, traces_of
from tests.model_server import Call

REDIS = ["Checkout uses Redis.", "Our session store is Redis.", "Our cache is Redis."]


@pytest.fixture
def chat(member):
    session = Session(actor=member, person=personal.person_for(member), in_terminal=True)
    session.begin()

    def say(*messages):
        return [respond(session, message) for message in messages][-1]

    say.person = session.person
    say.held = lambda: sorted(bodies(session.person).values())
    return say


def test_the_reply_gives_what_was_stored(chat):
    chat("I love verbose answers")
    assert "I hate verbose answers." in chat("I hate verbose answers")
    assert chat("I hate verbose answers").startswith("I already had")
    with time_machine.travel(datetime(2026, 7, 8, 12, tzinfo=UTC)):
        assert "The drill is on 2026-07-09." in chat("remember that the drill is tomorrow")
    for message in ("his name is X", "our staging cluster is eks-9 right", "the drill is off"):
        assert "Saved" not in chat(message)
    assert chat.held() == ["I hate verbose answers.", "The drill is on 2026-07-09."]


def test_a_change_can_be_undone_until_the_memory_is_forgotten(chat, member):
    chat(*REDIS, "We switched from Redis to Valkey for the cache")
    assert chat.held() == [REDIS[0], "Our cache is Valkey.", REDIS[1]]
    chat("undo")
    assert chat.held() == sorted(REDIS)
    chat("Our cache is now Valkey", "we dont use Valkey any more", "/memory forget checkout-uses-redis")
    assert "Valkey" in chat("/memory undo cache")
    api = Api(member, "personal")
    assert api.post("me/memories/cache/undo/").json()["body"] == REDIS[2]
    assert api.post("me/memories/cache/undo/").status_code == 409
    chat("Our cache is now Valkey", "Our cache is now Dragonfly", "/memory forget cache")
    assert traces_of("valkey") == []


@pytest.mark.parametrize(("answer", "changed"), [("yes", 3), ("no", 0), ("what is our cache?", 0)])
def test_when_unsure_it_asks_and_only_the_next_message_answers(chat, answer, changed):
    assert "Say yes" in chat(*REDIS, "We switched from Redis to Valkey")
    assert chat.held() == sorted(REDIS)
    chat(answer, "yes")
    assert sum("Valkey" in body for body in chat.held()) == changed


def test_the_question_shows_what_a_yes_stores(chat):
    question = chat(*REDIS, "We switched from Redis to Valkey")
    chat("yes")
    assert sorted(re.findall("would become “(.*)”", question)) == chat.held()
    assert chat("we dont use Valkey any more").count("would be archived") == 3


@pytest.mark.parametrize(
    "said",
    ["We moved the billing database to Frankfurt", "We migrated the billing database to eu-west-1"],
)
def test_a_yes_to_a_value_of_another_sort_stores_the_persons_own_words(chat, said):
    assert "Say yes" in chat("Our billing database is pg-1", said)
    chat("yes")
    assert chat.held() == [f"{said}."]


def test_no_keeps_both(chat):
    chat("Our billing database is pg-1", "We moved the billing database to Frankfurt", "no")
    assert chat.held() == ["Our billing database is pg-1.", "We moved the billing database to Frankfurt."]


@pytest.mark.parametrize("with_model", [False, True])
def test_forgetting_everything_needs_a_confirmation(chat, request, with_model):
    chat("Our cache is Quokka", "Our cache is now Wombat", "Our queue is Numbat", "we dropped Numbat")
    if with_model:
        request.getfixturevalue("model_server").always("Hello.")
    for asking in (
        "Forget everything about me",
        "please forget everything you know about me.",
        "delete all my memories",
        "Can you forget me?",
        "forget everything",
        "erase everything I've told you",
        "/memory forget-all",
    ):
        assert "Say yes" in chat(asking)
        assert chat("no") == "Nothing was forgotten."
    chat("Forget everything about me", "hello", "yes")
    assert chat.held() == ["Our cache is now Wombat."]
    assert "forgot everything" in chat("Forget everything about me", "yes")
    assert traces_of("quokka") == traces_of("wombat") == traces_of("numbat") == []


def test_forget_that_takes_back_the_last_save_and_no_other(chat):
    chat("Our cache is Redis", "Our queue is Quokka", "forget that")
    assert "saved nothing" in chat("forget that")
    chat("Our cache is now Quokka", "oops, forget that")
    assert (chat.held(), traces_of("quokka")) == (["Our cache is Redis."], [])


def test_forgetting_an_old_value_reaches_the_earlier_version(chat):
    chat("Our cache is Quokka", "Our cache is now Wombat", "forget Quokka")
    assert (chat.held(), traces_of("quokka")) == (["Our cache is now Wombat."], [])


def test_a_model_changes_only_what_the_turn_names_and_never_to_a_passing_state(chat, model_server):
    for name, body in zip(["checkout", "session-store", "cache"], REDIS, strict=True):
        save(chat.person, name, body)
    said = "We switched from Redis to Valkey for the cache"
    calls = [
        Call("memory_remember", **proposal(name, body.replace("Redis", "Valkey"), said))
        for name, body in bodies(chat.person).items()
    ]
    model_server.script(calls, "I updated all three.")
    assert chat(said).splitlines()[1:] == ["Updated cache: Our cache is Valkey. Say “undo” to go back."]
    model_server.script(Call("memory_remember", **proposal("cache", "Our cache is down")), "Noted.")
    chat("Our cache is down")
    assert chat.held() == [REDIS[0], "Our cache is Valkey.", REDIS[1]]
