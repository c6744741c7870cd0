"""The built-in drafter: notes from English prose by rule, with no model and no network.

`outline` gives each sentence its section's role, `statements` weighs it, and `passages` picks the runs
that explain a failure. `rewording` and `tense` make them general, and `titles` finds a clause to head them.
"""

from .chat import from_chat, is_contradicted
from .postmortem import from_postmortem
from .runbook import from_runbook
from .selection import from_passage

__all__ = ["from_chat", "from_passage", "from_postmortem", "from_runbook", "is_contradicted"]
