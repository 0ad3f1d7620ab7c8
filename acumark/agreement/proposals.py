"""What raters do with proposals, and who accepts them unseen. docs/preannotation.md defines each figure."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from acumark.agreement import figures as why
from acumark.agreement.figures import Figures, Undefined, figures
from acumark.agreement.summary import Measured
from acumark.i18n import gettext_noop
from acumark.points import Array, Origin
from acumark.ratings import Flags, Ratings

ENOUGH = 10
"""Assisted annotations: of a rater before they are judged, and of the colleagues whom they are compared with."""
NEARLY_ALL = 0.9
COLLEAGUES_CORRECT = 0.25
"""Where colleagues correct a smaller share of the proposals than this, the locator is simply right."""
CHANCE = 0.01

NO_PROPOSAL = Undefined(gettext_noop("No work began from a proposal."))
NONE_MOVED = Undefined(gettext_noop("No proposed point was moved."))
FEW_COLLEAGUES = Undefined(gettext_noop("Colleagues have done too little assisted work to compare with."))


def add_use(measured: Measured, ratings: Ratings, names: Sequence[str], seconds: Array, moved: Array) -> None:
    """Add to the report's `assistance`, and give each rater one. `moved` is each mark's way from its proposal."""
    assisted, origins = ratings.assisted(), ratings.all_origins()
    untouched = assisted & ~(origins == Origin.MOVED).any(axis=1)

    def use(rows: Flags) -> Figures:
        return _use(origins[rows], untouched[rows], moved[rows])

    measured.report["assistance"]["proposals"] = use(assisted)
    for at, name in enumerate(names):
        own, pairs = ratings.rater == at, measured.inter.involving(at)
        entry = {"proposals": use(own & assisted)}
        for kind, helped in (("unassisted", 0), ("assisted", 2)):
            rows = own & (assisted == bool(helped))
            distances = measured.inter.distances[pairs[measured.helped[pairs] == helped]]
            entry[kind] = figures(
                annotations=int(rows.sum()),
                seconds=_known(np.median, seconds[rows], why.NOT_TIMED),
                inter=_known(np.mean, distances, why.NO_SECOND_RATER),
            )
        entry["check"] = _check(ratings, own & assisted, ~own & assisted, untouched)
        measured.report["raters"][name]["assistance"] = entry


def _use(origins: np.ndarray, untouched: Flags, moved: Array) -> Figures:
    accepted, proposed = int((origins == Origin.ACCEPTED).sum()), int((origins != Origin.PLACED).sum())
    distances = moved[origins[:, : moved.shape[1]] == Origin.MOVED]  # a region has no distance
    return figures(
        annotations=len(origins),
        points=proposed,
        accepted=accepted / proposed if proposed else NO_PROPOSAL,
        untouched=float(untouched.mean()) if proposed else NO_PROPOSAL,
        moved_mean=_known(np.mean, distances, NONE_MOVED),
        moved_median=_known(np.median, distances, NONE_MOVED),
    )


def _check(ratings: Ratings, own: Flags, others: Flags, untouched: Flags) -> Figures:
    """Colleagues are taken on the same targets if they share enough, and otherwise on all of theirs."""
    from scipy.special import bdtr  # slow to load

    shared = others & np.isin(ratings.target, ratings.target[own])
    others = shared if shared.sum() >= ENOUGH else others
    if others.sum() < ENOUGH:
        return figures(flagged=False, colleagues_untouched=FEW_COLLEAGUES)
    count, corrected = int(own.sum()), int((own & ~untouched).sum())
    theirs = float(untouched[others].mean())
    flagged = (
        count >= ENOUGH
        and (count - corrected) / count >= NEARLY_ALL
        and 1 - theirs >= COLLEAGUES_CORRECT
        and bdtr(corrected, count, 1 - theirs) < CHANCE
    )
    return figures(flagged=bool(flagged), colleagues_untouched=theirs)


def _known(summarise: Callable[[Array], Any], values: Array, otherwise: Undefined) -> float | Undefined:
    known = values[~np.isnan(values)]
    return float(summarise(known)) if len(known) else otherwise
