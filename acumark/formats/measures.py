"""A record's 3D positions and temperatures, as the writers put them."""

from collections.abc import Sequence
from typing import Any

from acumark.formats.model import Record

POSITION = ("x_mm", "y_mm", "z_mm")
TEMPERATURE, DIFFERENCE = "temperature_c", "left_minus_right_c"


def cells(record: Record, columns: Sequence[str], point: str) -> list[float | str]:
    return [(record.measures or {}).get(column, {}).get(point, "") for column in columns]


def for_coco(record: Record) -> dict[str, Any]:
    """Lists with an entry for each keypoint, which is null where nothing was measured."""
    measures = record.measures or {}
    found: dict[str, Any] = {
        key: [measures[key].get(name) for name in record.names]
        for key in (TEMPERATURE, DIFFERENCE)
        if key in measures
    }
    if POSITION[0] in measures:
        found["keypoints_3d"] = [
            cells(record, POSITION, name) if name in measures[POSITION[0]] else None for name in record.names
        ]
    return found
