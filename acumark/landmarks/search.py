"""Looks for a body in one view of an image after another, and settles each find on its own landmarks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from acumark.landmarks import readers
from acumark.landmarks.detection import Detection
from acumark.landmarks.detectors import FAR_FACE, NEAR_FACE, PALM, PERSON, Detector
from acumark.landmarks.network import Canvas, Places, Window, places
from acumark.landmarks.readers import Reading
from acumark.points import Pixels

LEAST_CANDIDATE = 0.5
LEAST_PRESENCE = 0.5


@dataclass(frozen=True)
class Look:
    detector: Detector
    zoom: float = 1
    degrees: float = 0

    def view(self, canvas: Canvas) -> Window:
        side = max(canvas.size.real, canvas.size.imag) / self.zoom
        return Window(canvas.size / 2, side * np.exp(1j * np.radians(self.degrees)))


@dataclass(frozen=True)
class Plan:
    read: Callable[[Canvas, Window], Reading]
    window: Callable[[Places], Window]
    rounds: Sequence[Sequence[Look]]


PLANS = {
    "hand": Plan(
        readers.read_hand,
        readers.hand_window,
        [[Look(PALM)], [Look(PALM, 0.6, 180)], [Look(PALM, 0.8, 90)], [Look(PALM, 0.8, 270)]],
    ),
    "face": Plan(
        readers.read_face,
        readers.face_window,
        [[Look(NEAR_FACE), Look(FAR_FACE)], *([Look(NEAR_FACE, 0.8, turn)] for turn in (90, 180, 270))],
    ),
    "body": Plan(readers.read_body, readers.body_window, [[Look(PERSON, 1, turn)] for turn in (0, 90, 270)]),
}


def find(body: str, image: Pixels, most: int, hints: Sequence[Detection]) -> list[Detection]:
    canvas, plan = Canvas(image), PLANS[body]
    found = follow(hints, canvas)
    if found and len(found) == len(hints):
        return found[:most]
    for looks in plan.rounds:
        for look in looks:
            for candidate in look.detector.candidates(canvas, look.view(canvas), LEAST_CANDIDATE):
                if len(found) < most and not any(_same(candidate.window, one) for one in found):
                    found += _settle(body, canvas, candidate.window)
        if found:
            break
    return sorted(found, key=lambda one: -one.score)


def follow(previous: Sequence[Detection], canvas: Canvas) -> list[Detection]:
    return [new for one in previous for new in _settle(one.body, canvas, _window(one))]


def _window(one: Detection) -> Window:
    return PLANS[one.body].window(places(one.xy))


def _same(window: Window, one: Detection) -> bool:
    other = _window(one)
    return abs(window.centre - other.centre) < 0.2 * abs(other.side)


def _settle(body: str, canvas: Canvas, window: Window) -> list[Detection]:
    plan = PLANS[body]
    for _ in range(2):
        reading = plan.read(canvas, window)
        if reading.presence < LEAST_PRESENCE:
            return []
        window = replace(plan.window(reading.places))
    xy = np.column_stack([reading.places.real, reading.places.imag])
    side = "" if body != "hand" else "right" if reading.right > 0.5 else "left"
    return [Detection(body, xy, reading.depth, reading.presence, side, reading.seen)]
