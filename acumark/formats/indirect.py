"""An indirect dataset: landmarks as COCO keypoints, and the rules that derive the acupoints from them."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from acumark import rules
from acumark.errors import Refusal
from acumark.formats import coco
from acumark.formats.model import Dataset, ImageFile, Record, TextFile
from acumark.i18n import gettext as _
from acumark.points import Array
from acumark.ratings import lengths
from acumark.schemes import Scheme


def check(scheme: Scheme) -> None:
    if len(scheme.landmarks) < 2 or len(scheme.landmarks) == len(scheme.names):
        message = _(
            "An indirect dataset needs acupoints and at least two landmarks, as in the scheme hand-indirect. "
            "Mark landmarks on the Scheme page, have them placed, and make a new release."
        )
        raise Refusal(message)


def write(dataset: Dataset) -> Iterator[TextFile | ImageFile]:
    scheme = dataset.scheme
    check(scheme)
    columns = [scheme.index[name] for name in scheme.landmarks]
    yield TextFile("rules.json", [json.dumps(_rules(dataset, columns), indent=1) + "\n"])

    def records(split: str) -> Iterator[Record]:
        for record in dataset.records(split):
            confidence = None if record.confidence is None else record.confidence[columns]
            points, box = record.points[columns], record.bounding_box()
            yield replace(record, names=scheme.landmarks, points=points, confidence=confidence, box=box)

    lines = tuple(line for line in scheme.lines if set(line) <= set(scheme.landmarks))
    landmarks = Scheme(tuple(scheme.points[column] for column in columns), scheme.name, lines=lines)
    sigmas = [dataset.sigmas[column] for column in columns]
    yield from coco.write(replace(dataset, scheme=landmarks, sigmas=sigmas, records=records))


def _rules(dataset: Dataset, columns: list[int]) -> dict[str, Any]:
    scheme, fitted_on = dataset.scheme, dataset.splits[0]
    train, val = _coordinates(dataset, fitted_on), _coordinates(dataset, "val")
    acupoints = [name for name in scheme.names if name not in scheme.landmarks]
    fits = {
        name: rules.fit(scheme.landmarks, train[:, columns], train[:, scheme.index[name]])
        for name in acupoints
    }
    fitted = {name: rule for name, rule in fits.items() if rule}
    if not fitted:
        raise Refusal(_("No training image has both landmarks and acupoints, so no rule can be fitted."))
    for name, derived in rules.derive(fitted, scheme.landmarks, val[:, columns]).items():
        errors = lengths(derived - val[:, scheme.index[name]])
        errors = errors[~np.isnan(errors)]
        fitted[name]["val_error_px"] = round(float(errors.mean()), 4) if len(errors) else None
    return {
        "format": rules.FORMAT_VERSION,
        "fitted_on": fitted_on,
        "landmarks": scheme.landmarks,
        "rules": fitted,
        "without_rule": [name for name in acupoints if name not in fitted],
    }


def _coordinates(dataset: Dataset, split: str) -> Array:
    records = dataset.records(split) if split in dataset.splits else ()
    return np.array([record.points[:, :2] for record in records]).reshape(-1, len(dataset.scheme.names), 2)
