import pytest

from accounts.admin.pages import PAGES
from accounts.links import page_url
from investigations.assistant.talking import Session, respond
from investigations.pipeline.models import Investigation
from memory.personal import actions as personal
from tests.database import at_once, tables_holding
from tests.factories import Api, make_member, make_note, signed_in
from tests.memory.personal.people import bodies, proposal, save
from tests.model_server import Call
from tests.secret_samples import SAMPLES


@pytest.fixture
def session(member):
    started = Session(actor=member, person=personal.person_for(member), in_terminal=True)
    started.begin()
    return started


def test_commands_reach_notes_and_investigations(team, session):
    note = make_note(team, status="active")
    assert note.title in respond(session, "/notes queue lag")
    assert "Queued" in respond(session, "/investigate INC-7")
    assert Investigation.objects.get().incident.key == "INC-7"
    assert "Nothing that can be read" in respond(session, "/read checkout")


def test_a_demo_changes_no_real_memory(session):
    respond(session, "Our prod cluster is eks-1.")
    for message in ("/demo", "Our prod cluster is toy-9.", "/demo"):
        respond(session, message)
    assert list(bodies(session.person).values()) == ["Our prod cluster is eks-1."]


def test_a_model_saves_only_what_was_said_and_a_forgotten_word_reaches_no_later_prompt(session, model_server):
    fact = "Our prod cluster is zebulon."
    invented = Call("memory_remember", **proposal("db", "The database is Oracle."))
    model_server.script([Call("memory_remember", **proposal("cluster", fact)), invented], "Noted.")
    respond(session, fact)
    assert bodies(session.person) == {"cluster": fact}

    model_server.script(Call("memory_forget", name="cluster"), "Hello.")
    assert "Forgot" in respond(session, "Forget the cluster.")
    assert respond(session, "Which cluster do we use?") == "Hello."
    assert "zebulon" not in model_server.requests[-1].text
    assert tables_holding("zebulon") == set()


def test_a_credential_reaches_neither_a_table_nor_the_model(session, model_server):
    model_server.always("Fine.")
    assert "credential" in respond(session, f"Remember that the key is {SAMPLES[0].text}")
    assert SAMPLES[0].value not in model_server.requests[0].text
    assert tables_holding(SAMPLES[0].value) == set()


def test_two_people_writing_at_once_over_the_api_stay_apart(transactional_db, team):
    apis = {word: Api(make_member(team), "personal") for word in ("aardvark", "badger")}

    def write(word):
        memory = {"name": "cluster", "type": "infrastructure", "description": "Cluster", "body": word}
        return apis[word].post("me/memories/", memory).status_code

    assert at_once(*(lambda word=word: write(word) for word in apis)) == [201, 201]
    for word, api in apis.items():
        seen = api.post("me/context/", {"message": "Which cluster?"}).text + api.get("me/memories/").text
        assert [other for other in apis if other in seen] == [word]
    assert apis["badger"].delete("me/memories/cluster/").status_code == 204
    assert apis["aardvark"].get("me/memories/cluster/").status_code == 200


def test_no_page_of_an_owner_or_a_superuser_shows_a_members_memory(team, owner, member):
    memory = save(personal.person_for(member), "zebulon", "The cluster is zebulon.")
    assert "zebulon" in signed_in(member).get(page_url(team, "knowledge")).text
    owner.user.is_superuser = True
    owner.user.save()
    client = signed_in(owner)
    urls = [page_url(team, page.name, *[memory.pk] * page.route.count("<")) for page in PAGES]
    for url in [*urls, "/admin/accounts/team/", f"/admin/accounts/user/{member.user.pk}/change/"]:
        response = client.get(url)
        assert response.status_code < 500
        assert b"zebulon" not in response.getvalue(), url
