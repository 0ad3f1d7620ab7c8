import io
from functools import cache
from importlib.resources import files
from typing import Any
from zipfile import ZipFile

from django import template
from django.urls import reverse
from django.utils.safestring import mark_safe
from django.utils.translation import gettext_lazy as _

from projects import demo, project_kinds
from projects.access import Can, Viewer
from projects.jobs import kinds
from projects.models import Job, Role
from projects.models.images import SPLIT_TITLES

register = template.Library()

UNDEFINED = "–"
GROUP_TITLES = {"experts": _("experts"), "trainees": _("trainees")}
"""The two usual groups of raters have translations; any other is the user's own word."""

SECTIONS = [
    ("project", _("Overview"), "layout-dashboard", Can.ENTER),
    ("images", _("Images"), "images", Can.REVIEW),
    ("subjects", _("Subjects"), "contact", Can.MANAGE),
    ("duplicates", _("Copies"), "copy", Can.REVIEW),
    ("annotate", _("Annotate"), "crosshair", Can.ANNOTATE),
    ("agreement", _("Agreement"), "ruler", Can.REVIEW),
    ("consensus", _("Consensus"), "git-merge", Can.REVIEW),
    ("raters", _("Raters"), "user-check", Can.REVIEW),
    ("locators", _("Pre-annotation"), "wand-sparkles", Can.REVIEW),
    ("live", _("Live"), "video", Can.WATCH),
    ("releases", _("Releases"), "package", Can.PULL),
    ("exports", _("Exports"), "download", Can.PULL),
    ("scheme", _("Scheme"), "waypoints", Can.MANAGE),
    ("team", _("Team"), "users", Can.MANAGE),
    ("jobs", _("Jobs"), "activity", Can.MANAGE),
    ("audit", _("Audit log"), "scroll-text", Can.MANAGE),
    ("settings", _("Settings"), "settings", Can.MANAGE),
]


@cache
def _icons() -> ZipFile:
    """Lucide's own tag opens its archive anew for each icon, which cost a page's first render 0.4 s."""
    return ZipFile(io.BytesIO((files("lucide") / "lucide.zip").read_bytes()))


@register.simple_tag
@cache
def icon(name: str) -> str:
    svg = " ".join(_icons().read(f"{name}.svg").decode().split())
    return mark_safe(svg.replace("<svg", '<svg class="icon" aria-hidden="true"', 1))


@register.simple_tag
def sections(viewer: Viewer) -> list[dict[str, Any]]:
    listed: list[Any] = SECTIONS
    if other := project_kinds.table().get(viewer.project.kind):
        usual = {section[0]: section for section in SECTIONS}
        listed = [usual[each] if isinstance(each, str) else each for each in other.sections]
    return [
        {"name": name, "label": label, "icon": icon_name, "url": reverse(name, args=[viewer.project.slug])}
        for name, label, icon_name, right in listed
        if viewer.can(right)
    ]


@register.simple_tag(takes_context=True)
def demo_roles(context: template.RequestContext) -> list[Role]:
    roles = [Role.MANAGER, Role.EXPERT, Role.REVIEWER, Role.MODEL_TEAM]
    return roles if demo.entry_is_open(context.request) else []


@register.inclusion_tag("partials/latest_jobs.html", takes_context=True)
def latest_jobs(context: template.RequestContext, *job_kinds: str) -> dict[str, Any]:
    """The newest job of each kind, with its progress or how it ended."""
    jobs = context["viewer"].visible(Job).defer("result")
    return {
        "jobs": [job for kind in job_kinds for job in jobs.filter(kind=kind)[:1]],
        "project": context["project"],
        "viewer": context["viewer"],
        "can": context.get("can"),
    }


@register.filter
def job_kind(job: Job) -> kinds.Kind:
    return kinds.kind(job.kind)


@register.filter
def outcome(job: Job) -> str:
    return kinds.outcome(job)


@register.filter
def role_label(role: str) -> str:
    return str(Role(role).label)


@register.filter
def split_title(split: str) -> str:
    return str(SPLIT_TITLES[split])


@register.filter
def group_title(group: str) -> str:
    return str(GROUP_TITLES.get(group, group))


@register.filter
def figure(value: float | None) -> str:
    return f"{value:.2f}" if isinstance(value, int | float) else UNDEFINED


@register.filter
def percent(share: float | None) -> str:
    return f"{share:.1%}" if isinstance(share, int | float) else UNDEFINED
