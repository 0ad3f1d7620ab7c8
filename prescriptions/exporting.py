"""Exporting cases, to a folder or as a zip for download."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import IO, Any

from django.core.exceptions import PermissionDenied
from django.db.models import Value
from django.urls import reverse
from django.utils.translation import gettext as _

from acumark import prose
from acumark.errors import Refusal
from acumark.exports.options import ExportOptions
from acumark.prescriptions import lists, tables
from acumark.prescriptions.cases import augment
from acumark.prescriptions.tables import Row
from datasets.exporting import archives, targets
from datasets.exporting.run import allowed
from datasets.models import Release, Source
from datasets.releases import find
from prescriptions import consensus, releases
from prescriptions.models import COUNTING, Case, Prescription, packed, unpacked
from prescriptions.vocabulary import Meanings
from projects.access import Viewer, may_download
from projects.bulk import batches
from projects.jobs import queueing
from projects.jobs.progress import Progress
from projects.models import Job, Project

SOURCES = (Source.RELEASE, Source.CONSENSUS, Source.ANNOTATIONS)
USABLE = {"format", "source", "version", "opaque", "augment", "seed", "images"}


@dataclass(frozen=True)
class Selection:
    project: Project
    options: ExportOptions
    release: Release | None

    @classmethod
    def of(cls, project: Project, options: ExportOptions) -> "Selection":
        if options.format not in tables.WRITERS:
            message = _("Cases are exported in one of these formats: {names}.")
            raise Refusal(message.format(names=", ".join(tables.WRITERS)))
        if options.source not in SOURCES:
            raise Refusal(_("The source must be one of: {names}.").format(names=", ".join(SOURCES)))
        if unusable := sorted(options.to_dict().keys() - USABLE):
            raise Refusal(_("{option} is only for projects of images.").format(option=f"--{unusable[0]}"))
        if options.augment > 1:
            raise Refusal(_("Augmentation adds one variant of a case at most."))
        return cls(
            project, options, find(project, options.version) if options.source == Source.RELEASE else None
        )

    @property
    def name(self) -> str:
        return f"{self.project.slug}-{f'v{self.release.version}' if self.release else self.options.source}"

    def rows(self) -> list[Row]:
        if self.release:
            rows = releases.rows_of(self.release)
        elif self.options.source == Source.CONSENSUS:
            settled = consensus.as_rows(consensus.settled(self.project), Meanings(self.project))
            rows = [replace(row, split="all") for row in settled]
        else:
            rows = list(_every_rater(self.project))
        if not rows:
            raise Refusal(_("There are no cases to export."))
        rows += _variants(rows, self.options.seed) if self.options.augment else []
        return list(map(self._opaque, rows)) if self.options.opaque else rows

    def _opaque(self, row: Row) -> Row:
        """A source may be the number of a patient's record."""
        name = self.project.pseudonym
        return replace(row, case=name(row.case), rater=row.rater and name(row.rater), source="")


def start_export(viewer: Viewer, options: ExportOptions) -> Job:
    options = allowed(viewer, options)
    if not may_download(viewer):
        raise PermissionDenied(_("Others' prescriptions are hidden from you until you choose to see them."))
    Selection.of(viewer.project, options)  # refuse now what the job would refuse
    return queueing.start(viewer.project, "export", viewer.user, **options.to_dict())


def export(project: Project, progress: Progress, folder: str | None = None, **chosen: Any) -> dict[str, Any]:
    selection = Selection.of(project, options := ExportOptions.from_dict(chosen))
    progress.begin(_("Writing cases"))

    def write(target: Path | IO[bytes]) -> dict[str, Any]:
        files = _files(selection, rows := selection.rows())
        count = (
            targets.to_folder(files, target) if isinstance(target, Path) else targets.to_zip(files, target)
        )
        return {"files": count, "cases": len({row.case for row in rows}), "images": 0, "left_out": []}

    if folder:
        result = write(Path(folder)) | {"name": folder}
    else:
        archive = archives.kept(selection) or archives.make(selection, write)
        result = archive.facts | {"name": archive.name}
        result["url"] = reverse("api-export-file", args=[project.slug, archive.pk])
    version = selection.release and selection.release.version
    result |= {"format": options.format, "source": options.source, "version": version}
    return result | {"outcome": _("Wrote {name}. Cases: {cases}.").format(**result)}


def _files(selection: Selection, rows: list[Row]) -> targets.Files:
    name, lines = tables.WRITERS[selection.options.format]
    yield name, ("".join(batch).encode() for batch in batches(lines(rows)))
    if selection.release:
        readme = releases.card(selection.release)
    else:
        said = [lists.not_advice(), _("Work in progress: not frozen and not split.")]
        readme = prose.markdown(selection.project.name, [prose.Section("", said)])
    yield "README.md", [readme.encode()]


def _variants(rows: list[Row], seed: int) -> list[Row]:
    """Of the training split alone. None has the symptoms of a case that is held out."""
    taught = {row.case: row for row in rows if row.split == "train"}
    held_out = [row.as_case() for row in rows if row.split != "train"]
    names = {row.case for row in rows}
    return [
        replace(taught[case.variant_of], case=case.id, symptoms=case.symptoms)
        for case in augment([row.as_case() for row in taught.values()], seed, held_out)
        if case.id not in names
    ]


def _every_rater(project: Project) -> Iterator[Row]:
    """The cases that have no prescription yet come last."""
    given, meanings = Prescription.objects.filter(COUNTING, case__project=project), Meanings(project)
    about = ("name", "symptoms", "disease", "source")
    rows = given.order_by("case", "pk").values_list(
        *(f"case__{name}" for name in about), "acupoints", "rater__name"
    )
    bare = (
        Case.objects.filter(project=project, raters=0)
        .order_by("pk")
        .values_list(*about, Value(packed(())), Value(""))
    )
    for name, symptoms, disease, source, points, rater in chain(rows.iterator(5000), bare.iterator(5000)):
        yield Row(name, meanings(unpacked(symptoms)), unpacked(points), disease, source, rater, "all")
