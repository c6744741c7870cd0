"""The one door for every learned candidate: screen it, look for its claim, then propose or corroborate."""

from memory.learning.proposals.actions import Fate, Proposal, commit, propose, record_discard
from memory.learning.proposals.candidates import Candidate, prepare

__all__ = ["Candidate", "Fate", "Proposal", "commit", "prepare", "propose", "record_discard"]
