"""Sample memories for each member, and a gateway that is switched off."""

from django.conf import settings

from accounts.actors import Actor
from accounts.models import Membership
from investigations.assistant.actions import save_gateway
from memory.personal import actions as personal

SAID = """\
I'm a site reliability engineer. I prefer short answers. Always show times in UTC.
Our prod cluster is eks-prod-1 and our on-call channel is #shop-oncall.
shop/checkout is the service that takes orders. The default branch of shop/checkout is main.
Checkout 502s are usually caused by an exhausted connection pool.
checkout uses Memcached. checkout no longer uses Memcached."""


def load(actor: Actor) -> None:
    save_gateway(actor, "discord", "Sample Discord bot", {"public_key": "ab" * 32}, enabled=False)
    if not settings.MEMORY_DISABLED:
        for membership in Membership.objects.filter(team=actor.team, has_seat=True):
            personal.learn(personal.person_for(Actor.person(actor.team, membership.user)), SAID)
