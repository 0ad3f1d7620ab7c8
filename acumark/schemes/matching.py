"""Which catalogue points a scheme's names stand for, and which of those names an imported one means."""

import unicodedata
from collections.abc import Mapping
from functools import lru_cache

from acumark.catalogue import Reading, read
from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.schemes.model import Scheme
from acumark.schemes.values import shown

# Shenmen, Taiyang, Erjian, Zigong, Dingchuan and Lanwei also name points on ear charts.
_ALSO_ON_THE_EAR = {"HT7", "EX-HN5", "EX-HN6", "EX-CA1", "EX-B1", "EX-LE7"}
_MAX_LISTED = 12


def match(scheme: Scheme, text: str) -> str:
    """The scheme's own name for an imported one."""
    if text in scheme.index:
        return text
    return _match(scheme.names, scheme.landmarks, text)


def match_region(scheme: Scheme, text: str) -> str:
    """The scheme's own name for an imported region, which may differ only in case, width and outer spaces."""
    names = scheme.region_names
    found = [text] if text in names else [name for name in names if _plain(name) == _plain(text)]
    if len(found) == 1:
        return found[0]
    if not names:
        raise Refusal(_("“{name}” is a region, and the scheme has none.").format(name=shown(text)))
    message = _("“{name}” is not a region of the scheme. It has: {regions}.")
    raise Refusal(message.format(name=shown(text), regions=_listing(list(names))))


def catalogue_points(scheme: Scheme) -> Mapping[str, Reading]:
    """The names that stand for one catalogue point each. All others are the user's own points."""
    return _catalogue_points(scheme.names, scheme.landmarks)


@lru_cache(maxsize=64)
def _catalogue_points(names: tuple[str, ...], landmarks: tuple[str, ...]) -> Mapping[str, Reading]:
    """A code always counts. Other systems reuse the names in words, so those count only in company."""
    others = set(names) - set(landmarks)
    voters = [reading for reading in map(read, others) if reading.candidates]
    sure = sum(not _may_be_ear(reading) for reading in voters)
    mostly_catalogue = 2 * len(voters) >= len(others)
    all_in_words = sure > 0 and sum(not reading.by_code for reading in voters) == len(others)
    return {
        name: reading
        for name in names
        if len((reading := read(name)).candidates) == 1
        and (reading.by_code or (all_in_words if _may_be_ear(reading) else mostly_catalogue))
    }


def _may_be_ear(reading: Reading) -> bool:
    return not reading.by_code and any(point.code in _ALSO_ON_THE_EAR for point in reading.candidates)


@lru_cache(maxsize=4096)
def _match(names: tuple[str, ...], landmarks: tuple[str, ...], text: str) -> str:
    plain = _plain(text)
    found = [name for name in names if _plain(name) == plain]
    wanted = read(text)
    related = _related(names, landmarks, wanted)
    if not found:
        # What the text leaves open the scheme may settle, but what the text states must agree.
        fitting = [name for name in related if _fits(wanted, read(name))]
        exact = [name for name in fitting if _fits(read(name), wanted)]
        found = exact if exact and len(wanted.candidates) == 1 else fitting
    if len(found) == 1:
        return found[0]
    raise Refusal(_why_not(text, found, related, names))


def _related(names: tuple[str, ...], landmarks: tuple[str, ...], wanted: Reading) -> list[str]:
    """The names of the wanted point, on any side and site."""
    known = _catalogue_points(names, landmarks)

    def is_related(name: str) -> bool:
        reading = read(name)
        # An own point still answers to other spellings of its name: 神門 for the ear's 神门.
        respelt = not wanted.by_code and len(reading.candidates) == 1
        return (name in known or respelt) and reading.candidates[0] in wanted.candidates

    return list(filter(is_related, names))


def _fits(wanted: Reading, reading: Reading) -> bool:
    return wanted.side in ("", reading.side) and wanted.site in (None, reading.site)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


def _why_not(text: str, found: list[str], related: list[str], names: tuple[str, ...]) -> str:
    candidates = read(text).candidates
    namesakes = [name for name in names if set(read(name).candidates) & set(candidates)]
    if not names:
        message, listed = _("“{name}” is a point, and the scheme has only regions."), []
    elif found:
        message, listed = _("“{name}” could be any of these points of the scheme: {points}."), found
    elif related:
        message, listed = _("“{name}” has another side or site than the scheme's {points}."), related
    elif namesakes:
        message = _("“{name}” is {meaning}, but the scheme's {points} may be a different point of that name.")
        listed = namesakes
    elif candidates:
        message, listed = (
            _("“{name}” is {meaning}, which is not in the scheme. It has: {points}."),
            list(names),
        )
    else:
        message, listed = _("“{name}” is not a point of the scheme. It has: {points}."), list(names)
    return message.format(name=shown(text), meaning=" / ".join(map(str, candidates)), points=_listing(listed))


def _listing(names: list[str]) -> str:
    return ", ".join(names[:_MAX_LISTED]) + (", …" if len(names) > _MAX_LISTED else "")
