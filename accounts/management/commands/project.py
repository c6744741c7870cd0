from typing import Any

from django.core.management.base import CommandParser

from accounts.actions.agents import add_project
from accounts.actors import Actor
from accounts.commands import TeamCommand


class Command(TeamCommand):
    help = "Add a project to a team."

    def add_arguments(self, parser: CommandParser) -> None:
        self.add_subcommand(parser, "add", self.help).add_argument("slug")

    def run_add(self, actor: Actor, slug: str, **options: Any) -> None:
        project = add_project(actor, slug)
        self.show({"id": project.pk, "slug": slug}, f"Added project {slug}.")
