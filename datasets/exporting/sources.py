"""What is exported, as the formats' neutral model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import BigIntegerField, Count, Q, QuerySet, Sum
from django.db.models.functions import Cast
from django.utils.translation import gettext as _

from acumark import images
from acumark.errors import Refusal
from acumark.exports.options import ExportOptions
from acumark.formats.model import Dataset, Picture, Record
from acumark.regions import from_json
from acumark.schemes import Scheme
from acumark.splits import SPLITS
from annotate.models import Annotation, Predictor, unpack
from datasets.models import Release, ReleaseItem, Source
from projects import consent, storage
from projects.bulk import batches
from projects.jobs.progress import Progress
from projects.models import Project
from projects.models.images import opaque_label, opaque_name, scale, stored_path

IMAGE_FIELDS = ("sha256", "width", "height", "format")
ITEM_FIELDS = ("name", "scheme_version", "points", "regions", "subject", "label", "box", "side", "attributes")


@dataclass
class Selection:
    """Rows are fetched in batches by their ids, so that no query stays open while a job writes."""

    project: Project
    options: ExportOptions
    progress: Progress = field(default_factory=Progress)

    @staticmethod
    def of(project: Project, options: ExportOptions, progress: Progress | None = None) -> "Selection":
        kind = Released if options.source == Source.RELEASE else Live
        return kind(project, options, progress or Progress())

    @property
    def release(self) -> Release | None:
        return None

    @property
    def scheme(self) -> Scheme:
        return self.release.scheme_version.scheme if self.release else self.project.scheme

    @property
    def name(self) -> str:
        return f"{self.project.slug}-" + (f"v{self.release.version}" if self.release else self.options.source)

    def dataset(self) -> Dataset:
        """Quick: it reads no points until it is asked for records."""
        raise NotImplementedError

    def refreshed(self, dataset: Dataset) -> Dataset:
        """After whatever has to be computed first."""
        return dataset

    def original(self, sha256: str) -> bytes:
        return storage.read_checked(stored_path(self.project.pk, sha256), sha256)

    def _batches(self, ids: Sequence[int]) -> Iterator[list[int]]:
        done = 0
        for batch in batches(ids):
            self.progress.report(done, len(ids))
            yield batch
            done += len(batch)

    def _record(self, scheme: Scheme, key: int, number: int, row: Sequence[Any]) -> Record:
        sha256, width, height, image_format, name, version, points, regions = row[:8]
        subject, label, box, side, attributes = row[8:]
        name, size = _exported_name(name, sha256, image_format, self.options.opaque), (width, height)
        if self.options.opaque:  # any attribute may be a name too
            subject = subject and self.project.pseudonym(subject)
            label, attributes = opaque_label(self.project, label), None
        return Record(
            name,
            scheme.names,
            unpack(points, version, scheme),
            label,
            subject=subject or "",
            size=size,
            box=box,
            side=side,
            picture=Picture(sha256, name, size, image_format, number),
            attributes=dict(sorted(attributes.items()))
            if attributes
            else None,  # PostgreSQL has its own order
            key=key,
            regions=regions and from_json(regions, scheme.region_names),
        )


def _exported_name(name: str, sha256: str, image_format: str, opaque: bool) -> str:
    name = images.export_name(name, image_format)
    return opaque_name(sha256, name) if opaque else name


class Released(Selection):
    """Nothing here may read what can change after a release, such as an image's name or the project's."""

    @cached_property
    def release(self) -> Release:
        version, releases = self.options.version, self.project.releases
        release = (releases if version is None else releases.filter(version=version)).first()
        if release is None and version is None:
            raise Refusal(_("The project has no release yet. Make one, or export another source."))
        if release is None:
            raise Refusal(_("The project has no release {version}.").format(version=version))
        release.check_not_revoked()
        if (self.options.fold or 0) > (folds := release.facts.get("folds") or 0):
            message = (
                _("Release {version} has only {count} folds.")
                if folds
                else _("Release {version} has no folds.")
            )
            raise Refusal(message.format(version=release.version, count=folds))
        return release

    def dataset(self) -> Dataset:
        release = self.release
        return Dataset(
            self.name,
            f"Release {release.version}, checksum {release.checksum}",
            self.scheme,
            release.sigmas,
            SPLITS,
            self._records,
            licence=release.facts.get("licence") or "",
            numbered=sum(counts["images"] for _name, counts in release.splits),
        )

    def items(self, split: str) -> QuerySet[ReleaseItem]:
        wanted, fold = Q(split=split), self.options.fold
        if fold and split != "test":
            wanted = Q(fold=fold) if split == "val" else Q(fold__isnull=False) & ~Q(fold=fold)
        return self.release.items.filter(wanted).order_by("image", "pk")

    def image_names(self, split: str, opaque: bool) -> dict[int, str]:
        """By the database's id, in the order of an export."""
        rows = self.items(split).values_list("image", "name", "image__sha256", "image__format")
        return {
            image: _exported_name(name, sha256, image_format, opaque)
            for image, name, sha256, image_format in rows.iterator(2000)
        }

    def training_size(self) -> tuple[int, int]:
        """Pictures, and their pixels before any are cut."""
        area = Cast("image__width", BigIntegerField()) * Cast("image__height", BigIntegerField())
        sums = self.items("train").aggregate(
            all=Count("pk"), images=Count("image", distinct=True), area=Sum(area)
        )
        count = sums["all" if self.options.crop else "images"]
        return count, (sums["area"] or 0) * count // max(sums["all"], 1)

    def records_of(self, ids: Sequence[int], numbered: bool = True) -> Iterator[Record]:
        """To number the images, it reads the whole release."""
        rows, scheme = ReleaseItem.objects.filter(pk__in=ids).order_by("image", "pk"), self.scheme
        fields = [*(f"image__{name}" for name in IMAGE_FIELDS), *ITEM_FIELDS]
        for key, image, mm_per_px, *row in rows.values_list("pk", "image", "mm_per_px", *fields):
            record = self._record(scheme, key, self._numbers[image] if numbered else 1, row)
            record.mm_per_px = mm_per_px
            yield record

    def _records(self, split: str) -> Iterator[Record]:
        for batch in self._batches(list(self.items(split).values_list("pk", flat=True))):
            yield from self.records_of(batch)

    @cached_property
    def _numbers(self) -> dict[int, int]:
        """Images' ids in COCO files: train, val, then test, whichever fold is chosen. `evaluate` relies on it."""
        pairs = sorted(self.release.items.values_list("split", "image").distinct(), key=_in_split_order)
        return {image: number for number, (_split, image) in enumerate(pairs, 1)}


def _in_split_order(pair: tuple[str, int]) -> tuple[int, int]:
    return SPLITS.index(pair[0]), pair[1]


class Live(Selection):
    def dataset(self) -> Dataset:
        model = self._predictor.name if self._predictor else ""
        what = {Source.CONSENSUS: "The current consensus", Source.ANNOTATIONS: "Every rater's own points"}
        description = (
            f"Predictions, model-labelled by {model}" if model else what[Source(self.options.source)]
        )
        licence = self.project.licence
        return Dataset(self.name, description, self.scheme, [], ["all"], self._records, licence, model)

    def refreshed(self, dataset: Dataset) -> Dataset:
        from annotate import consensus, ratings, twins  # a release's export has no need of them

        consent.find_copies_of_refused(self.project, self.progress)
        if self.options.source == Source.CONSENSUS:
            consensus.compute_consensus(self.project, self.progress)
            twins.catch_up(self.project, self.progress)
        if not any(rows.exists() for rows in self._kinds()):
            raise Refusal(_("There is nothing to export from this source yet."))
        return replace(dataset, sigmas=ratings.sigmas(self.project) if self.scheme.names else [])

    @cached_property
    def _predictor(self) -> Predictor | None:
        if self.options.source != Source.PREDICTIONS:
            return None
        name, predictors = (
            self.options.model,
            self.project.predictors.exclude(predicted=None).order_by("predicted"),
        )
        if predictor := (predictors.filter(name=name) if name else predictors).last():
            return predictor
        if name:
            raise Refusal(_("The project has no predictions by “{name}”.").format(name=name))
        raise Refusal(_("The project has no predictions yet."))

    def _kinds(self) -> list[QuerySet[Any]]:
        """A stickered photo goes out only with the raters' own points, and only under the lab's own names."""
        from annotate import consensus, twins

        if self._predictor:
            rows: QuerySet[Any] = self._predictor.predictions.all()
        elif self.options.source == Source.ANNOTATIONS:
            rows = Annotation.objects.filter(target__project=self.project, current=True)
        else:
            rows = consensus.of_project(self.project)
        if self.options.source != Source.ANNOTATIONS or self.options.opaque:
            rows = rows.filter(twins.NO_STICKERS)
        carried = [twins.released(self.project)] if self.options.source == Source.CONSENSUS else []
        return [self._allowed(kind) for kind in (rows, *carried)]

    def _allowed(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        rows = rows.exclude(consent.barred(self.project, at="target__image__"))
        return rows.filter(target__image__excluded=False).order_by("target__image", "target", "pk")

    def _records(self, _split: str) -> Iterator[Record]:
        for rows in self._kinds():
            yield from self._records_of(rows)

    def _records_of(self, rows: QuerySet[Any]) -> Iterator[Record]:
        scheme, image = self.scheme, "target__image__"
        own = {Source.ANNOTATIONS: ["rater__name", "round"], Source.PREDICTIONS: ["confidence"]}
        common = [*(image + name for name in (*IMAGE_FIELDS, "name")), "scheme_version", "points", "regions"]
        common += [
            f"{image}subject__code",
            "target__label",
            "target__box",
            "target__side",
            f"{image}attributes",
        ]
        fields = ["target", f"{image}mm_per_px_x", f"{image}mm_per_px_y", *common]
        fields += own.get(Source(self.options.source), [])
        for batch in self._batches(list(rows.values_list("pk", flat=True))):
            chosen = rows.model.objects.filter(pk__in=batch).order_by(*rows.query.order_by)
            for key, x, y, *row in chosen.values_list(*fields):
                record = self._record(scheme, key, 0, row[: len(common)])
                record.mm_per_px = scale(x, y, self.project.mm_per_px)
                self._sign(record, row[len(common) :])
                yield record

    def _sign(self, record: Record, own: Sequence[Any]) -> None:
        if self._predictor:
            record.model = self._predictor.name
            record.confidence = (
                np.array([own[0].get(name, np.nan) for name in record.names]) if own[0] else None
            )
        elif own:
            name, record.round = own
            record.rater = f"rater-{self.project.pseudonym(f'rater/{name}')}" if self.options.opaque else name
