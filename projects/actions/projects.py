from itertools import count

from django.db import transaction
from django.utils.text import slugify
from django.utils.translation import gettext as _

from acumark import schemes
from acumark.errors import Conflict, Refusal
from projects import audit
from projects.actions.checks import check
from projects.audit.writing import harmless
from projects.jobs import queueing
from projects.models import Membership, Project, Role, SchemeVersion, User
from projects.project_kinds import default_raters

SETTINGS = ["name", "raters", "mm_per_px", "consensus_method", "repeat_percent", "repeat_gap_hours"]
SETTINGS += [
    "unassisted_percent",
    "keep_learning",
    "uncertain_first",
    "gold_passes",
    "gold_tolerance_percent",
]
SETTINGS += ["description", "credit", "licence", "card_attributes", "share_predictions"]


@transaction.atomic
def create_project(
    slug: str = "",
    name: str = "",
    scheme: schemes.Scheme | None = None,
    manager: User | None = None,
    **settings: object,
) -> Project:
    if Project.objects.filter(slug=slug).exists():
        raise Refusal(_("A project named “{slug}” exists already.").format(slug=slug))
    kind = settings.get("kind", Project.Kind.IMAGES)
    if kind != Project.Kind.IMAGES and (scheme or settings.get("mm_per_px") is not None):
        raise Refusal(_("Only a project of images has a scheme and a scale."))
    if settings.get("raters") is None:
        settings["raters"] = default_raters(kind)
    project = Project(slug=slug or _free_slug(name), name=name or slug, **settings)
    check(project)
    project.save()
    audit.record("project", project)
    if manager:
        Membership.objects.create(project=project, user=manager, role=Role.MANAGER)
    if scheme:
        set_scheme(project, scheme)
    return project


@transaction.atomic
def change_settings(project: Project, **settings: object) -> None:
    stored = Project.objects.values(*settings).get(pk=project.pk)
    for name, value in settings.items():
        setattr(project, name, value)
    check(project)
    project.save(update_fields=list(settings))
    if changed := {name: value for name, value in settings.items() if value != stored[name]}:
        audit.record("settings", project, **dict.fromkeys(changed, "…") | harmless(changed))
    refresh_later(project)


def refresh_later(project: Project) -> None:
    """Have a worker bring the consensus up to date with a change that it depends on."""
    if project.targets.filter(changes__gt=0).exists():
        queueing.start(project, "refresh")


@transaction.atomic
def set_scheme(project: Project, scheme: schemes.Scheme, based_on: int | None = None) -> SchemeVersion:
    """Store the scheme as the next version, unless it is the current one or its author has not seen that."""
    project.lock()
    definition = schemes.to_dict(scheme)
    version = project.scheme_versions.order_by("number").last()
    if version is None or version.definition != definition:
        if version and based_on not in (None, version.number):
            raise Conflict(
                _("Version {number} was saved while you were editing.").format(number=version.number)
            )
        number = version.number + 1 if version else 1
        version = project.scheme_versions.create(number=number, definition=definition)
        audit.record("scheme", project, version=number)
    project.scheme_version = version
    project.save(update_fields=["scheme_version"])
    refresh_later(project)
    return version


def _free_slug(name: str) -> str:
    base = slugify(name, allow_unicode=True)[:50] or "project"
    candidates = (base if number == 1 else f"{base}-{number}" for number in count(1))
    return next(slug for slug in candidates if not Project.objects.filter(slug=slug).exists())
