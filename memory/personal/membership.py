import logging
from pathlib import Path

from django.db import transaction

from accounts.models import Membership
from memory.personal.actions.mirroring import erase_folder
from memory.personal.models import Mirror

logger = logging.getLogger(__name__)


def forget_member(membership: Membership) -> None:
    """The rows go with the membership. The files are removed here, once that has committed."""
    mirrors = list(Mirror.objects.filter(person__membership=membership))

    def erase_folders() -> None:
        for mirror in mirrors:
            try:
                erase_folder(Path(mirror.path), str(mirror.person_id))
            except OSError as error:
                logger.warning("Remove the memory folder %s by hand: %s", mirror.path, error.strerror)

    transaction.on_commit(erase_folders)
