from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import authentication, exceptions, negotiation

from projects.actions import tokens
from projects.models import Token, User
from projects.security import limits


class TokenAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate(self, request: Any) -> tuple[User, Token] | None:
        try:
            return super().authenticate(request)
        except exceptions.AuthenticationFailed as error:
            if limits.too_many_wrong_secrets(request):
                cause = _("Too many wrong tokens came from this address.")
                raise exceptions.Throttled(detail=f"{error.detail} {cause}") from None
            raise

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = tokens.find(key)
        if token is None:
            raise exceptions.AuthenticationFailed(_("The token is wrong or has been revoked."))
        if token.expired:
            raise exceptions.AuthenticationFailed(_("The token has expired. Ask for a new one."))
        tokens.note_use(token)
        token.user.token = token
        return token.user, token


class TokenScheme(OpenApiAuthenticationExtension):
    target_class = TokenAuthentication
    name = "token"
    priority = 1

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class AnyAccept(negotiation.DefaultContentNegotiation):
    """Each endpoint has one form of answer, so a client that asks for `image/jpeg` is not turned away."""

    def select_renderer(self, request: Any, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type
