"""Sorting images into a few strata by one of their attributes, as labs write them."""

import math
import unicodedata
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np

MISSING = {"", "-", "--", "?", "na", "n/a", "nan", "null", "unknown", "未知", "不详"}
FEWEST_SUBJECTS = 5
"""A value that fewer subjects share could point at a person. Images with no subject count for nothing here."""
FEW_NUMBERS = 6
"""So few different numbers are codes, such as skin types, and each is a stratum."""
MOSTLY = 0.8
"""If this share of the values are numbers, the rest are taken for slips, and count as missing."""


def fold(text: object) -> str:
    """`F`, `f ` and the full-width `Ｆ` are one value."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().split())


def names(attributes: Iterable[Mapping[str, object]]) -> dict[str, str]:
    """The names of the attributes that have a value somewhere, as written, by their folded form."""
    written = {name for row in attributes for name, value in row.items() if _value(value)}
    return {fold(name): name for name in sorted(written, reverse=True)}


def of(
    attributes: Sequence[Mapping[str, object]], people: Sequence[Hashable], name: str
) -> tuple[list[str], list[int | None]]:
    """The strata's labels, and each image's stratum; None if it has no value. `people` tells whose each is.

    An image with no value takes its subject's, if the subject has only one. Numbers fall into up to four bands
    of about as many people each.
    """
    wanted = fold(name)
    spellings = sorted(key for key in {key for row in attributes for key in row} if fold(key) == wanted)
    written = [next((str(row[key]) for key in spellings if _value(row.get(key))), "") for row in attributes]
    folded = {text: fold(text) for text in set(written)}
    own: dict[Hashable, set[str]] = defaultdict(set)
    for person, text in zip(people, written, strict=True):
        if text:
            own[person].add(folded[text])
    only = {person: min(values) for person, values in own.items() if len(values) == 1}
    counts = Counter(value for values in own.values() for value in values)
    labels, places = _bands(counts) or _categories(counts, folded)
    values = (folded[text] or only.get(person, "") for person, text in zip(people, written, strict=True))
    return labels, [places.get(value) for value in values]


def _value(value: object) -> bool:
    return value is not None and fold(value) not in MISSING


def _categories(counts: Counter[str], folded: Mapping[str, str]) -> tuple[list[str], dict[str, int]]:
    """The commonest comes first."""
    spelling = {folded[text]: text.strip() for text in sorted(folded, reverse=True)}
    values = sorted(counts, key=lambda value: (-counts[value], value))
    return [spelling[value] for value in values], {value: place for place, value in enumerate(values)}


def _bands(counts: Counter[str]) -> tuple[list[str], dict[str, int]] | None:
    numbers = {value: number for value in counts if (number := _number(value)) is not None}
    if len(set(numbers.values())) <= FEW_NUMBERS:
        return None
    everyone = np.repeat(list(numbers.values()), [counts[value] for value in numbers])
    if len(everyone) < MOSTLY * counts.total():
        return None
    low, *quartiles, high = np.quantile(everyone, [0.1, 0.25, 0.5, 0.75, 0.9]).tolist()
    # Round limits are easier to read, and are nobody's own value.
    digits = -math.floor(math.log10((high - low or np.ptp(everyone)) / 8))
    limits = sorted({round(value, digits) for value in quartiles})
    texts = [f"{limit + 0.0:.{max(digits, 0)}f}" for limit in limits]
    labels = [f"< {texts[0]}", *(f"{start} – < {end}" for start, end in pairwise(texts)), f"≥ {texts[-1]}"]
    return labels, {value: bisect_right(limits, number) for value, number in numbers.items()}


def _number(value: str) -> float | None:
    try:
        number = float(value.removesuffix("岁").replace(",", "."))
    except ValueError:
        return None
    return number if abs(number) < 1e100 else None
