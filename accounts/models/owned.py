"""The base of everything that belongs to one team."""

import uuid
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from django.core.exceptions import ObjectDoesNotExist, ValidationError
from django.db import models
from django.utils import timezone

from accounts.errors import NotFound

if TYPE_CHECKING:
    from accounts.actors import Actor

_M = TypeVar("_M", bound=models.Model)


class TeamQuerySet(models.QuerySet[_M]):
    def visible_to(self, actor: "Actor") -> Self:
        """The rows that this actor may see. Every read starts here; subclasses narrow it."""
        return self.filter(team=actor.team) if actor.has_seat else self.none()

    def find(self, **lookup: Any) -> _M:
        """`get`, answering a missing row and a malformed id alike."""
        try:
            return self.get(**lookup)
        except (ObjectDoesNotExist, ValidationError):
            raise NotFound from None


class TeamOwned(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    team = models.ForeignKey("accounts.Team", on_delete=models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    objects: ClassVar = TeamQuerySet.as_manager()

    class Meta:
        abstract = True
