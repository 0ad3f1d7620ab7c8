"""Simulated raters, and the real ones of the test data, as Ratings."""

import csv
import itertools

import numpy as np

from acumark.ratings import Ratings

SHAPE = np.array([(100, 100), (300, 100), (200, 300), (120, 240)], float)


def ratings_of(rows):
    """From (target, rater, round, [(x, y) or None, ...])."""
    points = [[(np.nan, np.nan, 0) if xy is None else (*xy, 2) for xy in marks] for *_key, marks in rows]
    return Ratings.of(np.array(points, float), *np.array([key for *key, _marks in rows]).T)


def from_array(xy):
    """From (targets, raters, rounds, points, axes)."""
    keys = np.indices(xy.shape[:3]).reshape(3, -1)
    flat = xy.reshape(-1, *xy.shape[3:])
    return Ratings.of(np.dstack([flat, np.where(np.isnan(flat[..., 0]), 0, 2)]), *keys)


def random_rows(seed):
    """Ragged: some raters, rounds and points are missing."""
    random = np.random.default_rng(seed)
    keys = [key for key in itertools.product(range(4), range(4), range(1, 4)) if random.random() < 0.6]
    random.shuffle(keys)
    return [
        (*key, [random.normal(50, 5, 2) if random.random() < 0.9 else None for _ in "abc"]) for key in keys
    ]


def real(file, axes):
    """A complete table as (targets, raters, rounds, points, axes)."""
    with file.open() as table:
        rows = list(csv.DictReader(table))
    columns = [next(iter(rows[0])), "rater", "round", "point"]
    places = [np.unique([row.get(name, "") for row in rows], return_inverse=True)[1] for name in columns]
    xy = np.full([*(place.max() + 1 for place in places), len(axes)], np.nan)
    xy[tuple(places)] = [[float(row[axis]) for axis in axes] for row in rows]
    return xy
