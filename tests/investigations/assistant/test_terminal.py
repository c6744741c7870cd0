"""`opslore chat` in a real terminal."""

import json
import os
from contextlib import contextmanager
from pathlib import Path

import pexpect
import pytest

from tests.memory.personal.people import proposal
from tests.processes import OPSLORE, ROOT

pytestmark = pytest.mark.stack


@contextmanager
def chat(installation, user, **env):
    installation.run("member", "add", user, "--role", "member")
    env = os.environ | installation.env | {"TERM": "dumb"} | env
    child = pexpect.spawn(
        OPSLORE[0], [*OPSLORE[1:], "chat", "--user", user], env=env, cwd=ROOT, encoding="utf-8"
    )

    def say(message):
        child.sendline(message)
        child.expect("you> ", 120)
        return child.before.partition("\n")[2]

    try:
        child.expect("you> ", 120)
        yield say
        child.sendeof()
        child.expect(pexpect.EOF, 120)
    finally:
        child.close()
    assert child.exitstatus == 0


def remembered(installation, user):
    return json.loads(installation.run("knowledge", "--user", user, "--json").stdout)["personal"]


def test_with_no_model_it_remembers_changes_and_forgets(installation):
    with chat(installation, "plain") as say:
        say("Our prod cluster is eks-prod-1 and I prefer short answers.")
        assert "needs a language model" in say("Write me a poem")
    with chat(installation, "plain") as say:
        assert "eks-prod-1" in say("What is our prod cluster?")
        assert "short answers" in say("/memory")
        say("Our prod cluster is now eks-prod-2.")
        listed = say("/memory")
        assert (listed.count("eks-prod-2"), listed.count("eks-prod-1")) == (1, 0)
        folder = Path(say("/memory path").strip())
        assert "eks-prod-2" in (folder / "prod-cluster.md").read_text()
        assert "Forgot" in say("/memory forget prod-cluster")
        assert "eks-prod" not in say("What is our prod cluster?")
    assert not [file for file in folder.rglob("*") if file.is_file() and "eks-prod" in file.read_text()]
    assert [memory["type"] for memory in remembered(installation, "plain")] == ["preference"]


def test_with_a_model_the_review_runs_at_six_turns_and_on_exit(installation, model_server):
    claim = "The billing database is Oracle."
    facts = [
        f"{name} listens on port {port}."
        for port, name in enumerate(["ant", "bee", "cat", "dog", "eel", "fox", "gnu"], 80)
    ]
    reviews = []

    def reply(request):
        if not request.asks_for:
            return claim
        reviews.append(request)
        found = [claim, *facts[:6]] if len(reviews) == 1 else facts[6:]
        return {"memories": [proposal(text.split()[0].lower(), text) for text in found], "summary": "Ports."}

    model_server.always(reply)
    with chat(installation, "modelled", **model_server.environment) as say:
        for fact in facts[:5]:
            assert claim in say(fact)
        assert not reviews
        for fact in facts[5:]:
            say(fact)
    assert len(reviews) == 2
    assert [memory["body"] for memory in remembered(installation, "modelled")] == [*facts[:5], facts[6]]
