"""What is exported, as the formats' neutral model."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from acumark import images, splits
from acumark.errors import Refusal
from acumark.formats.model import Dataset, Record
from acumark.schemes import Scheme
from annotate import consensus, ratings
from annotate.models import Annotation, Predictor, unpack
from datasets.models import Release, Source
from projects.jobs.progress import Progress
from projects.models import Project
from projects.models.images import opaque_label, opaque_name, scale, stored_path

IMAGE_FIELDS = ("sha256", "name", "width", "height", "format")


@dataclass
class Selection:
    project: Project
    source: str
    opaque: bool = False
    release: Release | None = None
    predictor: Predictor | None = None
    stored: dict[str, str] = field(default_factory=dict)
    """Where each image that a record has named is stored."""

    @classmethod
    def of(cls, project: Project, source: str, version: int | None, model: str, opaque: bool) -> "Selection":
        if version is not None and source != Source.RELEASE:
            raise Refusal(_("Only a release has a version."))
        if model and source != Source.PREDICTIONS:
            raise Refusal(_("Only predictions have a model."))
        release = _release(project, version) if source == Source.RELEASE else None
        predictor = _predictor(project, model) if source == Source.PREDICTIONS else None
        return cls(project, source, opaque, release, predictor)

    @property
    def name(self) -> str:
        return f"{self.project.slug}-" + (f"v{self.release.version}" if self.release else self.source)

    def dataset(self, progress: Progress) -> Dataset:
        if release := self.release:
            description = f"{self.project.slug}, release {release.version}, checksum {release.checksum}"
            scheme = release.scheme_version.scheme
            return Dataset(self.name, description, scheme, release.sigmas, splits.SPLITS, self._released)
        scheme = self.project.scheme
        if self.source == Source.CONSENSUS:
            consensus.compute_consensus(self.project, progress)
        if not self._live_rows().exists():
            raise Refusal(_("There is nothing to export from this source yet."))
        what = f"model-labelled by {self.predictor.name}" if self.predictor else self.source
        sigmas = ratings.sigmas(self.project)
        return Dataset(self.name, f"{self.project.slug}, {what}", scheme, sigmas, ["all"], self._live)

    def _released(self, split: str) -> Iterator[Record]:
        assert self.release
        scheme = self.release.scheme_version.scheme
        items = self.release.items.filter(split=split).order_by("image", "label")
        fields = ["scheme_version", "points", "subject", "label", "box", "side", "mm_per_px"]
        for *row, mm_per_px in items.values_list(
            *(f"image__{name}" for name in IMAGE_FIELDS), *fields
        ).iterator(2000):
            record = self._record(scheme, *row)
            record.mm_per_px = mm_per_px
            yield record

    def _live_rows(self) -> QuerySet[Any]:
        if self.predictor:
            rows: QuerySet[Any] = self.predictor.predictions.all()
        elif self.source == Source.ANNOTATIONS:
            rows = Annotation.objects.filter(target__project=self.project, current=True)
        else:
            rows = consensus.of_project(self.project)
        return rows.filter(target__image__excluded=False)

    def _live(self, _split: str) -> Iterator[Record]:
        scheme, image = self.project.scheme, "target__image"
        own = {Source.ANNOTATIONS: ["rater__name", "round"], Source.PREDICTIONS: ["confidence"]}.get(
            Source(self.source), []
        )
        common = [
            *(f"{image}__{name}" for name in IMAGE_FIELDS),
            "scheme_version",
            "points",
            f"{image}__subject__code",
        ]
        common += ["target__label", "target__box", "target__side"]
        rows = self._live_rows().order_by(image, "target__label", "pk")
        for row in rows.values_list(*common, f"{image}__mm_per_px_x", f"{image}__mm_per_px_y", *own).iterator(
            2000
        ):
            record = self._record(scheme, *row[: len(common)])
            x, y, *extra = row[len(common) :]
            record.mm_per_px = scale(x, y, self.project.mm_per_px)
            if self.predictor:
                record.model = self.predictor.name
                record.confidence = (
                    np.array([extra[0].get(name, np.nan) for name in scheme.names]) if extra[0] else None
                )
            elif extra:
                record.rater, record.round = extra
            yield record

    def _record(self, scheme: Scheme, *row: Any) -> Record:
        sha256, name, width, height, image_format, version, points, subject, label, box, side = row
        name = images.export_name(name, image_format)
        if self.opaque:
            name, subject = opaque_name(sha256, name), subject and self.project.pseudonym(subject)
            label = opaque_label(self.project, label)
        self.stored[name] = stored_path(self.project.pk, sha256)
        array = unpack(points, version, scheme)
        return Record(
            name, scheme.names, array, label, subject=subject or "", size=(width, height), box=box, side=side
        )


def _release(project: Project, version: int | None) -> Release:
    releases = project.releases.all() if version is None else project.releases.filter(version=version)
    if release := releases.first():
        return release
    if version is None:
        raise Refusal(_("The project has no release yet. Make one, or export another source."))
    raise Refusal(_("The project has no release {version}.").format(version=version))


def _predictor(project: Project, name: str) -> Predictor:
    predictors = project.predictors.exclude(predicted=None).order_by("predicted")
    if predictor := (predictors.filter(name=name) if name else predictors).last():
        return predictor
    if name:
        raise Refusal(_("The project has no predictions by “{name}”.").format(name=name))
    raise Refusal(_("The project has no predictions yet."))
