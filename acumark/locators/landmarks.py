"""A locator for hands, faces and whole bodies, which places points by their detected landmarks.

All is learnt in a window laid over the landmarks, mirrored so that every hand has its thumb on the same side.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from acumark import landmarks
from acumark.landmarks import Detection
from acumark.locators import limbs
from acumark.locators.alignment import Aligned
from acumark.locators.base import Example, Progress, Proposal, pack, unpack
from acumark.locators.combination import Combination, fit_combination
from acumark.locators.descriptors import Picture, Places, Pose
from acumark.locators.detected import OnLandmarks
from acumark.locators.limbs import SIDES, Limb, Rows, marks_of
from acumark.locators.polisher import CELLS, FOLDS, Stage, fit_stage, usual_misses
from acumark.locators.postures import Postures, fit_postures
from acumark.points import Array, Pixels, placed
from acumark.schemes.model import Scheme

WEIGHTS = tuple(name for body in landmarks.BODIES.values() for name in body.weights)

WINDOW = 4
"""Its side, over the landmarks' root mean square radius."""
WIDEST = 1.2
"""Where the points spread over more windows than this, the polisher's window grows with them."""
DOUBTFUL_MISS = 2
"""A point that is expected to miss by this multiple of the usual miss gets a confidence of a half."""
STRANGE = 2
"""How fast the expected miss grows as the image looks stranger at a point."""
UNLIKE_SHAPE = 0.06
"""A distance of the landmarks from the nearest example's, as a share of the window, that is quite new."""


@dataclass(frozen=True)
class Landmarks(OnLandmarks):
    body: str
    count: int
    """Of the scheme's points."""
    rows: Rows
    """For a left limb and a right one, the scheme's row of each site that was learnt, or -1."""
    shapes: Places
    """The examples' landmarks, within their windows."""
    trust: Array
    zoom: float
    spread: Array
    """Each site's held-out miss, over that of all sites."""
    combination: Combination
    postures: Postures
    stages: Sequence[Stage]

    def propose(self, image: Pixels, found: Sequence[Detection]) -> list[Proposal]:
        picture, two_handed = Picture(image), (self.rows[0] != self.rows[1]).any()
        proposals = [proposal for one in found if (proposal := self._locate(image, picture, one))]
        return _pair_up(proposals) if two_handed else proposals

    def to_bytes(self) -> bytes:
        own = {name: getattr(self, name) for name in _PLAIN}
        stages = {field.name: [getattr(one, field.name) for one in self.stages] for field in fields(Stage)}
        staged = {f"stage_{name}": values for name, values in stages.items()}
        return pack(**own, **vars(self.combination), **vars(self.postures), **staged)

    def _locate(self, image: Pixels, picture: Picture, detection: Detection) -> Proposal | None:
        turned, shown = self.postures.nearest(detection)
        if turned > 1:
            return None
        pose = _lay_window(detection, self.shapes.mean(axis=0), self.trust)
        marks = pose.to_window(marks_of(detection))
        places, pose = self.combination.place(marks) / self.zoom, pose.moved(0, self.zoom)
        strangeness = np.zeros(len(places))
        for stage in self.stages:
            places, strange = stage.polish(picture, pose, places)
            strangeness += strange / len(self.stages)
        expected = self.spread + STRANGE * np.maximum(strangeness - 1, 0)
        rows = self.rows[int(detection.side == "right")]
        shown = shown & (rows >= 0)
        xy, confidence = np.full((self.count, 2), np.nan), np.zeros(self.count)
        xy[rows[shown]] = pose.to_image(places[shown]).view(float).reshape(-1, 2)
        confidence[rows[shown]] = 1 / (1 + (expected[shown] / DOUBTFUL_MISS) ** 2)
        inside = Proposal.within(image, xy, confidence, np.isin(np.arange(self.count), self.rows))
        if not placed(inside.points).any():
            return None
        unlike = np.average(np.abs(self.shapes - marks), axis=1, weights=self.trust).min() / UNLIKE_SHAPE
        novelty = 1 - np.exp(-(turned**2) - unlike**2 - max(strangeness[shown].mean() - 1, 0))
        return Proposal(inside.points, inside.confidence, detection.side, detection.box, float(novelty))


_PLAIN = ("body", "count", "rows", "shapes", "trust", "zoom", "spread")


def fit(examples: Sequence[Example], scheme: Scheme, seed: int, progress: Progress) -> Landmarks:
    body, found = limbs.body_shown(examples, scheme), list[Limb]()
    steps = len(examples) * (1 + len(CELLS))
    for done, example in enumerate(examples, 1):
        found += limbs.limbs(body, example, scheme)
        progress(done, steps)
    detections = [limb.detection for limb in found]
    known = np.isfinite([limb.places for limb in found]).any(axis=0)
    trust, poses = _align(detections)
    marks = np.array([pose.to_window(marks_of(one)) for pose, one in zip(poses, detections, strict=True)])
    points = np.array([pose.to_window(one.places[known]) for pose, one in zip(poses, found, strict=True)])
    combination = fit_combination(marks, points, trust)
    people = np.unique([limb.example.group for limb in found], return_inverse=True)[1]
    guesses = _held_out_guesses(combination, marks, points, trust, people % FOLDS)
    middle = guesses.mean(axis=0)
    zoom = max(1, np.ptp(middle.real) / WIDEST, np.ptp(middle.imag) / WIDEST)
    points, guesses = points / zoom, guesses / zoom
    aligned = [
        Aligned(Picture(limb.example.load()), pose.moved(0, zoom), shape)
        for limb, pose, shape in zip(found, poses, points, strict=True)
    ]
    rng, stages = np.random.default_rng(seed), list[Stage]()
    for cells in CELLS:
        stage, guesses = fit_stage(cells, aligned, guesses, people, rng)
        stages.append(stage)
        progress(len(examples) * (1 + len(stages)), steps)
    spread = usual_misses(points - guesses) if people.any() else np.ones(len(middle))
    rows = limbs.sites(body, scheme)[:, known][:: -1 if _photos_are_mirrored(found) else 1]
    postures = fit_postures(detections, np.isfinite(points))
    count, spread = len(scheme.points), spread / spread.mean()
    return Landmarks(body, count, rows, marks, trust, zoom, spread, combination, postures, stages)


def load(data: bytes) -> Landmarks:
    body, count, rows, shapes, trust, zoom, spread = unpack(data, *_PLAIN)
    combination = Combination(*unpack(data, "nearest", "weights"))
    postures = Postures(*unpack(data, "turns", "shown"))
    columns = unpack(data, *(f"stage_{field.name}" for field in fields(Stage)))
    stages = [Stage(*values) for values in zip(*columns, strict=True)]
    return Landmarks(
        str(body), int(count), rows, shapes, trust, float(zoom), spread, combination, postures, stages
    )


def _align(detections: Sequence[Detection]) -> tuple[Array, list[Pose]]:
    """How well each landmark was seen, and a window over each detection, by Procrustes analysis."""
    trust = np.mean([np.ones(len(one.xy)) if one.seen is None else one.seen for one in detections], axis=0)
    mean = Pose(0, 1, _mirrored(detections[0])).to_window(marks_of(detections[0]))
    for _ in range(3):
        poses = [_lay_window(one, mean, trust) for one in detections]
        mean = np.mean(
            [pose.to_window(marks_of(one)) for pose, one in zip(poses, detections, strict=True)], 0
        )
    return trust, poses


def _lay_window(detection: Detection, mean: Places, trust: Array) -> Pose:
    """Turned to fit the mean shape, and sized by the landmarks alone, so that no misfit can shrink it."""
    marks = marks_of(detection)
    pose = Pose(np.average(marks, weights=trust), 1, _mirrored(detection))
    spokes = pose.to_window(marks)
    size = WINDOW * np.average(np.abs(spokes) ** 2, weights=trust) ** 0.5
    return pose.moved(0, size * np.exp(1j * np.angle(np.vdot(mean * trust, spokes))))


def _mirrored(detection: Detection) -> bool:
    """A left back and a right palm have one outline, so this holds even where the side was misread."""
    return detection.body == "hand" and (detection.side == "left") != (detection.posture == "palm")


def _held_out_guesses(
    whole: Combination, marks: Places, points: Places, trust: Array, folds: NDArray[np.intp]
) -> Places:
    """Each example's points as placed without its fold, or with it where no other fold has the point."""
    guesses = whole.place(marks)
    for fold in np.unique(folds) if folds.any() else ():
        held = folds == fold
        without = fit_combination(marks[~held], points[~held], trust).place(marks[held])
        guesses[held] = np.where(np.isfinite(without), without, guesses[held])
    return guesses


def _photos_are_mirrored(found: Sequence[Limb]) -> bool:
    """Whether the names mostly give the other side than the detector does, as with a selfie camera."""
    agreed = [limb.named_side == limb.detection.side for limb in found if limb.named_side in SIDES]
    return sum(agreed) < len(agreed) / 2


def _pair_up(hands: Sequence[Proposal]) -> list[Proposal]:
    """Where the names tell left from right, one set of marks holds a hand of each side."""
    pairs: list[Proposal] = []
    for hand in hands:
        mate = next((number for number, one in enumerate(pairs) if one.side not in ("", hand.side)), None)
        if mate is None:
            pairs.append(hand)
        else:
            pairs[mate] = _joined(pairs[mate], hand)
    return pairs


def _joined(first: Proposal, second: Proposal) -> Proposal:
    own = placed(first.points)
    boxes = np.array([first.box, second.box])
    low, high = boxes[:, :2].min(axis=0), (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
    return Proposal(
        np.where(own[:, None], first.points, second.points),
        np.where(own, first.confidence, second.confidence),
        box=np.concatenate([low, high - low]).tolist(),
        novelty=max(first.novelty, second.novelty),
    )
