"""Dealing groups of images, which must stay together, into training, validation and test sets."""

import random
import re
from collections.abc import Sequence

from acumark.errors import Refusal
from acumark.i18n import gettext as _

SPLITS = ("train", "val", "test")
DEFAULT_RATIOS = "80/10/10"


def parse_ratios(text: str) -> tuple[float, ...]:
    """Shares that sum to 1, from text such as `80/10/10`, `8:1:1` or `0.9/0.1`."""
    parts = re.split(r"\s*[/:,]\s*|\s+", text.replace("%", "").strip())
    if 2 <= len(parts) <= 3 and all(re.fullmatch(r"\d{1,6}(\.\d+)?|\.\d+", part) for part in parts):
        numbers = [*map(float, parts), 0.0][:3]
        if sum(numbers) > 0:
            return tuple(number / sum(numbers) for number in numbers)
    message = _("“{text}” is not a split. Give the shares of train, val and test, such as 80/10/10.")
    raise Refusal(message.format(text=text))


def assign(
    sizes: Sequence[int], fixed: Sequence[int | None], ratios: Sequence[float], seed: int
) -> list[int]:
    """The split of each group, as an index into `ratios`. A group that is `fixed` keeps its split."""
    free = [group for group, split in enumerate(fixed) if split is None]
    random.Random(seed).shuffle(free)
    wanted = [split for split, share in enumerate(ratios) if share > 0]
    room = [share * sum(sizes) for share in ratios]
    members = [0] * len(ratios)
    result = [0] * len(sizes)

    def place(group: int, split: int) -> None:
        result[group] = split
        room[split] -= sizes[group]
        members[split] += 1

    for group, earlier in enumerate(fixed):
        if earlier is not None:
            place(group, earlier)
    # Groups large enough to upset the ratios go first; the rest keep their random order.
    bulky = min(room[split] for split in wanted) / 2
    free.sort(key=lambda group: -sizes[group] if sizes[group] > bulky else 0)
    for done, group in enumerate(free):
        empty = [split for split in wanted if not members[split]]
        choices = empty if len(empty) >= len(free) - done else wanted
        fitting = [split for split in choices if room[split] >= sizes[group]]
        if fitting:  # fill all splits at the same pace, so that none is left with only the small groups
            place(group, max(fitting, key=lambda split: (room[split] - sizes[group] / 2) / ratios[split]))
        else:
            place(group, max(choices, key=lambda split: room[split]))
    return result
