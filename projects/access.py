"""The one gate that decides what a user may do and see. Blinding lives here and nowhere else."""

from collections.abc import Callable, Collection, Hashable
from enum import StrEnum, auto
from typing import Any, TypeVar

from django.apps import apps
from django.core.exceptions import PermissionDenied
from django.db.models import Exists, F, Model, OuterRef, Q, QuerySet, Value
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from projects.models import (
    HiddenImage,
    Project,
    Role,
    Scope,
    Slice,
    Target,
    Token,
    Unblinding,
    User,
    Withdrawal,
)
from projects.prepared import Holder, prepared

M = TypeVar("M", bound=Model)


class Can(StrEnum):
    ENTER = auto()
    ANNOTATE = auto()
    REVIEW = auto()
    """See images, their names and the reports. Others' points need unblinding as well."""
    PULL = auto()
    """Read releases, exports and leaderboards."""
    PREDICT = auto()
    """Send predictions and have them evaluated."""
    WATCH = auto()
    """Have points located on their own camera's picture."""
    MANAGE = auto()


RIGHTS: dict[str, frozenset[Can]] = {
    Role.MANAGER: frozenset(Can),
    Role.EXPERT: frozenset({Can.ENTER, Can.ANNOTATE, Can.WATCH}),
    Role.REVIEWER: frozenset({Can.ENTER, Can.REVIEW, Can.WATCH}),
    Role.MODEL_TEAM: frozenset({Can.ENTER, Can.PULL, Can.PREDICT}),
}
SCOPES: dict[str, frozenset[Can]] = {
    Scope.PULL: frozenset({Can.ENTER, Can.PULL}),
    Scope.PREDICT: frozenset({Can.ENTER, Can.PREDICT}),
    Scope.ANNOTATE: RIGHTS[Role.EXPERT],
    Scope.REVIEW: RIGHTS[Role.REVIEWER],
    Scope.MANAGE: RIGHTS[Role.MANAGER],
}


def granted_by(scopes: Collection[str]) -> frozenset[Can]:
    """The most that a token with these scopes allows. With none, it is not narrowed."""
    return frozenset(right for scope in scopes or SCOPES for right in SCOPES[scope])


def scope_for(right: Can) -> str:
    return next(scope for scope, rights in SCOPES.items() if right in rights)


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


Rule = Callable[[Viewer], Q | None]


def _with(right: Can, otherwise: Rule = lambda viewer: None) -> Rule:
    return lambda viewer: Q() if viewer.can(right) else otherwise(viewer)


def _only(condition: Callable[[], Q], rule: Rule) -> Rule:
    return lambda viewer: None if (allowed := rule(viewer)) is None else allowed & condition()


def _not_withdrawn() -> Q:
    return ~Q(pk__in=HiddenImage.objects.values("pk"))


def _pictures(at: str) -> Rule:
    """One that may have a patient's name burned in is for managers alone."""
    return _with(Can.MANAGE, otherwise=_only(lambda: ~Slice.withheld(at), _with(Can.REVIEW)))


def _not_revoked() -> Q:
    return Q(release__revoked=None)


def _free_of_the_withdrawn() -> Q:
    """A running export may still store a zip that a withdrawal has yet to delete."""
    erasing = Withdrawal.objects.filter(project=OuterRef("project"), finished=None)
    return _not_revoked() & (Q(release__isnull=False) | Q(~Exists(erasing)))


def _marks(viewer: Viewer) -> Q | None:
    """Experts get even their own marks only through their tasks, which close before a repeat."""
    if not viewer.can(Can.REVIEW):
        return None
    return Q() if viewer.sees_all_marks() else Q(viewer.has_seen("target"))


def _own_jobs(viewer: Viewer) -> Q:
    """A token that may not see the lab's names must not read them in the results of its owner's other jobs."""
    if Can.REVIEW in RIGHTS[viewer.role] - viewer.rights:
        return Q(user=viewer.user) & (Q(params__opaque=True) | Q(params__opaque_names=True))
    return Q(user=viewer.user)


def _own_tasks(viewer: Viewer) -> Q | None:
    return Q(rater__user=viewer.user) if Can.ANNOTATE in viewer.rights else None


def _own_trials(viewer: Viewer) -> Q | None:
    """A trial shows the gold points, and exists only once the rater has submitted their own."""
    return Q(task__rater__user=viewer.user) if Can.ANNOTATE in viewer.rights else None


def _released_marks(viewer: Viewer) -> Q | None:
    """Whoever could still annotate an image sees its released points only once they have chosen to look."""
    if not viewer.can(Can.PULL):
        return None
    if not viewer.can(Can.ANNOTATE) or viewer.sees_all_marks():
        return Q()
    unseen = Target.objects.filter(~viewer.has_seen("pk"))
    of_twin = unseen.filter(image__as_stickered__clean_photo=OuterRef("image"))
    return ~Q(Exists(unseen.filter(image=OuterRef("image")))) & ~Q(Exists(of_twin))


def _exports_for_outsiders(viewer: Viewer) -> Q | None:
    offered = Q(release__isnull=False) | Q(source="predictions", project__share_predictions=True)
    return offered & Q(opaque=True) if viewer.can(Can.PULL) else None


def _sights(viewer: Viewer) -> QuerySet[Any]:
    return apps.get_model("prescriptions.Sight").objects.filter(user=viewer.user).values("case")


def _cases(viewer: Viewer) -> Q | None:
    return Q() if viewer.rights & {Can.ANNOTATE, Can.REVIEW} else None


def _others_prescriptions(viewer: Viewer) -> Q | None:
    if not viewer.can(Can.REVIEW):
        return None
    return Q() if viewer.sees_all_marks() else Q(case__in=_sights(viewer))


def _prescriptions(viewer: Viewer) -> Q | None:
    others, own = _others_prescriptions(viewer), _own_tasks(viewer)
    return own if others is None else others | own if others and own else others


def _prescribing_models(viewer: Viewer) -> Q | None:
    """A model repeats the prescriptions that it learnt from."""
    return Q() if viewer.can(Can.REVIEW) and viewer.sees_all_marks() else None


def may_prescribe(viewer: Viewer) -> Q:
    """Of cases. Whoever sees everything is still blind where nobody else has prescribed."""
    if not viewer.sees_all_marks():
        return ~Q(pk__in=_sights(viewer))
    given = apps.get_model("prescriptions.Prescription").objects.filter(case=OuterRef("pk"))
    return ~Q(Exists(given.exclude(rater__user=viewer.user)))


def may_download(viewer: Viewer) -> bool:
    """An export of images unblinds as it is fetched. One of cases waits until the user has chosen to look."""
    return (
        viewer.project.kind == Project.Kind.IMAGES or not viewer.can(Can.ANNOTATE) or viewer.sees_all_marks()
    )


def _exports(viewer: Viewer) -> Q | None:
    return _with(Can.MANAGE, otherwise=_exports_for_outsiders)(viewer) if may_download(viewer) else None


RULES: dict[str, tuple[str, Rule]] = {
    "prescriptions.Case": ("project", _cases),
    "prescriptions.Symptom": ("project", _cases),
    "prescriptions.Prescription": ("case__project", _prescriptions),
    "prescriptions.Majority": ("case__project", _others_prescriptions),
    "prescriptions.Fitted": ("project", _prescribing_models),
    "projects.SchemeVersion": ("project", _with(Can.ENTER)),
    "projects.Membership": ("project", _with(Can.MANAGE)),
    "projects.Invitation": ("project", _with(Can.MANAGE)),
    "projects.Token": ("project", _with(Can.MANAGE)),
    "projects.AuditEntry": ("project", _with(Can.MANAGE)),
    "projects.Withdrawal": ("project", _with(Can.MANAGE)),
    "projects.Subject": (
        "project",
        _only(lambda: ~Q(pk__in=Withdrawal.objects.values("number")), _with(Can.MANAGE)),
    ),
    "projects.Image": ("project", _only(_not_withdrawn, _pictures("pk"))),
    "projects.Companion": (
        "image__project",
        _only(lambda: ~Q(image__in=HiddenImage.objects.values("pk")), _pictures("image")),
    ),
    "projects.Target": ("project", _with(Can.REVIEW)),
    "projects.CopyGroup": ("project", _with(Can.REVIEW)),
    "projects.Job": ("project", _with(Can.MANAGE, otherwise=_own_jobs)),
    "annotate.Task": ("target__project", _own_tasks),
    "annotate.Trial": ("task__target__project", _own_trials),
    "annotate.Rater": ("project", _with(Can.REVIEW)),
    "annotate.Note": ("target__project", _with(Can.REVIEW)),
    "annotate.Annotation": ("target__project", _marks),
    "annotate.Consensus": ("target__project", _marks),
    "annotate.Prediction": ("target__project", _with(Can.REVIEW)),
    "annotate.Predictor": ("project", _with(Can.REVIEW)),
    "annotate.Report": ("project", _with(Can.REVIEW)),
    "datasets.Release": ("project", _with(Can.PULL)),
    "datasets.ReleaseItem": ("release__project", _only(_not_revoked, _released_marks)),
    "datasets.Evaluation": ("release__project", _only(_not_revoked, _with(Can.PULL))),
    "datasets.Export": ("project", _only(_free_of_the_withdrawn, _exports)),
}
"""For each model: the path to its project, and who sees which rows. None means no rows."""
