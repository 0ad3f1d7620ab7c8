from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework import authentication, exceptions, negotiation

from projects.actions.members import secret_hash
from projects.models import Token, User


class TokenAuthentication(authentication.TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        tokens = Token.objects.select_related("user")
        if token := tokens.filter(secret_hash=secret_hash(key), user__is_active=True).first():
            return token.user, token
        raise exceptions.AuthenticationFailed(_("The token is wrong or has been revoked."))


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
