"""The few tags that are read: where a frame lies, how large its pixels are, and whose it is."""

import math
from collections.abc import MutableSequence
from typing import Any

import numpy as np
from pydicom import Dataset
from pydicom.uid import SecondaryCaptureImageStorage

MODALITIES = frozenset("CT MR US CR DX MG XA RF PT NM IO PX XC ES OT".split())  # noqa: SIM905
_GROUPS = [
    "PixelMeasuresSequence",
    "PlanePositionSequence",
    "PlaneOrientationSequence",
    "PixelValueTransformationSequence",
    "FrameVOILUTSequence",
    "FramePixelDataPropertiesSequence",
]
_TISSUE, _CENTIMETRES = 1, 3


class Tags:
    """For one frame: its own functional groups go before the shared ones, and those before the rest."""

    def __init__(self, dataset: Dataset, frame: int = 0) -> None:
        own = (dataset.get("PerFrameFunctionalGroupsSequence") or [])[frame : frame + 1]
        shared = (dataset.get("SharedFunctionalGroupsSequence") or [])[:1]
        groups = (item.get(name) for item in (*own, *shared) for name in _GROUPS)
        self._places = [*(group[0] for group in groups if group), dataset]

    def get(self, name: str) -> Any:
        values = (place.get(name) for place in self._places)
        return next((value for value in values if value is not None and value != ""), None)

    def text(self, name: str) -> str:
        return str(self.get(name) or "").strip(" \0")

    def numbers(self, name: str) -> list[float]:
        """None at all unless each is a finite number. A picture is still of use without its scale or window."""
        try:
            value = self.get(name)
            found = [float(each) for each in (value if isinstance(value, MutableSequence) else [value])]
        except (TypeError, ValueError):
            return []
        return found if all(map(math.isfinite, found)) else []

    def number(self, name: str, default: float) -> float:
        return next(iter(self.numbers(name)), default)


def modality(tags: Tags) -> str:
    return written if (written := tags.text("Modality").upper()) in MODALITIES else "OT"


def spacing(tags: Tags) -> tuple[float, float] | None:
    """Millimetres per pixel in x and y. A file gives the distance between rows first, which is y."""
    at_detector = np.array(tags.numbers("ImagerPixelSpacing"))
    enlarged = max(tags.number("EstimatedRadiographicMagnificationFactor", 1), 1)
    for found in (tags.numbers("PixelSpacing"), _of_regions(tags), at_detector / enlarged):
        if len(found) == 2 and all(1e-6 <= value <= 1000 for value in found):
            return float(found[1]), float(found[0])
    return None


def _of_regions(tags: Tags) -> list[float]:
    """Two ultrasound views side by side may differ in depth, and then no one scale is true."""
    scales = [
        [10 * abs(region.number(f"PhysicalDelta{axis}", 0)) for axis in "YX"]
        for region in map(Tags, tags.get("SequenceOfUltrasoundRegions") or [])
        if region.get("RegionSpatialFormat") == _TISSUE
        and all(region.get(f"PhysicalUnits{axis}Direction") == _CENTIMETRES for axis in "XY")
    ]
    return scales[0] if scales and np.allclose(scales, scales[0], rtol=1e-3) else []


def place(tags: Tags) -> tuple[int, float]:
    """The body's axis that a slice lies across, and how far along its normal: towards the left, back or head."""
    position, cosines = tags.numbers("ImagePositionPatient"), tags.numbers("ImageOrientationPatient")
    if len(position) != 3 or len(cosines) != 6:
        return 3, 0.0
    normal = np.cross(cosines[:3], cosines[3:])
    axis = int(np.abs(normal).round(2).argmax())
    return axis, round(float(np.nan_to_num(np.dot(position, normal) * np.sign(normal[axis]))), 3)


def declares_text(tags: Tags) -> bool | None:
    """Anything but a plain no counts as a yes. None where a kind of image that often has text does not say."""
    if said := tags.text("BurnedInAnnotation").upper():
        return said != "NO"
    is_capture = tags.text("SOPClassUID").startswith(SecondaryCaptureImageStorage)
    return None if is_capture or modality(tags) in ("US", "OT") else False


def patient(tags: Tags) -> str:
    """Where the patient's tags were emptied, a study is still one person's."""
    name = tags.text("PatientName").strip("^= ")
    choices = {
        "id": tags.text("PatientID"),
        "name": name and f"{name} {tags.text('PatientBirthDate')}",
        "study": tags.text("StudyInstanceUID") or tags.text("SeriesInstanceUID"),
    }
    return next((f"{kind} {value.casefold()}" for kind, value in choices.items() if value), "")
