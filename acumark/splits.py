"""Dealing groups of images, which must stay together, into training, validation and test sets, or folds."""

import random
import re
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.points import Array
from acumark.ratings import Index

SPLITS = ("train", "val", "test")
DEFAULT_RATIOS = "80/10/10"
MAX_FOLDS = 20

EXHAUSTIVE = 12
"""Up to this many groups, every way to deal them into three splits is tried."""
HANDFUL = 9
"""Of more groups, this many are dealt anew at a time."""
PATIENCE = 300
"""Handfuls in a row that bring no gain, after which the search ends."""
MAX_HANDFULS = 3000


def parse_ratios(text: str) -> tuple[float, ...]:
    """Shares that sum to 1, from text such as `80/10/10`, `8:1:1` or `0.9/0.1`."""
    parts = re.split(r"\s*[/:,]\s*|\s+", text.replace("%", "").strip())
    if 2 <= len(parts) <= 3 and all(re.fullmatch(r"\d{1,6}(\.\d+)?|\.\d+", part) for part in parts):
        numbers = [*map(float, parts), 0.0][:3]
        if sum(numbers) > 0:
            return tuple(number / sum(numbers) for number in numbers)
    message = _("“{text}” is not a split. Give the shares of train, val and test, such as 80/10/10.")
    raise Refusal(message.format(text=text))


def check_folds(folds: int | None) -> None:
    if folds is not None and not 2 <= folds <= MAX_FOLDS:
        raise Refusal(_("The number of folds is from 2 to {limit}.").format(limit=MAX_FOLDS))


def assign(sizes: ArrayLike, fixed: Sequence[int | None], ratios: Sequence[float], seed: int) -> list[int]:
    """The split of each group, as an index into `ratios`. A group that is `fixed` keeps its split.

    `sizes` holds a number for each group or, to stratify, a row with its size in each stratum. The deal leaves
    as few splits empty as it can. Then it makes the sum of the splits' distances from their shares small: those
    of their sizes, and of their sizes in each stratum.
    """
    if not fixed:
        return []
    deal = _Deal(np.asarray(sizes, float).reshape(len(fixed), -1), fixed, ratios, seed)
    deal.roughly()
    deal.improve()
    return deal.split.tolist()


class _Deal:
    def __init__(
        self, strata: Array, fixed: Sequence[int | None], ratios: Sequence[float], seed: int
    ) -> None:
        self.ratios, self.random = ratios, random.Random(seed)
        self.wanted = [split for split, share in enumerate(ratios) if share > 0]
        self.sizes = np.column_stack([strata.sum(axis=1), strata]) if strata.shape[1] > 1 else strata
        """The first column is the whole group's."""
        self.stratum = strata.argmax(axis=1)
        self.split = np.array([-1 if split is None else split for split in fixed], np.intp)
        self.free = self.split < 0
        self.due = np.outer(ratios, self.sizes.sum(axis=0))

    def roughly(self) -> None:
        """Stratum by stratum. What a split misses in one, it makes up for in the next, and the largest is last."""
        size, room = self.sizes[:, 0], np.zeros(len(self.ratios))
        totals = np.bincount(self.stratum, size)
        for stratum in np.argsort(totals, kind="stable"):
            members = self.stratum == stratum
            held = members & ~self.free
            room += np.multiply(self.ratios, totals[stratum])
            room -= np.bincount(self.split[held], size[held], len(room))
            room[:] = self._fill(np.flatnonzero(members & self.free).tolist(), room.tolist())

    def _fill(self, groups: list[int], room: list[float]) -> list[float]:
        size = dict(zip(groups, self.sizes[groups, 0].tolist(), strict=True))
        self.random.shuffle(groups)
        # Groups large enough to upset the ratios go first; the rest keep their random order.
        bulky = min(room[split] for split in self.wanted) / 2
        for group in sorted(groups, key=lambda group: -size[group] if size[group] > bulky > 0 else 0):
            # The split that lags most gets it, whatever its size: a test set must not get only small groups.
            fitting = [split for split in self.wanted if room[split] >= size[group]]
            pace = {split: room[split] / self.ratios[split] for split in fitting}
            best = max(pace, key=pace.__getitem__) if pace else max(self.wanted, key=room.__getitem__)
            self.split[group] = best
            room[best] -= size[group]
        return room

    def improve(self) -> None:
        excess = -self.due
        np.add.at(excess, self.split, self.sizes)
        free = np.flatnonzero(self.free)
        if len(free) <= EXHAUSTIVE and len(self.wanted) <= 3:
            self._redeal(self.random.sample(free.tolist(), len(free)), self.wanted, excess)
            return
        idle = 0
        for _handful in range(MAX_HANDFULS):
            filled = (excess + self.due)[self.wanted, 0].min() > 0.5
            if idle == PATIENCE or (filled and np.abs(excess).max() <= 0.5):
                return
            among = self.random.sample(self.wanted, min(3, len(self.wanted)))
            idle = 0 if self._redeal(self._handful(among, excess), among, excess) else idle + 1

    def _handful(self, among: list[int], excess: Array) -> list[int]:
        """Some groups of each of these splits. The further a stratum is off, the likelier they are all of it."""
        pool = self.free
        if excess.shape[1] > 1 and self.random.random() < 0.5:
            off = np.abs(excess[among, 1:]).sum(axis=0) + 0.01
            pool = pool & (self.stratum == self.random.choices(range(len(off)), off.tolist())[0])
        handful: list[int] = []
        members = sorted((np.flatnonzero(pool & (self.split == split)) for split in among), key=len)
        for done, groups in enumerate(members):
            count = min(len(groups), (HANDFUL - len(handful)) // (len(members) - done))
            handful += groups[self.random.sample(range(len(groups)), count)].tolist()
        return handful

    def _redeal(self, groups: list[int], among: list[int], excess: Array) -> bool:
        """Deal these groups among these splits in the best of all ways. False if that is no better."""
        subsets = (np.arange(2 ** len(groups))[:, None] >> np.arange(len(groups))) & 1
        sums, ways = subsets @ self.sizes[groups], _ways(len(groups), len(among))
        held = [int((self.split[groups] == split) @ (1 << np.arange(len(groups)))) for split in among]
        after = [excess[split] - sums[subset] + sums for split, subset in zip(among, held, strict=True)]
        costs = [self._cost(split, its_excess) for split, its_excess in zip(among, after, strict=True)]
        totals = np.sum([cost[subset] for cost, subset in zip(costs, ways, strict=True)], axis=0)
        best = int(totals.round(9).argmin())
        if totals[best] > sum(cost[subset] for cost, subset in zip(costs, held, strict=True)) - 1e-7:
            return False
        for split, its_excess, subset in zip(among, after, ways[:, best], strict=True):
            self.split[np.compress(subsets[subset], groups)] = split
            excess[split] = its_excess[subset]
        return True

    def _cost(self, split: int, excess: Array) -> Array:
        """Squares break ties, in favour of several small misses. An empty split outweighs any miss.

        Where only one of val and test can be filled, and both miss alike, it is test.
        """
        total, is_empty = self.due[:, 0].sum(), excess[:, 0] + self.due[split, 0] < 0.5
        return (np.abs(excess) + 1e-4 * excess**2 / total).sum(axis=1) + (5 * total + 1e-6 * split) * is_empty


@cache
def _ways(groups: int, splits: int) -> Index:
    """Every deal as a column, which holds each split's groups as the bits of a number."""
    ways = np.zeros((splits, 1), np.intp)
    for group in range(groups):
        ways = np.hstack([ways + (given[:, None] << group) for given in np.eye(splits, dtype=np.intp)])
    return ways
