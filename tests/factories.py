"""Test data, made through the same actions that people use."""

from itertools import count

from django.test import Client

from accounts.actions.agents import hire_agent
from accounts.actions.members import ensure_user, set_member
from accounts.actions.teams import create_team
from accounts.actions.tokens import create_token
from accounts.actors import Actor
from memory.incidents.actions import DocumentContent, save_document, save_incident
from memory.notes.actions import Draft, Source, change_status, propose_note
from memory.notes.rules import Action

_numbers = count(1)
_ACTIONS_TO = {
    "proposed": [],
    "active": [Action.ACTIVATE],
    "deprecated": [Action.ACTIVATE, Action.DEPRECATE],
    "quarantined": [Action.QUARANTINE],
}


def make_team(slug=None):
    return create_team(slug or f"team-{next(_numbers)}")


def make_member(team, role="member", *, has_seat=True, username=None) -> Actor:
    user, _ = ensure_user(username or f"{role}-{next(_numbers)}")
    set_member(Actor.operator(team), user, role, has_seat=has_seat)
    return Actor.person(team, user)


def make_agent(team, name=None, project="default") -> Actor:
    return Actor.for_agent(hire_agent(Actor.operator(team), name or f"agent-{next(_numbers)}", project))


def make_token(actor, *scopes) -> str:
    return create_token(Actor.operator(actor.team), actor.agent or actor.user, scopes)[1]


def make_incident(team, key=None, **fields):
    key = key or f"INC-{next(_numbers)}"
    return save_incident(Actor.operator(team), key, **{"title": f"Incident {key}"} | fields)


def make_document(team, body, *, incident=None):
    incident = incident or make_incident(team)
    content = DocumentContent(body)
    return save_document(Actor.operator(team), incident.key, content, incident=incident, seed=False)[0]


def make_note(team, title=None, knowledge=None, *, status="proposed", incident=None, source=None, **fields):
    """Returns the note's current version. `fields` are those of a `Draft`."""
    number = next(_numbers)
    draft = Draft(
        title=title or f"Queue q{number} backs up when its consumer stalls",
        knowledge=knowledge
        or f"The consumer of queue q{number} holds a lock while it retries, so lag climbs.",
        source=source or Source(incident=incident or make_incident(team)),
        **fields,
    )
    operator = Actor.operator(team)
    version = propose_note(operator, draft)
    for action in _ACTIONS_TO[status]:
        version = change_status(operator, version.note_id, action, version.seen)
    return version


def signed_in(actor) -> Client:
    client = Client()
    client.force_login(actor.user, backend="django.contrib.auth.backends.ModelBackend")
    return client


class Api:
    """A REST client for one token, with paths relative to its team: `Api(actor, "read").get("notes/")`."""

    def __init__(self, actor, *scopes):
        self.client = Client(headers={"Authorization": f"Bearer {make_token(actor, *scopes)}"})
        self.root = f"/api/v1/teams/{actor.team.slug}/"

    def get(self, path, params=None, **extra):
        return self.client.get(self.root + path, params, **extra)

    def send(self, method, path, body=None, **extra):
        send = getattr(self.client, method)
        return send(self.root + path, {} if body is None else body, content_type="application/json", **extra)

    def post(self, path, body=None, **extra):
        return self.send("post", path, body, **extra)

    def put(self, path, body=None, **extra):
        return self.send("put", path, body, **extra)

    def patch(self, path, body=None, **extra):
        return self.send("patch", path, body, **extra)

    def delete(self, path, **extra):
        return self.client.delete(self.root + path, **extra)
