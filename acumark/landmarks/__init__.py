"""Landmarks of hands, faces and bodies, by Google's MediaPipe models. Importing this loads no model."""

from collections.abc import Sequence
from importlib.util import find_spec

from acumark import weights
from acumark.i18n import gettext as _
from acumark.landmarks.bodies import BODIES, Body
from acumark.landmarks.detection import Detection
from acumark.points import Pixels

__all__ = ["BODIES", "Body", "Detection", "at_hand", "detect", "prepare", "track"]

RUNTIME = "ai_edge_litert"


def detect(body: str, image: Pixels, most: int = 4, hints: Sequence[Detection] = ()) -> list[Detection]:
    """The hands, faces or bodies in an RGB image, the clearest first. Safe to call from several threads.

    `hints` are those of a video's previous frame. If all are found again, the image is not searched, which
    is faster but misses a newcomer. Raises `weights.Unavailable` where the models cannot be had.
    """
    prepare(body)
    from acumark.landmarks import search  # loads OpenCV and the runtime

    return search.find(body, image, most, hints)


def track(previous: Sequence[Detection], image: Pixels) -> list[Detection]:
    """Follow detections into a video's next frame, in their order and without those that were lost."""
    from acumark.landmarks import search

    return search.follow(previous, search.Canvas(image))


def prepare(body: str) -> None:
    """Make sure of a body's model files now, such as before threads start."""
    if not find_spec(RUNTIME):
        message = _(
            "The landmark detectors need the package ai-edge-litert, which Intel Macs cannot install."
        )
        raise weights.Unavailable(message)
    for name in BODIES[body].weights:
        weights.path(name)


def at_hand(body: str) -> bool:
    return bool(find_spec(RUNTIME)) and all(map(weights.at_hand, BODIES[body].weights))
