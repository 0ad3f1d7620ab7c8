"""Making, recognising and revoking tokens. What one allows is decided in `access`."""

import secrets
from collections.abc import Collection
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple

from django.core.exceptions import PermissionDenied
from django.db import OperationalError, transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from projects import audit
from projects.access import RIGHTS, Can, Viewer, granted_by
from projects.actions import members
from projects.actions.checks import check
from projects.models import Project, Role, Scope, Token, User

MAX_DAYS = 3650
MAX_PER_USER = 100
MAX_GENERATIONS = 10
"""Revoking follows the whole chain, so none may be too long for that."""
USE_PRECISION = timedelta(minutes=5)


class Issued(NamedTuple):
    token: Token
    secret: str
    """Shown once; only its hash is stored."""


def create_token(
    user: User, name: str, project: Project | None, scopes: Collection[str] = (), days: int | None = None
) -> Issued:
    """A token that acts as the user: in one project, or with none in all of theirs."""
    if project:
        _check_role(Viewer.enter(user, pk=project.pk).role, scopes)
    if user.tokens.count() >= MAX_PER_USER:
        raise Refusal(_("An account has at most {limit} tokens. Revoke some.").format(limit=MAX_PER_USER))
    return _issue(Token(user=user, name=name, project=project, parent=user.token), scopes, days)


@transaction.atomic
def create_project_token(
    project: Project,
    role: str | None = None,
    maker: User | None = None,
    name: str = "",
    scopes: Collection[str] = (),
    days: int | None = None,
) -> Issued:
    """A token that is a member of its own. With no role, it gets the least that its scopes need."""
    role = role or _least_role(scopes)
    _check_role(role, scopes)
    user = User(username=f"token-{secrets.token_hex(4)}", is_program=True)
    user.set_unusable_password()
    user.save()
    members.add_member(project, user, role, maker)
    parent = maker.token if maker else None
    return _issue(Token(user=user, name=name or user.username, project=project, parent=parent), scopes, days)


@transaction.atomic
def revoke(token: Token) -> None:
    """The tokens and the unused invitations that it made go with it."""
    for child in token.children.select_related("user"):
        revoke(child)
    if not token.expires and Can.MANAGE in granted_by(token.scopes):
        members.withdraw_invitations_by(token)
    Token.objects.filter(pk=token.pk).delete()
    audit.record("token.revoke", token.project_id, id=token.pk, account=token.user.username)
    if token.user.is_program and not token.user.tokens.exists():
        for membership in token.user.memberships.all():
            members.remove_member(membership)


def find(secret: str) -> Token | None:
    tokens = Token.objects.select_related("user").filter(user__is_active=True)
    return tokens.filter(secret_hash=members.secret_hash(secret)).first()


def note_use(token: Token) -> None:
    """Coarsely, so that reading does not become writing."""
    now = timezone.now()
    if token.last_used is None or now - token.last_used > USE_PRECISION:
        token.last_used = now
        with suppress(OperationalError):  # a busy database is no reason to refuse the request
            Token.objects.filter(pk=token.pk).update(last_used=now)


@transaction.atomic
def _issue(token: Token, scopes: Collection[str], days: int | None) -> Issued:
    if days is not None and not 1 <= days <= MAX_DAYS:
        raise Refusal(_("A token lasts from 1 to {limit} days, or for ever.").format(limit=MAX_DAYS))
    token.scopes = [scope for scope in Scope.values if scope in scopes]
    token.expires = timezone.now() + timedelta(days) if days else None
    if token.parent:
        _keep_within(token, token.parent)
    secret = f"acumark_{secrets.token_urlsafe(30)}"
    token.secret_hash = members.secret_hash(secret)
    check(token)
    token.save()
    audit.record(
        "token", token.project_id, id=token.pk, account=token.user.username, scopes=token.scopes or None
    )
    return Issued(token, secret)


def _keep_within(token: Token, parent: Token) -> None:
    if _generation(parent) >= MAX_GENERATIONS:
        message = _("A chain of tokens that made each other has at most {limit}.")
        raise Refusal(message.format(limit=MAX_GENERATIONS))
    token.scopes = token.scopes or parent.scopes
    if parent.expires:
        token.expires = min(token.expires or parent.expires, parent.expires)
    is_elsewhere = parent.project_id not in (None, token.project_id)
    if is_elsewhere or not granted_by(token.scopes) <= granted_by(parent.scopes):
        raise PermissionDenied(_("A token cannot make one with more scopes or projects than it has itself."))


def _generation(token: Token) -> int:
    return 1 + _generation(token.parent) if token.parent else 1


def _least_role(scopes: Collection[str]) -> str:
    roles = (Role.MODEL_TEAM, Role.EXPERT, Role.REVIEWER, Role.MANAGER)
    return next(role for role in roles if RIGHTS[role].issuperset(scopes))


def _check_role(role: str, scopes: Collection[str]) -> None:
    if beyond := [scope for scope in scopes if scope not in RIGHTS[role]]:
        message = _("The role “{role}” does not allow the scope “{scope}”.")
        raise Refusal(message.format(role=Role(role).label, scope=beyond[0]))
