"""Setting gateways up, and linking chat accounts to members."""

import hashlib
import json
import secrets
from collections.abc import Mapping
from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from accounts import audit
from accounts.actors import Actor
from accounts.errors import Invalid
from accounts.models import Membership, Team
from accounts.rules import Perm
from accounts.validation import validate
from investigations.assistant.gateways.platforms import PLATFORMS
from investigations.assistant.models import ChatLink, Gateway, LinkCode
from investigations.connectors.credentials import encrypt
from memory.personal import actions as personal

CODE_LIFE = timedelta(minutes=15)
# Without the letters and digits that look alike. Sixteen of them are too many to guess.
_CODE_ALPHABET = "ABCDEFGHJKMNPQRSTVWXYZ23456789"


@transaction.atomic
def save_gateway(
    actor: Actor,
    platform: str,
    name: str,
    config: Mapping[str, str],
    *,
    enabled: bool = True,
    pk: UUID | None = None,
) -> Gateway:
    """Add a gateway or, with `pk`, change one. A credential left empty then stays as it was."""
    actor.require(Perm.CONNECT)
    gateways = Gateway.objects.visible_to(actor).select_for_update()
    gateway = gateways.find(pk=pk, platform=platform) if pk else Gateway(team=actor.team, platform=platform)
    options = PLATFORMS[platform].OPTIONS
    values = {option.name: config.get(option.name, "").strip() for option in options}
    for option in options:
        if option.secret and pk and not values[option.name]:
            values[option.name] = gateway.config()[option.name]
    if problems := {o.name: [o.expected] for o in options if not o.accepts(values[o.name])}:
        raise Invalid.of(problems)
    gateway.name, gateway.enabled, gateway.error = name, enabled, ""
    gateway.options = {option.name: values[option.name] for option in options if not option.secret}
    gateway.credentials = encrypt(json.dumps({o.name: values[o.name] for o in options if o.secret}))
    validate(gateway)
    gateway.save()
    details = {"platform": platform, "enabled": enabled}
    audit.record(actor, "gateway.changed" if pk else "gateway.added", gateway, details=details)
    return gateway


@transaction.atomic
def remove_gateway(actor: Actor, pk: UUID) -> None:
    actor.require(Perm.CONNECT)
    gateway = Gateway.objects.visible_to(actor).find(pk=pk)
    Gateway.objects.filter(pk=pk).delete()
    audit.record(actor, "gateway.removed", gateway, details={"platform": gateway.platform})


def issue_link_code(actor: Actor) -> str:
    """A one-time code, which replaces the member's earlier one."""
    actor.require(Perm.PERSONAL)
    code = "-".join("".join(secrets.choice(_CODE_ALPHABET) for _ in range(4)) for _ in range(4))
    LinkCode.objects.update_or_create(
        membership=Membership.objects.get(team=actor.team, user=actor.user),
        defaults={"digest": _digest(code), "expires_at": timezone.now() + CODE_LIFE},
    )
    return code


@transaction.atomic
def link_sender(team: Team, platform: str, workspace: str, sender: str, code: str) -> ChatLink:
    """Spend a code for a sender whom the platform has vouched for."""
    usable = LinkCode.objects.filter(
        membership__team=team, digest=_digest(code), expires_at__gt=timezone.now()
    )
    found = usable.select_for_update(of=["self"]).first()
    actor = Actor.person(team, found.membership.user) if found else None
    if found is None or actor is None or not actor.has_seat:
        raise Invalid("That code is wrong, used or too old. Get another from your Knowledge page.")
    found.delete()
    link, _ = ChatLink.objects.update_or_create(
        team=team,
        platform=platform,
        workspace=workspace,
        sender=sender,
        defaults={"membership": found.membership},
    )
    if not settings.MEMORY_DISABLED:
        personal.adopt(personal.person_for(actor), platform, workspace, sender)
    audit.record(actor, "chat_account.linked", link, details={"platform": platform})
    return link


@transaction.atomic
def unlink(actor: Actor, pk: UUID) -> None:
    actor.require(Perm.PERSONAL)
    link = ChatLink.objects.visible_to(actor).find(pk=pk)
    ChatLink.objects.filter(pk=pk).delete()
    audit.record(actor, "chat_account.unlinked", link, details={"platform": link.platform})


def _digest(code: str) -> str:
    return hashlib.sha256("".join(filter(str.isalnum, code)).upper().encode()).hexdigest()
