"""Who uses the home. Servers and commands share it; a restore or an upgrade needs it alone."""

import fcntl
from functools import cache
from pathlib import Path
from typing import IO

from django.conf import settings
from django.utils.translation import gettext as _

from acumark.errors import Refusal


def share() -> None:
    """Until this process ends, however it ends."""
    if not _lock(fcntl.LOCK_SH):
        raise Refusal(_("A backup is being restored into this home. Wait until that has finished."))
    if restore_marker().exists():
        raise Refusal(_("A restore into this home was interrupted. Run `acumark restore` again."))


def take_alone() -> bool:
    return _lock(fcntl.LOCK_EX)


def restore_marker() -> Path:
    """It exists from a restore's first change to its last."""
    return Path(settings.HOME, "unfinished-restore")


def kept_folder() -> Path:
    """Holds what was there before an upgrade or a restore."""
    folder = Path(settings.HOME, "kept")
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _lock(kind: int) -> bool:
    try:
        fcntl.flock(_lock_file(), kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@cache
def _lock_file() -> IO[str]:
    return Path(settings.HOME, "in-use.lock").open("a+")
