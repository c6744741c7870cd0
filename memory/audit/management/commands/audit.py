from datetime import date
from typing import Any

from django.core.management.base import CommandError, CommandParser

from accounts.actors import Actor
from accounts.commands import TeamCommand
from memory.audit.exporting import FORMATS, export_log
from memory.audit.verifying import verify


def day(text: str) -> date:
    """Named for argparse's message: "invalid day value"."""
    return date.fromisoformat(text)


class Command(TeamCommand):
    help = "Verify or export a team's audit log."

    def add_arguments(self, parser: CommandParser) -> None:
        check = self.add_subcommand(
            parser, "verify", "Check the chain and what it names, and print its head."
        )
        check.add_argument("--expect", metavar="HEAD", type=str.lower, help="a head printed earlier")
        export = self.add_subcommand(parser, "export", "Write the log to standard output.")
        export.add_argument("--format", choices=FORMATS, default="jsonl", dest="file_format")
        export.add_argument("--since", "--from", type=day, metavar="YYYY-MM-DD")
        export.add_argument("--until", "--to", type=day, metavar="YYYY-MM-DD")

    def run_verify(self, actor: Actor, expect: str | None, **options: Any) -> None:
        result = verify(actor.team, expect=expect)
        text = "\n".join(result.problems) or f"All {result.entries} entries verify.\nHead: {result.head}"
        self.show({"ok": not result.problems, **vars(result)}, text)
        if result.problems:
            raise CommandError(f"The audit log of team '{actor.team.slug}' does not verify.")

    def run_export(
        self, actor: Actor, file_format: str, since: date | None, until: date | None, **options: Any
    ) -> None:
        for line in export_log(actor, "jsonl" if self.wants_json else file_format, since, until):
            self.stdout.write(line, ending="")
