import json
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from memory import llm
from memory.personal import actions, tasks
from memory.personal.actions.reviewing import MAX_FAILURES
from memory.personal.models import Conversation
from tests.memory.personal.people import bodies, proposal, save, traces_of
from tests.model_server import Raw
from tests.secret_samples import SAMPLES


def talk(person, *turns, kind="chat", **options):
    conversation = actions.open_conversation(person, "session", kind)
    due = actions.add_turns(person, conversation, turns, **options)
    return conversation, due


def test_a_review_is_due_every_six_turns_and_at_the_end(person):
    dues = []
    for _ in range(13):
        conversation, due = talk(person, ("user", "hello"), ("assistant", "hi"))
        dues.append(due)
        tasks.review(conversation.pk)
    assert [number for number, due in enumerate(dues, 1) if due] == [6, 12]
    assert talk(person, end=True)[1]


def test_a_session_that_nobody_ends_is_reviewed_after_half_an_hour(person):
    conversation, _ = talk(person, ("user", "our region is eu-west-1"))
    for minutes, saved in [(29, 0), (31, 1)]:
        with time_machine.travel(timezone.now() + timedelta(minutes=minutes)):
            tasks.review(conversation.pk)
        assert len(bodies(person)) == saved
    assert Conversation.objects.get().review_at is None


def test_a_review_saves_at_most_five(person, model_server):
    facts = [f"Queue q{number} has {number + 10} partitions." for number in range(7)]
    conversation, _ = talk(person, ("user", " ".join(facts)))
    model_server.script(
        {"memories": [proposal(f"q{n}", fact) for n, fact in enumerate(facts)], "session_summary": "Queues."}
    )
    actions.review(conversation)
    assert sorted(bodies(person).values()) == facts[:5]
    assert person.session_summaries.get().text.endswith("Queues.")


def test_only_what_the_person_said_or_a_tool_showed_is_saved(person, model_server):
    conversation, _ = talk(
        person,
        ("user", "Our prod  cluster is eks-1. Which database does checkout use?"),
        ("tool", "checkout replicas: 12"),
        ("assistant", "Checkout uses Cassandra, in region ap-south-1."),
    )
    proposals = [
        proposal("quoted", "Checkout uses Cassandra"),
        proposal("pinned", "Checkout uses Cassandra", "Which database does checkout use?"),
        proposal("padded", "Our prod cluster is eks-1 in ap-south-1", "Our prod cluster is eks-1"),
        proposal("invented", "The bastion is jump-7", "the bastion is jump-7"),
        proposal("unrelated", "Deploys are frozen on Fridays", "Our prod cluster is eks-1"),
        proposal("unquoted", "Our prod cluster is huge", " "),
        proposal("cluster", "The production cluster is eks-1.", "our prod cluster is eks-1"),
        proposal("replicas", "checkout runs 12 replicas.", "checkout replicas: 12"),
    ]
    model_server.script({"memories": proposals})
    actions.review(conversation)
    assert set(person.memories.values_list("name", "source", "verified", "evidence")) == {
        ("cluster", "user", False, "our prod cluster is eks-1"),
        ("replicas", "tool", True, "checkout replicas: 12"),
    }


def test_with_no_model_the_review_takes_plain_statements_in_order(person):
    conversation, _ = talk(
        person,
        ("user", "our prod cluster is eks-1"),
        ("assistant", "our database is Cassandra"),
        ("user", "sorry, the cluster is now eks-2"),
        ("user", "our region is eu-1"),
        ("user", "our region is eu-2"),
    )
    actions.review(conversation)
    assert bodies(person) == {"prod-cluster": "Our prod cluster is eks-2.", "region": "Our region is eu-2."}


@pytest.mark.parametrize("with_model", [True, False])
def test_a_review_does_not_undo_a_later_edit(person, request, with_model):
    conversation, _ = talk(person, ("user", "Our prod cluster is eks-1."))
    save(person, "prod-cluster", "Our prod cluster is eks-2.")
    if with_model:
        request.getfixturevalue("model_server").script(
            {"memories": [proposal("prod-cluster", "Our prod cluster is eks-1.")]}
        )
    actions.review(conversation)
    assert bodies(person) == {"prod-cluster": "Our prod cluster is eks-2."}


def test_a_fenced_answer_is_read_and_a_cut_off_one_is_a_failure_that_is_tried_again(person, model_server):
    conversation, _ = talk(person, ("user", "Our prod cluster is eks-1."))
    fenced = f"Here:\n```json\n{json.dumps({'memories': [proposal('a', 'Our prod cluster is eks-1.')]})}\n```"
    model_server.script(Raw('{"memories": [{"name": "a"', cut_off=True), fenced)
    with pytest.raises(llm.ModelFailed):
        actions.review(conversation)
    assert Conversation.objects.get().review_at
    assert len(actions.review(conversation)) == 1


def test_a_model_that_keeps_failing_gives_way_to_the_built_in_rules(person, model_server):
    conversation, _ = talk(person, ("user", "Our prod cluster is eks-1."))
    for _ in range(MAX_FAILURES):
        with pytest.raises(llm.ModelFailed):
            actions.review(conversation)
    assert len(actions.review(conversation)) == 1


@pytest.mark.parametrize("kind", ["demo", "onboarding", "switched off"])
def test_what_is_never_reviewed(person, model_server, settings, kind):
    settings.MEMORY_AUTOEXTRACT_DISABLED = off = kind == "switched off"
    conversation, due = talk(
        person, ("user", "Our prod cluster is eks-1."), kind="chat" if off else kind, end=True
    )
    assert (due, actions.review(conversation), model_server.requests) == (False, [], [])


def test_a_credential_reaches_neither_the_stored_turns_nor_the_model(person, model_server):
    sample = next(sample for sample in SAMPLES if "github" in sample.kind.lower())
    conversation, _ = talk(person, ("user", f"use this: {sample.text}"))
    model_server.script({"memories": []})
    actions.review(conversation)
    assert sample.value not in model_server.requests[0].text
    assert traces_of(sample.value.lower()) == []
