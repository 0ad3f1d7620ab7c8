"""What a lab states about its maps: the camera's intrinsics, the depth unit, and the scale of temperatures."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from acumark.errors import Refusal
from acumark.formats import fields, numbers
from acumark.i18n import gettext as _
from acumark.rasters.camera import Camera

Tree = Mapping[str, Any]
"""Nested values whose keys are `folded`."""

MM_PER = {"m": 1000.0, "cm": 10.0, "mm": 1.0, "um": 0.001, "μm": 0.001}
ZERO_C = {"c": 0.0, "celsius": 0.0, "degc": 0.0, "摄氏度": 0.0, "k": -273.15, "kelvin": -273.15}
MATRICES = ("intrinsicmatrix", "matrix", "k", "camk", "mtx", "intrinsics", "intrinsic")
COEFFICIENTS = ("distortioncoefficients", "distcoeffs", "distcoeff", "coeffs", "distortion", "dist", "d")
SINGLE_COEFFICIENTS = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6")
MODELS = ("distortionmodel", "model", "distorsion", "type")
OTHER_LENSES = re.compile("fisheye|equi|kannala|theta|omni|^[35]$")
"""RealSense also gives its models by number."""
COLOUR = re.compile("colou?r|rgb")


@dataclass(frozen=True)
class TemperatureScale:
    scale: float | None
    """Degrees per count. Floats need none."""
    offset_c: float

    @classmethod
    def of(cls, unit: str, scale: float | None = None, offset: float = 0) -> "TemperatureScale":
        """A value times the scale, plus the offset, is a temperature in the unit."""
        if folded(unit) not in ZERO_C:
            raise Refusal(_("The unit of temperatures must be C or K."))
        if not ((scale is None or 1e-9 <= scale <= 1000) and abs(offset) <= 10**6):
            raise Refusal(_("The scale of temperatures must be a number above 0, and the offset a number."))
        return cls(scale, offset + ZERO_C[folded(unit)])


@dataclass(frozen=True)
class Calibration:
    camera: Camera | None = None
    depth_unit: float | None = None
    """Millimetres per count."""
    temperatures: TemperatureScale | None = None

    def __bool__(self) -> bool:
        return any(vars(self).values())

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Calibration":
        return cls(stored["camera"] and Camera.from_dict(stored["camera"]), stored["depth_unit"])

    def to_dict(self) -> dict[str, Any]:
        """What concerns depth."""
        return {"camera": self.camera and self.camera.to_dict(), "depth_unit": self.depth_unit}


def folded(key: object) -> str:
    """`Camera.fx`, `fx (px)` and `FX` are one key."""
    text = re.sub(r"\(.*?\)|[\W_]", "", unicodedata.normalize("NFKC", str(key)[:100]).casefold())
    return text.removeprefix("camera") or text


def depth_unit(text: str) -> float:
    """Millimetres per count, from a length such as `mm`, `m` or `0.25 mm`."""
    found = re.fullmatch(r"(.*?)\s*([cuμm]?m)", unicodedata.normalize("NFKC", text[:100]).strip().lower())
    unit = found and (numbers.parse(found[1], None) if found[1] else 1) * MM_PER[found[2]]
    if not (unit and 1e-4 <= unit <= 1000):
        raise Refusal(_("The depth unit must be a length such as mm, m or 0.25 mm."))
    return unit


def from_tree(tree: Tree) -> Calibration:
    parts = list(_parts(tree))
    cameras = [(path, part) for path, part in parts if "fx" in part or _matrix(part)]
    # Maps are aligned to the photo, so the colour camera is the one that counts.
    cameras = [pair for pair in cameras if COLOUR.search(pair[0])] or cameras
    found = {_camera(_with_siblings(parts, path, part)) for path, part in cameras}
    if len(found) > 1:
        raise Refusal(_("The file describes several cameras. Keep only the one that took the photos."))
    unit = next(filter(None, (_depth_unit(part) for _path, part in parts)), None)
    scale = next(filter(None, (_temperatures(part) for _path, part in parts)), None)
    return Calibration(next(iter(found), None), unit, scale)


def from_numbers(values: list[float]) -> Camera:
    """fx, fy, cx and cy, perhaps with the width and height, or a camera matrix."""
    if len(values) in (4, 6):
        fx, fy, cx, cy, *size = values
        return Camera(fx, fy, cx, cy, *map(round, size))  # type: ignore[arg-type]
    if len(values) in (12, 16):
        values = [values[4 * row + column] for row in range(3) for column in range(3)]
    if len(values) != 9 or values[8] != 1:
        raise Refusal(_("Intrinsics are the four numbers fx, fy, cx, cy, or a 3 × 3 camera matrix."))
    by_column = not (values[2] or values[5])  # as Open3D and MATLAB write it
    skew, cx, cy = (values[at] for at in ((3, 6, 7) if by_column else (1, 2, 5)))
    if abs(skew) > abs(values[0]) / 1000:
        raise Refusal(_("A camera matrix with skew is not read."))
    return Camera(values[0], values[4], cx, cy)


def _parts(tree: Tree, path: str = "") -> Iterator[tuple[str, Tree]]:
    yield path, tree
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _parts(value, f"{path}/{key}")


def _with_siblings(parts: list[tuple[str, Tree]], path: str, part: Tree) -> Tree:
    """The size and the distortion often stand beside the part that holds fx."""
    return {**dict(parts)[path.rpartition("/")[0]], **part}


def _first(part: Tree, *keys: str) -> Any:
    return next((part[key] for key in keys if part.get(key) not in (None, "")), None)


def _number(value: Any) -> float:
    number = float(value) if isinstance(value, int | float) else numbers.parse(str(value), None)
    if not math.isfinite(number):
        raise Refusal(_("“{value}” is not a number.").format(value=fields.shown(value)))
    return number


def _numbers(value: Any) -> list[float]:
    """From nested lists, a text, or OpenCV's and ROS's matrix with its `data`."""
    if isinstance(value, Mapping):
        if "k1" in value:
            return [_number(value.get(key, 0)) for key in SINGLE_COEFFICIENTS]
        return _numbers(value.get("data", []))
    if isinstance(value, list):
        return [number for each in value for number in _numbers(each)]
    return [_number(word) for word in re.split(r"[\s,;\[\]]+", str(value)) if word]


def _matrix(part: Tree) -> list[float]:
    for key in MATRICES:
        if isinstance(part.get(key), Mapping | list) and (values := _numbers(part[key])):
            return values
    return []


def _camera(part: Tree) -> Camera:
    if "fx" in part:
        given = [_first(part, *keys) for keys in (["fx"], ["fy"], ["cx", "ppx"], ["cy", "ppy"])]
        if None in given:
            raise Refusal(_("Intrinsics need all of fx, fy, cx and cy."))
        plain = from_numbers(list(map(_number, given)))
    else:
        plain = from_numbers(_matrix(part))
    if OTHER_LENSES.search(model := str(_first(part, *MODELS) or "").lower()):
        message = _("The lens model “{model}” is not read. Undistort the photos and the maps first.")
        raise Refusal(message.format(model=fields.shown(model)))
    width = _number(_first(part, "width", "imagewidth", "resolutionx", "w") or plain.width)
    height = _number(_first(part, "height", "imageheight", "resolutiony", "h") or plain.height)
    distortion = _numbers(part if "k1" in part else _first(part, *COEFFICIENTS) or [])
    return Camera(plain.fx, plain.fy, plain.cx, plain.cy, round(width), round(height), tuple(distortion))


def _depth_unit(part: Tree) -> float | None:
    value = _first(part, "depthunit", "depthunits", "depthscale", "depthmapfactor")
    if value is None:
        return None
    if str(value).strip().lower().endswith("m"):
        return depth_unit(str(value))
    number = _number(value)
    if number == 1:  # millimetres for whole numbers, as by default. For floats it does not say
        return None
    if 1e-7 <= number <= 0.01:  # RealSense: metres per count
        return round(1000 * number, 7)  # it reports a float32
    if 100 <= number <= 10**7:  # Open3D: counts per metre
        return 1000 / number
    message = _(
        "The depth scale {value:g} may be metres or millimetres. Write it as a length: “{value:g} mm”."
    )
    raise Refusal(message.format(value=number))


def _temperatures(part: Tree) -> TemperatureScale | None:
    unit = _first(part, "thermalunit", "temperatureunit")
    if unit is None and folded(unit := _first(part, "unit", "units")) not in ZERO_C:
        return None
    scale, offset = (
        _first(part, name, f"thermal{name}", f"temperature{name}") for name in ("scale", "offset")
    )
    return TemperatureScale.of(str(unit), None if scale is None else _number(scale), _number(offset or 0))
