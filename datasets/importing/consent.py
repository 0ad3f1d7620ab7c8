"""The step of an import that records consent. A table can narrow what is on record, and never widen it."""

from collections import defaultdict
from collections.abc import Container, Iterable
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from acumark.errors import Skip
from acumark.formats.consent import GIVEN, INTERNAL, REFUSED, SHARED, UNKNOWN, Statement
from acumark.formats.model import Reading
from projects import consent
from projects.bulk import batches
from projects.models import Project, Subject


class Said(NamedTuple):
    file: str
    row: int
    code: str
    statement: Statement


def import_consent(
    project: Project, readings: Iterable[Reading], new_codes: Container[str], skips: list[Skip], dry_run: bool
) -> int:
    """It gives the number of subjects whose consent the tables state. `new_codes` are folded."""
    by_code: dict[str, list[Said]] = defaultdict(list)
    for reading in readings:
        for code, row, statement in reading.consent:
            by_code[code.casefold()].append(Said(reading.file, row, code, statement))
    if not by_code:
        return 0
    subjects = {subject.code.casefold(): subject for subject in project.subjects.filter(withdrawal=None)}
    changes = []
    for code, rows in by_code.items():
        first = rows[0]
        if code not in subjects and not (dry_run and code in new_codes):
            cause = _("The project has no subject “{code}”, so their consent was not recorded.")
            skips.append(Skip(first.file, cause.format(code=first.code), first.row))
            continue
        subject = subjects.get(code, Subject())
        values, fault = _settle([row.statement for row in rows], subject)
        if fault:
            skips.append(Skip(first.file, fault.format(code=first.code), first.row))
        if values:
            changes.append((subject.pk, values))
    for batch in batches([] if dry_run else changes, 100):
        consent.record_consent(project, batch)
    return len(changes)


def _settle(statements: list[Statement], stored: Subject) -> tuple[dict[str, Any], str]:
    """What to store, and what to say about it."""
    states, fault = {each.state for each in statements} - {UNKNOWN}, ""
    if REFUSED in states:
        if GIVEN in states:
            fault = _("The rows for “{code}” say both yes and no. That was recorded as no.")
        return _values(REFUSED, "", statements, stored), fault
    if not states or any(each.is_unclear for each in statements):
        return {}, ""
    if stored.consent == REFUSED:
        return {}, _(
            "“{code}” is on record as not consenting. A table cannot undo that: use the Subjects page."
        )
    scopes = {each.scope for each in statements if each.state == GIVEN} - {""}
    if scopes == {INTERNAL, SHARED}:
        fault = _("The rows for “{code}” give both scopes. That was recorded as in-house only.")
    elif scopes == {SHARED} and stored.consent_scope == INTERNAL:
        return {}, _(
            "“{code}” is on record as in-house only. A table cannot undo that: use the Subjects page."
        )
    scope = INTERNAL if INTERNAL in scopes else next(iter(scopes), stored.consent_scope)
    return _values(GIVEN, scope, statements, stored), fault


def _values(state: str, scope: str, statements: list[Statement], stored: Subject) -> dict[str, Any]:
    """The date and the note of a yes do not carry over to a no."""
    own, kept = (
        [each for each in statements if each.state == state],
        stored if stored.consent == state else Subject(),
    )
    return {
        "consent": state,
        "consent_scope": scope,
        "consent_date": max((each.day for each in own if each.day), default=kept.consent_date),
        "consent_note": next((each.note for each in own if each.note), kept.consent_note),
    }
