"""What may be wrong with a release, for its card and for whoever makes it."""

from typing import Any

from django.utils.translation import gettext as _

from acumark.prose import Blocks, Bullets
from projects.models.images import SPLIT_TITLES


def warnings(facts: dict[str, Any]) -> list[str]:
    """What may be wrong with this release's splits or labels."""
    empty = [str(SPLIT_TITLES[name]) for name in facts["empty"]]
    folds = enumerate(facts["fold_sizes"], 1)
    empty += [_("Fold {number}").format(number=number) for number, row in folds if not row["targets"]]
    lines = [
        _("{name}: empty. There are too few new subjects to fill it.").format(name=name) for name in empty
    ]
    if facts["consent"]["internal"]:
        lines.append(_("It holds people who consented to use in-house only. Do not pass it on."))
    when = {
        "without_subject": _(
            "Images with no subject: {without_subject}. Each counts as a different person, so one person's "
            "photos may be in two splits."
        ),
        "resplit": _("Split anew: its test set may hold people whom earlier releases trained on."),
        "unreviewed": _(
            "Targets included, though a reviewer had yet to look at a dispute or at new marks: {unreviewed}."
        ),
    }
    return lines + [text.format(**facts) for fact, text in when.items() if facts[fact]]


def blocks(facts: dict[str, Any]) -> Blocks:
    lines = warnings(facts)
    if 0 < (tested := facts["splits"]["test"]["subjects"]) < 30:
        lines.append(
            _("Subjects in the test set: only {count}. Give scores with intervals.").format(count=tested)
        )
    if facts["raters_needed"] < 3:
        lines.append(_("With fewer than three raters on a target, no majority can outvote a slip."))
    if facts["unsettled"]:
        lines.append(
            _("The unsettled targets may be the hardest. Without them, agreement and scores look better.")
        )
    if facts["assisted"]:
        lines.append(
            _(
                "Raters who start from a proposal lean towards it, which favours the model that proposed the points."
            )
        )
    if any(rater["imported"] for rater in facts["raters"]):
        lines.append(
            _("Whether imported annotations were made blind, or began from a proposal, is not known.")
        )
    if facts["with_scale"]:
        lines.append(_("Millimetres are measured in the picture's plane, not along the skin."))
    lines += [
        _(
            "The ground truth is the raters' judgement of a picture. Agreement shows consistency, not accuracy."
        ),
        _(
            "Copies are found by their looks. Two different photos of one person are linked only by the subject."
        ),
        _("Names can be hidden in an export, but the pictures themselves may identify people."),
    ]
    yield Bullets(lines)
