from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import generics, serializers
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request

from accounts.actors import Actor
from accounts.errors import Invalid, NotFound, Unauthenticated
from accounts.rules import Perm


class TeamAPIView(generics.GenericAPIView[Any]):
    """A route under /api/v1/teams/{team}/. Handlers get `self.actor`, and not the `team` argument."""

    read_permission = Perm.READ
    write_permission = Perm.REPORT
    people_only = False
    actor: Actor

    def dispatch(self, request: Any, *args: Any, team: str, **kwargs: Any) -> Any:
        self.team_slug = team
        return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.actor = self.get_actor(request)
        if "%00" in request.get_full_path():
            raise Invalid("An address cannot hold a null character.")
        reading = request.method in SAFE_METHODS
        if self.actor.team.slug != self.team_slug or (reading and not self.may_see()):
            raise NotFound
        self.actor.require(self.read_permission if reading else self.write_permission)

    def may_see(self) -> bool:
        return self.read_permission in self.actor.permissions and not (
            self.people_only and self.actor.is_agent
        )

    def get_actor(self, request: Request) -> Actor:
        if not isinstance(request.auth, Actor):
            raise Unauthenticated
        return request.auth

    def get_serializer_context(self) -> dict[str, Any]:
        return {**super().get_serializer_context(), "actor": getattr(self, "actor", None)}

    def parse(self, serializer: type[serializers.Serializer[Any]], data: Any = None) -> dict[str, Any]:
        """The request's body, or `data`, validated. Fields that the serializer does not name are ignored."""
        parsed = serializer(data=self.request.data if data is None else data)
        parsed.is_valid(raise_exception=True)
        return dict(parsed.validated_data)

    def paginate_queryset(self, queryset: Any) -> Any:
        try:
            return super().paginate_queryset(queryset)
        except (ValidationError, ValueError, OverflowError):
            raise Invalid.field("cursor", "This is not a cursor that this list gave.") from None


class TeamListView(TeamAPIView, generics.ListAPIView[Any]):
    """A cursor-paged list of `model`, newest first unless `ordering` says otherwise."""

    model: Any

    def get_queryset(self) -> Any:
        if getattr(self, "swagger_fake_view", False):
            return self.model.objects.none()
        return self.model.objects.visible_to(self.actor)
