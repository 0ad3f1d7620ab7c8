"""What an administrator, or the command line, does to an account.

A manager may do none of it: they could enter as an expert, see that expert's points and sign work in their name.
"""

import secrets
from datetime import timedelta

from allauth.socialaccount.models import SocialAccount
from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from projects import audit
from projects.actions import tokens
from projects.actions.members import secret_hash
from projects.models import Invitation, PasswordReset, Token, User
from projects.security import limits
from projects.security.second_factor import factors

RESET_LIFE = timedelta(days=1)


def people() -> QuerySet[User]:
    ways_in = {
        "has_second_factor": Exists(factors(OuterRef("pk"))),
        "has_single_sign_on": Exists(SocialAccount.objects.filter(user=OuterRef("pk"))),
    }
    return User.objects.filter(is_program=False).annotate(**ways_in).order_by("username")


def named_alike(username: str) -> bool:
    """Raters go by the folded name, which the databases do not compare alike: two such users would be one."""
    return username.casefold() in map(str.casefold, User.objects.values_list("username", flat=True))


@transaction.atomic
def start_reset(user: User, maker: User | None = None) -> str:
    """The path of a link that sets the user's password. It voids the one before."""
    if not user.is_active:
        raise Refusal(_("This account is switched off. Switch it on first."))
    secret = secrets.token_urlsafe(24)
    link = {"secret_hash": secret_hash(secret), "expires": timezone.now() + RESET_LIFE, "maker": maker}
    PasswordReset.objects.update_or_create(user=user, defaults=link)
    audit.record("account", account=user.username, change="reset-link")
    return reverse("reset-password", args=[secret])


def find_reset(secret: str) -> PasswordReset | None:
    return PasswordReset.objects.filter(secret_hash=secret_hash(secret), expires__gt=timezone.now()).first()


@transaction.atomic
def finish_reset(reset: PasswordReset, password: str) -> None:
    deleted, _counts = PasswordReset.objects.filter(secret_hash=reset.secret_hash).delete()
    if not deleted:
        raise Refusal(_("This link has been used or has expired. Ask for a new one."))
    reset.user.set_password(password)  # Django ends the sessions that began with another
    reset.user.save(update_fields=["password"])
    limits.forgive(reset.user.username)
    audit.record("account", who=reset.user.username, account=reset.user.username, change="password-reset")


@transaction.atomic
def switch_off(user: User) -> None:
    """Every secret that they know goes for good. Their roles and annotations stay."""
    administrators = User.objects.select_for_update().filter(is_superuser=True, is_active=True)
    if list(administrators) == [user]:
        raise Refusal(_("The only administrator cannot be switched off."))
    audit.record("account", account=user.username, change="off")
    user.is_active = False
    user.save(update_fields=["is_active"])
    end_sessions(user)
    for token in Token.objects.filter(Q(user=user) | Q(user__memberships__maker=user)).distinct():
        tokens.revoke(token)
    Invitation.objects.filter(maker=user).delete()
    PasswordReset.objects.filter(Q(user=user) | Q(maker=user)).delete()


@transaction.atomic
def switch_on(user: User) -> None:
    audit.record("account", account=user.username, change="on")
    user.is_active = True
    user.save(update_fields=["is_active"])


@transaction.atomic
def remove_second_factor(user: User) -> None:
    factors(user).delete()
    audit.record("account", account=user.username, change="second-factor-removed")
    end_sessions(user)  # the lost device may hold one


@transaction.atomic
def unlink_single_sign_on(user: User) -> None:
    SocialAccount.objects.filter(user=user).delete()
    audit.record("account", account=user.username, change="sign-on-unlinked")
    end_sessions(user)


def end_sessions(user: User, keep: str | None = None) -> None:
    sessions = Session.objects.filter(expire_date__gt=timezone.now()).exclude(pk=keep or "")
    theirs = [each.pk for each in sessions.iterator() if each.get_decoded().get(SESSION_KEY) == str(user.pk)]
    Session.objects.filter(pk__in=theirs).delete()
