"""From the lists that people type to symptoms and acupoints. A list is read whole, or refused."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

from acumark import catalogue
from acumark.catalogue.names import doubt
from acumark.catalogue.picking import read_list, site_names
from acumark.errors import Refusal
from acumark.formats import fields
from acumark.i18n import gettext as _
from acumark.strata import fold

ASHI = "Ashi"
"""A tender spot, which has no fixed place and so no code."""
MAX_ITEMS = 100
MAX_LENGTH = 10_000
MOST_NAMED = 5

Listed = str | Iterable[str]

_SEPARATORS = re.compile("[,;，；、､\r\n]")
_SIDE = re.compile(r"[(（] ?(?:[双雙左右][侧側]?|both|bilateral|left|right) ?[)）]", re.IGNORECASE)
_ASHI = re.compile(
    r"(?<![a-z])[aā]h?[ -]?sh[iì](?:[ -]?(?:points?|xu[eé]))?(?![a-z])(?: ?[(（]阿是穴?[)）])?|阿是穴?",
    re.IGNORECASE,
)


def symptoms(listed: Listed) -> tuple[str, ...]:
    """Each once, in the order given."""
    found: dict[str, str] = {}
    for item in _items(listed):
        found.setdefault(*_symptom(item))
    if not found:
        raise Refusal(_("A case needs at least one symptom."))
    return tuple(found.values())


def acupoints(listed: Listed, renamed: Mapping[str, str] | None = None) -> tuple[str, ...]:
    """Codes, each once and in the order given. A side or a site is read, and not kept."""
    readings = [each for item in _items(listed) for each in _readings((renamed or {}).get(item, item))]
    if causes := [_cause(name, codes) for name, codes in dict(readings).items() if len(codes) != 1]:
        raise Refusal(" ".join(causes[:MOST_NAMED] + ["…"] * (len(causes) > MOST_NAMED)))
    codes = tuple(dict.fromkeys(codes[0] for _name, codes in readings))
    _check_count(len(codes))
    return codes


def label(code: str) -> str:
    """`Hegu 合谷` for LI4."""
    return "阿是穴" if code == ASHI else _points()[code].label


def scheme_points(codes: Iterable[str]) -> list[str]:
    """Every site on both sides. Ashi has no place to be annotated at."""
    return [name for code in codes if code != ASHI for name in site_names(_points()[code], "LR")]


def not_advice() -> str:
    return _("For research only. This is not treatment advice.")


def _items(listed: Listed) -> list[str]:
    text = listed if isinstance(listed, str) else "\n".join(listed)
    if len(text) > MAX_LENGTH:
        raise Refusal(_("A list has more than {limit} characters.").format(limit=f"{MAX_LENGTH:,}"))
    items = [item for part in _SEPARATORS.split(text) if (item := " ".join(part.split()).rstrip(".。 "))]
    _check_count(len(items))
    return items


def _check_count(count: int) -> None:
    if count > MAX_ITEMS:
        raise Refusal(_("The list has more than {limit} names.").format(limit=MAX_ITEMS))


@lru_cache(maxsize=8192)
def _symptom(item: str) -> tuple[str, str]:
    return fold(fields.name(item)), item


@lru_cache(maxsize=8192)
def _readings(item: str) -> list[tuple[str, tuple[str, ...]]]:
    """Each name in the item, with the codes that it may stand for."""
    found: list[tuple[str, tuple[str, ...]]] = []
    for at, part in enumerate(_ASHI.split(_SIDE.sub(" ", fields.name(item, MAX_LENGTH)))):
        found += [(ASHI, (ASHI,))] if at else []
        found += [
            (name, tuple(each.code for each in reading.candidates)) for name, reading in read_list(part)
        ]
    return found


def _cause(name: str, codes: tuple[str, ...]) -> str:
    return str(doubt(name, [_points()[code] for code in codes]))


@cache
def _points() -> dict[str, catalogue.Acupoint]:
    return {point.code: point for point in catalogue.acupoints()}
