"""Depth and temperature in an export: the values at each point, and the maps cut as their images are."""

import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from acumark.formats.measures import DIFFERENCE, POSITION, TEMPERATURE
from acumark.formats.model import Dataset, ImageFile, Picture, Record
from acumark.points import Array, placed
from acumark.rasters import sampling, write_values
from acumark.rasters.camera import Camera
from acumark.rasters.names import DEPTH, THERMAL
from acumark.rasters.raster import Layer

COLUMNS = {DEPTH: POSITION, THERMAL: (TEMPERATURE, DIFFERENCE)}
REMARKS = {
    DEPTH: "3D positions are millimetres from the camera of the upright image: x right, y down, z forward. "
    "A point on a hole, or on an image with no depth or no intrinsics, has none. In `depth/`, zero is a hole, and "
    "each map's JSON file gives its unit and the exported image's intrinsics. Those count as OpenCV does, so "
    "take 0.5 off a point's x and y before you apply them. A map covers its whole image, and may have "
    "another resolution.",
    THERMAL: "Temperatures are degrees Celsius, and a difference is left minus right. "
    "The maps in `thermal/` hold degrees Celsius as floats, with NaN for holes.",
}
NOT_IN_COPIES = "Augmented copies have no maps, no 3D positions and no temperatures."

Layers = Mapping[str, Layer]
Measures = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Maps:
    kinds: Sequence[str]
    """Those that any image of the source has."""
    layers: Callable[[str], Layers]
    """By the hash of the original image."""

    def added_to(self, dataset: Dataset, has_copies: bool) -> Dataset:
        """For a dataset that is already cut, shrunk and augmented."""
        if not self.kinds:
            return dataset

        def records(split: str) -> Iterator[Record]:
            for key, group in groupby(
                dataset.records(split), lambda record: record.picture and record.picture.key
            ):
                yield from _measured(list(group), self.layers(key) if key else {}, dataset.scheme.all_pairs)

        remarks = [*dataset.remarks, *(REMARKS[kind] for kind in self.kinds), *[NOT_IN_COPIES] * has_copies]
        columns = [column for kind in self.kinds for column in COLUMNS[kind]]
        return replace(dataset, records=records, measures=columns, remarks=remarks)

    def files(self, images: Iterable[ImageFile], with_pixels: bool) -> Iterator[tuple[str, list[bytes]]]:
        if THERMAL in self.kinds and with_pixels:
            yield f"{THERMAL}/scale.json", [b'{"unit": "C"}\n']
        for file in images:
            if (picture := file.picture) and not picture.change:
                name = file.path.removeprefix("images/")
                for kind, layer in self.layers(picture.key).items():
                    about = _about(kind, layer, name, picture)
                    if kind == DEPTH:
                        stated = (about["camera"] or {}) | {"depth_unit": f"{layer.scale:.9g} mm"}
                        yield f"{DEPTH}/{name}.json", [json.dumps(stated).encode()]
                    if with_pixels:
                        yield about["file_name"], [_pixels(kind, layer, picture)]


def _about(kind: str, layer: Layer, name: str, picture: Picture) -> dict[str, Any]:
    if kind == THERMAL:
        return {"file_name": f"{kind}/{name}.tif", "unit": "C"}
    camera = _framed(layer.camera, picture) if layer.camera else None
    return {"file_name": f"{kind}/{name}{layer.suffix}", "unit_mm": layer.scale, "camera": camera}


def _framed(camera: Camera, picture: Picture) -> dict[str, Any]:
    return (
        camera.framed(picture.window, picture.shrunk) if picture.window and picture.shrunk else camera
    ).to_dict()


def _pixels(kind: str, layer: Layer, picture: Picture) -> bytes:
    if kind == DEPTH and picture.is_original:
        return layer.read()
    raster = layer.raster
    if picture.window and picture.shrunk:
        raster = sampling.cut(raster, picture.size, picture.window, picture.shrunk)
    return write_values(raster.values if kind == DEPTH else raster.measured().astype(np.float32))[0]


def _measured(records: list[Record], layers: Layers, pairs: Sequence[tuple[str, str]]) -> Iterator[Record]:
    """The records of one original. Values are read from its own maps, so cutting and shrinking change none."""
    found = [_at_points(record, layers) for record in records]
    for record, measures in zip(records, found, strict=True):
        if not (picture := record.picture) or picture.change:
            yield record
            continue
        if own := measures.get(TEMPERATURE):
            others = [
                (other.side, its[TEMPERATURE])
                for other, its in zip(records, found, strict=True)
                if its and (other.rater, other.round) == (record.rater, record.round)
            ]
            measures[DIFFERENCE] = (
                _between_points(own, pairs) if pairs else _between_limbs(record.side, others)
            )
        maps = {kind: _about(kind, layer, record.image, picture) for kind, layer in layers.items()}
        yield replace(
            record, measures={name: _rounded(values) for name, values in measures.items()}, maps=maps
        )


def _at_points(record: Record, layers: Layers) -> Measures:
    if not (picture := record.picture) or picture.change:
        return {}
    framing = picture.framing()
    xy = np.where(placed(record.points)[:, None], record.points[:, :2], np.nan)
    xy = ((xy - framing[:, 2]) / framing.diagonal()).round(5)
    columns: dict[str, Array] = {}
    if (depth := layers.get(DEPTH)) and depth.camera:
        columns |= dict(zip(POSITION, sampling.positions(depth.raster, depth.camera, xy).T, strict=True))
    if thermal := layers.get(THERMAL):
        columns[TEMPERATURE] = sampling.temperatures(thermal.raster, picture.size, xy)
    return {name: dict(zip(record.names, values.tolist(), strict=True)) for name, values in columns.items()}


def _between_points(own: Mapping[str, float], pairs: Sequence[tuple[str, str]]) -> dict[str, float]:
    return {name: own[left] - own[right] for left, right in pairs for name in (left, right)}


def _between_limbs(side: str, targets: Sequence[tuple[str, Mapping[str, float]]]) -> dict[str, float]:
    """Where the points have no sides, and the image has one left and one right target."""
    sided = [target for target in targets if target[0]]
    if not side or sorted(its_side for its_side, _values in sided) != ["left", "right"]:
        return {}
    left, right = dict(sided)["left"], dict(sided)["right"]
    return {name: left[name] - right[name] for name in left}


def _rounded(values: Mapping[str, float]) -> dict[str, float]:
    return {name: round(value, 3) + 0 for name, value in values.items() if not math.isnan(value)}
