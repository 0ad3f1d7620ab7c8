"""Who must give a code. This needs no extra, so a factor still bars the way on a server that has lost it."""

from typing import Any

from allauth.account.stages import LoginStage
from allauth.mfa.models import Authenticator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _

OPEN_WITHOUT = {
    "account_logout",
    "account_reauthenticate",
    "health",
    "javascript-catalog",
    "join",
    "mfa_activate_totp",
    "reset-password",
    "set_language",
}


def factors(user: Any) -> QuerySet[Authenticator]:
    return Authenticator.objects.filter(user=user)


class Stage(LoginStage):
    """In place of allauth's own, which loads the packages for security keys at everyone's log-in."""

    key = urlname = "mfa_authenticate"

    def handle(self) -> tuple[HttpResponse | None, bool]:
        return redirect(self.urlname) if factors(self.login.user).exists() else None, True


class Required(MiddlewareMixin):
    """Installed by ACUMARK_REQUIRE_MFA: a session without a second factor can only set one up."""

    def process_view(self, request: HttpRequest, *view: Any) -> HttpResponse | None:
        is_open = request.resolver_match and request.resolver_match.url_name in OPEN_WITHOUT
        if is_open or not request.user.is_authenticated or factors(request.user).exists():
            return None
        if request.path.startswith("/api/"):
            return JsonResponse({"detail": _("Set up two-step log-in first.")}, status=403)
        return redirect("mfa_activate_totp")
