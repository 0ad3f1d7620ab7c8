"""The last step of an import: store gathered points as annotations or predictions."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import groupby

import numpy as np
from django.db import transaction
from django.utils.translation import gettext as _

from acumark.errors import Skip
from acumark.points import ABSENT, UNASKED, Array, to_bytes
from annotate import predictions
from annotate.annotations import lock_targets, raters_named, store_annotations
from annotate.models import Annotation
from datasets.importing.gathering import Gathered, Key
from projects.bulk import batches
from projects.jobs.progress import Progress
from projects.models import Project, Target

UNNAMED = "unnamed"
"""The rater of a file that names none."""
SAME_WITHIN = 1e-3

Entries = list[tuple[Key, Gathered]]
Placed = list[tuple[int, Key, Gathered]]


class PointImport:
    def __init__(self, project: Project, skips: list[Skip]) -> None:
        self.project, self.skips = project, skips
        self.annotations = self.predictions = 0

    def run(self, gathered: Mapping[Key, Gathered], progress: Progress) -> None:
        self._raters = raters_named(
            self.project, (e.rater or UNNAMED for k, e in gathered.items() if not k.model)
        )
        models = dict.fromkeys(key.model for key in gathered if key.model)
        self._models = {name: predictions.outside_model(self.project, name) for name in models}
        in_order = sorted(gathered.items(), key=lambda item: item[0].image_id)
        by_image = (list(entries) for _image, entries in groupby(in_order, lambda item: item[0].image_id))
        for batch in batches(by_image, 200):
            with transaction.atomic():
                placed = self._find_targets(batch)
                self._store_annotations([item for item in placed if not item[1].model])
                self._store_predictions([item for item in placed if item[1].model])
            progress.advance(sum(map(len, batch)))

    def _find_targets(self, batch: list[Entries]) -> Placed:
        targets: dict[int, dict[str, Target]] = defaultdict(dict)
        for target in Target.objects.filter(image__in=[entries[0][0].image_id for entries in batch]):
            targets[target.image_id][target.label] = target
        placed: Placed = []
        for entries in batch:
            image_id = entries[0][0].image_id
            known = targets[image_id]
            # A prediction is about the project's targets; it makes none.
            self._add_targets(image_id, known, [key.target for key, _entry in entries if not key.model])
            for key, entry in entries:
                label = key.target or (next(iter(known)) if len(known) == 1 else "")
                if label in known:
                    placed.append((known[label].pk, key, entry))
                else:
                    message = _("Say which of the image's targets is meant, in a column “target”: {labels}.")
                    self.skips.append(Skip(entry.file, message.format(labels=", ".join(known)), entry.row))
        return placed

    def _add_targets(self, image_id: int, known: dict[str, Target], labels: list[str]) -> None:
        for label in dict.fromkeys(label for label in labels if label and label not in known):
            first = known.get(Target.FIRST)
            if (
                first
                and len(known) == 1
                and not (first.rater_count or first.box or {"", Target.FIRST} & set(labels))
            ):
                # The target that every image starts with takes the file's name for it.
                first.label, known[label] = label, known.pop(Target.FIRST)
                first.save(update_fields=["label"])
            else:
                known[label] = Target.objects.create(project=self.project, image_id=image_id, label=label)

    def _store_annotations(self, placed: Placed) -> None:
        target_ids = {target_id for target_id, _key, _entry in placed}
        lock_targets(target_ids)
        scheme = self.project.scheme
        history: dict[tuple[int, int, int], list[Array]] = defaultdict(list)
        for row in Annotation.objects.filter(target__in=target_ids).order_by("revision"):
            history[row.target_id, row.rater_id, row.round].append(row.array(scheme))
        new: dict[tuple[int, int, int], Annotation] = {}
        for target_id, key, entry in placed:
            identity = target_id, self._raters[key.rater or UNNAMED].pk, key.round
            revisions = history[identity]
            if (points := self._revised(entry, revisions)) is None:
                continue
            if identity in new:  # the same target under two labels: still one revision
                revisions.pop()
            revisions.append(points)
            new[identity] = Annotation(
                **dict(zip(("target_id", "rater_id", "round"), identity, strict=True)),
                revision=len(revisions),
                scheme_version_id=self.project.scheme_version_id or 0,
                points=to_bytes(points),
            )
        store_annotations(list(new.values()))
        self.annotations += len(new)

    def _revised(self, entry: Gathered, revisions: list[Array]) -> Array | None:
        """The file's points over the newest revision; None if they bring nothing new."""
        given = entry.points[:, 2] != UNASKED
        if not revisions:
            return _complete(entry.points)
        if any(_same(entry.points[given], revision[given]) for revision in revisions):
            return None
        both = given & (revisions[-1][:, 2] > ABSENT)
        if not entry.rater and not _same(entry.points[both], revisions[-1][both]):
            cause = _("The image has other points from an unnamed rater. Name this file's rater.")
            self.skips.append(Skip(entry.file, cause, entry.row))
            return None
        return np.where(given[:, None], entry.points, revisions[-1])

    def _store_predictions(self, placed: Placed) -> None:
        version_id = self.project.scheme_version_id or 0
        rows = {
            (target_id, key.model): predictions.prediction(
                self._models[key.model], target_id, version_id, _complete(entry.points), entry.confidence
            )
            for target_id, key, entry in placed
        }
        predictions.store_predictions(list(rows.values()))
        self.predictions += len(rows)


def _complete(points: Array) -> Array:
    """A point that has no row is absent."""
    return np.column_stack([points[:, :2], np.maximum(points[:, 2], ABSENT)])


def _same(first: Array, second: Array) -> bool:
    return bool(np.allclose(first, second, rtol=0, atol=SAME_WITHIN, equal_nan=True))
