"""An import, as ordered steps: find the files, store images, read tables, then subjects and points."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from typing import Any

from django.utils.translation import gettext as _

from acumark import images
from acumark.errors import Refusal, Skip
from acumark.formats import sheets
from acumark.formats.model import Reading
from acumark.formats.registry import READERS
from datasets import uploads
from datasets.importing import files, gathering
from datasets.importing.files import File
from datasets.importing.finder import ImageFinder
from datasets.importing.pictures import PictureImport
from datasets.importing.points import PointImport
from datasets.importing.subjects import import_subjects
from projects.jobs.progress import Progress
from projects.models import Project


def import_files(
    project: Project,
    progress: Progress,
    paths: Sequence[str] = (),
    upload: str | None = None,
    rater: str = "",
    model: str = "",
    predictions_only: bool = False,
) -> dict[str, Any]:
    """Whatever cannot be imported is listed under `skipped`, and the rest goes in."""
    skips: list[Skip] = []
    pictures, points = PictureImport(project, skips), PointImport(project, skips)
    with ExitStack() as stack:
        found = uploads.files_of(project, upload) if upload else files.on_disk(paths, skips)
        image_files, tables = _sort(files.unpacked(found, stack, skips), not predictions_only, skips)
        if image_files:
            progress.begin(_("Storing images"), len(image_files))
            pictures.run(image_files, progress)
        readings = [(file, reading) for file in tables for reading in _read(file, progress, skips)]
    if readings:
        finder = ImageFinder(project, pictures.found)
        if not predictions_only:
            import_subjects(project, readings, finder, skips)
        located = list(gathering.locate(readings, finder, skips))
        if located and project.scheme_version_id is None and not predictions_only:
            gathering.define_scheme(project, located)
        if located:
            gatherer = gathering.Gatherer(project, skips)
            for file, image_id, record in progress.track(located, _("Checking points"), len(located)):
                gatherer.add(file, image_id, record, rater, model)
            progress.begin(_("Storing points"), len(gatherer.gathered))
            points.run(gatherer.gathered, progress)
    if upload:
        uploads.discard(project, upload)
    return {
        "images": pictures.added,
        "annotations": points.annotations,
        "predictions": points.predictions,
        "skipped": [asdict(skip) for skip in sorted(skips, key=lambda skip: (skip.file, skip.row or 0))],
    }


def _sort(found: Iterable[File], take_images: bool, skips: list[Skip]) -> tuple[list[File], list[File]]:
    image_files, tables = [], []
    for file in found:
        if file.suffix in READERS:
            tables.append(file)
        elif not take_images:
            skips.append(Skip(file.name, _("Predictions come as a points table, in CSV or xlsx.")))
        elif file.suffix in images.SUFFIXES:
            image_files.append(file)
        else:
            known = ", ".join(sorted(suffix[1:] for suffix in {*images.SUFFIXES, *READERS, ".zip"}))
            skips.append(
                Skip(file.name, _("This kind of file is not read. These are: {known}.").format(known=known))
            )
    return image_files, tables


def _read(file: File, progress: Progress, skips: list[Skip]) -> list[Reading]:
    progress.begin(_("Reading tables"))
    try:
        readings = READERS[file.suffix](file.read(sheets.MAX_BYTES), file.name)
    except Refusal as refusal:
        skips.append(Skip(file.name, str(refusal)))
        return []
    skips.extend(skip for reading in readings for skip in reading.skips)
    return readings
