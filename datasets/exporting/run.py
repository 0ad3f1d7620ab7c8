import tempfile
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.urls import reverse
from django.utils.translation import gettext as _

from acumark import images
from acumark.exports.options import ExportOptions
from acumark.formats import indirect
from acumark.formats.model import ImageFile
from acumark.formats.registry import WRITERS
from datasets.exporting import targets
from datasets.exporting.sources import Selection
from datasets.models import Export, Source
from projects import storage
from projects.access import Can, Viewer
from projects.actions.members import unblind
from projects.jobs import queueing
from projects.jobs.progress import Progress
from projects.models import Job, Project


def start_export(viewer: Viewer, options: ExportOptions) -> Job:
    """Model teams get releases alone, and under names that say nothing about the patients."""
    if options.source != Source.RELEASE:
        viewer.require(Can.MANAGE)
    options = replace(options, opaque=options.opaque or not viewer.can(Can.MANAGE))
    # Refuse now what the job would refuse.
    release = Selection.of(viewer.project, options.source, options.version, options.model, True).release
    if options.format == "indirect":
        indirect.check(release.scheme_version.scheme if release else viewer.project.scheme)
    return queueing.start(viewer.project, "export", viewer.user, **options.to_dict())


def export(project: Project, progress: Progress, folder: str | None = None, **chosen: Any) -> dict[str, Any]:
    """Write to a folder, or with none, to a zip that is kept for download."""
    options = ExportOptions.from_dict(chosen)
    format, source, opaque = options.format, options.source, options.opaque
    selection = Selection.of(project, source, options.version, options.model, opaque)
    result = {"format": format, "source": source, "version": selection.release and selection.release.version}
    if folder:
        count = targets.to_folder(_files(selection, format, progress), Path(folder))
        return result | {"name": folder, "files": count}
    alike = project.exports.filter(source=source, release=selection.release, format=format, opaque=opaque)
    # A release never changes, so its zip is made once.
    archive = (selection.release and alike.first()) or _archive(selection, format, progress)
    for outdated in alike.filter(pk__lt=archive.pk):
        outdated.delete()
        default_storage.delete(outdated.path)
    return result | {"name": archive.name, "url": reverse("api-export-file", args=[project.slug, archive.pk])}


def open_download(viewer: Viewer, archive: Export) -> File:
    """Whoever takes others' points away can no longer annotate those targets blind."""
    if viewer.can(Can.ANNOTATE) and archive.source != Source.PREDICTIONS and not viewer.sees_all_marks():
        seen = viewer.project.targets.filter(
            ~viewer.has_seen("pk"), annotations__created__lte=archive.created
        )
        if archive.release:
            seen = seen.filter(image__in=archive.release.items.values("image"))
        elif archive.source == Source.CONSENSUS:
            seen = seen.exclude(consensus=None)
        unblind(viewer.project, viewer.user, seen.values_list("pk", flat=True).distinct())
    return default_storage.open(archive.path)


def _archive(selection: Selection, format: str, progress: Progress) -> Export:
    with tempfile.TemporaryFile(dir=settings.HOME / "tmp") as file:
        targets.to_zip(_files(selection, format, progress), file)
        size = file.tell()
        path = default_storage.save(
            f"projects/{selection.project.pk}/exports/{uuid.uuid4().hex}.zip", File(file)
        )
    return selection.project.exports.create(
        source=selection.source,
        release=selection.release,
        format=format,
        opaque=selection.opaque,
        name=f"{selection.name}-{format}.zip",
        path=path,
        size=size,
    )


def _files(selection: Selection, format: str, progress: Progress) -> targets.Files:
    dataset = selection.dataset(progress)
    progress.begin(_("Writing points"))
    pictures = []
    for file in WRITERS[format](dataset):
        if isinstance(file, ImageFile):
            pictures.append(file)
        else:
            yield file.path, (chunk.encode() for chunk in file.chunks)
    for picture in progress.track(pictures, _("Writing images"), len(pictures)):
        yield picture.path, [images.without_metadata(storage.read(selection.stored[picture.image]))]
