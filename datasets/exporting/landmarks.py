"""The detectors' landmarks for an indirect export. A release keeps them, so its exports never differ."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial

import numpy as np
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from acumark import landmarks, rules
from acumark.exports import detecting
from acumark.exports.pictures import WORKERS
from acumark.formats.model import Dataset, Found, Record
from acumark.points import Array, from_bytes, padded_box, placed, to_bytes
from annotate.crops import Crop
from datasets.exporting.sources import Selection
from datasets.models import ItemLandmarks
from projects.models.images import stored_path

SAMPLE = 12
"""Targets on which the body is chosen."""
MOST_LIMBS = 6
CLOSER = (3, 1.5)
"""Where nothing is found in the whole image, windows of so many times the points' box are searched."""


class Landmarks:
    """A `Detector` that runs the models once for each target."""

    def __init__(self, selection: Selection, dataset: Dataset) -> None:
        self.selection, self.dataset = selection, dataset
        self._unstored: dict[int, Found | None] = {}

    def is_at_hand(self) -> bool:
        """Whether there is anything to work with, if nothing may be downloaded."""
        return self._stored().exists() or any(map(landmarks.at_hand, landmarks.BODIES))

    def body(self) -> str | None:
        return self._body

    def find(self, records: Sequence[Record]) -> list[Found | None]:
        known = self._known([record.key for record in records])
        if new := {record.key: record for record in records if record.key not in known}:
            progress = self.selection.progress
            step, done, total = progress.step, progress.done, progress.total
            progress.begin(_("Finding landmarks"))
            progress.report(done, total)
            found = dict(zip(new, self._detect(self._body or "", new.values()), strict=True))
            self._keep(found)
            known, progress.step = known | found, step
        return [known[record.key] for record in records]

    @cached_property
    def _body(self) -> str | None:
        if stored := self._stored().values_list("body", flat=True).first():
            return stored
        sample, known = self._sample(), rules.for_scheme(self.dataset.scheme)

        def share(body: str) -> float:
            self.selection.progress.begin(_("Looking for hands, faces and bodies"), len(sample))
            return sum(found is not None for found in self._detect(body, sample)) / max(len(sample), 1)

        return detecting.choose_body(share, known.body if known else None)

    def _sample(self) -> list[Record]:
        """Scattered by the images' hashes, and so the same whichever fold is exported."""
        every = (record for split in self.dataset.splits for record in self.dataset.records(split))
        marked = (record for record in every if placed(record.points).any())
        return heapq.nsmallest(
            SAMPLE, marked, key=lambda record: (record.picture and record.picture.key, record.key)
        )

    def _detect(self, body: str, records: Iterable[Record]) -> Iterator[Found | None]:
        landmarks.prepare(body)  # here, where a download is known to be allowed or not
        pool = ThreadPoolExecutor(WORKERS)
        try:
            for found in pool.map(partial(_find, self.selection.project.pk, body), records):
                self.selection.progress.advance()
                yield found
        finally:
            pool.shutdown(cancel_futures=True)

    def _stored(self) -> QuerySet[ItemLandmarks]:
        release = self.selection.release
        return (
            ItemLandmarks.objects.filter(item__release=release) if release else ItemLandmarks.objects.none()
        )

    def _known(self, keys: list[int]) -> dict[int, Found | None]:
        if not self.selection.release:
            return {key: self._unstored[key] for key in keys if key in self._unstored}
        rows = ItemLandmarks.objects.filter(item__in=keys).values_list("item", "points", "side")
        return {key: Found(from_bytes(points), side) if points else None for key, points, side in rows}

    def _keep(self, found: dict[int, Found | None]) -> None:
        if not self.selection.release:
            self._unstored |= found
            return
        ItemLandmarks.objects.bulk_create(
            ItemLandmarks(
                item_id=key,
                body=self._body or "",
                points=to_bytes(each.points) if each else b"",
                side=each.side if each else "",
            )
            for key, each in found.items()
        )


def _find(project_id: int, body: str, record: Record) -> Found | None:
    if not (record.picture and placed(record.points).any()):
        return None
    for corner, extent in _windows(record):
        crop = Crop(stored_path(project_id, record.picture.key), record.size, corner, extent)
        detections = landmarks.detect(body, crop.pixels(), MOST_LIMBS)
        if detection := detecting.under(detections, crop.into(record.points)):
            points = detecting.usual_points(detection)
            points[:, :2] = (
                points[:, :2] * extent / crop.size + corner
            )  # `back` would pull them into the image
            return Found(points, detection.side)
    return None


def _windows(record: Record) -> Iterator[tuple[Array, Array]]:
    size = np.array(record.size, float)
    yield np.zeros(2), size
    corner, extent = padded_box(record.points[:, :2]).reshape(2, 2)
    for times in CLOSER:
        reach = times * extent.max() / 2
        low, high = np.clip([corner + extent / 2 - reach, corner + extent / 2 + reach], 0, size)
        if (high - low).max() < 0.8 * size.max():
            yield low, high - low
