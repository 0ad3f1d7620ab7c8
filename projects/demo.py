"""One-click entry, which exists in the demo alone and only for this machine."""

from django.conf import settings
from django.http import HttpRequest

from projects.serving.addresses import is_loopback

SLUG = "demo"


def username(role: str) -> str:
    return f"demo-{role}".replace("_", "-")


def entry_is_open(request: HttpRequest) -> bool:
    # Behind a proxy, everyone would seem to come from this machine.
    proxied = "X-Forwarded-For" in request.headers or "Forwarded" in request.headers
    return settings.DEMO and not proxied and is_loopback(request.META.get("REMOTE_ADDR", ""))
