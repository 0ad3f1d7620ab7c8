"""Invitations and roles. Secrets are shown once; only their hashes are stored."""

import hashlib
import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from projects import audit
from projects.actions.checks import check
from projects.bulk import BATCH
from projects.models import Invitation, Membership, Project, Role, Target, Token, Unblinding, User

INVITATION_LIFE = timedelta(days=7)


def secret_hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def check_may_let_in(user: User | None) -> None:
    """An account or a role does not expire, so it would be a way back in for whoever held the token."""
    if user and user.token and user.token.expires:
        raise PermissionDenied(_("A token that expires cannot invite people or change roles."))


@transaction.atomic
def invite(project: Project | None, role: str, maker: User | None = None) -> str:
    """The path of a new invitation link."""
    check_may_let_in(maker)
    secret = secrets.token_urlsafe(24)
    expires = timezone.now() + INVITATION_LIFE
    Invitation.objects.create(
        secret_hash=secret_hash(secret), project=project, role=role, expires=expires, maker=maker
    )
    audit.record("invite", project, role=role if project else "administrator")
    return reverse("join", args=[secret])


@transaction.atomic
def invite_administrator() -> str | None:
    """A link that creates the administrator and voids earlier ones, or None if there is one."""
    if User.objects.filter(is_superuser=True, is_active=True).exists():
        return None
    Invitation.objects.filter(project=None).delete()
    return invite(None, Role.MANAGER)


def find_invitation(secret: str) -> Invitation | None:
    return Invitation.objects.filter(secret_hash=secret_hash(secret), expires__gt=timezone.now()).first()


@transaction.atomic
def withdraw_invitation(invitation: Invitation) -> None:
    audit.record("invite.withdraw", invitation.project_id, role=invitation.role)
    invitation.delete()


def withdraw_invitations_by(token: Token) -> None:
    """A link knows only its maker, so all go that the token could have made."""
    since = Invitation.objects.filter(maker=token.user, expires__gte=token.created + INVITATION_LIFE)
    for invitation in since.filter(project=token.project_id) if token.project_id else since:
        withdraw_invitation(invitation)


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> None:
    """Use the invitation up. `user` is saved here, so that a spent link creates no account."""
    deleted, _counts = Invitation.objects.filter(pk=invitation.pk).delete()
    if not deleted:
        raise Refusal(_("This link has been used or has expired. Ask for a new one."))
    user.is_superuser = user.is_superuser or invitation.project is None
    user.save()
    audit.record(
        "invite.accept", invitation.project_id, who=user.username, administrator=user.is_superuser or None
    )
    if invitation.project:
        if user.memberships.filter(project=invitation.project).exists():
            raise Refusal(_("You are a member already. The link still works for someone else."))
        add_member(invitation.project, user, invitation.role)


def add_member(project: Project, user: User, role: str, maker: User | None = None) -> Membership:
    membership = Membership(project=project, user=user, maker=maker)
    set_role(membership, role)
    return membership


@transaction.atomic
def set_role(membership: Membership, role: str, by: User | None = None) -> None:
    check_may_let_in(by)
    if role != Role.MANAGER:
        _step_down(membership)
    membership.role = role
    check(membership)
    membership.save()
    audit.record("member", membership.project_id, account=membership.user.username, role=str(role))
    if role == Role.REVIEWER:
        unblind(membership.project, membership.user)


@transaction.atomic
def remove_member(membership: Membership) -> None:
    """Their annotations stay."""
    _step_down(membership)
    Token.objects.filter(user=membership.user, project=membership.project).delete()
    membership.delete()
    audit.record("member.remove", membership.project_id, account=membership.user.username)


def _step_down(leaving: Membership) -> None:
    """The links and tokens that a manager made go with them: each would be a way back in."""
    if leaving.role != Role.MANAGER:
        return
    project, user = leaving.project, leaving.user
    others = project.memberships.filter(role=Role.MANAGER, user__is_program=False).exclude(pk=leaving.pk)
    if not user.is_program and not others.exists():
        raise Refusal(_("A project needs a manager. Make someone else a manager first."))
    project.invitations.filter(maker=user).delete()
    for token in project.memberships.filter(maker=user):
        remove_member(token)


@transaction.atomic
def unblind(project: Project, user: User, target_ids: Iterable[int] | None = None) -> None:
    """Show the user others' points on these targets, or with none on all. They can never annotate those again."""
    if target_ids is not None:
        rows = [Unblinding(project=project, user=user, target_id=target_id) for target_id in target_ids]
        Unblinding.objects.bulk_create(rows, BATCH, ignore_conflicts=True)
        if rows:
            image = (
                Target.objects.values_list("image", flat=True).get(pk=rows[0].target_id or 0)
                if len(rows) == 1
                else None
            )
            audit.record("unblind", project, account=user.username, targets=len(rows), image=image)
    elif not Unblinding.objects.filter(project=project, user=user, target=None).exists():
        Unblinding.objects.create(project=project, user=user)
        audit.record("unblind", project, account=user.username, targets="all")
