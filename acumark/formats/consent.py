"""The consent columns of a table, as people type them. What is not plainly one thing is named, never guessed."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

from acumark.formats import fields, sheets
from acumark.formats.model import Reading
from acumark.i18n import gettext as _

UNKNOWN, GIVEN, REFUSED = "unknown", "given", "refused"
INTERNAL, SHARED = "internal", "shared"
MAX_NOTE = 500

HEADINGS = {
    "consent": "consent consented consentgiven consentobtained informedconsent consentstatus hasconsent consentyn "
    "consentyesno 同意 是否同意 知情同意 知情同意书 是否知情同意 同意情况 患者同意 签署知情同意书 是否签署知情同意书",
    "consent_scope": "consentscope scopeofconsent 同意范围 授权范围 知情同意范围",
    "consent_date": "consentdate dateofconsent 同意日期 签署日期 知情同意日期",
    "consent_note": "consentnote consentnotes consentcomment 同意备注 知情同意备注",
}
COLUMNS = {heading: name for name, headings in HEADINGS.items() for heading in headings.split()}
BESIDE_CONSENT = dict.fromkeys(["scope", "范围", "使用范围"], "consent_scope")
"""Headings that could mean anything in a table with no consent column."""

_YES = "yes|y|true|1|1.0|1,0|given|granted|consented|agreed|signed|是|同意|已同意|已签|已签署|√|✓|✔|☑"
_NO = "no|n|false|0|0.0|0,0|refused|declined|denied|withdrawn|revoked|not given|no consent|not consented"
_NO += "|否|不|不同意|未同意|拒绝|撤回|已撤回"
STATES = {
    **dict.fromkeys(_YES.split("|"), GIVEN),
    **dict.fromkeys(_NO.split("|"), REFUSED),
    **dict.fromkeys(["", "unknown", "未知"], UNKNOWN),
}
_INTERNAL = "internal|internal only|in house|in house only|inhouse|院内|仅院内|仅限院内|内部"
_SHARED = "shared|share|may be shared|public|共享|可共享|可以共享|公开|可公开"
SCOPES = {"": ""} | dict.fromkeys(_INTERNAL.split("|"), INTERNAL) | dict.fromkeys(_SHARED.split("|"), SHARED)
_DATE = re.compile(
    r"(\d{4})(?:[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)日?|(\d\d)(\d\d))(?:[ t]\d\d?:[\d:.]+)?", re.ASCII
)


@dataclass(frozen=True)
class Statement:
    """What one row says of a subject's consent."""

    state: str = UNKNOWN
    scope: str = ""
    day: date | None = None
    note: str = ""
    is_unclear: bool = False
    """Its consent or its scope could not be read, so no other row may count as this subject's yes."""


def read_rows(header: list[str], rows: Iterable[tuple[int, list[str]]], reading: Reading) -> None:
    """Add each subject's statements to the reading. One that is repeated for each image counts once."""
    for name in _unread(header):
        message = _(
            "The column “{name}” was not read as consent. Call that column “consent”, with yes or no."
        )
        reading.skip(message.format(name=fields.shown(name)))
    places, seen = {name: header.index(name) for name in ("subject", *HEADINGS) if name in header}, set()
    for row, cells in rows if "consent" in header else ():
        said = {name: "".join(cells[at : at + 1]) for name, at in places.items()}
        if (key := tuple(said.values())) in seen:
            continue
        statement, faults = read(said)
        if "".join(cells[len(header) :]).strip():
            faults.append(_("The row has more cells than the header, so it does not count as consent."))
            statement = replace(statement, is_unclear=True)
        if code := sheets.from_text(said.get("subject", "")):
            seen.add(key)
            reading.consent.append((code, row, statement))
        elif statement != Statement():
            faults = [_("The row names no subject, so its consent was not recorded.")]
        for fault in faults:
            reading.skip(fault, row)


def read(cells: Mapping[str, str]) -> tuple[Statement, list[str]]:
    """From the cells by standard heading. It also gives what was wrong with them."""
    state_text, scope_text, day_text, note = (sheets.from_text(cells.get(name, "")) for name in HEADINGS)
    state, scope, day, faults = (
        STATES.get(_word(state_text)),
        SCOPES.get(_word(scope_text)),
        _day(day_text),
        [],
    )
    if state is None:
        message = _("The consent “{value}” is neither yes nor no, so it does not count as consent.")
        faults.append(message.format(value=fields.shown(state_text)))
    if scope is None:
        message = _(
            "The scope “{value}” is neither “internal” nor “shared”, so it does not count as consent."
        )
        faults.append(message.format(value=fields.shown(scope_text)))
    if day_text and day is None:
        message = _("The date “{value}” was left out. Write it with the year first, as 2024-03-31.")
        faults.append(message.format(value=fields.shown(day_text)))
    if len(note) > MAX_NOTE or "\0" in note:
        faults.append(
            _("A note is text of at most {limit} characters. It was left out.").format(limit=MAX_NOTE)
        )
        note = ""
    return Statement(state or UNKNOWN, scope or "", day, note, state is None or scope is None), faults


def standard(header: list[str]) -> list[str]:
    if "consent" not in header:
        return header
    return [BESIDE_CONSENT.get(sheets.fold(name), name) for name in header]


def _unread(header: list[str]) -> list[str]:
    """Headings that speak of consent, and might mean its opposite, as “consent withdrawn” does."""
    about = (name for name in header if re.search("consent|同意|知情", sheets.fold(name)))
    return [name for name in about if name not in HEADINGS or "consent" not in header]


def _word(cell: str) -> str:
    """A question mark stays: “yes?” is no yes."""
    plain = unicodedata.normalize("NFKC", cell).casefold().replace("\ufe0f", "")
    plain = re.sub(r"(?<=[a-z])[-_](?=[a-z])", " ", plain)
    return re.sub(r"(?<=\w)[.。]$", "", " ".join(plain.split()))


def _day(cell: str) -> date | None:
    """With the year first: 03/04/2024 is two different days."""
    if found := _DATE.fullmatch(unicodedata.normalize("NFKC", cell).lower()):
        with suppress(ValueError):
            return date(*(int(part) for part in found.groups() if part))
    return None
