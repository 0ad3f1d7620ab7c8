"""Adding entries. Details are ids, counts and the program's own words: never a patient's name or a coordinate."""

import getpass
import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import DatabaseError
from django.http import HttpRequest
from django.utils import timezone

from projects import tallies
from projects.audit.actions import KINDS, Kind, Via
from projects.models import AuditEntry, Project

REPEAT_SECONDS = 600
MOST_REMEMBERED = 10_000
MOST_COMPARED = 200
OWN_WORDS = {"format", "source", "split", "scope", "method", "consensus_method"}
"""Parameters whose text is checked before it is used, and so is no name."""

log = logging.getLogger(__name__)


@dataclass
class Actor:
    """Whoever the present request, command or job acts for."""

    via: str = Via.WORKER
    who: str = ""
    request: HttpRequest | None = None
    recorded: bool = False

    def columns(self) -> dict[str, Any]:
        if self.request is None:
            return {"via": self.via, "who": self.who}
        user = getattr(self.request, "user", None)  # read late: the API finds a token's user in its view
        token = getattr(user, "token", None)
        return {
            "via": Via.TOKEN if token else Via.BROWSER,
            "who": getattr(user, "username", ""),
            "token": token and token.pk,
            "address": self.request.META.get("REMOTE_ADDR", "").replace("\0", "")[:45],
        }

    @property
    def credential(self) -> str:
        if self.request is None:
            return ""
        return self.request.headers.get("Authorization") or self.request.session.session_key or ""


_actor: ContextVar[Actor | None] = ContextVar("actor", default=None)
_remembered: dict[int, float] = {}


@contextmanager
def acting(actor: Actor) -> Iterator[Actor]:
    before = _actor.set(actor)
    try:
        yield actor
    finally:
        _actor.reset(before)


def current() -> Actor:
    return _actor.get() or Actor()


def login_name() -> str:
    try:
        return getpass.getuser()[:150]
    except (KeyError, OSError):  # a container's user may have no name
        return ""


def record(action: str, project: Project | int | None = None, /, **details: Any) -> None:
    """Call it within the change's transaction. `subject` and `image` are ids; `who` overrides the actor."""
    entry = AuditEntry.objects.create(**_columns(action, project, details))
    if entry.project_id and entry.kind in (Kind.CHANGE, Kind.CONSENT) and action != "job.start":
        tallies.stamp_project(entry.project_id)
    current().recorded = True


def record_once(action: str, project: Project | int | None = None, /, **details: Any) -> None:
    """For reading: the same act by the same user is one entry in ten minutes, and repeats cost no write."""
    if is_repeat(action, getattr(project, "pk", project), details):
        return
    columns = _columns(action, project, details)
    since = timezone.now() - timedelta(seconds=REPEAT_SECONDS)
    try:
        # Another process may have seen it.
        latest = AuditEntry.objects.filter(who=columns["who"]).order_by("-pk").values("time", *columns)
        if not any(row.pop("time") > since and row == columns for row in latest[:MOST_COMPARED]):
            AuditEntry.objects.create(**columns)
    except DatabaseError as error:  # a full disk is no reason to refuse a reader
        log.error("The audit log could not take %s: %s", columns, error)


def is_repeat(*act: object) -> bool:
    """Whether this process has lately seen the same from this session or token."""
    actor, now = current(), time.monotonic()
    actor.recorded = True
    if not actor.credential:
        return False
    key = hash(repr((actor.credential, actor.columns(), act)))
    if _remembered.get(key, 0) > now:
        return True
    if len(_remembered) >= MOST_REMEMBERED:
        _remembered.clear()
    _remembered[key] = now + REPEAT_SECONDS
    return False


def harmless(values: Mapping[str, object]) -> dict[str, object]:
    """Those of the values that cannot be anyone's name."""
    return {
        name: value
        for name, value in values.items()
        if isinstance(value, int | float) or (name in OWN_WORDS and isinstance(value, str) and value)
    }


def _columns(action: str, project: Project | int | None, details: Mapping[str, Any]) -> dict[str, Any]:
    rest = {name: value for name, value in details.items() if value is not None}
    own = {name: rest.pop(name) for name in ("who", "subject", "image") if name in rest}
    what = {"action": action, "kind": KINDS[action], "project_id": getattr(project, "pk", project)}
    return {"subject": None, "image": None} | current().columns() | what | own | {"details": rest}
