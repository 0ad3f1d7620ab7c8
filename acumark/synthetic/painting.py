"""Paints a skeleton as a lit hand on a cloth.

Light and shade vary slowly, so they are worked out on a coarse grid; edges, creases and nails are drawn
at full size.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from acumark.points import Array, Pixels
from acumark.synthetic.anatomy import Digit, Path, Skeleton, rounded

Layer = NDArray[Any]

SKINS = ((243, 205, 178), (226, 176, 138), (236, 192, 156), (190, 136, 98), (246, 212, 192), (146, 98, 70))
CLOTHS = ((128, 170, 176), (140, 164, 196), (146, 176, 156), (92, 128, 150), (164, 174, 188))
BLOOD = np.array([0.78, 1.08, 1.2], np.float32)
"""Powers of the shade for red, green and blue: skin reddens as it darkens."""
COARSE_PX_PER_MM = 1.1
SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Camera:
    size: tuple[int, int]
    target: complex
    """The place that falls in the middle of the picture."""
    px_per_mm: float
    turn: float
    mirrored: bool

    def project(self, places: Path) -> Array:
        seen = (places - self.target) * self.px_per_mm * np.exp(1j * self.turn)
        return np.column_stack([-seen.real if self.mirrored else seen.real, -seen.imag]) + np.divide(
            self.size, 2
        )

    def coarse(self) -> "Camera":
        factor = COARSE_PX_PER_MM / self.px_per_mm
        width, height = (round(side * factor) for side in self.size)
        return replace(self, size=(width, height), px_per_mm=COARSE_PX_PER_MM)

    def canvas(self) -> Pixels:
        return np.zeros(self.size[::-1], np.uint8)

    def fill(self, canvas: Pixels, outline: Path, colour: Any = 255) -> Pixels:
        cv2.fillPoly(canvas, [self._fixed(outline)], colour, cv2.LINE_AA, SUBPIXEL_BITS)
        return canvas

    def stroke(self, canvas: Pixels, line: Sequence[complex] | Path, width_mm: float, colour: Any) -> None:
        width = max(1, round(width_mm * self.px_per_mm))
        cv2.polylines(canvas, [self._fixed(np.array(line))], False, colour, width, cv2.LINE_AA, SUBPIXEL_BITS)

    def _fixed(self, places: Path) -> NDArray[np.int32]:
        # OpenCV puts whole numbers at the centres of pixels.
        return np.rint((self.project(places) - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)


def paint(skeleton: Skeleton, camera: Camera, person: int, chance: Generator) -> Pixels:
    coarse, outline = camera.coarse(), skeleton.outline()
    mask = camera.fill(camera.canvas(), outline)
    cover = cv2.resize(mask, coarse.size, interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    tone = np.array(SKINS[(person + person // 6) % len(SKINS)], np.float32)

    shade = _lit(_inflate(cover) + _relief(skeleton, coarse, chance))
    skin = _enlarge(tone * shade[..., None] ** BLOOD * _flush(skeleton, coarse), camera)
    skin = _darken(skin, _creases(skeleton, camera, np.random.default_rng([person, 2])))
    for digit in (skeleton.thumb, *skeleton.fingers):
        _nail(skin, digit, camera, tone)

    light = _folds(coarse, chance) * _shadow(cover)
    cloth = np.array(CLOTHS[person % len(CLOTHS)], np.float32) * light[..., None]
    return _blend(_darken(_enlarge(cloth, camera), _weave(camera, chance)), skin, mask)


def _inflate(cover: Layer) -> Layer:
    """Heights as if the outline were blown up like a glove: round fingers and a flatter back."""
    pressure = cover * 0
    for _ in range(36):
        pressure = (cv2.blur(pressure, (5, 5)) + 1) * cover
    return _soften(np.sqrt(pressure), 0.8) * 2.3 + _soften(cover, 13) * 9


def _relief(skeleton: Skeleton, camera: Camera, chance: Generator) -> Layer:
    """Bones and tendons under the skin."""
    tendons, bones, hollows = camera.canvas(), camera.canvas(), camera.canvas()
    thumb, index = skeleton.thumb, skeleton.fingers[0]
    for finger in skeleton.fingers:
        base = skeleton.metacarpal_base(finger) * 0.7
        for start in np.linspace(0, 0.8, 5):
            camera.stroke(
                tendons, [base + (finger.knuckle - base) * start, finger.at(0.05)], 3, 50 + 250 * start
            )
        camera.stroke(bones, [finger.at(-0.02), finger.at(0.02)], 9, 255)
        camera.stroke(bones, [finger.at(0.47), finger.at(0.49)], 8, 130)
    camera.stroke(tendons, [-0.45 * skeleton.wrist + 2j, thumb.at(-0.3, 0.4), thumb.at(0.3)], 3, 150)
    camera.stroke(bones, [thumb.at(-0.03), thumb.at(0.03)], 10, 200)
    camera.stroke(bones, [skeleton.forearm(7, 0.62), skeleton.forearm(11, 0.62)], 10, 230)
    camera.stroke(hollows, [(thumb.knuckle + index.knuckle) / 2 - 1j, index.knuckle * 0.4 - 10], 8, 170)
    camera.stroke(hollows, [skeleton.forearm(-3, -0.7), skeleton.forearm(-3, 0.7)], 6, 110)
    return (_soften(tendons, 2) * 0.55 + _soften(bones, 3.2) * 1.7 - _soften(hollows, 5) * 2) / 255


def _lit(heights: Layer) -> Layer:
    """The brightness of a surface under a soft lamp at the upper left."""
    down, right = np.gradient(heights)
    facing = (0.84 + 0.42 * right + 0.34 * down) / np.sqrt(1 + right**2 + down**2)
    return 0.56 + 0.48 * np.clip(facing, 0, 1)


def _flush(skeleton: Skeleton, camera: Camera) -> Layer:
    """Joints and fingertips are redder than the rest."""
    redness = camera.canvas()
    for digit in (skeleton.thumb, *skeleton.fingers):
        for along, strength in ((0, 150), (0.48, 200), (0.9, 255)):
            camera.stroke(redness, [digit.at(along - 0.02), digit.at(along + 0.04)], 13, strength)
    return 1 - _soften(redness, 4)[..., None] * (np.array([0.01, 0.08, 0.07], np.float32) / 255)


def _creases(skeleton: Skeleton, camera: Camera, build: Generator) -> Pixels:
    lines, across = camera.canvas(), np.linspace(-1, 1, 9)
    joints = [(skeleton.thumb, 0.5, 5)]
    joints += [(finger, *joint) for finger in skeleton.fingers for joint in ((0.48, 5), (0.745, 3))]
    for digit, joint, count in joints:
        for rank in np.arange(count) - (count - 1) / 2:
            width, slant = build.uniform(0.42, 0.62) - 0.03 * abs(rank), build.uniform(-0.4, 0.4)
            offsets = (rank * (1.8 - 0.8 * across**2) + slant * across) / digit.length
            line = [
                digit.at(joint + offset, side * width) for offset, side in zip(offsets, across, strict=True)
            ]
            camera.stroke(lines, line, 0.3, build.uniform(36, 62))
    for distance in (0, 3.5, -3):
        start, end = build.uniform(-0.8, -0.4), build.uniform(0.4, 0.8)
        line = [skeleton.forearm(distance - 2 * side**2, side) for side in np.linspace(start, end, 9)]
        camera.stroke(lines, line, 0.3, 20 if distance else 34)
    return np.asarray(cv2.GaussianBlur(lines, (0, 0), 0.28 * camera.px_per_mm), np.uint8)


def _nail(skin: Pixels, digit: Digit, camera: Camera, tone: Layer) -> None:
    def patch(start: float, end: float, width: float, side: float = 0) -> Path:
        """A rounded shape between two distances from the fingertip."""
        rows = ((start, 0.6), (0.75 * start + 0.25 * end, 1), (0.15 * start + 0.85 * end, 1.04), (end, 0.6))
        half = [(1 - back / digit.length, share * width) for back, share in rows]
        corners = [digit.at(along, side - reach) for along, reach in half]
        return rounded(np.array(corners + [digit.at(along, side + reach) for along, reach in half[::-1]]))

    length = 1.42 * digit.radius
    pink = 0.62 * tone + 0.38 * np.array([244, 192, 190])
    camera.fill(skin, patch(length + 0.5, 2.4, 0.53), (tone * 0.83**BLOOD).tolist())
    camera.fill(skin, patch(length - 1, 1.4, 0.47), (0.55 * pink + 0.45 * np.array([250, 240, 228])).tolist())
    camera.fill(skin, patch(length, 2.9, 0.48), pink.tolist())
    camera.fill(skin, patch(length - 0.2, length - 3.2, 0.3), (0.82 * pink + 44).tolist())
    camera.fill(
        skin, patch(length - 4.5, 4.2, 0.07, 0.2 if camera.mirrored else -0.2), (0.8 * pink + 51).tolist()
    )


def _folds(camera: Camera, chance: Generator) -> Layer:
    """The shading of a cloth that was laid out afresh for each shot."""
    width, height = camera.size
    y, x = np.ogrid[:height, :width]
    y, x = y.astype(np.float32), x.astype(np.float32)
    drift = cv2.resize(
        chance.normal(0, 9, (3, 4)).astype(np.float32), camera.size, interpolation=cv2.INTER_CUBIC
    )
    shade = 1.04 - 0.1 * (x / width + y / height) / 2
    direction = chance.uniform(0, np.pi)
    for _ in range(3):
        angle, phase = direction + chance.uniform(-0.35, 0.35), chance.uniform(0, 7)
        wave = (x * float(np.cos(angle)) + y * float(np.sin(angle)) + drift) / chance.uniform(7, 17) + phase
        depth = cv2.resize(chance.random((3, 4), np.float32), camera.size, interpolation=cv2.INTER_CUBIC)
        shade = shade + 0.06 * depth * np.sin(wave + 0.7 * np.sin(wave))
    return shade


def _shadow(cover: Layer) -> Layer:
    cast = cv2.warpAffine(
        cover, np.array([[1.0, 0, 6], [0, 1, 6]]), cover.shape[::-1], borderMode=cv2.BORDER_REPLICATE
    )
    return 1 - 0.3 * _soften(cast, 5.5) - 0.2 * _soften(cover, 2)


def _weave(camera: Camera, chance: Generator) -> Pixels:
    width, height = camera.size
    return chance.integers(0, 6, (height, 1), np.uint8) + chance.integers(0, 6, (1, width), np.uint8)


def _soften(layer: Layer, sigma: float) -> Layer:
    return cv2.GaussianBlur(layer.astype(np.float32), (0, 0), sigma)


def _enlarge(colours: Layer, camera: Camera) -> Pixels:
    return np.asarray(cv2.resize(cv2.convertScaleAbs(colours), camera.size), np.uint8)


def _darken(picture: Pixels, amount: Pixels) -> Pixels:
    kept = cv2.cvtColor(255 - amount, cv2.COLOR_GRAY2RGB)
    return np.asarray(cv2.multiply(picture, kept, scale=1 / 255), np.uint8)


def _blend(below: Pixels, above: Pixels, mask: Pixels) -> Pixels:
    return np.asarray(cv2.add(_darken(below, mask), _darken(above, 255 - mask)), np.uint8)
