"""A user inside a project, and what a user may do outside one."""

from collections.abc import Hashable
from typing import Any, TypeVar

from django.core.exceptions import PermissionDenied
from django.db.models import Exists, F, Model, OuterRef, Q, QuerySet, Value
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from projects.access.rights import RIGHTS, Can, granted_by, scope_for
from projects.access.rows import RULES
from projects.models import Project, Role, Target, Token, Unblinding, User
from projects.prepared import Holder, prepared

M = TypeVar("M", bound=Model)


class Viewer(Holder):
    """A user inside one project."""

    values = ("user", "project")

    def __init__(self, user: User, project: Project, role: str) -> None:
        self.user, self.project, self.role = user, project, role
        self.rights = RIGHTS[role] & granted_by(user.token.scopes if user.token else ())
        self.arrived = timezone.now()

    @property
    def shape(self) -> Hashable:
        return self.role, self.rights

    @classmethod
    def enter(cls, user: User, need: Can = Can.ENTER, **lookup: object) -> "Viewer":
        """404 for outsiders, who should not learn that the project exists; 403 for the wrong role."""
        ((field, value),) = lookup.items()
        found = _entered(user, value, field=field, is_administrator=user.is_superuser)
        if not found:
            raise Http404
        viewer = cls(user, found[0], found[0].role)
        if user.token and user.token.project_id not in (None, viewer.project.pk):
            raise Http404
        viewer.require(need)
        return viewer

    def can(self, right: Can) -> bool:
        """A rater is one whatever their token allows, so that what it shows them still unblinds them."""
        return right in (RIGHTS[self.role] if right is Can.ANNOTATE else self.rights)

    def require(self, right: Can) -> None:
        if right not in RIGHTS[self.role]:
            raise PermissionDenied(_("Your role in this project does not allow this."))
        if right not in self.rights:
            raise PermissionDenied(_("This token lacks the scope “{scope}”.").format(scope=scope_for(right)))

    def visible(self, model: type[M]) -> QuerySet[M]:
        """The project's rows of this model that the user may see. A model without a rule is an error."""
        rows = model._default_manager.all()
        project_field, rule = RULES[model._meta.label]
        condition = rule(self)
        return rows.none() if condition is None else rows.filter(condition, **{project_field: self.project})

    def sees_all_marks(self) -> bool:
        return self.role == Role.REVIEWER or bool(_unblinded_wholly(self))

    def sees(self, target: Target) -> bool:
        """Whether the user may be shown others' points on this target."""
        return self.can(Can.REVIEW) and (
            self.sees_all_marks() or self._unblindings().filter(target=target).exists()
        )

    def require_sight(self, target: Target) -> None:
        if not self.sees(target):
            raise PermissionDenied(
                _("Others' points on this image are hidden from you until you choose to see them.")
            )

    def has_seen(self, target_field: str) -> Exists:
        """True for rows whose target shows, or once showed, others' points to this user."""
        return Exists(self._unblindings().filter(target=OuterRef(target_field)))

    def _unblindings(self) -> QuerySet[Unblinding]:
        return Unblinding.objects.filter(user=self.user, project=self.project)


@prepared
def _entered(user: User, value: object, *, field: str, is_administrator: bool) -> QuerySet[Any]:
    """The project, with the user's role in it."""
    projects = Project.objects.filter(**{field: value})
    if is_administrator:
        return projects.annotate(role=Value(Role.MANAGER.value))
    return projects.filter(memberships__user=user).annotate(role=F("memberships__role"))


@prepared
def _unblinded_wholly(viewer: Viewer) -> QuerySet[Unblinding]:
    return viewer._unblindings().filter(target=None)[:1]


def projects_of(user: User) -> QuerySet[Project]:
    projects = Project.objects.all() if user.is_superuser else Project.objects.filter(memberships__user=user)
    return projects.filter(pk=user.token.project_id) if user.token and user.token.project_id else projects


def tokens_of(user: User) -> QuerySet[Token]:
    """A token sees only itself and those that it made."""
    tokens = Token.objects.filter(user=user).select_related("project", "user").order_by("pk")
    return tokens.filter(Q(pk=user.token.pk) | Q(parent=user.token)) if user.token else tokens


def may_annotate(user: User, target: Target) -> bool:
    roles = [role for role, rights in RIGHTS.items() if Can.ANNOTATE in rights]
    has_role = (
        user.is_superuser or user.memberships.filter(project=target.project_id, role__in=roles).exists()
    )
    seen = Unblinding.objects.filter(Q(target=target) | Q(target=None), user=user, project=target.project_id)
    return has_role and not seen.exists()


def may_create_projects(user: User) -> bool:
    if user.token and (user.token.project_id or Can.MANAGE not in granted_by(user.token.scopes)):
        return False
    return user.is_superuser or (not user.is_program and user.memberships.filter(role=Role.MANAGER).exists())


def require_administrator(user: User) -> None:
    if not (user.is_superuser and may_create_projects(user)):
        raise PermissionDenied(_("This is for administrators alone."))
