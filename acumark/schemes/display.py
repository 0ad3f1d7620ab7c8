"""A scheme's points as the editor and the reports show them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from acumark.catalogue import Acupoint, Reading, split_side
from acumark.catalogue.table import is_chinese
from acumark.schemes.files import load
from acumark.schemes.matching import catalogue_points
from acumark.schemes.model import Point, Scheme
from acumark.schemes.syntax import read_yaml


@dataclass(frozen=True)
class PointView:
    name: str
    label: str
    """`Hegu 合谷`, a built-in landmark's name in words, or empty for a point of the user's own."""
    meridian: str
    """`LI`, `EX` for an extra point, or empty."""
    side: str
    """`L`, `R` or empty."""
    hint: str
    hint_reviewed: bool
    """False for a built-in hint, which no practitioner has reviewed."""
    reference: tuple[float, float] | None
    landmark: bool


@dataclass(frozen=True)
class RegionView:
    name: str
    side: str
    """`L`, `R` or empty."""
    hint: str
    hint_reviewed: bool
    """False for a hint of the built-in ear, which no practitioner has reviewed."""


def describe(scheme: Scheme, language: str) -> list[PointView]:
    known = catalogue_points(scheme)
    return [_view(point, known.get(point.name), _languages(language)) for point in scheme.points]


def describe_regions(scheme: Scheme, language: str) -> list[RegionView]:
    unreviewed = (
        {text for region in load("ear").regions for text in region.hint.values()} if scheme.regions else ()
    )
    hints = [_pick(region.hint, _languages(language)) for region in scheme.regions]
    return [
        RegionView(name, split_side(name)[1], hint, hint not in unreviewed)
        for name, hint in zip(scheme.region_names, hints, strict=True)
    ]


def _languages(language: str) -> tuple[str, str]:
    return ("zh", "en") if is_chinese(language) else ("en", "zh")


def builtin_hint(acupoint: Acupoint) -> dict[str, str]:
    """By language. Only the points of the built-in schemes have one."""
    return dict(_wording("hints").get(acupoint.code, {}))


def _view(point: Point, reading: Reading | None, languages: tuple[str, str]) -> PointView:
    stem, side = split_side(point.name)
    label = meridian = default_hint = ""
    if reading:
        acupoint = reading.candidates[0]
        label, meridian = acupoint.label, acupoint.meridian_code
        default_hint = _pick(builtin_hint(acupoint), languages)
    elif point.landmark:
        label = _landmark_label(stem, languages)
        default_hint = _pick(_wording("hints").get(stem, {}), languages)
    own_hint = _pick(point.hint, languages)
    return PointView(
        name=point.name,
        label=label,
        meridian=meridian,
        side=side,
        hint=own_hint or default_hint,
        hint_reviewed=bool(own_hint) or not default_hint,
        reference=point.reference,
        landmark=point.landmark,
    )


def _landmark_label(stem: str, languages: tuple[str, str]) -> str:
    """Points along one outline, such as `jaw_3`, share a label and differ by their number."""
    labels = _wording("landmarks")
    outline, _, number = stem.rpartition("_")
    if number.isdigit() and outline in labels:
        return f"{_pick(labels[outline], languages)} {number}"
    return _pick(labels.get(stem, {}), languages)


def _pick(texts: Mapping[str, str], languages: tuple[str, str]) -> str:
    return texts.get(languages[0]) or texts.get(languages[1], "")


@cache
def _wording(name: str) -> dict[str, dict[str, str]]:
    return read_yaml((files("acumark.schemes") / "wording" / f"{name}.yaml").read_text(encoding="utf-8"))
