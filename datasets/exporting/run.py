"""The export job, and who may start it and fetch what it made."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from django.core.cache import cache
from django.core.exceptions import PermissionDenied
from django.core.files import File
from django.core.files.storage import default_storage
from django.urls import reverse
from django.utils.translation import gettext as _

from acumark.exports import notes
from acumark.exports.options import ExportOptions
from acumark.formats.model import given
from annotate import locating
from datasets.exporting import archives, targets
from datasets.exporting.files import Files, checked
from datasets.exporting.sources import Selection
from datasets.models import Export, Source
from projects import audit
from projects.access import Can, Viewer
from projects.actions.members import unblind
from projects.jobs import queueing
from projects.jobs.progress import Progress
from projects.models import Job, Project

MOST_LISTED = 1000
"""Of the targets that were left out, in a job's result. The README lists them all."""


def sources_for(viewer: Viewer) -> list[Source]:
    if viewer.can(Can.MANAGE):
        return list(Source)
    return [Source.RELEASE, Source.PREDICTIONS] if viewer.project.share_predictions else [Source.RELEASE]


def allowed(viewer: Viewer, options: ExportOptions) -> ExportOptions:
    """Model teams get what is offered to them, and under names that say nothing about the patients."""
    if options.source not in sources_for(viewer):
        if options.source == Source.PREDICTIONS:
            raise PermissionDenied(
                _("Pre-labelled data is not offered to model teams. A manager can allow it in the settings.")
            )
        viewer.require(Can.MANAGE)
    return replace(options, opaque=options.opaque or not viewer.can(Can.MANAGE))


def start_export(viewer: Viewer, options: ExportOptions) -> Job:
    """Only a manager's request may make the server download a detector."""
    options, may_fetch = allowed(viewer, options), viewer.can(Can.MANAGE)
    checked(Selection.of(viewer.project, options), may_fetch)
    return queueing.start(viewer.project, "export", viewer.user, may_fetch=may_fetch, **options.to_dict())


def export(
    project: Project, progress: Progress, folder: str | None = None, may_fetch: bool = True, **chosen: Any
) -> dict[str, Any]:
    """Write to a folder, or with none, to a zip that is kept for download."""
    options = ExportOptions.from_dict(chosen)
    selection = Selection.of(project, options, progress)
    files, release = Files(selection, checked(selection, may_fetch)), selection.release
    result = {"format": options.format, "source": options.source, "version": release and release.version}
    with locating.downloads(may_fetch, progress, _("Downloading a detector")):
        if folder:
            return result | {"name": folder} | _facts(files, targets.to_folder(files, Path(folder)))
        archive = archives.kept(selection) or archives.make(
            selection, lambda file: _facts(files, targets.to_zip(files, file))
        )
    url = reverse("api-export-file", args=[project.slug, archive.pk])
    return result | archive.facts | {"name": archive.name, "url": url}


def _facts(files: Files, count: int) -> dict[str, Any]:
    left_out = notes.left_out(files.dataset)
    return {
        "files": count,
        "images": len(files.images),
        "left_out_count": len(left_out),
        "left_out": left_out[:MOST_LISTED],
        **given(regions_left_out=bool(files.selection.scheme.regions and not files.dataset.scheme.regions)),
    }


def open_download(viewer: Viewer, archive: Export) -> File:
    """Whoever takes others' points away can no longer annotate those targets blind."""
    if viewer.can(Can.ANNOTATE) and archive.source != Source.PREDICTIONS and not viewer.sees_all_marks():
        # A pull asks once for every few megabytes, and the query reads every target.
        cache.get_or_set(f"unblinded:{viewer.user.pk}:{archive.path}", partial(_unblind, viewer, archive))
    what = {"source": archive.source, "format": archive.format, "opaque": archive.opaque}
    version = archive.release and archive.release.version
    audit.record_once("download", viewer.project, export=archive.pk, version=version, **what)
    return default_storage.open(archive.path)


def _unblind(viewer: Viewer, archive: Export) -> bool:
    seen = viewer.project.targets.filter(~viewer.has_seen("pk"), annotations__created__lte=archive.created)
    if archive.release:
        seen = seen.filter(image__in=archive.release.items.values("image"))
    elif archive.source == Source.CONSENSUS:
        seen = seen.exclude(consensus=None)
    unblind(viewer.project, viewer.user, seen.values_list("pk", flat=True).distinct())
    return True
