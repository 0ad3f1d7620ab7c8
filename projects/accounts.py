"""Our rules for allauth's log-in."""

import time
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from projects.models import User
from projects.security import limits

ENTERED = "entered"
FRESH_SECONDS = 300


class Adapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        """Accounts come from invitations alone."""
        return False

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("account")

    def get_login_stages(self) -> list[str]:
        return ["projects.security.second_factor.Stage"]

    def pre_authenticate(self, request: HttpRequest, **credentials: Any) -> None:
        if limits.reached(limits.on_password(request, credentials["username"])):
            raise self.validation_error("too_many_login_attempts")

    def authentication_failed(self, request: HttpRequest, **credentials: Any) -> None:
        limits.count_failure(request, limits.on_password(request, credentials["username"]))

    def post_login(self, request: HttpRequest, user: User, **options: Any) -> HttpResponse:
        request.session[ENTERED] = time.time()
        response = super().post_login(request, user, **options)
        limits.remember_browser(response, user.username)
        return response

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """Before a change to the ways in, unless the user has just logged in or has nothing to be asked for."""
        if app == "allauth.account" or time.time() - self.request.session.get(ENTERED, 0) < FRESH_SECONDS:
            return False
        return bool(self.get_reauthentication_methods(self.request.user))
