"""The bodies that have a detector, and the names of their landmarks. Left and right are the subject's own."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Body:
    names: tuple[str, ...]
    usual: str
    """The built-in scheme of this body's usual landmarks."""
    usual_index: tuple[int, ...]
    """The rows of a detection that give that scheme's points, in its order."""
    weights: tuple[str, ...]
    """Names in `acumark.weights`."""
    postures: tuple[str, ...]


_FINGERS = ("index_finger", "middle_finger", "ring_finger", "pinky")
_HAND = (
    "wrist",
    *(f"thumb_{joint}" for joint in ("cmc", "mcp", "ip", "tip")),
    *(f"{finger}_{joint}" for finger in _FINGERS for joint in ("mcp", "pip", "dip", "tip")),
)

_SIDES = ("left", "right")
_LIMBS = (
    "shoulder",
    "elbow",
    "wrist",
    "pinky",
    "index",
    "thumb",
    "hip",
    "knee",
    "ankle",
    "heel",
    "foot_index",
)
_BODY = (
    "nose",
    *(f"{side}_{part}" for side in _SIDES for part in ("eye_inner", "eye", "eye_outer")),
    *("left_ear", "right_ear", "mouth_left", "mouth_right"),
    *(f"{side}_{part}" for part in _LIMBS for side in _SIDES),
)
_BODY17 = (0, 2, 5, 7, 8, 11, 12, 13, 14, 15, 16, 23, 24, 25, 26, 27, 28)

_FACE68 = (
    127, 234, 93, 132, 58, 136, 150, 176, 152, 400, 379, 365, 288, 361, 323, 454, 356,  # jaw
    70, 63, 105, 66, 107, 336, 296, 334, 293, 300,  # brows
    168, 197, 5, 4, 98, 97, 2, 326, 327,  # nose
    33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380,  # eyes
    61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181,  # outer lips
    78, 82, 13, 312, 308, 317, 14, 87,  # inner lips
)  # fmt: skip

BODIES = {
    "hand": Body(
        _HAND,
        "hand21",
        tuple(range(21)),
        ("palm-detector", "hand-landmarks"),
        ("back", "radial", "palm", "ulnar"),
    ),
    "face": Body(
        tuple(f"mesh_{number}" for number in range(468)),
        "face68",
        _FACE68,
        ("near-face-detector", "far-face-detector", "face-landmarks"),
        ("front", "left", "right"),
    ),
    "body": Body(
        _BODY,
        "body17",
        _BODY17,
        ("body-detector", "body-landmarks"),
        ("front", "left", "back", "right"),
    ),
}
