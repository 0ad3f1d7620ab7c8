"""One split of a release as the ground truth, read through the code that exports it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from acumark.exports.options import ExportOptions
from acumark.formats import coco
from acumark.formats.model import Picture, Record, bounding_boxes
from acumark.metrics import RegionTruth, Truth
from acumark.points import placed
from acumark.schemes import Scheme
from acumark.splits import SPLITS
from datasets.exporting.sources import Released
from datasets.models import Release
from projects.bulk import batches
from projects.models.images import SPLIT_TITLES, opaque_label

FOLD = "fold-"


class Item(NamedTuple):
    image: int
    """The database's id. The export's is `picture.number`."""
    name: str
    picture: Picture
    record: Record


@dataclass(frozen=True)
class Ground:
    release: Release
    split: str
    source: Released
    scheme: Scheme
    items: list[Item]
    truth: Truth
    """A row for each item, with the ids, areas and sigmas of the COCO export."""

    @classmethod
    def of(cls, release: Release, split: str, at_most: int | None = None) -> Self:
        check_split(release, split)
        fold = int(split.removeprefix(FOLD)) if split.startswith(FOLD) else None
        source = Released(release.project, ExportOptions(version=release.version, fold=fold))
        rows = list(source.items("val" if fold else split).values_list("pk", "image", "name"))
        about = {
            pk: (image, name) for pk, image, name in rows[:: math.ceil(len(rows) / (at_most or len(rows)))]
        }
        items = [
            Item(*about[record.key], record.picture, record)
            for ids in batches(about)
            for record in source.records_of(ids)
            if record.picture
        ]
        return cls(release, split, source, source.scheme, items, _truth(items, source.scheme, release.sigmas))

    @cached_property
    def rows(self) -> dict[tuple[int, str], int]:
        """By the database's id of the image, and the target's label."""
        return {(item.image, item.record.target): row for row, item in enumerate(self.items)}

    @cached_property
    def numbers(self) -> dict[int, int]:
        """The export's id of each image, by the database's."""
        return {item.image: item.picture.number for item in self.items}

    @cached_property
    def regions(self) -> RegionTruth:
        records, truth = [item.record for item in self.items], self.truth
        outlines, sizes = [each.regions or {} for each in records], [each.size for each in records]
        return RegionTruth(
            outlines, self.scheme.region_names, sizes, truth.image, truth.subject, truth.mm_per_px
        )

    def labels(self, opaque: bool) -> dict[tuple[int, str], int]:
        """The rows as a file may name them. A model team's has only the opaque labels."""
        own = {(self.numbers[image], label): row for (image, label), row in self.rows.items()}
        hidden = {
            (image, opaque_label(self.release.project, label)): row for (image, label), row in own.items()
        }
        return hidden if opaque else hidden | own


def _truth(items: list[Item], scheme: Scheme, sigmas: list[float]) -> Truth:
    records = [item.record for item in items]
    points = np.array([record.points for record in records])
    return Truth.of(
        np.where(placed(points)[..., None], points[..., :2].round(coco.DECIMALS), np.nan),
        scheme.names,
        image=[item.picture.number for item in items],
        subject=[
            f"subject {i.record.subject}" if i.record.subject else f"image {i.picture.key}" for i in items
        ],
        area=[coco.area(box) if box else math.nan for box in bounding_boxes(records)],
        sigmas=sigmas,
        mm_per_px=[record.mm_per_px or (math.nan, math.nan) for record in records],
        normalise=scheme.normalising_pair,
    )


def sizes(release: Release) -> dict[str, dict[str, int]]:
    """The counts of each split and fold that has any target, the test set first."""
    folds = {f"{FOLD}{number}": each for number, each in enumerate(release.facts.get("fold_sizes", ()), 1)}
    return {
        name: counts for name, counts in (dict(release.splits[::-1]) | folds).items() if counts["targets"]
    }


def split_title(split: str) -> str:
    if split.startswith(FOLD):
        return _("Fold {number}").format(number=split.removeprefix(FOLD))
    return str(SPLIT_TITLES[split])


def check_split(release: Release, split: str) -> None:
    release.check_not_revoked()
    if split not in (known := sizes(release)):
        message = _("Release {version} has no targets in the split “{split}”. It has some in: {known}.")
        raise Refusal(message.format(version=release.version, split=split[:20], known=", ".join(known)))


def coco_ids(release: Release) -> dict[str, range]:
    """Those of each split's images, from the release's counts alone."""
    ends = np.cumsum([1, *(counts["images"] for _name, counts in release.splits)]).tolist()
    return {split: range(*ends[at : at + 2]) for at, split in enumerate(SPLITS)}
