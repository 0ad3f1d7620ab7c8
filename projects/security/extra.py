"""Second factors and single sign-on need the `sso` extra, whose packages are loaded on first use."""

from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

PACKAGES = ("cryptography", "fido2", "jwt", "oauthlib", "qrcode", "requests")


@cache
def is_installed() -> bool:
    return all(map(find_spec, PACKAGES))


def view(name: str) -> Callable[..., HttpResponse]:
    @require_http_methods(["GET", "HEAD", "POST"])  # a FormView would take a PUT for a POST
    def load_and_answer(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        if not is_installed():
            raise PermissionDenied(
                _("This needs Acumark's extra “sso”. Ask whoever runs the server to install it.")
            )
        return import_string(f"projects.views.{name}")(request, **kwargs)

    return load_and_answer
