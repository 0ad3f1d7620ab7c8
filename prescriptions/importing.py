"""Importing tables of cases. A preview takes the same steps, and stores nothing."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from acumark.errors import Refusal, Skip
from acumark.formats import sheets
from acumark.formats.document import Document
from acumark.prescriptions import lists, tables
from acumark.prescriptions.tables import Row
from annotate.annotations import raters_named
from datasets import uploads
from datasets.importing import files
from datasets.importing.gathering import UNNAMED
from datasets.importing.options import FROM_FOLDERS, Options
from datasets.importing.run import MAX_NAMES, Result, listed_skips
from datasets.importing.sorting import Sorted
from prescriptions import vocabulary
from prescriptions.cases import store
from prescriptions.models import Case, Prescription, packed, unpacked
from projects.bulk import batches, update_rows
from projects.jobs.progress import Progress
from projects.models import Project


def import_files(
    project: Project, progress: Progress, paths: Sequence[str] = (), upload: str | None = None, **options: Any
) -> Result:
    result = _run(project, progress, paths, upload, Options(**options), dry_run=False)
    if upload:
        uploads.discard(project, upload)
    message = _("New cases: {cases}. Prescriptions: {annotations}. Revised: {revised}. Skipped: {count}.")
    return result | {"outcome": message.format(count=len(result["skipped"]), **result)}


def preview_files(
    project: Project,
    progress: Progress,
    paths: Sequence[str] = (),
    upload: str | None = None,
    only_annotations: bool = False,
    **options: Any,
) -> Result:
    """There is nothing to decide after a preview, so an upload from the page goes straight on."""
    if upload and only_annotations:
        started = uploads.queue_import(project, upload, Options(**options))
        nothing: Result = {"files": 0, "annotations": 0, "predictions": 0, "skipped": []}
        return nothing | {"started": started.pk, "outcome": _("The import has begun.")}
    result = _run(project, progress, paths, upload, Options(**options), dry_run=True)
    message = _(
        "Nothing was stored. To add: cases {cases}, prescriptions {annotations}. To revise: {revised}."
    )
    return result | {"files": 0, "upload": upload, "outcome": message.format(**result)}


def check(options: Options) -> None:
    usable = Options(rater=options.rater, mapping=options.mapping, folder=options.folder)
    if options != usable or options.rater == FROM_FOLDERS:
        raise Refusal(_("An import of cases takes only a rater's name, and other names for acupoints."))
    for old, new in options.mapping.items():
        if not lists.acupoints(new):
            raise Refusal(_("“{name}” cannot be left out: a prescription is stored whole.").format(name=old))


def read(
    project: Project,
    progress: Progress,
    paths: Sequence[str],
    upload: str | None,
    renamed: Mapping[str, str] | None = None,
    needed: Sequence[str] = tables.NEEDED,
) -> tables.Table:
    """All tables as one, from files, folders and zips."""
    whole = tables.Table()
    source = (lambda _skips: uploads.files_of(project, upload)) if upload else partial(files.on_disk, paths)
    with ExitStack() as stack:
        found = Sorted(source, stack, whole.skips, progress)
        cause = _("A project of prescriptions takes tables of cases, and no images.")
        whole.skips += (Skip(file.name, cause) for file in (*found.pictures(), *found.videos, *found.scans))
        for file in progress.track(found.documents, _("Reading tables"), len(found.documents)):
            try:
                table = tables.read(Document(file.name, file.read(sheets.MAX_BYTES)), renamed, needed)
            except Refusal as refusal:
                table = tables.Table(skips=[Skip(file.name, str(refusal))])
            whole.rows += table.rows
            whole.skips += table.skips
            whole.ignored += table.ignored
    return whole


def _run(
    project: Project,
    progress: Progress,
    paths: Sequence[str],
    upload: str | None,
    options: Options,
    dry_run: bool,
) -> Result:
    check(options)
    table, by_case = read(project, progress, paths, upload, options.mapping), defaultdict(list)
    named = (row if row.rater else replace(row, rater=options.rater or UNNAMED) for row in table.rows)
    for row in tables.sound(named, table.skips):
        by_case[row.case].append(row)
    counts = Counter(cases=0, annotations=0, revised=0)
    progress.begin(_("Checking cases") if dry_run else _("Storing cases"), len(by_case))
    for names in batches(by_case):
        with transaction.atomic():
            project.lock()
            batch = Batch(project, {name: by_case[name] for name in names}, table.skips)
            counts.update(batch.counts)
            if not dry_run:
                batch.store()
        progress.advance(len(names))
    return {
        **counts,
        **{"images": 0, "predictions": 0, "names": [], "doubtful": [], "dry_run": dry_run},
        "ignored": list(dict.fromkeys(table.ignored))[:MAX_NAMES],
        "skipped": [asdict(skip) for skip in listed_skips(table.skips)],
    }


class Batch:
    """What some cases' rows would change."""

    def __init__(self, project: Project, by_case: Mapping[str, list[Row]], skips: list[Skip]) -> None:
        self.project, self.skips, self.meanings = project, skips, vocabulary.Meanings(project)
        words = (name for rows in by_case.values() for row in rows for name in row.symptoms)
        self.spelt = vocabulary.spelling(project, words)
        stored = {case.name: case for case in Case.objects.filter(project=project, name__in=list(by_case))}
        current = Prescription.objects.filter(case__in=[case.pk for case in stored.values()], current=True)
        self.current = {
            (case, rater.casefold()): (pk, set(unpacked(points)))
            for pk, case, rater, points in current.values_list("pk", "case", "rater__name", "acupoints")
        }
        self.new: list[Case] = []
        self.described: list[Case] = []
        self.given: list[tuple[Case, Row]] = []
        self.replaced: list[int] = []
        for name, rows in by_case.items():
            if case := stored.get(name) or self._new_case(rows):
                self._take(case, [row for row in rows if self._fits(case, row)])

    @property
    def counts(self) -> dict[str, int]:
        added, revised = len(self.given) - len(self.replaced), len(self.replaced) + len(self.described)
        return {"cases": len(self.new), "annotations": added, "revised": revised}

    def store(self) -> None:
        Case.objects.bulk_create(self.new)
        vocabulary.count(self.project, Counter(name for case in self.new for name in unpacked(case.symptoms)))
        update_rows(self.described, ["disease", "source"])
        raters = raters_named(self.project, dict.fromkeys(row.rater for _case, row in self.given))
        prescriptions = [
            Prescription(case=case, rater_id=raters[row.rater.casefold()].pk, acupoints=packed(row.acupoints))
            for case, row in self.given
        ]
        store(prescriptions, self.replaced)

    def _new_case(self, rows: list[Row]) -> Case | None:
        """One of its rows has to give the symptoms."""
        if not (words := next((row.symptoms for row in rows if row.symptoms), ())):
            self.skips += (row.skip(_("A case needs at least one symptom.")) for row in rows)
            return None
        symptoms = packed(self.spelt[name] for name in words)
        self.new.append(
            Case(project_id=self.project.pk, name=rows[0].case, symptoms=symptoms, size=len(words))
        )
        return self.new[-1]

    def _fits(self, case: Case, row: Row) -> bool:
        """Raters prescribed for the stored symptoms, and another table may use the same numbers for its cases."""
        ours = set(self.meanings(self.spelt[name] for name in row.symptoms))
        if ours and ours != set(self.meanings(unpacked(case.symptoms))):
            message = _("The case “{name}” has other symptoms already. Rename this one, or remove that.")
            self.skips.append(row.skip(message.format(name=case.name)))
            return False
        return True

    def _take(self, case: Case, rows: list[Row]) -> None:
        before = case.disease, case.source
        case.disease = next((row.disease for row in rows if row.disease), case.disease)
        case.source = next((row.source for row in rows if row.source), case.source)
        if case.pk and before != (case.disease, case.source):
            self.described.append(case)
        for row in rows:
            pk, points = self.current.get((case.pk, row.rater.casefold()), (0, set()))
            if row.acupoints and set(row.acupoints) != points:
                self.given.append((case, row))
                self.replaced += [pk] if pk else []
