"""What changed from one release to another."""

import heapq
from collections import Counter
from collections.abc import Iterator
from dataclasses import fields
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from django.utils.translation import gettext as _

from acumark import images, splits
from acumark.errors import Refusal
from acumark.points import from_bytes, placed
from acumark.ratings import lengths
from acumark.schemes import Point, Scheme
from datasets import release_regions, releases
from datasets.models import Release
from projects import tallies
from projects.bulk import batches
from projects.language import current_language
from projects.models import Project
from projects.models.images import opaque_label, opaque_name

DETAILS = ("name", "subject", "attributes", "mm_per_px", "layers", "box", "side")
SETTINGS = ("licence", "credit", "description", "method", "raters_needed", "split", "folds")
FURTHEST = 20
STILL_PX = 1e-6
"""Less than this is rounding, and no move."""


class Item(NamedTuple):
    image: int
    label: str
    split: str
    fold: int | None
    points: bytes
    regions: release_regions.Stored
    name: str
    subject: str
    attributes: dict[str, str]
    mm_per_px: list[float] | None
    layers: dict[str, Any] | None
    box: list[float] | None
    side: str
    image__sha256: str
    image__format: str


Targets = dict[str, Item]
"""Those of one image, by label."""


def find_pair(project: Project, old: int | None, new: int | None) -> tuple[Release, Release]:
    """By default the newest release, and the one before it."""
    later = releases.find(project, new)
    if old is not None:
        return releases.find(project, old), later
    if earlier := project.releases.filter(version__lt=later.version).first():
        return earlier, later
    raise Refusal(_("Release {version} has no earlier one to compare with.").format(version=later.version))


def compare(old: Release, new: Release, opaque: bool) -> dict[str, Any]:
    """It holds no coordinates. With `opaque`, images and subjects are named as in a model team's export."""
    return _compare(new.project, old, new, opaque, current_language())


@tallies.kept
def _compare(project: Project, old: Release, new: Release, opaque: bool, _language: str) -> dict[str, Any]:
    names = _Names(project, opaque)
    walk, moves = _Walk(names), _Moves(old.scheme_version.scheme, new.scheme_version.scheme, names)
    regions = release_regions.Changes(old.scheme_version.scheme, new.scheme_version.scheme)
    for batch in batches(pair for before, after in _by_image(old, new) for pair in walk.step(before, after)):
        moves.add(batch)
        for before, after in batch if regions.overlaps else ():
            regions.add(before.regions, after.regions, names.image(after), names.target(after))
    return {
        "old": old.version,
        "new": new.version,
        "same": old.checksum == new.checksum,
        **walk.result(),
        "points": moves.result(),
        **regions.result(),
        "scheme": _scheme_changes(old.scheme_version.scheme, new.scheme_version.scheme),
        "sizes": {"old": old.facts["splits"], "new": new.facts["splits"]},
        "settings": [
            {"name": name, "old": old.facts[name], "new": new.facts[name]}
            for name in SETTINGS
            if old.facts[name] != new.facts[name]
        ],
    }


def _by_image(old: Release, new: Release) -> Iterator[tuple[Targets, Targets]]:
    """Each image's targets before and after. Both releases stream past, so neither is ever in memory."""

    def items(release: Release, which: int) -> Iterator[tuple[int, Item]]:
        rows = release.items.order_by("image").values_list(*Item._fields).iterator(2000)
        return ((which, Item._make(row)) for row in rows)

    merged = heapq.merge(items(old, 0), items(new, 1), key=lambda found: found[1].image)
    for _image, its_items in groupby(merged, lambda found: found[1].image):
        sides: tuple[Targets, Targets] = ({}, {})
        for which, item in its_items:
            sides[which][item.label] = item
        yield sides


class _Names(NamedTuple):
    project: Project
    opaque: bool

    def image(self, item: Item) -> str:
        if not self.opaque:
            return item.name
        return opaque_name(item.image__sha256, images.export_name(item.name, item.image__format))

    def target(self, item: Item) -> str:
        return opaque_label(self.project, item.label) if self.opaque else item.label

    def subjects(self, codes: set[str]) -> list[str]:
        return sorted(self.project.pseudonym(code) if self.opaque else code for code in codes - {""})


class _Walk:
    """Counts what happened to images, subjects and splits."""

    def __init__(self, names: _Names) -> None:
        self.names = names
        self.images: dict[str, list[str]] = {"added": [], "removed": []}
        self.targets = Counter[str](added=0, removed=0, kept=0)
        self.details = Counter[str](dict.fromkeys(DETAILS, 0))
        self.crossed, self.refolded = Counter[tuple[str, str]](), 0
        self.subjects: tuple[dict[str, str], dict[str, str]] = ({}, {})

    def step(self, before: Targets, after: Targets) -> list[tuple[Item, Item]]:
        """Take in one image, and give the targets that both releases have."""
        for split_of, targets in zip(self.subjects, (before, after), strict=True):
            split_of.update((item.subject, item.split) for item in targets.values())
        pairs = [(before[label], after[label]) for label in sorted(before.keys() & after.keys())]
        self.targets.update(added=len(after) - len(pairs), removed=len(before) - len(pairs), kept=len(pairs))
        if not (before and after):
            item = next(iter((before or after).values()))
            self.images["removed" if before else "added"].append(self.names.image(item))
            return []
        old, new = next(iter(before.values())), next(iter(after.values()))
        if old.split != new.split:
            self.crossed[old.split, new.split] += 1
        self.refolded += bool(old.fold and new.fold and old.fold != new.fold)
        self.details.update({key for a, b in pairs for key in DETAILS if getattr(a, key) != getattr(b, key)})
        return pairs

    def result(self) -> dict[str, Any]:
        before, after = self.subjects
        ways = [(old, new) for old in splits.SPLITS for new in splits.SPLITS if self.crossed[old, new]]
        crossed = {code for code in before.keys() & after.keys() if before[code] != after[code]}
        return {
            "images": {change: sorted(names) for change, names in self.images.items()},
            "subjects": {
                "added": self.names.subjects(after.keys() - before.keys()),
                "removed": self.names.subjects(before.keys() - after.keys()),
            },
            "targets": dict(self.targets),
            "details": dict(self.details),
            "splits": {
                "images": [{"old": old, "new": new, "count": self.crossed[old, new]} for old, new in ways],
                "subjects": self.names.subjects(crossed),
                "other_fold": self.refolded,
            },
        }


class _Moves:
    """How far the points that both schemes have moved. It keeps pixels and millimetres, and chooses at the end."""

    def __init__(self, old: Scheme, new: Scheme, names: _Names) -> None:
        self.names, self.points = names, [name for name in new.names if name in old.index]
        self.columns = [[scheme.index[name] for name in self.points] for scheme in (old, new)]
        self.counts = Counter[str](targets=0, placed=0, unplaced=0, visibility=0)
        self.moved = np.zeros(len(self.points), int)
        self.totals, self.largest = np.zeros((2, 2, len(self.points)))
        self.furthest: list[list[tuple[float, int, Item]]] = [[], []]
        self.all_scaled = True

    def add(self, pairs: list[tuple[Item, Item]]) -> None:
        if not self.points:
            return
        old, new = (
            from_bytes(b"".join(item.points for item in items)).reshape(len(pairs), -1, 3)[:, columns]
            for items, columns in zip(zip(*pairs, strict=True), self.columns, strict=True)
        )
        shift = new[..., :2] - old[..., :2]
        both = placed(old) & placed(new)
        moved = both & (lengths(shift) > STILL_PX)
        rows = np.flatnonzero(moved.any(axis=1))
        self.moved += moved.sum(axis=0)
        self.counts.update(
            targets=len(rows),
            placed=int((placed(new) & ~both).sum()),
            unplaced=int((placed(old) & ~both).sum()),
            visibility=int((both & (old[..., 2] != new[..., 2])).sum()),
        )
        self.all_scaled &= all(pairs[row][1].mm_per_px for row in rows)
        scales = np.array([item.mm_per_px or (0, 0) for _old, item in pairs])[:, None]
        for unit, scale in enumerate((np.ones(2), scales)):
            distances = np.where(moved, lengths(shift * scale), 0)
            self.totals[unit] += distances.sum(axis=0)
            self.largest[unit] = np.maximum(self.largest[unit], distances.max(axis=0))
            found = [(distances[row].max(), distances[row].argmax(), pairs[row][1]) for row in rows]
            self.furthest[unit] = heapq.nlargest(FURTHEST, self.furthest[unit] + found, lambda one: one[0])

    def result(self) -> dict[str, Any]:
        count = int(self.moved.sum())
        unit = int(self.all_scaled and count > 0)
        totals, largest = self.totals[unit].tolist(), self.largest[unit].tolist()
        return {
            "unit": ("px", "mm")[unit],
            "compared": len(self.points),
            "moved": count,
            **self.counts,
            "mean": sum(totals) / count if count else None,
            "largest": max(largest) if count else None,
            "by_point": [
                {"name": name, "moved": moved, "mean": total / moved, "largest": most}
                for name, moved, total, most in zip(
                    self.points, self.moved.tolist(), totals, largest, strict=True
                )
                if moved
            ],
            "furthest": [
                {
                    "image": self.names.image(item),
                    "target": self.names.target(item),
                    "point": self.points[column],
                    "distance": float(distance),
                }
                for distance, column, item in self.furthest[unit]
            ],
        }


def _scheme_changes(old: Scheme, new: Scheme) -> dict[str, Any]:
    """`changed` lists keys of the scheme file."""
    common = [name for name in new.names if name in old.index]
    pairs = [(old.points[old.index[name]], new.points[new.index[name]]) for name in common]
    changed = [key.name for key in fields(Scheme) if getattr(old, key.name) != getattr(new, key.name)]
    changed += [
        key.name
        for key in fields(Point)
        if any(getattr(a, key.name) != getattr(b, key.name) for a, b in pairs)
    ]
    if [one for one in old.regions if one.name in new.region_names] == [
        one for one in new.regions if one.name in old.region_names
    ]:
        changed = [key for key in changed if key != "regions"]  # those added and removed are listed apart
    return {
        "added": [name for name in new.names if name not in old.index],
        "removed": [name for name in old.names if name not in new.index],
        "reordered": common != [name for name in old.names if name in new.index],
        "changed": [key for key in changed if key != "points"],
    }
