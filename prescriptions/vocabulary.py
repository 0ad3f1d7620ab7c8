"""The project's symptoms, and which of them are synonyms."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from acumark.prescriptions import lists
from acumark.strata import fold
from prescriptions.models import Symptom
from projects import audit
from projects.bulk import BATCH, batches, update_rows
from projects.models import Project


class Meanings:
    """From the words that cases hold to those that stand for them."""

    def __init__(self, project: Project) -> None:
        merged = Symptom.objects.filter(project=project, meaning__isnull=False)
        self.of: dict[str, str] = dict(merged.values_list("name", "meaning__name"))

    def __call__(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.of.get(name, name) for name in names))

    def words_for(self, meaning: str) -> list[str]:
        return [meaning, *(name for name, its in self.of.items() if its == meaning)]


def known(project: Project, names: Iterable[str]) -> dict[str, Symptom]:
    """By the name as given, those that the vocabulary has."""
    keys = {name: fold(name) for name in set(names)}
    rows = Symptom.objects.filter(project=project)
    found = {row.key: row for batch in batches(set(keys.values())) for row in rows.filter(key__in=batch)}
    return {name: found[key] for name, key in keys.items() if key in found}


def spelling(project: Project, names: Iterable[str]) -> dict[str, str]:
    """As the vocabulary spells each, or a new word as it comes first."""
    given = list(dict.fromkeys(names))
    found, new = known(project, given), dict[str, str]()
    return {name: found[name].name if name in found else new.setdefault(fold(name), name) for name in given}


def standard(project: Project, names: Sequence[str]) -> tuple[str, ...]:
    spelt = spelling(project, names)
    return Meanings(project)(spelt[name] for name in names)


def count(project: Project, changes: Mapping[str, int]) -> None:
    """Add so many cases to each word's, and new words to the vocabulary. The project must be locked."""
    found = known(project, changes)
    for name, row in found.items():
        row.cases += changes[name]
    update_rows(list(found.values()), ["cases"])
    new = [
        Symptom(project=project, name=name, key=fold(name), cases=cases)
        for name, cases in changes.items()
        if name not in found
    ]
    Symptom.objects.bulk_create(new, BATCH)


def forget(project: Project, names: Sequence[str]) -> None:
    """Of a case that goes. A word goes with its last case, unless it is part of a merge."""
    count(project, Counter(dict.fromkeys(names, -1)))
    Symptom.objects.filter(project=project, name__in=names, cases=0, meaning=None, synonyms=None).delete()


def search(symptoms: QuerySet[Symptom], text: str) -> QuerySet[Symptom]:
    """The words that stand for themselves, where they or a synonym hold the text."""
    words = symptoms.filter(meaning=None)
    if not (key := fold(text)):
        return words
    return words.filter(Q(key__contains=key) | Q(pk__in=symptoms.filter(key__contains=key).values("meaning")))


@transaction.atomic
def merge(project: Project, names: Sequence[str], into: str) -> Symptom:
    """They and their synonyms now mean `into`, which may be a new word, or one of them."""
    project.lock()
    ids, (into, *more) = [row.pk for row in _existing(project, names)], lists.symptoms(into)
    if more:
        raise Refusal(_("Give one name to merge them into."))
    count(project, {into: 0})
    target = known(project, [into])[into]
    if target.meaning and target.meaning_id not in ids:
        target = target.meaning
    merged = Symptom.objects.filter(Q(pk__in=ids) | Q(meaning__in=ids)).exclude(pk=target.pk)
    if not (number := merged.update(meaning=target)):
        raise Refusal(_("Choose at least one other symptom to merge into “{name}”.").format(name=target.name))
    Symptom.objects.filter(pk=target.pk).update(meaning=None)
    audit.record("symptoms.merge", project, symptom=target.pk, synonyms=number)
    return target


@transaction.atomic
def unmerge(project: Project, names: Sequence[str]) -> None:
    """Each stands for itself again, and so do its synonyms."""
    project.lock()
    ids = [row.pk for row in _existing(project, names)]
    merged = Symptom.objects.filter(Q(pk__in=ids) | Q(meaning__in=ids), meaning__isnull=False)
    audit.record("symptoms.unmerge", project, synonyms=merged.update(meaning=None))


def _existing(project: Project, names: Sequence[str]) -> list[Symptom]:
    if not names:
        raise Refusal(_("Choose at least one symptom."))
    found = known(project, listed := lists.symptoms(names))
    if unknown := [name for name in listed if name not in found]:
        raise Refusal(_("The vocabulary has no symptom “{name}”.").format(name=unknown[0]))
    return list(found.values())
