"""Who sees which rows of each model. Only `Viewer.visible` reads this table."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from django.apps import apps
from django.db.models import Exists, OuterRef, Q, QuerySet

from projects.access.rights import RIGHTS, Can
from projects.models import HiddenImage, Project, Slice, Target, Withdrawal

if TYPE_CHECKING:
    from projects.access.viewer import Viewer

Rule = Callable[["Viewer"], Q | None]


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


def _marks(viewer: "Viewer") -> Q | None:
    """Experts get even their own marks only through their tasks, which close before a repeat."""
    if not viewer.can(Can.REVIEW):
        return None
    return Q() if viewer.sees_all_marks() else Q(viewer.has_seen("target"))


def _own_jobs(viewer: "Viewer") -> Q:
    """A token that may not see the lab's names must not read them in the results of its owner's other jobs."""
    if Can.REVIEW in RIGHTS[viewer.role] - viewer.rights:
        return Q(user=viewer.user) & (Q(params__opaque=True) | Q(params__opaque_names=True))
    return Q(user=viewer.user)


def _own_tasks(viewer: "Viewer") -> Q | None:
    return Q(rater__user=viewer.user) if Can.ANNOTATE in viewer.rights else None


def _own_trials(viewer: "Viewer") -> Q | None:
    """A trial shows the gold points, and exists only once the rater has submitted their own."""
    return Q(task__rater__user=viewer.user) if Can.ANNOTATE in viewer.rights else None


def _released_marks(viewer: "Viewer") -> Q | None:
    """Whoever could still annotate an image sees its released points only once they have chosen to look."""
    if not viewer.can(Can.PULL):
        return None
    if not viewer.can(Can.ANNOTATE) or viewer.sees_all_marks():
        return Q()
    unseen = Target.objects.filter(~viewer.has_seen("pk"))
    of_twin = unseen.filter(image__as_stickered__clean_photo=OuterRef("image"))
    return ~Q(Exists(unseen.filter(image=OuterRef("image")))) & ~Q(Exists(of_twin))


def _exports_for_outsiders(viewer: "Viewer") -> Q | None:
    offered = Q(release__isnull=False) | Q(source="predictions", project__share_predictions=True)
    return offered & Q(opaque=True) if viewer.can(Can.PULL) else None


def _sights(viewer: "Viewer") -> QuerySet[Any]:
    return apps.get_model("prescriptions.Sight").objects.filter(user=viewer.user).values("case")


def _cases(viewer: "Viewer") -> Q | None:
    return Q() if viewer.rights & {Can.ANNOTATE, Can.REVIEW} else None


def _others_prescriptions(viewer: "Viewer") -> Q | None:
    if not viewer.can(Can.REVIEW):
        return None
    return Q() if viewer.sees_all_marks() else Q(case__in=_sights(viewer))


def _prescriptions(viewer: "Viewer") -> Q | None:
    others, own = _others_prescriptions(viewer), _own_tasks(viewer)
    return own if others is None else others | own if others and own else others


def _prescribing_models(viewer: "Viewer") -> Q | None:
    """A model repeats the prescriptions that it learnt from."""
    return Q() if viewer.can(Can.REVIEW) and viewer.sees_all_marks() else None


def may_prescribe(viewer: "Viewer") -> Q:
    """Of cases. Whoever sees everything is still blind where nobody else has prescribed."""
    if not viewer.sees_all_marks():
        return ~Q(pk__in=_sights(viewer))
    given = apps.get_model("prescriptions.Prescription").objects.filter(case=OuterRef("pk"))
    return ~Q(Exists(given.exclude(rater__user=viewer.user)))


def may_download(viewer: "Viewer") -> bool:
    """An export of images unblinds as it is fetched. One of cases waits until the user has chosen to look."""
    return (
        viewer.project.kind == Project.Kind.IMAGES or not viewer.can(Can.ANNOTATE) or viewer.sees_all_marks()
    )


def _exports(viewer: "Viewer") -> Q | None:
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
