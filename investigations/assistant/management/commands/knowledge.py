from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.utils import timezone
from rich.console import Console

from accounts.actors import Actor
from accounts.commands import TeamCommand, columns, printable
from accounts.errors import Invalid
from investigations.assistant import operating
from investigations.assistant.findings import findings
from memory.folders import layout
from memory.folders.records import WORKSPACE_TYPES, clip
from memory.personal import actions as personal
from memory.personal.models import Memory, Person
from memory.personal.serializers import MemorySerializer
from memory.workspace import actions as workspace
from memory.workspace.api import KnowledgeEntrySerializer
from memory.workspace.models import Entry, Integration


class Command(TeamCommand):
    help = "List personal memory and workspace knowledge; or scan, audit, import or export them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "action", nargs="?", default="list", choices=["list", "scan", "audit", "import", "export"]
        )
        parser.add_argument("folder", nargs="?", type=Path, metavar="DIR", help="for import and export")
        parser.add_argument("--force", action="store_true", help="scan fresh entries too")
        parser.add_argument("--user", help="whose personal memory (default: admin)")
        self.add_team_arguments(parser)

    def run(
        self, actor: Actor, *, action: str, folder: Path | None, force: bool, user: str | None, **_: Any
    ) -> None:
        if (folder is not None) != (action in ("import", "export")):
            raise Invalid(f"`knowledge {action}` takes {'no' if folder else 'a'} folder.")
        self.actor, self.user, self.force = actor, user, force
        getattr(self, f"run_{action}")(*filter(None, [folder]))

    def person(self) -> Person:
        return personal.person_for(operating.member(self.actor.team, self.user))

    def tiers(self) -> tuple[list[Memory], list[Entry]]:
        memories = (
            []
            if settings.MEMORY_DISABLED
            else self.person().memories.filter(archived="").order_by("type", "name")
        )
        return list(memories), list(Entry.objects.visible_to(self.actor))

    def mirror(self) -> None:
        for line in operating.mirror_knowledge(self.actor):
            self.stderr.write(printable(line))

    def run_list(self) -> None:
        memories, entries = self.tiers()
        self.mirror()
        text = [
            _section("Personal memory", memories, settings.MEMORY_DISABLED, "Tell `opslore chat` something."),
            _section(
                "Workspace knowledge", entries, settings.KNOWLEDGE_DISABLED, "Add a connector in the admin."
            ),
        ]
        data = {
            "personal": MemorySerializer(memories, many=True).data,
            "workspace": KnowledgeEntrySerializer(entries, many=True).data,
        }
        self.show(data, "\n\n".join(text))

    def run_scan(self) -> None:
        with Console(stderr=True).status("Scanning"):
            scanned = {one.pk for one in workspace.scan(self.actor, force=self.force, retry=True)}
        self.mirror()
        results = [
            {
                "name": one.name,
                "state": "failed" if one.error else "scanned" if one.pk in scanned else "fresh",
                "error": one.error or None,
            }
            for one in Integration.objects.visible_to(self.actor)
        ]
        table = columns(["INTEGRATION", "STATE"], [(row["name"], row["state"]) for row in results])
        self.show(
            {"results": results}, table if results else "Nothing is connected. Add a connector in the admin."
        )
        if failed := [row for row in results if row["error"]]:
            raise CommandError(printable(f"{failed[0]['name']}: {failed[0]['error']} The old entries stand."))

    def run_audit(self) -> None:
        memories, entries = self.tiers()
        last_used, now = {memory.name: memory.last_used_at for memory in memories}, timezone.now()
        found = [
            {"tier": tier, **finding._asdict()}
            for tier, records in [
                ("personal", [m.record for m in memories]),
                ("workspace", [e.record for e in entries]),
            ]
            for finding in findings(records, last_used, now)
        ]
        table = columns(["TIER", "FINDING", "NAME", "DETAIL"], [list(row.values()) for row in found])
        self.show(
            {"results": found},
            table if found else f"Nothing to report in {len(memories) + len(entries)} entries.",
        )

    def run_import(self, root: Path) -> None:
        if not root.is_dir():
            raise Invalid(f"{root} is not a folder.")
        folder = layout.read_folder(root)
        if not (folder.records or folder.problems or folder.summary or folder.sessions):
            raise Invalid(f"{root} holds no memories. They are files named NAME.md.")
        shared = {name: record for name, record in folder.records.items() if record.type in WORKSPACE_TYPES}
        own = replace(folder, records={name: r for name, r in folder.records.items() if name not in shared})
        report = personal.SyncReport(problems=folder.problems)
        if own.records or own.summary or own.sessions:
            with Console(stderr=True).status("Importing"):
                report = personal.import_folder(self.person(), own)
        live = [record for record in shared.values() if not record.archived]
        taken, refused = workspace.import_entries(self.actor, live) if live else ([], {})
        refused |= {name: "workspace knowledge has no archive" for name, r in shared.items() if r.archived}
        problems = report.problems | {folder.paths[name]: why for name, why in refused.items()}
        data = {"added": report.added, "changed": report.changed, "workspace": taken, "problems": problems}
        counts = (
            f"Personal: {len(report.added)} added, {len(report.changed)} changed. Workspace: {len(taken)}."
        )
        self.show(data, "\n".join([counts, *(f"{path}: {why}" for path, why in problems.items())]))
        if problems:
            raise CommandError(f"{len(problems)} of the files could not be imported. The rest were.")

    def run_export(self, root: Path) -> None:
        if root.exists() and (not root.is_dir() or any(root.iterdir())):
            raise Invalid(f"{root} is not an empty folder.")
        files = personal.export_files(self.person())
        for path, text in files.items():
            layout.write_file(root, path, text)
        self.show({"files": list(files)}, f"Wrote {len(files)} files to {root}.")


def _section(title: str, rows: list[Memory] | list[Entry], is_off: bool, hint: str) -> str:
    if is_off or not rows:
        return f"{title}: {'switched off.' if is_off else f'nothing yet. {hint}'}"
    table = [(row.name, row.type, f"{row.updated_at:%Y-%m-%d}", clip(row.description, 80)) for row in rows]
    return f"{title} ({len(rows)})\n{columns(['NAME', 'TYPE', 'UPDATED', 'DESCRIPTION'], table)}"
