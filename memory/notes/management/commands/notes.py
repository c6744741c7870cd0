import io
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, TextIO, cast

from django.core.management.base import CommandError, CommandParser
from rich.console import Console
from rich.progress import Progress

from accounts.actors import Actor
from accounts.commands import TeamCommand, find_user, printable
from accounts.errors import Forbidden, Invalid
from accounts.rules import Perm
from memory.notes.rules import Status
from memory.notes.transfer.exporting import flat_rows, start_export, write_csv, write_json_lines
from memory.notes.transfer.importing import Result, import_notes
from memory.notes.transfer.reading import read_rows

_WRITERS = {"jsonl": write_json_lines, "csv": write_csv}


class Command(TeamCommand):
    help = "Import or export a team's notes, as JSON Lines or CSV."

    def add_arguments(self, parser: CommandParser) -> None:
        load = self.add_subcommand(parser, "import", "Load notes from a file. Running it again is safe.")
        load.add_argument(
            "file", help="JSON Lines or CSV with a title and knowledge in each row; - for standard input"
        )
        load.add_argument("--activate-as", metavar="USER", help="activate the notes for this Owner or Admin")

        save = self.add_subcommand(parser, "export", "Write the current version of every note.")
        save.add_argument("file", nargs="?", default="-", help="where to write (default: standard output)")
        save.add_argument("--format", choices=_WRITERS, help="default: csv for a .csv file, otherwise jsonl")
        statuses = [status for status in Status.values if status != Status.SUPERSEDED]
        save.add_argument("--status", choices=statuses, help="only notes in this status")

    def run_import(self, actor: Actor, *, file: str, activate_as: str | None, **options: Any) -> None:
        if activate_as:
            actor = Actor.operator(actor.team, find_user(activate_as))
            if not actor.can(Perm.REVIEW):
                raise Forbidden(
                    f"'{activate_as}' is not an Owner or Admin with a seat in team '{actor.team.slug}'."
                )
        counts: Counter[str] = Counter()
        problems = []
        with _progress() as progress, _reading(file, progress) as text:
            source = "standard input" if file == "-" else Path(file).name
            for outcome in import_notes(actor, read_rows(text), source=source, activate=bool(activate_as)):
                counts[outcome.result] += 1
                progress.update(progress.task_ids[0], description=f"Imported {counts.total():,} rows")
                if outcome.detail and self.wants_json:
                    problems.append(asdict(outcome))
                elif outcome.detail:
                    progress.console.out(printable(f"line {outcome.line}: {outcome.detail}"), highlight=False)
        proposed, activated, known, differing, bad = (counts[result] for result in Result)
        imported, skipped = proposed + activated, known + differing
        totals = {"imported": imported, "activated": activated, "skipped": skipped, "differing": differing}
        self.show(
            {**totals, "bad": bad, "problems": problems},
            f"Imported {imported:,} ({activated:,} Active, {proposed:,} Proposed), "
            f"skipped {skipped:,} already known ({differing:,} with other text), {bad:,} bad.",
        )
        if bad:
            raise CommandError("Some rows could not be loaded. Mend them and run the same command again.")

    def run_export(
        self, actor: Actor, *, file: str, format: str | None, status: str | None, **options: Any
    ) -> None:
        format = format or ("csv" if file.lower().endswith(".csv") else "jsonl")
        to_stdout = file == "-"
        if self.wants_json and to_stdout and format == "csv":
            raise Invalid("--json and --format csv cannot both go to standard output. Name a file.")
        with ExitStack() as stack:
            target = cast(TextIO, self.stdout)
            if to_stdout and isinstance(sys.stdout, io.TextIOWrapper):
                sys.stdout.reconfigure(encoding="utf-8")
            elif not to_stdout:
                # Excel reads CSV as UTF-8 only after a byte order mark.
                encoding = "utf-8-sig" if format == "csv" else "utf-8"
                target = stack.enter_context(_open(file, "w", encoding=encoding, newline=""))
            versions = start_export(actor, status=status, format=format)
            total = versions.count()
            progress = stack.enter_context(_progress(hidden=to_stdout and self.stdout.isatty()))
            rows = flat_rows(progress.track(versions.iterator(500), total, description="Exporting"))
            _WRITERS[format](rows, target)
        if not to_stdout:
            self.show({"exported": total}, f"Exported {total:,} to {file}.")


def _open(file: str, mode: str, **options: Any) -> Any:
    try:
        return Path(file).open(mode, **options)
    except OSError as error:
        raise Invalid(f"Cannot open {file}: {error.strerror}.") from None


def _progress(*, hidden: bool = False) -> Progress:
    console = Console(stderr=True)
    return Progress(
        console=console, transient=True, redirect_stdout=False, disable=hidden or not console.is_terminal
    )


@contextmanager
def _reading(file: str, progress: Progress) -> Iterator[TextIO]:
    """The file as text. Where its size is known, reading it moves the progress bar."""
    with sys.stdin.buffer if file == "-" else _open(file, "rb") as raw:
        size = Path(file).stat().st_size if file != "-" else 0
        task = progress.add_task("Importing", total=size or None)
        counted = progress.wrap_file(raw, task_id=task) if size else raw
        yield io.TextIOWrapper(counted, encoding="utf-8-sig", errors="surrogateescape", newline="")
