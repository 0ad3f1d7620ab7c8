"""A scheme as plain data, and back with every field checked."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from itertools import pairwise
from typing import Any

from acumark.catalogue import split_side
from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.schemes import values
from acumark.schemes.model import Pair, Point, Region, Scheme
from acumark.schemes.picture import check_picture
from acumark.schemes.values import Invalid, Place

MAX_POINTS = 1000
MAX_REGIONS = 200
MAX_LINES = 5000
MAX_HINT = 500
TOLERANCE_MM = (0.01, 1000)

_SCHEME_KEYS = (
    *("name", "points", "landmarks", "regions", "pairs", "lines"),
    *("normalise", "picture", "detector", "rules"),
)
_POINT_KEYS = ("name", "landmark", "hint", "tolerance_mm", "reference")


def from_dict(data: object) -> Scheme:
    if not isinstance(data, Mapping):
        raise Invalid(_("A scheme needs a list of points, such as “points: [LI4, TE3]”."))
    fields = values.mapping(data, (), _SCHEME_KEYS)
    points = _points(fields.get("points", []), fields.get("landmarks", []), bool(fields.get("regions")))
    regions = _regions(_entries(fields, "regions", MAX_REGIONS), points)
    scheme = Scheme(
        points=tuple(points.values()),
        name=values.name(fields.get("name", "points"), ("name",)),
        pairs=tuple(_partners(*entry, points, regions) for entry in _entries(fields, "pairs", MAX_POINTS)),
        lines=_lines(_entries(fields, "lines", MAX_LINES), points),
        normalise=_pair(fields["normalise"], ("normalise",), points) if "normalise" in fields else None,
        picture=_picture(fields["picture"]) if "picture" in fields else None,
        regions=tuple(regions.values()),
    )
    _check_partners(scheme)
    if "rules" not in fields and "detector" not in fields:
        return scheme
    from acumark.rules.checks import with_rules  # That package builds on this one.

    return with_rules(scheme, fields.get("detector"), fields.get("rules", {}))


def to_dict(scheme: Scheme) -> dict[str, Any]:
    """Plain data for JSON or YAML. Defaults are left out, and a point with only a name is that name."""
    return _filled(
        name=scheme.name,
        points=[_point_data(point) for point in scheme.points],
        regions=[_region_data(region) for region in scheme.regions],
        pairs=[list(pair) for pair in scheme.pairs],
        lines=[list(line) for line in scheme.lines],
        normalise=list(scheme.normalise or ()),
        picture=scheme.picture,
        detector=scheme.detector,
        rules=deepcopy(dict(scheme.rules)),
    )


def from_names(names: Iterable[str], name: str = "points", regions: Iterable[str] = ()) -> Scheme:
    """A scheme of these names as written. Those that differ only in side, as `left_eye` does, pair up."""
    scheme = from_dict({"name": name, "points": list(names), "regions": list(regions)})
    pairs = [*_by_side(scheme.names), *_by_side(scheme.region_names)]
    implied = {*scheme.all_pairs, *scheme.region_pairs}
    return replace(scheme, pairs=tuple(pair for pair in pairs if pair not in implied))


def _by_side(names: Iterable[str]) -> list[Pair]:
    by_stem: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for name in names:
        stem, side = split_side(name)
        by_stem[stem][side].append(name)
    return [
        (side["L"][0], side["R"][0]) for side in by_stem.values() if len(side["L"]) == len(side["R"]) == 1
    ]


def _filled(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}


def _point_data(point: Point) -> str | dict[str, Any]:
    details = _filled(
        landmark=point.landmark,
        hint=dict(point.hint),
        tolerance_mm=point.tolerance_mm,
        reference=list(point.reference or ()),
    )
    return {"name": point.name, **details} if details else point.name


def _region_data(region: Region) -> str | dict[str, Any]:
    return {"name": region.name, "hint": dict(region.hint)} if region.hint else region.name


def _entries(fields: Mapping[str, Any], key: str, limit: int) -> list[tuple[Any, Place]]:
    return values.items(fields.get(key, []), (key,), limit)


def _points(entries: object, landmarks: object, has_regions: bool) -> dict[str, Point]:
    points: dict[str, Point] = {}
    for entry, place in values.items(entries, ("points",), MAX_POINTS):
        point = _point(entry, place)
        if point.name in points:
            raise Invalid(_("The point “{name}” is listed twice.").format(name=point.name), place)
        points[point.name] = point
    for entry, place in values.items(landmarks, ("landmarks",), MAX_POINTS):
        name = values.name(entry, place)
        points[name] = replace(points.get(name, Point(name)), landmark=True)
    if len(points) > MAX_POINTS or not (points or has_regions):
        message = _("A scheme needs from 1 to {limit} points; this one has {count}.")
        raise Invalid(message.format(limit=MAX_POINTS, count=len(points)), ("points",))
    return points


def _point(entry: object, place: Place) -> Point:
    if not isinstance(entry, Mapping):
        return Point(values.name(entry, place))
    fields = values.mapping(entry, place, _POINT_KEYS)
    tolerance, reference = fields.get("tolerance_mm"), fields.get("reference")
    if tolerance is not None:
        tolerance = values.number(tolerance, (*place, "tolerance_mm"), *TOLERANCE_MM)
    return Point(
        name=values.name(fields.get("name"), (*place, "name")),
        landmark=values.flag(fields.get("landmark", False), (*place, "landmark")),
        hint=_hint(fields.get("hint", {}), (*place, "hint")),
        tolerance_mm=tolerance,
        reference=None if reference is None else _reference(reference, (*place, "reference")),
    )


def _regions(entries: list[tuple[Any, Place]], points: Collection[str]) -> dict[str, Region]:
    regions: dict[str, Region] = {}
    for entry, place in entries:
        if isinstance(entry, Mapping):
            fields = values.mapping(entry, place, ("name", "hint"))
            name = values.name(fields.get("name"), (*place, "name"))
            region = Region(name, _hint(fields.get("hint", {}), (*place, "hint")))
        else:
            region = Region(values.name(entry, place))
        if region.name in regions:
            raise Invalid(_("The region “{name}” is listed twice.").format(name=region.name), place)
        if region.name in points:
            raise Invalid(_("“{name}” names both a point and a region.").format(name=region.name), place)
        regions[region.name] = region
    return regions


def _hint(value: object, place: Place) -> dict[str, str]:
    if isinstance(value, Mapping):
        hints = values.mapping(value, place, ("en", "zh"))
    else:
        hints = {"zh" if _mostly_chinese(str(value)) else "en": value}
    texts = {language: values.text(hint, place, MAX_HINT, one_line=False) for language, hint in hints.items()}
    return {language: text for language, text in texts.items() if text.strip()}


def _mostly_chinese(text: str) -> bool:
    # A character says about as much as three letters.
    return 3 * sum("\u3400" <= letter <= "\u9fff" for letter in text) > sum(map(str.islower, text))


def _reference(value: object, place: Place) -> tuple[float, float]:
    shares = [values.number(*entry, 0, 1) for entry in values.items(value, place, MAX_POINTS)]
    if len(shares) != 2:
        raise Invalid(_("“reference” needs two numbers: x and y."), place)
    return shares[0], shares[1]


def _members(value: object, place: Place, known: Collection[str]) -> list[str]:
    names = []
    for entry, at in values.items(value, place, MAX_POINTS + 1):
        name = values.name(entry, at)
        if name not in known:
            message = _("“{key}” names “{name}”, which is not a point of this scheme.")
            raise Invalid(message.format(key=place[0], name=name) + values.suggestion(name, known), at)
        names.append(name)
    return names


def _pair(value: object, place: Place, known: Collection[str]) -> Pair:
    names = _members(value, place, known)
    if len(names) != 2 or names[0] == names[1]:
        raise Invalid(_("“{key}” needs two different points here.").format(key=place[0]), place)
    return names[0], names[1]


def _partners(value: object, place: Place, points: Collection[str], regions: Collection[str]) -> Pair:
    left, right = _pair(value, place, [*points, *regions] if regions else points)
    if (left in regions) != (right in regions):
        raise Invalid(_("A pair is two points or two regions, not one of each."), place)
    return left, right


def _lines(entries: list[tuple[Any, Place]], known: Collection[str]) -> tuple[Pair, ...]:
    lines: list[Pair] = []
    for entry, place in entries:
        segments = list(pairwise(_members(entry, place, known)))
        if not segments or any(start == end for start, end in segments):
            raise Invalid(_("A line joins two or more points, each to a different one."), place)
        lines += segments
        if len(lines) > MAX_LINES:
            raise Invalid(_("The lines have more than {limit} segments.").format(limit=MAX_LINES), place)
    return tuple(lines)


def _picture(value: object) -> str:
    try:
        check_picture(str(value))
    except Refusal as refusal:
        raise Invalid(str(refusal), ("picture",)) from refusal
    return str(value)


def _check_partners(scheme: Scheme) -> None:
    partners: dict[str, str] = {}
    for left, right in (*scheme.all_pairs, *scheme.region_pairs):
        for name, partner in ((left, right), (right, left)):
            if partners.setdefault(name, partner) != partner:
                message = _("“{name}” is in two pairs: with “{first}” and with “{second}”.")
                raise Invalid(
                    message.format(name=name, first=partners[name], second=partner),
                    ("pairs", scheme.pairs.index((left, right))),
                )
