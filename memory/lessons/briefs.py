from memory.lessons.actions.checks import words
from memory.lessons.rules import SKILL_LIMIT


def check(brief: str) -> None:
    """Accounts asks before it saves an agent's brief, since it cannot screen text itself."""
    if brief.strip():
        words("brief", brief, SKILL_LIMIT)
