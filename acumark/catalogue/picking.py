"""From picked or pasted acupoints to the names that a scheme gives them."""

import re

from acumark.catalogue.names import Reading, read
from acumark.catalogue.table import Acupoint

_SEPARATORS = re.compile("[,;，；、]")


def site_name(point: Acupoint, side: str = "", site: int | None = None) -> str:
    """`EX-UE9.2_L`. Only a bilateral point's name carries a side."""
    number = f".{site}" if site else ""
    return point.code + number + (f"_{side}" if side and point.sides == "bilateral" else "")


def site_names(point: Acupoint, sides: str = "", site: int | None = None) -> list[str]:
    """The name of that site, or else of every site, on each of `sides`: `L`, `R`, `LR` or none."""
    sites = [site] if site or point.sites == 1 else range(1, point.sites + 1)
    return list(dict.fromkeys(site_name(point, side, number) for side in sides or [""] for number in sites))


def read_list(text: str) -> list[tuple[str, Reading]]:
    """Each name in a pasted list with its reading, which may have no candidate or several."""
    names = (name for line in text.splitlines() for name in _names_in(line.strip()))
    return [(name, read(name)) for name in dict.fromkeys(names) if name]


def _names_in(line: str) -> list[str]:
    if read(line).candidates:
        return [line]
    return [name for part in _SEPARATORS.split(line) for name in _spaced_names(part.split())]


def _spaced_names(words: list[str]) -> list[str]:
    """Spaces part only names of one kind: `LI4 Quchi` is one name that contradicts itself."""
    whole, readings = " ".join(words), [read(word) for word in words]
    is_list = all(one.candidates and one.by_code == readings[0].by_code for one in readings)
    return words if is_list and not read(whole).candidates else [whole]
