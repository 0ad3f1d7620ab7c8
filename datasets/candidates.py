"""What a release that was made now would hold."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext as _

from acumark import strata
from acumark.errors import Refusal
from acumark.points import to_bytes
from annotate import consensus
from annotate.models import Consensus, unpack
from datasets import splitting
from projects import consent
from projects.bulk import batches
from projects.models import Project
from projects.models.images import scale

MAX_STRATA = 30
"""Rarer values than these are dealt as one stratum."""
NAMES_SHOWN = 30


class Candidate(NamedTuple):
    """A target whose consensus is settled."""

    target: int
    image: int
    name: str
    attributes: dict[str, str]
    label: str
    box: list[float] | None
    side: str
    disputed: bool
    unreviewed: bool
    mm_per_px: tuple[float, float] | None
    points: bytes


def load(project: Project) -> list[Candidate]:
    own = ["target", "target__image", "target__image__name", "target__image__attributes", "target__label"]
    own += ["target__box", "target__side", "disputed", "to_review"]
    rest = ["target__image__mm_per_px_x", "target__image__mm_per_px_y", "scheme_version", "points"]
    found = []
    for row in _settled(project).order_by("pk").values_list(*own, *rest).iterator(2000):
        x, y, version, points = row[len(own) :]
        in_order = to_bytes(unpack(points, version, project.scheme))
        found.append(Candidate._make([*row[: len(own)], scale(x, y, project.mm_per_px), in_order]))
    return found


def outlook(project: Project) -> dict[str, Any]:
    """From the stored consensus and groups of copies, so that a page can show it at once."""
    settled, merged = Q(unsettled=False), consensus.of_project(project)
    at = "target__image__"
    counts = merged.exclude(consent.barred(project, at=at)).aggregate(
        merged=Count("pk"),
        ready=Count("pk", filter=settled),
        unreviewed=Count("pk", filter=settled & Q(to_review=True)),
        without_subject=Count(
            "target__image", distinct=True, filter=settled & Q(target__image__subject=None)
        ),
    )
    names: list[str] = []
    for ids in batches(splitting.linking(project) if project.releases.exists() else []):
        linking = merged.filter(settled, ~consent.barred(project, at=at), target__image__in=ids)
        names += linking.values_list("target__image__name", flat=True)
    return counts | {
        "targets": counts["ready"] - len(names),
        "unsettled": counts["merged"] - counts["ready"],
        "waiting": waiting(project),
        "refused": merged.filter(settled, consent.barred(project, at=at)).count(),
        "shareable": merged.filter(settled, ~consent.barred(project, consent.Scope.SHARED, at)).count(),
        "linking": sorted(set(names)),
        "outdated": consensus.is_outdated(project),
    }


def waiting(project: Project) -> int:
    return project.targets.filter(rater_count__lt=project.raters, image__excluded=False).count()


def attribute_names(project: Project, limit: int | None = None) -> dict[str, str]:
    """As written, by their folded form. With a `limit`, those of so many of the newest images that have any."""
    images = project.images.filter(excluded=False).exclude(attributes={}).order_by("-pk")[:limit]
    return strata.names(images.values_list("attributes", flat=True).iterator(2000))


def known_attribute(project: Project, name: str) -> str:
    known = attribute_names(project)
    if written := known.get(strata.fold(name)):
        return written
    if not known:
        raise Refusal(_("No image has attributes to stratify by. Import a subject table with more columns."))
    message = _("No image has the attribute “{name}”. Attributes here: {known}")
    raise Refusal(message.format(name=name[:100], known=", ".join(sorted(known.values())[:NAMES_SHOWN])))


def strata_of(
    candidates: Sequence[Candidate], members: Mapping[int, splitting.Member], name: str
) -> dict[int, int]:
    """By image. Those with no value are a stratum too, so that they are spread like the others."""
    people = [members[candidate.image].person for candidate in candidates]
    labels, places = strata.of([candidate.attributes for candidate in candidates], people, name)
    if candidates and not labels:
        message = _("None of the images that are ready for release has the attribute “{name}”.")
        raise Refusal(message.format(name=name))
    return {
        candidate.image: 0 if place is None else 1 + min(place, MAX_STRATA)
        for candidate, place in zip(candidates, places, strict=True)
    }


def _settled(project: Project) -> QuerySet[Consensus]:
    return consensus.of_project(project).filter(unsettled=False)
