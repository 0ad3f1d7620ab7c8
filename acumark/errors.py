"""Failures that a user can mend, as opposed to faults in the program."""

from dataclasses import dataclass

from acumark.i18n import gettext as _


class Refusal(Exception):
    """The request cannot be met. The message names the cause and is shown without a traceback."""


class Conflict(Refusal):
    """The request was fine once, but what it builds on has changed."""


def too_large(most_bytes: int) -> Refusal:
    return Refusal(_("The file is larger than {limit} MB.").format(limit=most_bytes // 2**20))


@dataclass(frozen=True)
class Skip:
    """A piece of input that was left out while the rest went on."""

    file: str
    cause: str
    row: int | None = None

    def __str__(self) -> str:
        if self.row is None:
            return f"{self.file}: {self.cause}"
        return _("{file}, row {row}: {cause}").format(file=self.file, row=self.row, cause=self.cause)
