"""A session of `opslore chat`: the mirror around each turn, and reviews beside it."""

import subprocess
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from uuid import UUID

from django.conf import settings
from django.db import connection

from accounts.actors import Actor
from accounts.errors import Refusal
from investigations.assistant import operating
from investigations.assistant.talking import Session, respond
from memory import llm
from memory.personal import actions as personal
from memory.personal.actions.store import embed
from memory.personal.models import Conversation, Person
from memory.personal.rules.repositories import Repository, from_address
from memory.workspace.models import Entry


def checkout() -> list[Repository]:
    """The repositories behind the working directory's remotes, with origin last, so that it wins."""
    try:
        remotes = subprocess.run(
            ["git", "remote", "-v"], capture_output=True, text=True, errors="replace", timeout=5
        )
    except (OSError, subprocess.TimeoutExpired):
        return []
    lines = sorted(remotes.stdout.splitlines(), key=lambda line: line.startswith("origin\t"))
    return list(filter(None, map(from_address, lines)))


class Chat:
    def __init__(self, actor: Actor) -> None:
        self.actor = actor
        self.session = Session(actor=actor, knowledge=Entry.objects.visible_to(actor), in_terminal=True)
        self._background = ThreadPoolExecutor(1)
        self._jobs: list[Future[list[str]]] = []
        self._told: set[str] = set()
        self._notices = operating.mirror_knowledge(actor)
        self._conversations: dict[object, Conversation] = {}
        if not settings.MEMORY_DISABLED:
            person = self.session.person = personal.person_for(actor)
            self.session.folder = personal.default_folder(person)
            self._sync()
            self.session.checkout = checkout()
            self.session.begin()
            self._jobs.append(self._background.submit(_catch_up, person.pk, None))

    def greeting(self) -> list[str]:
        person, conversation = self.session.person, self.session.conversation
        facts = [
            f"Model: {settings.MODEL}."
            if llm.configured()
            else "No model: I save, recall and forget plain facts."
        ]
        if person and conversation:
            count = person.memories.filter(archived="").count()
            facts.append(f"{count:,} {'memory' if count == 1 else 'memories'}.")
            facts += [f"Repository: {path}." for path in conversation.repositories.values()]
        else:
            facts.append(self.session.why_no_memory)
        return [
            f"Opslore chat, as {self.actor.user} in {self.actor.team}.",
            " ".join(facts),
            "/help lists the commands, and /exit leaves.",
        ]

    def say(self, message: str) -> str:
        session = self.session
        # A seat, or a switch, may have gone since the last turn.
        self.actor.team.refresh_from_db()
        session.actor = operating.member(self.actor.team, str(self.actor.user))
        self._sync()
        session.review_due = False
        reply = respond(session, message)
        if session.person and session.conversation:
            self._conversations[session.conversation.pk] = session.conversation
            self._sync()
            due = session.conversation if session.review_due else None
            self._jobs.append(self._background.submit(_catch_up, session.person.pk, due))
        return reply

    def close(self) -> None:
        """End the session, and wait for its review."""
        if person := self.session.person:
            for conversation in self._conversations.values():
                with suppress(Refusal):
                    if personal.add_turns(person, conversation, [], end=True, queue=False):
                        self._jobs.append(self._background.submit(_catch_up, person.pk, conversation))
        self._background.shutdown()
        with suppress(Refusal):
            self._sync()

    def notices(self) -> list[str]:
        """What has happened beside the conversation since the last call."""
        done = [job for job in self._jobs if job.done()]
        self._jobs = [job for job in self._jobs if job not in done]
        notices, self._notices = [*self._notices, *(line for job in done for line in job.result())], []
        return notices

    def _sync(self) -> None:
        if self.session.person and self.session.folder:
            lines = operating.sync_memory(self.session.person, self.session.folder)
            # A bad file is named once, and not at every turn.
            self._notices += [line for line in lines if line not in self._told]
            self._told = set(lines)


def _catch_up(person_id: UUID, to_review: Conversation | None) -> list[str]:
    """What a worker would do, since there may be none."""
    try:
        person = Person.objects.get(pk=person_id)
        saved = personal.review(to_review, wait=True) if to_review else []
        embed(person, limit=None)
        if person.summary_is_owed and person.summarised_at:
            personal.summarise(person)
    except llm.ModelFailed as error:
        return [f"Background work on your memory failed, and a worker will try it again. {error}"]
    except (Refusal, Person.DoesNotExist):
        return []
    finally:
        connection.close()
    return (
        [f"The review saved {', '.join(dict.fromkeys(one.memory.name for one in saved))}."] if saved else []
    )
