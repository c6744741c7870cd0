import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from typing import Any

from rich.console import Console

from accounts.actors import Actor
from accounts.commands import TeamCommand, printable
from investigations.assistant import operating
from investigations.assistant.terminal import Chat

LEAVING = {"/exit", "/quit", "exit", "quit"}
COMMANDS = ["/memory", "/notes", "/read", "/investigate", "/demo", "/help", "/exit"]
MEMORY_COMMANDS = ["show", "forget", "restore", "archive", "path"]


class Command(TeamCommand):
    help = "Talk to the assistant, which remembers you and your systems."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--user", help="whose memory to use (default: admin)")
        self.add_team_arguments(parser)

    def run(self, actor: Actor, *, user: str | None, **_: Any) -> None:
        interactive = sys.stdin.isatty() and sys.stdout.isatty() and not self.wants_json
        self.aside = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)
        chat = Chat(operating.member(actor.team, user))
        try:
            if interactive:
                _enable_line_editing(chat)
                self.tell(chat.greeting())
            self.converse(chat, interactive)
        finally:
            with self.aside.status("Reviewing the conversation"):
                chat.close()
            self.tell(chat.notices())

    def converse(self, chat: Chat, interactive: bool) -> None:
        while True:
            self.tell(chat.notices())
            try:
                message = input("\nyou> " if interactive else "").strip()
            except (EOFError, KeyboardInterrupt):
                self.tell([""] * interactive)
                return
            if message.lower() in LEAVING:
                return
            if not message:
                continue
            try:
                with self.aside.status("Thinking"):
                    reply = chat.say(message)
            except KeyboardInterrupt:
                reply = "Interrupted."
            self.show({"reply": reply}, reply)
            self.stdout.flush()
            if interactive and chat.session.is_sealed():
                import readline

                readline.clear_history()

    def tell(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.aside.print(printable(line), style="dim")


def _enable_line_editing(chat: Chat) -> None:
    """History stays in the process: a history file would keep what was forgotten."""
    import readline

    def complete(text: str, state: int) -> str | None:
        before = readline.get_line_buffer()[: readline.get_begidx()].split()
        choices = MEMORY_COMMANDS if before == ["/memory"] else [] if before else COMMANDS
        if len(before) == 2 and before[0] == "/memory" and chat.session.person:
            choices = list(chat.session.person.memories.values_list("name", flat=True))
        return [*(f"{choice} " for choice in choices if choice.startswith(text)), None][state]

    readline.set_completer(complete)
    readline.set_completer_delims(" ")
    readline.parse_and_bind(
        "bind ^I rl_complete" if "libedit" in (readline.__doc__ or "") else "tab: complete"
    )
