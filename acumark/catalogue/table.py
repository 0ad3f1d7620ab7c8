"""The table of acupoints and their meridians."""

import csv
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

MERIDIANS_ZH = {
    "LU": "手太阴肺经",
    "LI": "手阳明大肠经",
    "ST": "足阳明胃经",
    "SP": "足太阴脾经",
    "HT": "手少阴心经",
    "SI": "手太阳小肠经",
    "BL": "足太阳膀胱经",
    "KI": "足少阴肾经",
    "PC": "手厥阴心包经",
    "TE": "手少阳三焦经",
    "GB": "足少阳胆经",
    "LR": "足厥阴肝经",
    "GV": "督脉",
    "CV": "任脉",
    "EX": "经外奇穴",
}
# Other notes quote names that some lists attach to the wrong code. Those are no aliases.
_OTHER_NAMES = re.compile(r"(?:Also called|Also read|also typed) ([^.;]+)|^(\w+ [\u4e00-\u9fff]+) in GB/T")
_OTHER_CODES = re.compile(r"(GV\d+\+?) in GB/T")


@dataclass(frozen=True)
class Acupoint:
    code: str
    meridian: str
    """The meridian's English name."""
    pinyin: str
    simplified: str
    traditional: str
    sides: str
    """`bilateral`, `midline`, `left`, `right` or `group`."""
    sites: int
    """Sites on each side, or in all for a group."""
    note: str = ""
    other_names: tuple[str, ...] = ()
    other_codes: tuple[str, ...] = ()

    @property
    def meridian_code(self) -> str:
        """`LI` for LI4, and `EX` for every extra point."""
        return self.code[:2]

    @property
    def label(self) -> str:
        return f"{self.pinyin} {self.simplified}"

    def meridian_name(self, language: str) -> str:
        return MERIDIANS_ZH[self.meridian_code] if is_chinese(language) else self.meridian

    def __str__(self) -> str:
        return f"{self.code} {self.label}"


def is_chinese(language: str) -> bool:
    return language.lower().startswith("zh")


def rows(file_name: str) -> list[dict[str, str]]:
    text = files("acumark.catalogue").joinpath(file_name).read_text(encoding="utf-8")
    return list(csv.DictReader(text.splitlines()))


@cache
def acupoints() -> tuple[Acupoint, ...]:
    """Every point, in the order of the meridians."""
    return tuple(
        Acupoint(
            code=row["code"],
            meridian=row["meridian"],
            pinyin=row["pinyin"],
            simplified=row["hanzi_simplified"],
            traditional=row["hanzi_traditional"],
            sides=row["sides"],
            sites=int(row["sites"]),
            note=row["note"],
            other_names=_other_names(row["note"]),
            other_codes=tuple(_OTHER_CODES.findall(row["note"])),
        )
        for row in rows("acupoints.csv")
    )


def _other_names(note: str) -> tuple[str, ...]:
    phrases = ("".join(groups) for groups in _OTHER_NAMES.findall(note))
    return tuple(word for phrase in phrases for word in phrase.split() if word != "or")
