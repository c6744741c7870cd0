"""Finding whose memory a request is about."""

from dataclasses import replace

from accounts.actors import Actor
from accounts.errors import Forbidden
from accounts.models import Membership, Team
from accounts.rules import Perm
from memory.folders.names import free_name
from memory.personal.actions import store
from memory.personal.models import Person


def person_for(actor: Actor) -> Person:
    actor.require(Perm.PERSONAL)
    store.require_on()
    if actor.user is None:
        raise Forbidden("Only a person has personal memory.")
    if person := Person.objects.filter(team=actor.team, membership__user=actor.user).first():
        return person
    membership = Membership.objects.get(team=actor.team, user=actor.user)
    return Person.objects.get_or_create(team=actor.team, membership=membership)[0]


def person_for_sender(team: Team, platform: str, workspace: str, sender: str) -> Person:
    """For a gateway that has verified who is writing."""
    store.require_on()
    key = {"platform": platform, "workspace": workspace, "sender": sender}
    return Person.objects.get_or_create(team=team, membership=None, defaults=None, **key)[0]


def adopt(person: Person, platform: str, workspace: str, sender: str) -> None:
    """A sender has proved to be this member, so what was remembered for them becomes the member's."""
    senders = Person.objects.filter(
        team=person.team_id, platform=platform, workspace=workspace, sender=sender
    )
    with store.locked(person):
        for earlier in senders.select_for_update():
            taken = set(person.memories.values_list("name", flat=True))
            for memory in earlier.memories.all():
                name = free_name(memory.name, taken)
                taken.add(name)
                store.put(person, replace(memory.record, name=name), why=memory.archived)
            earlier.delete()
