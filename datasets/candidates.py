"""What a release that was made now would hold."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from acumark import strata
from acumark.errors import Refusal
from acumark.points import to_bytes
from annotate import consensus, twins
from annotate.models import Carry, Consensus, unpack
from datasets import release_regions, splitting
from projects import consent, counts, tallies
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
    regions: str | None
    """As JSON."""


def load(project: Project) -> list[Candidate]:
    """A clean twin stands in for its stickered photo, whose target keeps the raters' work."""
    plain = _load(project, _settled(project).filter(twins.NO_STICKERS), "target", "")
    return plain + _load(project, twins.released(project), "source", "source__consensus__")


def _load(
    project: Project, rows: QuerySet[Consensus] | QuerySet[Carry], rated: str, at: str
) -> list[Candidate]:
    own = [rated, "target__image", "target__image__name", "target__image__attributes", "target__label"]
    own += ["target__box", "target__side", f"{at}disputed", f"{at}to_review"]
    rest = ["target__image__mm_per_px_x", "target__image__mm_per_px_y", "scheme_version", "points", "regions"]
    found = []
    for row in rows.order_by("pk").values_list(*own, *rest).iterator(2000):
        x, y, version, points, regions = row[len(own) :]
        in_order = to_bytes(unpack(points, version, project.scheme))
        outlines = release_regions.as_text(regions, project.scheme)
        found.append(Candidate._make([*row[: len(own)], scale(x, y, project.mm_per_px), in_order, outlines]))
    return found


def outlook(project: Project) -> dict[str, Any]:
    """From the stored consensus and groups of copies, so that a page can show it at once."""
    sums, at = _outlook(project), "target__image__"
    found = {
        name: sums[name]
        for name in ("merged", "ready", "unreviewed", "without_subject", "refused", "shareable")
    }
    names: list[str] = []
    for ids in batches(_linking(project)):
        linking = _settled(project).filter(~consent.barred(project, at=at), target__image__in=ids)
        names += linking.values_list("target__image__name", flat=True)
    held = held_twins(project)
    return found | {
        "targets": found["ready"] - len(names) - held,
        "held_twins": held,
        "unsettled": found["merged"] - found["ready"],
        "waiting": waiting(project),
        "linking": sorted(set(names)),
        "outdated": consensus.is_outdated(project),
    }


def held_twins(project: Project) -> int:
    """How many settled targets are on stickered photos, with nothing to stand in for them."""
    if not project.twins.exists():
        return 0
    stickered = _settled(project).filter(target__image__as_stickered__project=project)
    stickered = stickered.exclude(consent.barred(project, at="target__image__"))
    return stickered.exclude(pk__in=twins.released(project).values("source")).count()


@tallies.summed
def _outlook(project: Project, part: tallies.Part) -> Iterable[dict[str, Any]]:
    settled, at = Q(unsettled=False), "target__image__"
    barred = consent.barred(project, at=at)
    # An image counts at its first settled target, since its others may lie in another block.
    earlier = Consensus.objects.filter(
        settled, target__image=OuterRef("target__image"), pk__lt=OuterRef("pk")
    )
    conditions: dict[str, Any] = {
        "merged": ~barred,
        "ready": settled & ~barred,
        "unreviewed": settled & Q(to_review=True) & ~barred,
        "without_subject": settled & Q(target__image__subject=None) & ~barred & ~Exists(earlier),
        "refused": settled & barred,
        "shareable": settled & ~consent.barred(project, consent.Scope.SHARED, at),
    }
    rows = part.of(consensus.of_project(project))
    return rows.annotate(**{name: Count("pk", filter=condition) for name, condition in conditions.items()})


@tallies.kept
def _linking(project: Project) -> list[int]:
    return splitting.linking(project) if project.releases.exists() else []


def waiting(project: Project) -> int:
    return counts.work(project)["unfinished"]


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
