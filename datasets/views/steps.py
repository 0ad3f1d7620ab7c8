"""The overview's list of steps: what is done, what needs a look, and what to do next."""

from dataclasses import dataclass
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from annotate import consensus, locating
from datasets.duplicates.review import remaining
from projects.access import Can, Viewer
from projects.models import Project, Role
from projects.templatetags.ui import SECTIONS

DONE, ATTENTION, TO_DO, READY = "done", "attention", "to-do", "ready"

Standing = tuple[str, str]


@dataclass(frozen=True)
class Step:
    title: str
    url: str | None
    state: str
    text: str
    job: str = ""
    """The kind of job that a button beside the step starts."""


def steps(
    viewer: Viewer, images: dict[str, int], work: dict[str, int], report: dict[str, Any] | None
) -> list[Step]:
    project = viewer.project
    standings = {
        **({} if project.scheme_version_id else {"scheme": (ATTENTION, _("Choose the points to place."))}),
        "images": _images(images),
        "duplicates": _copies(project, images),
        "team": _team(project, work),
        "agreement": _agreement(report),
        "consensus": _consensus(project),
        "locators": _locator(project, work),
        "releases": _release(project),
    }
    if locating.has_rules(project):  # then proposals come before the experts' work
        later = {name: standings.pop(name) for name in ("team", "agreement", "consensus", "releases")}
        standings |= later
    if project.scheme_version_id and not project.scheme.points:  # locators place no regions
        del standings["locators"]
    can_start = viewer.can(Can.MANAGE) and work["finished"] < work["targets"]
    jobs = {"locators": "preannotate"} if can_start and standings.get("locators", [None])[0] == READY else {}
    sections = {name: (str(label), right) for name, label, _icon, right in SECTIONS}
    return [
        Step(
            sections[name][0],
            reverse(name, args=[project.slug]) if viewer.can(sections[name][1]) else None,
            *standing,
            jobs.get(name, ""),
        )
        for name, standing in standings.items()
    ]


def _images(images: dict[str, int]) -> Standing:
    if not images["count"]:
        return TO_DO, _("Add a folder of photos.")
    if images["anonymous"]:
        return ATTENTION, _("Images with no subject: {anonymous}. Add a subject table.").format_map(images)
    return DONE, _("Every image has its subject.")


def _copies(project: Project, images: dict[str, int]) -> Standing:
    if not images["count"]:
        return TO_DO, _("They are found after each upload.")
    if not images["copies"]:
        return DONE, _("None left.")
    left = remaining(project)
    if left["copies"]:
        return ATTENTION, _("Copies: {copies}. Look-alikes: {look_alikes}. Look at them.").format_map(left)
    return DONE, _("No copies left. Look-alikes, which share a split: {look_alikes}.").format_map(left)


def _team(project: Project, work: dict[str, int]) -> Standing:
    text = _("{finished} of {targets} targets have all their raters.").format_map(work)
    if work["targets"] and work["finished"] == work["targets"]:
        return DONE, text
    if work["made"] or project.memberships.filter(role=Role.EXPERT).exists():
        return TO_DO, text
    return TO_DO, _("Invite your experts by link.")


def _agreement(report: dict[str, Any] | None) -> Standing:
    if report and report["targets"]:
        return DONE, _("Targets compared: {targets}.").format_map(report)
    return TO_DO, _("See how far the experts differ.")


def _consensus(project: Project) -> Standing:
    counts = consensus.counts(project)
    if not counts["targets"]:
        return TO_DO, _("The experts are averaged as they submit.")
    text = _("Averaged: {targets}. To review: {to_review}. Unsettled: {unsettled}.").format_map(counts)
    return ATTENTION if counts["to_review"] else DONE, text


def _locator(project: Project, work: dict[str, int]) -> Standing:
    if shown := locating.standing(project).shown:
        return DONE, _("Experts start from the proposals of “{name}”.").format(name=shown.name)
    if work["finished"]:
        return READY, _("A locator can learn from the finished targets, and propose the rest.")
    if locating.has_rules(project):
        return READY, _("Built-in rules can propose the points before anyone has annotated.")
    return TO_DO, _("Optional: once about five targets are finished, a locator can propose the points.")


def _release(project: Project) -> Standing:
    if release := project.releases.filter(revoked=None).first():
        return DONE, _("Release {version} is ready to download.").format(version=release.version)
    return TO_DO, _("Freeze a dataset for model teams.")
