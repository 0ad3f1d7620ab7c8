"""From a file's guesses, once their images are known, to detections."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from acumark.i18n import gettext as _
from acumark.metrics import matching
from acumark.metrics.files import Guess, Submission
from acumark.metrics.inputs import UNLABELLED, Detections, Truth
from acumark.points import Array

Located = Sequence[tuple[int, Guess]]
"""Each guess after its image, as the truth numbers them."""


def assemble(
    submission: Submission, located: Located, truth: Truth, labels: Mapping[tuple[int, str], int]
) -> Detections:
    """`labels` gives the truth's row for an image and a target's label. Other labels only group points."""
    targets_in = matching.targets_by_image(truth)
    found: list[tuple[Array, int, float, int]] = []
    for image, guess in located if submission.is_coco else _joined(located):
        target, rivals = labels.get((image, guess.target), UNLABELLED), targets_in.get(image, [])
        if len(set(guess.columns.tolist())) == len(guess.columns):
            parts = {target: _spread(guess, len(truth.names))}
        else:
            # Two hands in a table with no labels: only position can tell whose each point is.
            is_loose = len(rivals) > 1 and not (guess.target or guess.side)
            parts = _sort_out(guess, rivals if is_loose else [target], truth, submission)
        found += [(xy, image, guess.score, row) for row, xy in parts.items()]
    return Detections.from_rows(found, len(truth.names))


def repeats(located: Located) -> Iterator[tuple[int, int]]:
    """The rows of each COCO detection that is the same as an earlier one, and of that one."""
    first: dict[tuple[int, bytes], int] = {}
    for image, guess in located:
        earlier = first.setdefault((image, guess.xy.tobytes()), guess.row)
        if earlier != guess.row and len(guess.xy):
            yield guess.row, earlier


def _joined(located: Located) -> Iterator[tuple[int, Guess]]:
    """A table may call one image by two names, or spread a target over several sheets."""
    groups = defaultdict(list)
    for image, guess in located:
        if len(guess.columns):
            groups[image, guess.target, guess.side].append(guess)
    for (image, _target, _side), guesses in groups.items():
        if len(guesses) == 1:
            yield image, guesses[0]
        else:
            parts = zip(*((guess.columns, guess.xy, guess.rows) for guess in guesses), strict=True)
            columns, xy, rows = map(np.concatenate, parts)
            yield image, replace(guesses[0], columns=columns, xy=xy, rows=rows)


def _spread(guess: Guess, count: int) -> Array:
    xy = np.full((count, 2), np.nan)
    xy[guess.columns] = guess.xy
    return xy


def _sort_out(guess: Guess, targets: list[int], truth: Truth, submission: Submission) -> dict[int, Array]:
    """Points for each of `targets`. Where a point comes more often than that, its first rows are kept."""
    parts: dict[int, Array] = defaultdict(lambda: np.full((len(truth.names), 2), np.nan))
    for column in np.unique(guess.columns).tolist():
        kept: dict[bytes, int] = {}
        for at in np.flatnonzero(guess.columns == column).tolist():
            if len(kept) == len(targets) or kept.setdefault(guess.xy[at].tobytes(), at) != at:
                message = _("The point {name} is given again for “{image}”. The first was kept.")
                cause = message.format(name=truth.names[column], image=guess.image)
                submission.reading.skip(cause, int(guess.rows[at]))
        places = guess.xy[list(kept.values())]
        owners = matching.share_out(truth.xy[targets], column, places) if len(targets) > 1 else [0]
        for owner, place in zip(owners, places, strict=True):
            parts[targets[owner]][column] = place
    return parts
