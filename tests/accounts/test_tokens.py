import json
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from accounts.actions.tokens import create_token, revoke_token
from accounts.api.protocol import check_depth
from accounts.authentication import authenticate
from accounts.errors import Forbidden, Invalid, NotFound, Unauthenticated
from accounts.links import page_url
from accounts.models import Agent, Token
from tests.database import tables_holding
from tests.factories import Api, make_agent, make_member, signed_in


@pytest.mark.parametrize(
    ("holder", "scope"),
    [
        ("member", "review"),
        ("auditor", "report"),
        ("agent", "review"),
        ("agent", "personal"),
        ("admin", "root"),
    ],
)
def test_no_token_holds_more_than_its_holder(team, operator, holder, scope):
    who = make_agent(team).agent if holder == "agent" else make_member(team, holder).user
    with pytest.raises(Invalid, match=f"but not {scope}"):
        create_token(operator, who, [scope])


def test_a_personal_token_is_made_only_by_its_person(team, owner, member):
    with pytest.raises(Forbidden):
        create_token(owner, member.user, ["personal"])
    with pytest.raises(Forbidden):
        create_token(member, member.user, ["read"])
    form = {"days": 30, "scopes": ["review"], "user": owner.user.pk}
    actor = authenticate(signed_in(member).post(page_url(team, "token_add"), form).context["secret"])
    assert (actor.user, actor.scopes) == (member.user, {"personal"})


def test_a_token_is_stored_hashed_expires_and_can_be_revoked(team, owner, member):
    token, secret = create_token(owner, owner.user, expires_at=timezone.now() + timedelta(days=1))
    assert (authenticate(secret).scopes, tables_holding(secret[8:])) == ({"read"}, set())
    with time_machine.travel(timedelta(days=1)), pytest.raises(Unauthenticated, match="expired"):
        authenticate(secret)
    with pytest.raises(NotFound):
        revoke_token(member, token.pk)
    signed_in(owner).post(page_url(team, "token_revoke", token.pk))
    with pytest.raises(Unauthenticated, match="revoked"):
        authenticate(secret)


def test_a_refused_token_makes_no_agent(team, owner):
    form = {"agent": "bot", "project": "default", "scopes": ["review"], "days": 0}
    assert "but not review" in signed_in(owner).post(page_url(team, "token_add"), form).text
    assert not Token.objects.exists()
    assert not Agent.objects.filter(name="bot").exists()


def test_every_error_has_one_shape(owner, client):
    api = Api(owner, "read")
    deep = "[" * 65 + "]" * 65
    for response, status, code in [
        (client.get(api.root + "notes/"), 401, "unauthenticated"),
        (signed_in(owner).get(api.root + "notes/"), 401, "unauthenticated"),
        (api.put("incidents/x/", {"title": "t"}), 403, "forbidden"),
        (api.get("notes/not-an-id/"), 404, "not_found"),
        (api.get("incidents/%00/"), 400, "invalid"),
        (api.get("notes/", {"cursor": "cD14"}), 400, "invalid"),
        (api.post("recall/", "{broken"), 400, "invalid"),
        (api.post("recall/", [1]), 400, "invalid"),
        (api.post("recall/", f'{{"text": "x", "labels": {deep}}}'), 400, "invalid"),
    ]:
        body = response.json()
        assert (response.status_code, body["code"], set(body)) == (status, code, {"code", "detail", "fields"})
    assert "64 levels" in body["detail"]


def test_the_rate_limit_is_for_each_token_and_minute(owner, settings):
    settings.RATE_LIMIT = 2
    first, second = Api(owner, "read"), Api(owner, "read")
    with time_machine.travel(timezone.now().replace(second=10), tick=False) as clock:
        answers = [first.get("notes/") for _ in range(3)]
        assert [answer.status_code for answer in answers] == [200, 200, 429]
        assert (answers[-1]["Retry-After"], second.get("notes/").status_code) == ("50", 200)
        clock.shift(60)
        assert first.get("notes/").status_code == 200


@given(st.integers(60, 68), st.text('[]{}"\\a', max_size=80))
def test_depth_counts_brackets_but_not_those_in_strings(depth, text):
    value = text
    for level in range(depth):
        value = [text, value] if level % 2 else {text: value}
    try:
        check_depth(json.dumps(value).encode())
    except Invalid:
        assert depth > 64
    else:
        assert depth <= 64
