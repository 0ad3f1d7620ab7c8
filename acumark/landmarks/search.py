"""Looks for a body in one view of an image after another, and settles each find on its own landmarks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from acumark.landmarks import readers
from acumark.landmarks.detection import Detection
from acumark.landmarks.detectors import FAR_FACE, NEAR_FACE, PALM, PERSON, Candidate, Detector
from acumark.landmarks.network import Canvas, Places, Window, places
from acumark.landmarks.readers import Reading
from acumark.points import Pixels

LEAST_PRESENCE, LEAST_SETTLED = 0.5, 0.8
"""To go on reading, and to be kept: above MediaPipe's own bar, since more looks give more chances to err."""
MOST_READINGS = 4
WELL_FRAMED = 0.2
"""How far a window may be from the one that its landmarks call for, as a share of its side."""
SAME = 0.08
"""The mean distance, as a share of the window, within which two sets of landmarks are one find."""


@dataclass(frozen=True)
class Look:
    detector: Detector
    zoom: float = 1
    degrees: float = 0
    towards: complex = 0
    """Where a zoomed view lies: -1 - 1j is the top-left corner, and 1 + 1j the opposite one."""
    least_score: float = 0.5

    def candidates(self, canvas: Canvas) -> list[Candidate]:
        side = max(canvas.size.real, canvas.size.imag) / self.zoom
        slack = max(canvas.size.real - side, 0), max(canvas.size.imag - side, 0)
        centre = (canvas.size + complex(slack[0] * self.towards.real, slack[1] * self.towards.imag)) / 2
        view = Window(centre, side * np.exp(1j * np.radians(self.degrees)))
        return self.detector.candidates(canvas, view, self.least_score)


@dataclass(frozen=True)
class Plan:
    read: Callable[[Canvas, Window], Reading]
    window: Callable[[Places], Window]
    rounds: Sequence[Sequence[Look]]
    """The search ends with the first round that finds something, so ordinary images stay cheap."""


def _corners(detector: Detector) -> list[Look]:
    return [Look(detector, 1.75, towards=corner) for corner in (-1 - 1j, 1 - 1j, -1 + 1j, 1 + 1j)]


PLANS = {
    "hand": Plan(
        readers.read_hand,
        readers.hand_window,
        [[Look(PALM), Look(PALM, 0.8, 180)], [Look(PALM, 0.55, 90)], [Look(PALM, 0.4, 270)], _corners(PALM)],
    ),
    "face": Plan(
        readers.read_face,
        readers.face_window,
        [
            # Every way up at once, since a face upside down also passes, less surely, for an upright one.
            [Look(FAR_FACE), *(Look(NEAR_FACE, 1, degrees) for degrees in (0, 90, 180, 270))],
            [Look(NEAR_FACE, 0.5), *(Look(FAR_FACE, 0.8, degrees) for degrees in (90, 180, 270))],
            _corners(FAR_FACE),
        ],
    ),
    "body": Plan(
        readers.read_body,
        readers.body_window,
        # The landmark network sees a body in almost anything, so the detector alone must be sure.
        [
            [Look(PERSON, least_score=0.6)],
            [Look(PERSON, 0.7, degrees, least_score=0.85) for degrees in (0, 90, 180, 270)],
        ],
    ),
}


def find(body: str, image: Pixels, most: int, hints: Sequence[Detection]) -> list[Detection]:
    canvas, plan = Canvas(image), PLANS[body]
    found = follow(hints, canvas)
    if not hints or len(found) < len(hints):
        for looks in plan.rounds:
            candidates = [one for look in looks for one in look.candidates(canvas)]
            for candidate in sorted(candidates, key=lambda one: -one.score)[: 4 * most + 4]:
                if len(found) < most and not any(_covers(candidate.window, one) for one in found):
                    _add(found, _settle(body, canvas, candidate.window))
            if found:
                break
    return sorted(found, key=_clearness, reverse=True)[:most]


def follow(previous: Sequence[Detection], canvas: Canvas) -> list[Detection]:
    found: list[Detection] = []
    for one in previous:
        _add(found, _settle(one.body, canvas, _window(one)))
    return found


def _clearness(one: Detection) -> float:
    """Scores are all near 1, so size decides: the subject comes before a bystander."""
    return one.score * abs(_window(one).side) ** 0.5


def _window(one: Detection) -> Window:
    return PLANS[one.body].window(places(one.xy))


def _near(window: Window, other: Window) -> bool:
    apart = max(abs(window.centre - other.centre), abs(window.side - other.side))
    return apart < WELL_FRAMED * abs(other.side)


def _covers(window: Window, one: Detection) -> bool:
    """Whether a window shows what was found already, whichever way up."""
    own = _window(one)
    return _near(Window(window.centre, abs(window.side)), Window(own.centre, abs(own.side)))


def _add(found: list[Detection], new: Detection | None) -> None:
    """Of two readings of the same thing, keep the earlier unless the later is clearly better."""
    if new is None:
        return
    for number, old in enumerate(found):
        if old.body == new.body and _same(old, new):
            found[number] = new if new.score > old.score + 0.05 else old
            return
    found.append(new)


def _same(one: Detection, other: Detection) -> bool:
    # By the nearest landmark, whatever its name, so that a reading upside down is caught too.
    gaps = np.abs(places(one.xy)[:, None] - places(other.xy))
    side = max(abs(_window(one).side), abs(_window(other).side))
    return bool(min(gaps.min(axis=0).mean(), gaps.min(axis=1).mean()) < SAME * side)


def _settle(body: str, canvas: Canvas, window: Window) -> Detection | None:
    """Read again in the window that the landmarks call for, until two readings were well framed."""
    plan, framed, rights = PLANS[body], [], []
    for number in range(MOST_READINGS):
        # A hand reads the same in a mirror, and the mean of both ways is steadier, in its side above all.
        reading = plan.read(canvas, replace(window, mirrored=body == "hand" and number % 2 == 1))
        called_for = plan.window(reading.places)
        if not reading.presence >= LEAST_PRESENCE or abs(called_for.side) < 1:
            break
        rights.append(reading.right)
        if _near(window, called_for):
            framed.append(reading)
        if len(framed) == 2:
            break
        window = called_for
    found = _mean(body, framed, float(np.mean(rights))) if framed else None
    return found if found and found.score >= LEAST_SETTLED else None


def _mean(body: str, readings: Sequence[Reading], right: float) -> Detection:
    marks, depth, presence = (
        np.mean([getattr(one, field) for one in readings], axis=0)
        for field in ("places", "depth", "presence")
    )
    side = "" if body != "hand" else "right" if right > 0.5 else "left"
    xy = np.column_stack([marks.real, marks.imag])
    return Detection(body, xy, depth, float(presence), side, readings[-1].seen)
