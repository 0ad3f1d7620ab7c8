"""Limits on guessing. Only failures are written, and only until a limit is reached."""

import logging
import unicodedata
from datetime import timedelta
from typing import NamedTuple

from allauth.core.internal.ratelimit import truncate_ip
from django.conf import settings
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from projects import audit
from projects.models import Failure

BROWSER_MEMORY = timedelta(days=365)

log = logging.getLogger(__name__)


class Limit(NamedTuple):
    key: str
    failures: int
    minutes: int


def on_password(request: HttpRequest, username: str) -> list[Limit]:
    """A browser that has logged in to the account before is counted apart, so no stranger can shut it out."""
    account, address = _account(username), _address(request)
    if request.get_signed_cookie(_cookie(account), None, max_age=BROWSER_MEMORY) == account:
        return [Limit(f"{account} known browser", 10, 15)]
    return [
        Limit(f"{account} from {address}", 5, 15),
        Limit(f"{account} anywhere", 30, 60),  # more than one address can spend in that time
        Limit(f"minute {address}", 10, 1),
        Limit(f"hour {address}", 100, 60),
    ]


def reached(limits: list[Limit]) -> bool:
    rows = Failure.objects.filter(key__in=[limit.key for limit in limits], expires__gt=timezone.now())
    counts = dict(rows.values_list("key").annotate(Count("pk")))
    return any(counts.get(limit.key, 0) >= limit.failures for limit in limits)


def count_failure(request: HttpRequest, limits: list[Limit]) -> None:
    now = timezone.now()
    Failure.objects.filter(expires__lte=now).delete()
    Failure.objects.bulk_create(
        Failure(key=limit.key, expires=now + timedelta(minutes=limit.minutes)) for limit in limits
    )
    if reached(limits):
        log.warning("Too many failed attempts from %r", _address(request))


def too_many_wrong_secrets(request: HttpRequest) -> bool:
    """Count a wrong link or token. A right one is never asked about: it is too long to have been guessed."""
    limits = [Limit(f"secret {_address(request)}", 20, 5)]
    if reached(limits):
        return True
    audit.record("secret.wrong")
    count_failure(request, limits)
    return False


def remember_browser(response: HttpResponse, username: str) -> None:
    account = _account(username)
    response.set_signed_cookie(
        _cookie(account),
        account,
        max_age=BROWSER_MEMORY,
        path="/account/",
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def forgive(username: str) -> None:
    Failure.objects.filter(key__startswith=_account(username)).delete()


def _account(username: str) -> str:
    """One key for every spelling that logs in. Hashed, since people type passwords into that field."""
    folded = unicodedata.normalize("NFKC", username).upper().casefold()
    return salted_hmac(__name__, folded, algorithm="sha256").hexdigest()[:20]


def _address(request: HttpRequest) -> str:
    """The visitor's own, behind a listed proxy. An IPv6 network counts as one address."""
    return truncate_ip(request.META.get("REMOTE_ADDR", ""))[:50]


def _cookie(account: str) -> str:
    return f"acumark_known_{account[:8]}"
