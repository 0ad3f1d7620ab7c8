"""An import, as ordered steps: find the files, read annotations, store images, then subjects and points.

A preview takes the same steps and stores nothing, so its counts and skips are those of the import.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from itertools import groupby
from typing import Any

from django.utils.translation import gettext as _

from acumark.errors import Refusal, Skip
from acumark.formats.model import given
from acumark.formats.naming import Namer
from acumark.formats.outlines import define_scheme
from acumark.schemes import Scheme
from datasets import uploads
from datasets.importing import documents, files, finder, gathering, ledger
from datasets.importing.embedded import EmbeddedImport
from datasets.importing.maps.run import MapImport
from datasets.importing.options import Options
from datasets.importing.patients import gather_patients
from datasets.importing.pictures import PictureImport
from datasets.importing.points import PointImport
from datasets.importing.sorting import Sorted
from datasets.importing.subjects import SubjectImport
from datasets.twins import finding
from projects.actions.projects import set_scheme
from projects.jobs.progress import Progress
from projects.models import Project

MAX_SKIPS_PER_FILE = 10_000
MAX_NAMES = 2000

Result = dict[str, Any]


def import_files(
    project: Project, progress: Progress, paths: Sequence[str] = (), upload: str | None = None, **options: Any
) -> Result:
    """Whatever cannot be imported is listed under `skipped`, and the rest goes in."""
    with ExitStack() as stack:
        result = Import(project, progress, Options(**options), paths, upload, stack).run(dry_run=False)
    if upload:
        uploads.discard(project, upload)
    return result


def preview_files(
    project: Project,
    progress: Progress,
    paths: Sequence[str] = (),
    upload: str | None = None,
    only_annotations: bool = False,
    **options: Any,
) -> Result:
    """With `only_annotations`, an upload that needs no choice from its sender goes straight on to its import."""
    with ExitStack() as stack:
        job = Import(project, progress, Options(**options), paths, upload, stack)
        count = job.files.count + len(job.files.scans)
        if upload and only_annotations and not job.needs_preview():
            started = uploads.queue_import(project, upload, job.options)
            return {
                "files": count,
                "annotations": 0,
                "predictions": 0,
                "skipped": [],
                "started": started.pk,
            }
        return job.run(dry_run=True) | {"files": count, "upload": upload}


class Import:
    def __init__(
        self,
        project: Project,
        progress: Progress,
        options: Options,
        paths: Sequence[str],
        upload: str | None,
        stack: ExitStack,
    ) -> None:
        options.check(project)
        self.project, self.progress, self.options = project, progress, options
        self.upload = upload
        self.screening: dict[str, int] = {}
        self.skips: list[Skip] = []
        progress.begin(_("Looking through the files"))
        source = (
            (lambda _skips: uploads.files_of(project, upload, options.folder))
            if upload
            else partial(files.on_disk, paths)
        )
        self.files = Sorted(source, stack, self.skips, progress)
        self.readings: documents.Readings = []
        self.maps = MapImport(project, options.stated(), self.skips, progress)
        if (
            found := self.files.documents
            if options.predictions_only
            else self.maps.other_documents(self.files)
        ):
            scheme = None if project.scheme_version_id is None else project.scheme
            self.readings = documents.read_all(found, scheme, options.choices, progress, self.skips)
        documents.name_raters(self.readings, options.rater)

    def needs_preview(self) -> bool:
        """There the sender can name points and raters, state intrinsics or a scale, and hold ultrasound back."""
        has_points = any(reading.records for _file, reading in self.readings)
        return has_points or self.maps.finds_any(self.files.pictures()) or self._may_show_text()

    def _may_show_text(self) -> bool:
        if not self.files.scans or self.options.hold_undeclared or self.options.predictions_only:
            return False
        from datasets.importing.scans import any_undeclared  # pydicom is slow to load

        return any_undeclared(self.files.scans, self.progress)

    def run(self, dry_run: bool) -> Result:
        readings = [reading for _file, reading in self.readings]
        last_image = self.project.images.order_by("-pk").values_list("pk", flat=True).first() or 0
        with ledger.opened(self.project, self.options.opaque_names) as known:
            pictures = PictureImport(self.project, known, self.skips, dry_run)
            subjects = SubjectImport(self.project, known, self.skips, dry_run)
            self._pictures(pictures)
            maps = {} if self.options.predictions_only else self.maps.run(pictures)
            matches = finder.match_all(known, self.readings)
            if not self.options.predictions_only:
                subjects.run(readings, matches, self.options.subjects)
                if (self.screening or subjects.codes) and not dry_run:
                    subjects.codes |= gather_patients(self.project)
        may_pair = not dry_run and not self.options.predictions_only
        twins = finding.after_import(self.project, readings, last_image, self.skips) if may_pair else 0
        points = self._points(gathering.locate(readings, matches, self.skips), dry_run)
        return {
            "images": pictures.added,
            **self.screening,
            **({"twins": twins} if twins else {}),
            **maps,
            **points,
            "subjects": len(subjects.codes),
            "consent": subjects.consents,
            "formats": dict(
                Counter(kind for kind, _file in dict.fromkeys((r.format, id(f)) for f, r in self.readings))
            ),
            "ignored": list(dict.fromkeys(name for reading in readings for name in reading.ignored))[
                :MAX_NAMES
            ],
            "doubtful": [*self.maps.doubts, *finder.doubts(self.readings, matches)][:MAX_NAMES],
            "dry_run": dry_run,
            "skipped": [asdict(skip) for skip in listed_skips(self.skips)],
        }

    def _pictures(self, pictures: PictureImport) -> None:
        if self.options.predictions_only:
            cause = _("A model team can send predictions, and no images.")
            self.skips += (
                Skip(file.name, cause)
                for file in (*self.files.pictures(), *self.files.videos, *self.files.scans)
            )
            return
        if self.files.count:
            self.progress.begin(
                _("Checking images") if pictures.dry_run else _("Storing images"), self.files.count
            )
            photos = self.maps.without_maps(self.files.pictures())
            if self.upload:
                pictures.add_upload(photos, self.files.count, self.progress)
            else:
                pictures.add(photos, advance=self.progress.advance)
        if scans := [*self.files.scans, *pictures.scans]:
            from datasets.importing.scans import ScanImport  # pydicom is slow to load

            slices = ScanImport(pictures, self.options.hold_undeclared)
            self.screening = slices.run(scans, self.progress)
            pictures.added += slices.added
        if self.files.videos:
            pictures.add_videos(self.files.videos, self.options.fps, self.progress)
        if carriers := [pair for pair in self.readings if pair[1].embedded is not None]:
            embedded = EmbeddedImport(pictures, self.files)
            for file, reading in self.progress.track(carriers, _("Checking embedded images"), len(carriers)):
                embedded.add(file, reading)

    def _points(self, located: gathering.Located, dry_run: bool) -> Result:
        defines_scheme = self.project.scheme_version_id is None
        if not located or (scheme := self._scheme(located, dry_run)) is None:
            counts = {"annotations": 0, "revised": 0, "predictions": 0, "targets": 0, "defines_scheme": False}
            return counts | {"raters": [], "models": [], "names": []}
        gatherer = gathering.Gatherer(Namer(scheme, self.options.choices), self.options, self.skips)
        self.progress.begin(_("Checking points"), sum(len(found) for _reading, found in located))
        for reading, found in located:
            for sha256, record in gatherer.with_sides(reading, found):
                gatherer.add(reading, sha256, record)
                self.progress.advance()
        self.progress.begin(_("Matching targets") if dry_run else _("Storing points"), len(gatherer.entries))
        points = PointImport(self.project, self.skips, dry_run, self.options.predictions_only)
        points.run(gatherer.entries, scheme, self.progress)
        return {
            "annotations": points.annotations,
            "revised": points.revised,
            "predictions": points.predictions,
            "targets": points.targets,
            "defines_scheme": defines_scheme,
            "raters": sorted(gatherer.raters.values()),
            "models": sorted(gatherer.models),
            "names": gatherer.names()[:MAX_NAMES],
            **given(regions=list(scheme.region_names)),
        }

    def _scheme(self, located: gathering.Located, dry_run: bool) -> Scheme | None:
        if self.project.scheme_version_id is not None:
            return self.project.scheme
        found = [(reading.outline, [record for _sha256, record in records]) for reading, records in located]
        try:
            scheme = define_scheme(found, self.options.choices, self.project.slug)
        except Refusal as refusal:
            self.skips += (Skip(reading.file, str(refusal)) for reading, _records in located)
            return None
        if not dry_run:
            set_scheme(self.project, scheme)
        return scheme


def listed_skips(skips: list[Skip]) -> list[Skip]:
    """In the order of the files. Skips that read alike are one line, and one file cannot fill the database."""
    counts, listed = Counter(skips), []
    for file, group in groupby(
        sorted(counts, key=lambda skip: (skip.file, skip.row or 0)), lambda skip: skip.file
    ):
        found = list(group)
        listed += [
            replace(skip, cause=f"{skip.cause} (×{counts[skip]})") if counts[skip] > 1 else skip
            for skip in found[:MAX_SKIPS_PER_FILE]
        ]
        if (more := len(found) - MAX_SKIPS_PER_FILE) > 0:
            listed.append(Skip(file, _("Further skips in this file: {count}.").format(count=more)))
    return listed
