"""Every write that seeding makes."""

from .proposing import propose_from_document
from .seeding import seed_document
from .storing import store_files

__all__ = ["propose_from_document", "seed_document", "store_files"]
