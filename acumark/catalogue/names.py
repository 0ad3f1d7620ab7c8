"""From what people type to the acupoints that they mean."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from functools import cache, lru_cache

from acumark.catalogue.table import MERIDIANS_ZH, Acupoint, acupoints
from acumark.errors import Refusal
from acumark.i18n import gettext as _

MAX_TEXT = 100

# L, P and CO are absent on purpose: each means different meridians in different books.
_OTHER_PREFIXES = {
    "te": "sj tb tw th",
    "gv": "du",
    "cv": "rn ren",
    "ht": "he",
    "ki": "kd kid",
    "lr": "lv liv",
    "bl": "ub",
    "pc": "pe hc",
}
_PREFIXES = {other: prefix for prefix, others in _OTHER_PREFIXES.items() for other in others.split()}
_VARIANT_CHARACTERS = {"谿": "溪", "沖": "冲", "腧": "俞", "兪": "俞", "窌": "髎", "裏": "里", "裡": "里"}

_DASHES = re.compile("[\u2010-\u2015\u2212]")
_CODE = re.compile(r"(?<![a-z0-9])((?:ex[\s_-]*)?[a-z]+)[\s._-]*0*([0-9]+\+?)")
_HANZI = re.compile("[\u3400-\u9fff]+")
_PUNCTUATION = re.compile(r"[\s_.,:/'’·()\[\]【】-]")
_SIDE_FIRST = re.compile(r"(left|right|[lr](?=[\s._-])|[左右])[侧側]?[\s._-]*(?P<rest>.+)", re.IGNORECASE)
_SIDE_LAST = re.compile(
    r"(?P<rest>.+?)(?:[\s.,_(\[-]+|(?<=[0-9\u3400-\u9fff])|(?=[左右]))(left|right|[lr左右])[侧側]?[)\]]?",
    re.IGNORECASE,
)
_SITE = re.compile(r"(.+?)(?:[\s._-]+|(?<![0-9]))([0-9]{1,2})")


@dataclass(frozen=True)
class Reading:
    """A name taken apart: `EX-UE9.2_L` is site 2 of EX-UE9 on the left."""

    candidates: tuple[Acupoint, ...]
    side: str = ""
    site: int | None = None
    by_code: bool = False
    """A code means one point everywhere; a name in words may be another system's too."""


def lookup(text: str) -> list[Acupoint]:
    """Every point that has exactly this code or name."""
    return list(_read_whole(text).candidates)


def find(text: str) -> Acupoint:
    candidates = lookup(text)
    if len(candidates) != 1:
        raise doubt(text, candidates)
    return candidates[0]


def doubt(text: str, candidates: list[Acupoint]) -> Refusal:
    """Of a name that stands for no point, or for several."""
    if not candidates:
        return Refusal(_("“{name}” is not a point of the acupoint catalogue.").format(name=text[:MAX_TEXT]))
    message = _("“{name}” could be any of: {candidates}. Use the code.")
    return Refusal(message.format(name=text, candidates=", ".join(map(str, candidates))))


@lru_cache(maxsize=4096)
def read(text: str) -> Reading:
    """Like `lookup`, for a name that may also carry a side and a site that the point has."""
    whole = _read_whole(text)
    if whole.candidates or len(text) > MAX_TEXT:
        return whole
    rest, side = split_side(text)
    found, site = _read_whole(rest), None
    if not found.candidates and (numbered := _SITE.fullmatch(rest)):
        found, site = _read_whole(numbered[1]), int(numbered[2])
    fitting = tuple(point for point in found.candidates if _has(point, side, site))
    return Reading(fitting, side, site, found.by_code)


def split_side(text: str) -> tuple[str, str]:
    """Any name without its side, and that side: `L`, `R` or an empty text."""
    text = unicodedata.normalize("NFKC", text).strip()
    for pattern, group in ((_SIDE_LAST, 2), (_SIDE_FIRST, 1)):
        if found := pattern.fullmatch(text):
            return found["rest"], "L" if found[group][0] in "lL左" else "R"
    return text, ""


def search(text: str, limit: int = 20) -> list[Acupoint]:
    """Points for a type-ahead box: exact hits, then codes and names that begin so, then the rest."""
    key = _squeeze(_fold(text[:MAX_TEXT]))
    if not key:
        return []
    letters, number = re.split(r"(?=[0-9]|$)", key, maxsplit=1)
    code = _PREFIXES.get(letters, letters) + number.lstrip("0")
    ranked = [(rank, point) for point in acupoints() if (rank := _rank(point, key, code))]
    ranked.sort(key=lambda hit: hit[0])
    hits = dict.fromkeys([*read(text).candidates, *(hit[1] for hit in ranked)])
    return list(hits)[: max(limit, 0)]


def _rank(point: Acupoint, key: str, code: str) -> int | None:
    names = _name_keys(point)
    meridian = _squeeze(f"{point.meridian.lower()} {MERIDIANS_ZH[point.meridian_code]}")
    reasons = (
        _squeeze(point.code.lower()).startswith(code),
        any(name.startswith(key) for name in names),
        meridian.startswith(key),
        any(key in name for name in names),
        key in meridian,
    )
    return reasons.index(True) + 1 if any(reasons) else None


def _has(point: Acupoint, side: str, site: int | None) -> bool:
    sides = {"bilateral": "LR", "left": "L", "right": "R"}.get(point.sides, "")
    return side in sides and (site is None or (point.sites > 1 and 1 <= site <= point.sites))


def _read_whole(text: str) -> Reading:
    if len(text) > MAX_TEXT:
        return Reading(())
    folded = _fold(text)
    # Words come first: in `he2 gu3` the first syllable only looks like a code.
    if by_name := _by_name(folded):
        return Reading(by_name)
    for found in _CODE.finditer(folded):
        prefix = _squeeze(found[1])
        if point := _codes().get(_PREFIXES.get(prefix, prefix) + found[2]):
            rest = f"{folded[: found.start()]} {folded[found.end() :]}"
            if not _squeeze(rest) or point in _by_name(rest):
                return Reading((point,), by_code=True)
    return Reading(())


def _by_name(folded: str) -> tuple[Acupoint, ...]:
    """The points that fit the pinyin, the characters, or both where both are given."""
    key = _squeeze(folded)
    pinyin, hanzi = _HANZI.sub("", key), "".join(_HANZI.findall(key))
    # A digit inside the word marks tones. One at the end alone numbers a site.
    if re.search("[a-z][0-5][a-z]", pinyin):
        pinyin = re.sub("(?<=[a-z])[0-5]", "", pinyin)
    names = _names()
    fits = [
        names.get(word) or names.get(word.removesuffix(suffix), [])
        for word, suffix in ((pinyin, "xue"), (hanzi, "穴"))
        if word
    ]
    return tuple(point for point in fits[0] if point in fits[-1]) if fits else ()


def _fold(text: str) -> str:
    """Lower case, plain width, simplified characters, and no tone marks or invisible characters."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    bare = "".join(letter for letter in letters if unicodedata.category(letter) not in ("Mn", "Cf"))
    return _DASHES.sub("-", bare).translate(_simplified())


def _squeeze(folded: str) -> str:
    return _PUNCTUATION.sub("", folded)


@cache
def _simplified() -> dict[int, str]:
    """Taken from the table's own two columns: general converters get some acupoint names wrong."""
    pairs = (pair for point in acupoints() for pair in zip(point.traditional, point.simplified, strict=True))
    return {ord(old): new for old, new in (dict(pairs) | _VARIANT_CHARACTERS).items()}


@cache
def _name_keys(point: Acupoint) -> tuple[str, ...]:
    return tuple(_fold(name) for name in (point.pinyin, point.simplified, *point.other_names))


@cache
def _names() -> dict[str, list[Acupoint]]:
    index = defaultdict(list)
    for point in acupoints():
        for key in _name_keys(point):
            index[key].append(point)
    return dict(index)


@cache
def _codes() -> dict[str, Acupoint]:
    return {
        _squeeze(code.lower()): point for point in acupoints() for code in (point.code, *point.other_codes)
    }
