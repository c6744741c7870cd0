from typing import Any

from django.core.management.base import CommandParser
from django.db import transaction

from accounts.actions.bootstrap import FIRST_OWNER
from accounts.actions.members import set_member
from accounts.actions.teams import create_team, set_switches
from accounts.actors import Actor
from accounts.commands import TeamCommand, columns, find_team, find_user
from accounts.errors import Invalid
from accounts.models import SWITCHES
from accounts.rules import Role

_VALUES = {"on": True, "off": False}


class Command(TeamCommand):
    help = "Add a team, or set its switches."

    def add_arguments(self, parser: CommandParser) -> None:
        add = self.add_subcommand(parser, "add", "Add a team.")
        add.add_argument("slug")
        add.add_argument("--name", default="")
        add.add_argument(
            "--owner", metavar="USER", help="an existing user, who becomes its Owner with a seat"
        )
        change = self.add_subcommand(parser, "set", "Set switches, and show them all.")
        change.add_argument("slug")
        change.add_argument(
            "switches", nargs="*", metavar="KEY=VALUE", help="on or off; flow=default|six_stage"
        )

    @transaction.atomic
    def get_actor(self, options: dict[str, Any]) -> Actor:
        if options["subcommand"] == "set":
            return Actor.operator(find_team(options["slug"]))
        owner = find_user(options["owner"]) if options["owner"] else None
        actor = Actor.operator(create_team(options["slug"], name=options["name"]))
        if owner:
            set_member(actor, owner, Role.OWNER)
        return actor

    def run_add(self, actor: Actor, slug: str, owner: str | None, **options: Any) -> None:
        hint = f" Give it an Owner: opslore member add {FIRST_OWNER} --role owner --team {slug}"
        self.show({"slug": slug, "name": actor.team.name}, f"Added team {slug}.{'' if owner else hint}")

    def run_set(self, actor: Actor, switches: list[str], **options: Any) -> None:
        values: dict[str, bool | str] = {}
        for pair in switches:
            key, equals, value = pair.lower().partition("=")
            if not equals:
                raise Invalid(f"Write '{pair}' as KEY=VALUE, such as auto_activate=on.")
            values[key.replace("-", "_")] = _VALUES.get(value, value.replace("-", "_"))
        team = set_switches(actor, values)
        state = {name: getattr(team, name) for name in SWITCHES}
        rows = [*((name, "on" if on else "off") for name, on in state.items()), ("flow", team.flow)]
        self.show({"slug": team.slug, **state, "flow": team.flow}, columns(["SWITCH", "VALUE"], rows))
