"""The last step of an import: store gathered points and regions as annotations or predictions."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext

import numpy as np
from django.db import transaction
from django.utils.translation import gettext as _

from acumark.errors import Skip
from acumark.points import to_bytes
from acumark.regions import from_json, to_json
from acumark.schemes import Scheme
from annotate import predictions
from annotate.annotations import lock_targets, note_change, raters_named, store_annotations
from annotate.models import Annotation, Prediction, Rater, unpack
from datasets.importing.gathering import UNNAMED, Entry, is_no_name
from datasets.importing.targets import Author, ImageTargets, Slot
from datasets.importing.work import Work, same
from projects.bulk import batches, update_rows
from projects.jobs.progress import Progress
from projects.models import Project, Target
from projects.models.images import opaque_label

News = list[tuple[Slot, Entry, Work]]


class PointImport:
    def __init__(self, project: Project, skips: list[Skip], dry_run: bool, predictions_only: bool) -> None:
        self.project, self.skips, self.dry_run, self.predictions_only = (
            project,
            skips,
            dry_run,
            predictions_only,
        )
        self.annotations = self.revised = self.predictions = self.targets = 0
        self._confidences: dict[tuple[int, str], dict[str, float] | None] = {}

    def run(self, entries: Sequence[Entry], scheme: Scheme, progress: Progress) -> None:
        self._scheme = scheme
        if not self.dry_run:
            self._raters = raters_named(self.project, (e.record.rater for e in entries if not e.record.model))
            models = dict.fromkeys(entry.record.model for entry in entries if entry.record.model)
            self._models = {
                name: predictions.outside_model(self.project, name, self.predictions_only) for name in models
            }
        by_image = defaultdict(list)
        for entry in entries:
            by_image[entry.sha256].append(entry)
        for batch in batches(by_image, 200):
            with nullcontext() if self.dry_run else transaction.atomic():
                slots = self._load(batch)
                for sha256 in batch:
                    self._restore_labels(by_image[sha256], slots[sha256])
                    ImageTargets(slots[sha256], self.skips, not self.predictions_only).place_all(
                        by_image[sha256]
                    )
                self._finish([slot for found in slots.values() for slot in found])
            progress.advance(sum(len(by_image[sha256]) for sha256 in batch))
        if not self.dry_run:  # their points may all have gone to named raters
            nameless = [rater.pk for name, rater in self._raters.items() if is_no_name(name)]
            Rater.objects.filter(pk__in=nameless, user=None, annotations=None).delete()

    def _restore_labels(self, entries: Sequence[Entry], slots: Sequence[Slot]) -> None:
        """Predictions on an opaque export name their targets as that did."""
        if named := [entry.record for entry in entries if entry.record.model and entry.record.target]:
            labels = {opaque_label(self.project, slot.target.label): slot.target.label for slot in slots}
            for record in named:
                record.target = labels.get(record.target, record.target)

    def _load(self, hashes: Sequence[str]) -> dict[str, list[Slot]]:
        """The images' targets with all that they hold. In a dry run, a new image has the one it would get."""
        images = dict(self.project.images.filter(sha256__in=hashes).values_list("pk", "sha256"))
        targets = Target.objects.filter(image__in=images).order_by("pk")
        if not self.dry_run:
            lock_targets(targets.values_list("pk", flat=True))
        slots = {target.pk: Slot(target) for target in targets}
        stored = ("points", "scheme_version", "regions")
        rows = Annotation.objects.filter(target__image__in=images).order_by("revision")
        for pk, rater, round_, *marks in rows.values_list("target", "rater__name", "round", *stored):
            slots[pk].history[rater.casefold(), round_, ""].append(self._work(*marks))
        self._confidences = {}
        predicted = Prediction.objects.filter(target__image__in=images, predictor__file="")
        for pk, model, confidence, *marks in predicted.values_list(
            "target", "predictor__name", "confidence", *stored
        ):
            slots[pk].history["", 1, model].append(self._work(*marks))
            self._confidences[pk, model] = confidence
        by_image = defaultdict(list)
        for slot in slots.values():
            by_image[images[slot.target.image_id]].append(slot)
        return {sha256: by_image[sha256] or [Slot(Target(pk=0))] for sha256 in hashes}

    def _work(self, points: bytes, version: int, regions: dict[str, list[list[float]]] | None) -> Work:
        scheme = self._scheme
        return Work(scheme, unpack(points, version, scheme), from_json(regions, scheme.region_names))

    def _finish(self, slots: list[Slot]) -> None:
        annotations: News = []
        predicted: News = []
        for slot in slots:
            # Named raters first, so that a nameless copy of their points is known for one.
            for entry in sorted(slot.arrivals.values(), key=lambda entry: entry.nameless):
                if not entry.record.model:
                    if (
                        not self._has_other_name(slot, entry)
                        and (work := self._revised(slot, entry)) is not None
                    ):
                        annotations.append((slot, entry, work))
                elif (work := self._predicted(slot, entry)) and self._may_replace(slot, entry):
                    predicted.append((slot, entry, work))
        revised = sum(bool(slot.history[entry.author]) for slot, entry, _work in annotations)
        new_targets = [slot.target for slot in slots if slot.target.pk is None]
        self.annotations += len(annotations) - revised
        self.revised += revised
        self.predictions += len(predicted)
        self.targets += len(new_targets)
        if not self.dry_run:
            update_rows(
                [slot.target for slot in slots if slot.changed and slot.target.pk], ["label", "box", "side"]
            )
            Target.objects.bulk_create(new_targets)
            self._store_annotations(annotations)
            self._store_predictions(predicted)

    def _has_other_name(self, slot: Slot, entry: Entry) -> bool:
        """The same points with and without a rater's name are one annotation, which gets the name."""
        if slot.history[entry.author] or entry.work.is_empty:
            return False
        name, round_, _model = entry.author
        work = entry.work.completed()
        for author in {*slot.history, *slot.arrivals}:
            if author == entry.author or author[1:] != (round_, ""):
                continue
            other = author[0]
            if entry.nameless and other != UNNAMED:
                if any(work.is_in(theirs.completed()) for theirs in slot.work_of(author)):
                    return True
                continue
            has_less_name = other == UNNAMED or (is_no_name(other) and not is_no_name(name))
            newest = [theirs.completed() for theirs in slot.history[author][-1:] if not theirs.is_empty]
            if has_less_name and any(work.is_in(theirs) or theirs.is_in(work) for theirs in newest):
                self._hand_over(slot, author, entry.author)
                return True
        return False

    def _hand_over(self, slot: Slot, old: Author, new: Author) -> None:
        slot.history[new] = slot.history.pop(old)
        self.revised += 1
        if not self.dry_run:
            rows = Annotation.objects.filter(target=slot.target, rater__name__iexact=old[0], round=old[1])
            rows.update(rater=self._raters[new[0]])
            note_change([slot.target.pk])

    def _revised(self, slot: Slot, entry: Entry) -> Work | None:
        """The file's marks over the newest revision; None if they bring nothing new."""
        work, revisions = entry.work, slot.history[entry.author]
        if not revisions:
            return work.completed()
        if any(map(work.is_in, revisions)):
            return None
        if work.changes(revisions[-1]):
            if entry.nameless or entry.author[0] == UNNAMED:
                cause = _("The image has other points from an unnamed rater. Name this file's rater.")
                self.skips.append(entry.skip(cause))
                return None
            if not self._may_replace(slot, entry):
                return None
        return work.over(revisions[-1])

    def _may_replace(self, slot: Slot, entry: Entry) -> bool:
        if not (entry.record.doubtful and slot.history[entry.author]):
            return True
        cause = _(
            "An image of this name in another folder has other points, which were kept. "
            "If it is the one meant, give its path, or import the file from beside it."
        )
        self.skips.append(entry.skip(cause))
        return False

    def _predicted(self, slot: Slot, entry: Entry) -> Work | None:
        """None if it brings nothing new."""
        record, history = entry.record, slot.history[entry.author]
        if not history:
            return entry.work
        work = entry.work.replacing(earlier := history[-1])
        scores = self._confidences.get((slot.target.pk, record.model)) or {}
        stored = np.array([scores.get(name, np.nan) for name in record.names])
        if not entry.work.has_points:
            record.confidence = stored
        is_rescored = record.confidence is not None and not same(record.confidence, stored)
        return work if is_rescored or not (work.is_in(earlier) and earlier.is_in(work)) else None

    def _store_annotations(self, news: News) -> None:
        store_annotations(
            [
                Annotation(
                    target_id=slot.target.pk,
                    rater_id=self._raters[entry.author[0]].pk,
                    round=entry.record.round,
                    revision=len(slot.history[entry.author]) + 1,
                    scheme_version_id=self.project.scheme_version_id or 0,
                    points=to_bytes(work.points),
                    regions=to_json(work.regions),
                )
                for slot, entry, work in news
            ]
        )

    def _store_predictions(self, news: News) -> None:
        version_id = self.project.scheme_version_id or 0
        predictions.store_predictions(
            [
                predictions.prediction(
                    self._models[entry.record.model],
                    slot.target.pk,
                    version_id,
                    work.points,
                    entry.record.confidence,
                    regions=work.regions,
                )
                for slot, entry, work in news
            ]
        )
