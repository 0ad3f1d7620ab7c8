"""A release's dataset card, from its frozen facts alone."""

from datetime import UTC
from typing import Any

from django.utils import translation
from django.utils.translation import gettext as _

from acumark import prose, splits
from acumark.prose import Blocks, Bullets, Section, Table
from acumark.strata import FEWEST_SUBJECTS
from datasets import agreement_wording, caveats, region_wording
from datasets.models import Release
from projects.models.images import SPLIT_TITLES
from projects.templatetags.ui import figure, group_title, percent

Facts = dict[str, Any]


def markdown(release: Release) -> str:
    """Always in English: it is part of an export, whose bytes must not depend on who asks."""
    with translation.override(None):
        title = f"{release.facts['title']}, release {release.version}"
        day = release.created.astimezone(UTC).date().isoformat()
        stamp = Section("", [f"Frozen on {day} with Acumark. SHA-256 of its content: {release.checksum}"])
        if release.revoked:
            stamp = Section("", ["Revoked: someone in it has withdrawn. Delete your copies.", *stamp.blocks])
        return prose.markdown(title, [stamp, *sections(release.facts)])


def sections(facts: Facts) -> list[Section]:
    """In the active language."""
    parts = [
        (_("About"), _about),
        (_("Consent"), _consent),
        (_("Splits"), _splits),
        (_("Balance of the splits"), _balance),
        (_("Raters"), _raters),
        (_("Ground truth"), _ground_truth),
        (_("Agreement"), _agreement),
        (_("Copies, and what was left out"), _left_out),
        (_("Caveats"), caveats.blocks),
        (_("Points"), _points),
        (_("Regions"), _regions),
    ]
    return prose.sections(parts, facts)


def _about(facts: Facts) -> Blocks:
    yield from _paragraphs(facts["description"])
    counts = _("Images: {images}. Subjects: {subjects}. Targets: {targets}, with up to {count} points each.")
    if "regions" in facts:
        counts = _(
            "Images: {images}. Subjects: {subjects}. Targets: {targets}. Points: {count}. Regions: {areas}."
        )
    yield Bullets(
        [
            counts.format(
                **facts, count=len(facts["points"]), areas=len(facts.get("regions", {}).get("rows", ()))
            ),
            _("Images with a scale in millimetres: {with_scale}.").format(**facts),
            _("Licence: {licence}").format(**facts)
            if facts["licence"]
            else _("Licence: none is stated. Ask the dataset's manager before you use or share it."),
        ]
    )
    first, *more = _paragraphs(facts["credit"]) or [_("none are stated.")]
    yield from [_("Sources and credit: {text}").format(text=first), *more]


def _consent(facts: Facts) -> Blocks:
    if facts["scope"] == "shared":
        yield _("Made for sharing: every subject in it has consented to that.")
    else:
        yield _("Not made for sharing: it holds everyone who has not refused.")
    lines = [
        _("Subjects who consented to sharing: {shared}."),
        _("Subjects who consented to use in-house only: {internal}."),
        _("Subjects whose consent is not recorded here: {unknown}."),
        _("Targets left out for lack of consent: {no_consent}."),
    ]
    yield Bullets([line.format(**facts["consent"], no_consent=facts["no_consent"]) for line in lines])


def _paragraphs(text: str) -> list[str]:
    return [line for line in text.splitlines() if line.strip()]


def _splits(facts: Facts) -> Blocks:
    named = [(str(SPLIT_TITLES[name]), facts["splits"][name]) for name in splits.SPLITS]
    yield _sizes(_("Split"), named)
    how = [
        _("Each subject, and each group of copies, lies in one split."),
        _("Asked shares of the targets: {split}. Seed: {seed}.").format(**facts),
    ]
    if shown := [table["attribute"] for table in facts["balance"] if table["stratified"]]:
        how.append(_("Stratified by “{name}”.").format(name=shown[0]))
    elif facts["stratify"]:
        how.append(_("Stratified by an attribute whose values are too rare to list."))
    if not facts["resplit"]:
        how.append(_("A subject of any earlier release kept their split."))
    yield " ".join(how)
    if facts["folds"]:
        yield _("For cross-validation, the training and validation sets together are divided into folds.")
        yield _sizes(_("Fold"), [(str(number), row) for number, row in enumerate(facts["fold_sizes"], 1)])


def _sizes(kind: str, named: list[tuple[str, dict[str, int]]]) -> Table:
    total, columns = sum(row["targets"] for _name, row in named), ("subjects", "images", "targets")
    rows = [
        [name, *(str(row[key]) for key in columns), percent(row["targets"] / total)] for name, row in named
    ]
    return Table([kind, _("Subjects"), _("Images"), _("Targets"), _("Share")], rows)


def _balance(facts: Facts) -> Blocks:
    totals = {name: total for name in splits.SPLITS if (total := facts["splits"][name]["targets"])}
    for table in facts["balance"]:
        rows = [
            [
                row["value"] or _("rarer values, or none"),
                str(row["subjects"]),
                *(f"{row[name]} ({row[name] / total:.0%})" for name, total in totals.items()),
            ]
            for row in table["rows"]
        ]
        yield Table([table["attribute"], _("Subjects"), *(str(SPLIT_TITLES[name]) for name in totals)], rows)
    if facts["balance"]:
        note = _(
            "Targets, and their share of each split. A value is listed if at least {count} subjects have it."
        )
        yield note.format(count=FEWEST_SUBJECTS)


def _raters(facts: Facts) -> Blocks:
    distance = _("Distance to the others, {unit}").format(**facts["agreement"])
    head = [_("Rater"), _("Group"), _("Worked in"), _("Annotations"), _("From a proposal"), distance]
    rows = [
        [
            rater["name"],
            group_title(rater["group"]) or _("another"),
            _("imported files") if rater["imported"] else "Acumark",
            str(rater["annotations"]),
            percent(rater["assisted"] / rater["annotations"]),
            figure(rater["inter"]),
        ]
        for rater in facts["raters"]
    ]
    shown = None if facts["points"] else -1  # the last column is about points
    yield Table(head[:shown], [row[:shown] for row in rows])
    began = _("Annotations that began from a model's proposal: {assisted} of {annotations} ({share}).")
    text = began.format(**facts, share=percent(facts["assisted"] / max(facts["annotations"], 1)))
    if facts["accepted"] is not None:
        untouched = _("Of their points, {share} were accepted untouched.")
        if "regions" in facts:
            untouched = _("Of their points and regions, {share} were accepted untouched.")
        text += " " + untouched.format(share=percent(facts["accepted"]))
    yield text


def _ground_truth(facts: Facts) -> Blocks:
    methods = {
        "guarded": _(
            "Each point is the mean of the raters, without marks far from the majority (guarded mean)."
        ),
        "mean": _("Each point is the plain mean of the raters."),
        "median": _("Each point is the geometric median of the raters."),
    }
    how = [methods[facts["method"]]] if facts["points"] else []
    disputed = _("Targets with a disputed point: {disputed}.")
    decided = _("Targets on which a reviewer decided a point: {decided}.")
    if "regions" in facts:
        how.append(_("Each region is the pixel majority of the raters who drew it; a tie is split midway."))
        disputed = _("Targets with a disputed point or region: {disputed}.")
        decided = _("Targets on which a reviewer decided a point or region: {decided}.")
    if facts.get("carried"):
        twins = _(
            "Targets annotated on a photo with stickers, and carried to its clean twin by registration: {carried}."
        )
        how.append(twins.format(**facts))
    yield " ".join([*how, _("A rater's repeats are averaged first, so each rater counts once.")])
    yield Bullets(
        [
            _("Raters per target: at least {raters_needed}.").format(**facts),
            disputed.format(**facts),
            decided.format(**facts),
        ]
    )


def _agreement(facts: Facts) -> Blocks:
    if facts["points"]:
        yield from agreement_wording.distances(facts["agreement"])
    if "regions" in facts:
        yield from region_wording.agreement(facts["regions"])


def _left_out(facts: Facts) -> Blocks:
    counts = facts | facts["duplicates"] | {"linking": len(facts["linking"])}
    when = {
        "kept": _("Copies and look-alikes that remain: {kept}. Their groups: {groups}."),
        "excluded_otherwise": _("Images excluded for other reasons: {excluded_otherwise}."),
        "excluded_raters": _("Raters excluded: {excluded_raters}."),
        "waiting": _("Targets left out as short of raters: {waiting}."),
        "unsettled": _("Targets left out as unsettled: {unsettled}."),
        "linking": _("Images left out for linking two splits or folds: {linking}."),
    }
    lines = [_("Duplicates removed: {removed}. Files with identical bytes count as one image.")]
    lines += [text for fact, text in when.items() if counts[fact]]
    yield Bullets([text.format(**counts) for text in lines])


def _coordinates() -> str:
    return _(
        "Coordinates are pixels of the upright image, from its top-left corner; the first pixel's centre is "
        "(0.5, 0.5). Left and right are the subject's own."
    )


def _regions(facts: Facts) -> Blocks:
    if "regions" not in facts:
        return
    if not facts["points"]:
        yield _coordinates()
    yield from region_wording.listing(facts["regions"])


def _points(facts: Facts) -> Blocks:
    if not facts["points"]:
        return
    yield _coordinates()
    head = [
        _("Point"),
        _("Placed"),
        _("Of those, occluded"),
        _("Between raters, {unit}").format(**facts["agreement"]),
    ]
    rows = [
        [row["name"], str(row["placed"]), str(row["occluded"]), figure(row["inter"])]
        for row in facts["points"]
    ]
    yield Table(head, rows)
