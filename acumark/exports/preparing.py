"""A dataset as the options ask for it. Only marks move here: each record says how its picture is made."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import PurePosixPath

import numpy as np

from acumark.augment import Augmentation, Size, move_box, move_points
from acumark.errors import Refusal
from acumark.exports.options import ExportOptions
from acumark.formats.model import Dataset, Picture, Record, bounding_boxes
from acumark.formats.writers import writer
from acumark.i18n import gettext as _
from acumark.points import Array, placed
from acumark.regions import bounds, moving
from acumark.schemes import Scheme

CROP_MARGIN = 0.15
"""On each side, as a share of the box's longer side."""
SMALLEST_CROP = 32
MAX_COPIES = 100_000
MAX_COPIED_PIXELS = 10**11


def check_points(scheme: Scheme, names: Iterable[str]) -> None:
    if unknown := [name for name in names if name not in scheme.index]:
        raise Refusal(_("The scheme has no point “{name}”.").format(name=unknown[0]))


def check_copies(options: ExportOptions, count: int, pixels: int) -> None:
    """For this many training pictures, with this many pixels in all before any are shrunk."""
    if options.resize:
        pixels = min(pixels, count * options.resize**2)
    if count * options.augment > MAX_COPIES or pixels * options.augment > MAX_COPIED_PIXELS:
        message = _(
            "An export holds at most {copies} augmented copies, of {gigapixels} gigapixels in all. "
            "Ask for fewer copies, or resize the images."
        )
        raise Refusal(message.format(copies=f"{MAX_COPIES:,}", gigapixels=MAX_COPIED_PIXELS // 10**9))


def for_format(dataset: Dataset, options: ExportOptions) -> Dataset:
    """With how to draw the points, and without the regions if the format cannot hold them."""
    scheme = dataset.scheme
    if not scheme.regions or writer(options.format).holds_regions:
        return replace(dataset, disc=options.disc, heatmap=options.heatmap)
    if not scheme.names:
        message = _("The scheme has only regions, which the format {name} cannot hold. Choose coco or masks.")
        raise Refusal(message.format(name=options.format))
    return replace(
        dataset,
        scheme=replace(scheme, regions=(), pairs=tuple(p for p in scheme.pairs if p[0] in scheme.index)),
        records=lambda split: (replace(record, regions=None) for record in dataset.records(split)),
        remarks=[*dataset.remarks, "This format cannot hold the regions. `coco` and `masks` do."],
    )


def prepared(dataset: Dataset, options: ExportOptions) -> Dataset:
    if options.points:
        chosen = {*options.points, *dataset.essential}
        dataset = with_points(dataset, [name for name in dataset.scheme.names if name in chosen])
    if options.crop or options.resize or options.augment:
        dataset = replace(dataset, records=_Framing(dataset, options).records)
    return dataset


def with_points(dataset: Dataset, names: Sequence[str]) -> Dataset:
    """These points alone, in this order. Boxes stay as they were, since the sigmas are shares of them."""
    scheme, kept = dataset.scheme, {*names, *dataset.scheme.region_names}
    rows = [scheme.index[name] for name in names]
    smaller = Scheme(
        tuple(scheme.points[row] for row in rows),
        scheme.name,
        pairs=tuple(pair for pair in scheme.pairs if kept.issuperset(pair)),
        lines=tuple(line for line in scheme.lines if kept.issuperset(line)),
        normalise=scheme.normalise if kept.issuperset(scheme.normalise or ()) else None,
        regions=scheme.regions,
    )

    def records(split: str) -> Iterator[Record]:
        for record in dataset.records(split):
            confidence = None if record.confidence is None else record.confidence[rows]
            points, box = record.points[rows], record.bounding_box()
            yield replace(record, names=smaller.names, points=points, confidence=confidence, box=box)

    parted = dataset.parted or any((left in kept) != (right in kept) for left, right in scheme.all_pairs)
    sigmas = [dataset.sigmas[row] for row in rows]
    return replace(dataset, scheme=smaller, sigmas=sigmas, records=records, parted=parted)


class _Framing:
    def __init__(self, dataset: Dataset, options: ExportOptions) -> None:
        self.dataset, self.options = dataset, options
        self.augmentation = Augmentation(
            options.rotation,
            options.scale,
            options.shift,
            options.random_crop,
            options.colour,
            options.noise,
            dataset.mirror_order if options.mirror else None,
        )
        # No original's name holds it, so no new name can clash with one.
        self.separator = "__"
        for split in dataset.splits:
            for record in dataset.records(split):
                while self.separator in record.image:
                    self.separator += "_"

    def records(self, split: str) -> Iterator[Record]:
        for _image, group in groupby(self.dataset.records(split), key=lambda record: record.image):
            records = list(group)
            for framed in self._crops(records) if self.options.crop else [self._frame(records, None, "")]:
                yield from framed
                for number in range(1, self.options.augment + 1 if split == "train" else 0):
                    yield from self._copy(framed, number)

    def _crops(self, records: list[Record]) -> Iterator[list[Record]]:
        for number, (target, group) in enumerate(groupby(records, key=lambda record: record.target), 1):
            own = list(group)
            if window := _window(own):
                yield self._frame(own, window, f"crop{number}")
            else:
                self.dataset.left_out[own[0].image, target] = self.dataset.why_empty

    def _frame(
        self, records: list[Record], window: tuple[int, int, int, int] | None, tag: str
    ) -> list[Record]:
        first = records[0]
        left, top, right, bottom = window = window or (0, 0, *first.size)
        share = min((self.options.resize or np.inf) / max(right - left, bottom - top), 1)
        if share == 1 and not tag:
            return records
        size = max(round((right - left) * share), 1), max(round((bottom - top) * share), 1)
        picture = replace(_picture(first), window=window, shrunk=size)
        name = self._name(first.image, tag, f"{self.options.resize}px" if share < 1 else "")
        matrix = picture.framing()
        return [
            replace(
                _shown(record, name, picture, size, matrix),
                points=move_points(record.points, matrix, size),
                box=move_box(record.box, matrix, size),
                regions=record.regions and moving.move(record.regions, matrix, size),
            )
            for record in records
        ]

    def _copy(self, records: list[Record], number: int) -> Iterator[Record]:
        first = _picture(records[0])
        # The image's content decides, so a copy stays the same when others are added or renamed.
        place = first.window[:2] if self.options.crop and first.window else ""
        change = self.augmentation.draw(records[0].size, f"{self.options.seed} {first.key} {place} {number}")
        picture, name = replace(first, change=change), self._name(records[0].image, f"copy{number}")
        for record in records:
            points = change.points(record.points)
            regions = record.regions and change.regions(record.regions, self.dataset.scheme.region_mirror)
            if placed(points).any() or any((regions or {}).values()):
                copy = _shown(record, name, picture, change.size, change.matrix)
                copy.regions = regions
                yield replace(copy, points=points, box=change.box(record.box), side=change.side(record.side))

    def _name(self, image: str, *tags: str) -> str:
        """A changed picture gets a new name, so that points on it are never taken for the original's."""
        suffix = PurePosixPath(image).suffix
        return self.separator.join([image.removesuffix(suffix), *filter(None, tags)]) + suffix


def _picture(record: Record) -> Picture:
    return record.picture or Picture(record.image, record.image, record.size)


def _shown(record: Record, name: str, picture: Picture, size: Size, matrix: Array) -> Record:
    scale = _scale(record.mm_per_px, matrix)
    return replace(record, image=name, picture=picture, size=size, mm_per_px=scale)


def _scale(mm_per_px: Sequence[float] | None, matrix: Array) -> list[float] | None:
    """None where oblong pixels were turned, which leaves no one scale along x or y."""
    if not mm_per_px:
        return None
    across, down = (np.reshape(mm_per_px, (2, 1)) * np.linalg.inv(matrix[:, :2])).T
    lengths = np.linalg.norm([across, down], axis=1)
    return lengths.round(10).tolist() if abs(across @ down) < 0.01 * lengths.prod() else None


def _window(records: Sequence[Record]) -> tuple[int, int, int, int] | None:
    """Whole pixels round a target's box and everyone's marks on it, so that cutting loses none."""
    boxes: list[Sequence[float]] = [box for box in bounding_boxes(records) if box]
    for record in records:
        if record.regions and any(record.regions.values()):
            boxes += filter(None, [bounds(record.regions.values()).tolist(), record.box])
    if not boxes:
        return None
    corners = np.reshape(boxes, (-1, 2, 2)).cumsum(axis=1).reshape(-1, 2)
    xy = np.vstack([corners, *(record.points[:, :2] for record in records)])
    low, high = np.fmin.reduce(xy), np.fmax.reduce(xy)
    margin = np.maximum(CROP_MARGIN * (high - low).max(), (SMALLEST_CROP - (high - low)) / 2)
    size = records[0].size
    left, top, right, bottom = map(
        int, np.clip([np.floor(low - margin), np.ceil(high + margin)], 0, size).flat
    )
    return left, top, right, bottom
