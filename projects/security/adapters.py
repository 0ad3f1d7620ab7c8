"""Our rules for allauth's second factors and single sign-on."""

import base64
import logging
import re
import secrets
from itertools import count
from typing import TYPE_CHECKING, Any, NoReturn

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from django.conf import settings
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from projects.actions import accounts, members
from projects.models import User

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

log = logging.getLogger(__name__)


class SecondFactorAdapter(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return _cipher().encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        from cryptography.fernet import InvalidToken

        try:
            return _cipher().decrypt(encrypted_text).decode()
        except InvalidToken:
            log.error("A second factor was stored under another secret key. Restore the key, or remove it.")
            return base64.b32encode(secrets.token_bytes(20)).decode()  # which no code matches


def _cipher() -> "Fernet":
    from cryptography.fernet import Fernet

    key = salted_hmac("acumark second factors", "", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))


class SingleSignOnAdapter(DefaultSocialAccountAdapter):
    """An identity is its provider and `sub`. Names and e-mail addresses never lead to an account."""

    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        return False

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        if sociallogin.is_existing or sociallogin.state["process"] == "connect":
            return
        invitation = members.find_invitation(sociallogin.state["data"] or "")
        if invitation is None:
            _refuse(
                request,
                _(
                    "No account here is linked to that log-in. Open an invitation link, or log in with your "
                    "password and link it on your account page."
                ),
            )
        user = User(username=_free_name(sociallogin.user.username))
        user.set_unusable_password()
        try:
            with transaction.atomic():
                members.accept_invitation(invitation, user)
                sociallogin.connect(request, user)
        except Refusal as refusal:
            _refuse(request, str(refusal))
        sociallogin.state["next"] = reverse("home")

    def on_authentication_error(self, request: HttpRequest, provider: Any, **details: Any) -> None:
        raise ImmediateHttpResponse(failed(request, details.get("exception")))

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: Any) -> str:
        return reverse("account")


def failed(request: HttpRequest, error: Exception | None) -> HttpResponse:
    if error:
        log.warning("Single sign-on failed: %r", error.__cause__ or error)
    cause = _("The log-in with {provider} did not go through. Try again, or tell whoever runs the server.")
    return _turned_away(request, cause.format(provider=settings.OIDC_NAME))


def _refuse(request: HttpRequest, cause: str) -> NoReturn:
    raise ImmediateHttpResponse(_turned_away(request, cause))


def _turned_away(request: HttpRequest, cause: str) -> HttpResponse:
    return render(request, "account/turned_away.html", {"cause": cause}, status=403)


def _free_name(wished: str) -> str:
    name = re.sub(r"[^\w.@+-]+", "-", User.normalize_username(wished)).strip("-")[:100] or "user"
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    return next(name for name in names if not accounts.named_alike(name))
