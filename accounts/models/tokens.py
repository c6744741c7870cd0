import hashlib
from typing import TYPE_CHECKING, ClassVar, Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from accounts.models.owned import TeamOwned, TeamQuerySet
from accounts.rules import Perm, Scope

if TYPE_CHECKING:
    from accounts.actors import Actor


class TokenQuerySet(TeamQuerySet["Token"]):
    def visible_to(self, actor: "Actor") -> Self:
        tokens = self.filter(team=actor.team)
        if actor.can(Perm.MANAGE):
            return tokens
        return tokens.filter(user=actor.user) if actor.user and actor.has_seat else self.none()


class Token(TeamOwned):
    PREFIX = "opslore_"

    name = models.CharField(max_length=100, blank=True)
    user = models.ForeignKey("accounts.User", on_delete=models.PROTECT, null=True, related_name="tokens")
    agent = models.ForeignKey("accounts.Agent", on_delete=models.PROTECT, null=True, related_name="tokens")
    scopes = ArrayField(models.CharField(max_length=10, choices=Scope), editable=False)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_by = models.ForeignKey("accounts.User", on_delete=models.PROTECT, null=True, related_name="+")
    expires_at = models.DateTimeField(null=True, blank=True)
    revoked_at = models.DateTimeField(null=True, blank=True)

    objects: ClassVar = TokenQuerySet.as_manager()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=models.Q(user__isnull=True) ^ models.Q(agent__isnull=True),
                name="token_has_one_holder",
            )
        ]

    def __str__(self) -> str:
        return f"{self.name or 'token'} of {self.holder}"

    @staticmethod
    def digest_of(secret: str) -> str:
        # A token is 256 random bits, so a slow password hash would add nothing but latency.
        return hashlib.sha256(secret.encode(errors="replace")).hexdigest()

    @property
    def holder(self) -> str:
        return str(self.user or self.agent)

    @property
    def state(self) -> str:
        if self.revoked_at:
            return "revoked"
        return "expired" if self.expires_at and self.expires_at <= timezone.now() else "active"
