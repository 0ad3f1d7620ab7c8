"""An indirect dataset: landmarks as COCO keypoints, and the rules that derive the acupoints from them."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from operator import attrgetter

import numpy as np

from acumark import catalogue, rules, schemes
from acumark.augment import move_points
from acumark.errors import Refusal
from acumark.exports import deriving, notes
from acumark.exports.preparing import with_points
from acumark.formats import coco
from acumark.formats.model import (
    NO_LANDMARKS,
    Dataset,
    Detector,
    Found,
    ImageFile,
    Record,
    TextFile,
    batched,
    given,
)
from acumark.i18n import gettext as _
from acumark.landmarks import BODIES
from acumark.oks import DEFAULT_SIGMA
from acumark.points import Array, placed
from acumark.schemes import Scheme

detects = True
FILE = "rules.json"
MOST_FITTED = 5000
"""Training targets that rules are fitted to. More would not move a few dozen weights."""


@dataclass(frozen=True)
class WithLandmarks(Dataset):
    """Its `essential` points are the landmarks, in their order."""

    placed_by: str = ""
    written: Mapping[str, Mapping[str, rules.Rule]] = field(default_factory=dict)


def check(dataset: Dataset) -> None:
    if len(own_landmarks(dataset.scheme)) < 2 and dataset.detector is None:
        raise _no_landmarks(dataset)


def _no_landmarks(dataset: Dataset) -> Refusal:
    if dataset.detector is None:
        message = _(
            "The experts placed no landmarks, and the detectors have not been downloaded. "
            "Ask a manager to make this export once."
        )
    else:
        message = _(
            "There are no landmarks to be had: the experts placed none, and no hand, face or body was detected "
            "under the points. Mark at least two landmarks on the Scheme page, as in hand-indirect, and have "
            "them placed."
        )
    return Refusal(message)


def own_landmarks(scheme: Scheme) -> list[str]:
    """Those that the scheme asks experts for: a body's usual ones first, and in their order."""
    candidates = []
    for body in BODIES.values():
        usual = schemes.load(body.usual).names
        is_whole = all(name in scheme.index for name in usual)
        candidates.append([name for name in usual if is_whole or name in scheme.landmarks])
    usual_first = max(candidates, key=len)
    # A few names that happen to be usual ones do not make a scheme of one's own a standard one.
    is_standard = 2 * len(usual_first) > len(scheme.landmarks)
    return list(dict.fromkeys([*usual_first, *scheme.landmarks] if is_standard else scheme.landmarks))


def prepare(dataset: Dataset) -> WithLandmarks:
    """The dataset with the experts' landmarks, or where most targets have none, with a detector's."""
    names = own_landmarks(dataset.scheme)
    share = _share_with_landmarks(dataset, names) if len(names) >= 2 else 0
    if share < 0.5 and dataset.detector and (body := dataset.detector.body()):
        result = _detected(dataset, dataset.detector, body, names)
    elif share >= 0.5 or (share and dataset.detector):  # not for want of a download, or exports would differ
        result = _placed(dataset, names)
    else:
        raise _no_landmarks(dataset)
    who = "experts" if result.placed_by == "experts" else f"a {result.placed_by}, and so model-labelled"
    remark = f"The keypoints are anatomical landmarks, placed by {who}. `{FILE}` gives the acupoints."
    written = deriving.written_rules(dataset.scheme, result.essential)
    return replace(result, written=written, remarks=[*dataset.remarks, remark])


def _share_with_landmarks(dataset: Dataset, names: Sequence[str]) -> float:
    rows = [dataset.scheme.index[name] for name in names]
    every = (record for split in dataset.splits for record in dataset.records(split))
    have = [placed(record.points[rows]).sum() >= 2 for record in every]
    return sum(have) / max(len(have), 1)


def _placed(dataset: Dataset, names: Sequence[str]) -> WithLandmarks:
    rows = [dataset.scheme.index[name] for name in names]

    def records(split: str) -> Iterator[Record]:
        for record in dataset.records(split):
            if placed(record.points[rows]).any():
                yield record
            else:
                dataset.left_out[record.image, record.target] = NO_LANDMARKS

    result = WithLandmarks(**vars(dataset), placed_by="model" if dataset.model else "experts")
    return replace(result, records=records, essential=names)


def _detected(dataset: Dataset, detector: Detector, body: str, unplaced: Sequence[str]) -> WithLandmarks:
    usual = schemes.load(BODIES[body].usual)
    names = [name for name in dataset.scheme.names if name not in usual.index and name not in unplaced]
    own, rows = with_points(dataset, names), [dataset.scheme.index[name] for name in names]
    scheme = replace(usual, points=usual.points + own.scheme.points, pairs=usual.pairs + own.scheme.pairs)

    def joined(record: Record, found: Found) -> Record:
        inside = move_points(found.points, np.eye(2, 3), record.size)
        points, side = np.vstack([inside, record.points[rows]]), record.side or found.side
        # The box is then drawn round all the points: one round the acupoints would cut off the fingers.
        return replace(record, names=scheme.names, points=points, side=side, box=None, confidence=None)

    def records(split: str) -> Iterator[Record]:
        for batch in batched(dataset.records(split)):
            for record, found in zip(batch, detector.find(batch), strict=True):
                if found:
                    yield joined(record, found)
                else:
                    dataset.left_out[record.image, record.target] = NO_LANDMARKS

    sigmas = [DEFAULT_SIGMA] * len(usual.names) + list(own.sigmas)
    result = WithLandmarks(**vars(own), placed_by="detector")
    return replace(result, scheme=scheme, sigmas=sigmas, records=records, essential=usual.names)


def write(dataset: Dataset) -> Iterator[TextFile | ImageFile]:
    whole = dataset if isinstance(dataset, WithLandmarks) else prepare(dataset)
    landmarks = with_points(whole, whole.essential).scheme
    # A landmark that is an acupoint too is its own rule.
    twofold = {name for name in landmarks.names if catalogue.read(name).candidates}
    acupoints = [name for name in whole.scheme.names if name in twofold or name not in landmarks.index]
    written = {**whole.written, **{name: {name: {"kind": "landmark", "at": name}} for name in twofold}}
    reader = _Reader(whole.scheme, landmarks, acupoints)
    train = reader.targets(whole.records(whole.splits[0]), MOST_FITTED)
    val = reader.targets(whole.records("val") if "val" in whole.splits else ())
    one_limb = reader.has_sides and deriving.is_one_limb(landmarks, acupoints, train)
    content = deriving.document(landmarks, acupoints, written, train, val, one_limb)
    if acupoints and not content["rules"]:
        raise Refusal(_("No training image has both landmarks and acupoints, so no rule can be fitted."))

    model = f"mediapipe-{landmarks.name}" if whole.placed_by == "detector" else whole.model

    def records(split: str) -> Iterator[Record]:
        for _target, group in groupby(whole.records(split), key=attrgetter("image", "target")):
            # Raters who share a target share its detection too.
            for record in islice(group, 1 if model else None):
                side = reader.side(record) if one_limb else record.side
                yield replace(record, side=side, model=model, rater="" if model else record.rater)

    marks = {"placed_by": [whole.placed_by] * len(landmarks.names)}
    yield from coco.write(with_points(replace(whole, records=records, model=model), whole.essential), marks)
    head = {"format": rules.FORMAT_VERSION, "fitted_on": whole.splits[0], "landmarks": landmarks.names}
    head |= marks | given(acupoints_model_labelled_by=whole.model)
    yield TextFile(FILE, [json.dumps(head | content | {"left_out": notes.left_out(whole)}, indent=1), "\n"])


class _Reader:
    """Takes records apart into landmarks and acupoints."""

    def __init__(self, scheme: Scheme, landmarks: Scheme, acupoints: Sequence[str]) -> None:
        self.landmarks, self.count = landmarks, len(scheme.names)
        self.rows = [[scheme.index[name] for name in names] for names in (landmarks.names, acupoints)]
        paired = any(name in acupoints for pair in scheme.all_pairs for name in pair)
        self.has_sides = bool(acupoints) and not paired and deriving.may_be_one_limb(landmarks, acupoints)

    def side(self, record: Record) -> str:
        landmarks, acupoints = (record.points[rows, :2] for rows in self.rows)
        return record.side or deriving.side_of(self.landmarks, landmarks, acupoints)

    def targets(self, records: Iterable[Record], most: float = np.inf) -> deriving.Targets:
        """Without augmented copies. Of more than `most`, an evenly spaced choice."""
        kept: list[tuple[Array, str, bool]] = []
        stride = 1
        for number, record in enumerate(r for r in records if not (r.picture and r.picture.change)):
            if number % stride == 0:
                subject = record.subject or (record.picture.key if record.picture else record.image)
                # Rounded as in the COCO files, so that those give the stated errors.
                kept.append(
                    (
                        record.points[:, :2].round(coco.DECIMALS),
                        subject,
                        self.has_sides and self.side(record) == "right",
                    )
                )
            if len(kept) > most:
                kept, stride = kept[::2], stride * 2
        xy = np.array([row[0] for row in kept]).reshape(-1, self.count, 2)
        numbers: dict[str, int] = {}
        groups = np.array([numbers.setdefault(row[1], len(numbers)) for row in kept], int)
        on_right = np.array([row[2] for row in kept], bool)
        return deriving.Targets(xy[:, self.rows[0]], xy[:, self.rows[1]], groups, on_right)
