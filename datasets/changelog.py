"""The differences between two releases, in words and tables."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from acumark import prose, splits
from acumark.prose import Blocks, Bullets, Section, Table
from datasets import region_wording
from projects.models.images import SPLIT_TITLES
from projects.templatetags.ui import UNDEFINED, figure

NAMES_SHOWN = 30

Changes = dict[str, Any]


def title(changes: Changes) -> str:
    return _("From release {old} to release {new}").format(**changes)


def sections(changes: Changes) -> list[Section]:
    if changes["same"]:
        return [Section("", [_("They have the same content, and so the same checksum.")])]
    parts = [
        (_("Images and subjects"), _members),
        (_("Splits"), _splits),
        (_("Scheme"), _scheme),
        (_("Settings"), _settings),
    ]
    if changes["points"]["compared"] or "regions" not in changes:
        parts.append((_("Points"), _points))
    if "regions" in changes:
        parts.append((_("Regions"), lambda changes: region_wording.changes(changes["regions"])))
    return prose.sections(parts, changes)


def listed(names: Sequence[str]) -> str:
    text = ", ".join(names[:NAMES_SHOWN])
    more = len(names) - NAMES_SHOWN
    return _("{names} and {count} more").format(names=text, count=more) if more > 0 else text


def _members(changes: Changes) -> Blocks:
    images, subjects, details = changes["images"], changes["subjects"], changes["details"]
    lists = [
        (_("Images added ({count}): {names}"), images["added"]),
        (_("Images removed ({count}): {names}"), images["removed"]),
        (_("Subjects added ({count}): {names}"), subjects["added"]),
        (_("Subjects removed ({count}): {names}"), subjects["removed"]),
    ]
    lines = [text.format(count=len(names), names=listed(names)) for text, names in lists if names]
    lines.append(
        _("Targets added: {added}. Removed: {removed}. In both: {kept}.").format(**changes["targets"])
    )
    other = {
        "name": _("Images with another name: {count}."),
        "subject": _("Images with another subject: {count}."),
        "attributes": _("Images with other attributes: {count}."),
        "mm_per_px": _("Images with another scale: {count}."),
        "layers": _("Images with other depth, intrinsics or temperatures: {count}."),
        "box": _("Images on which a target has another box: {count}."),
        "side": _("Images on which a target has another side: {count}."),
    }
    yield Bullets(lines + [text.format(count=details[key]) for key, text in other.items() if details[key]])


def _splits(changes: Changes) -> Blocks:
    old, new, crossed = changes["sizes"]["old"], changes["sizes"]["new"], changes["splits"]
    columns = {"subjects": _("Subjects"), "images": _("Images"), "targets": _("Targets")}
    rows = [
        [str(SPLIT_TITLES[split]), *(_from_to(old[split][key], new[split][key]) for key in columns)]
        for split in splits.SPLITS
    ]
    yield Table([_("Split"), *columns.values()], rows)
    text = _("Images that went from {old} to {new}: {count}.")
    lines = [
        text.format(old=SPLIT_TITLES[way["old"]], new=SPLIT_TITLES[way["new"]], count=way["count"])
        for way in crossed["images"]
    ]
    if subjects := crossed["subjects"]:
        text = _("Subjects in another split ({count}): {names}")
        lines.append(text.format(count=len(subjects), names=listed(subjects)))
    if lines:
        yield Bullets(lines)
        yield _("Do not test a model on one of these releases if it was trained on the other.")
    else:
        yield _("No image and no subject changed its split.")
    if crossed["other_fold"]:
        yield _("Images in another fold: {other_fold}.").format(**crossed)


def _from_to(old: object, new: object) -> str:
    return str(new) if old == new else f"{old} → {new}"


def _points(changes: Changes) -> Blocks:
    points = changes["points"]
    moved = _("Points moved: {moved}. Their targets: {targets}. Mean distance: {mean} {unit}.")
    other = {
        "placed": _("Points that were absent, and are placed now: {placed}."),
        "unplaced": _("Points that were placed, and are absent now: {unplaced}."),
        "visibility": _("Points that changed between visible and occluded: {visibility}."),
    }
    yield (
        moved.format(**points | {"mean": figure(points["mean"])}) if points["moved"] else _("No point moved.")
    )
    yield from (text.format(**points) for key, text in other.items() if points[key])
    if not points["moved"]:
        return
    yield Table(
        [_("Point"), _("Moved"), _("Mean, {unit}").format(**points), _("Largest, {unit}").format(**points)],
        [
            [row["name"], str(row["moved"]), figure(row["mean"]), figure(row["largest"])]
            for row in points["by_point"]
        ],
    )
    yield Table(
        [_("Largest moves"), _("Target"), _("Point"), _("Distance, {unit}").format(**points)],
        [[row["image"], row["target"], row["point"], figure(row["distance"])] for row in points["furthest"]],
    )


def _scheme(changes: Changes) -> Blocks:
    scheme = changes["scheme"]
    lists = {
        "added": _("Points added: {names}"),
        "removed": _("Points removed: {names}"),
        "changed": _("Other keys that changed: {names}"),
    }
    lines = [text.format(names=listed(scheme[key])) for key, text in lists.items() if scheme[key]]
    regions = changes.get("regions", {})
    lists = {"added": _("Regions added: {names}"), "removed": _("Regions removed: {names}")}
    lines += [text.format(names=listed(regions[key])) for key, text in lists.items() if regions.get(key)]
    if scheme["reordered"]:
        lines.append(_("The points come in another order."))
    yield Bullets(lines) if lines else _("The scheme is the same.")


def _settings(changes: Changes) -> Blocks:
    titles = {
        "licence": _("Licence"),
        "credit": _("Sources and credit"),
        "description": _("Description"),
        "method": _("Consensus"),
        "raters_needed": _("Raters per target"),
        "split": _("Train / val / test"),
        "folds": _("Folds"),
    }
    if lines := [
        f"{titles[row['name']]}: {_from_to(row['old'] or UNDEFINED, row['new'] or UNDEFINED)}"
        for row in changes["settings"]
    ]:
        yield Bullets(lines)
