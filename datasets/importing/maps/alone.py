"""Thermal files that came with no photo, and so are images, until their photo comes."""

from collections.abc import Collection, Iterator
from functools import partial

from django.core.files.storage import default_storage
from django.db.models import Q
from django.utils.translation import gettext as _

from acumark import images
from acumark.errors import Skip
from acumark.rasters.names import THERMAL, Mark
from datasets.importing.files import File
from datasets.importing.maps.pairing import Map
from projects.actions.images import set_excluded
from projects.models import Companion, ImageName, Project
from projects.models.images import stored_path


def as_maps(project: Project) -> Iterator[Map]:
    """Each under the name that it first came with."""
    held = Companion.objects.filter(
        image__project=project, image__excluded=False, kind=THERMAL, current=True, facts__alone=True
    )
    if not (rows := {row.image_id: row for row in held}):
        return
    names = ImageName.objects.filter(image__in=held.values("image")).order_by("pk")
    for image, name, folder in names.values_list("image", "name", "folder"):
        if row := rows.pop(image, None):
            opener = partial(default_storage.open, stored_path(project.pk, row.source))
            yield Map(File(folder, name, images.MAX_BYTES, opener), Mark(THERMAL, True), alone=row)


def exclude(project: Project, paired: Collection[str], skips: list[Skip], dry_run: bool) -> int:
    """Of the files with these hashes, which now lie on a photo. Work on one keeps it an image of its own."""
    found = project.images.filter(sha256__in=paired, excluded=False)
    has_work = Q(targets__changes__gt=0) | Q(targets__tasks__draft__isnull=False)
    kept = dict(found.filter(has_work).values_list("pk", "name"))
    cause = _(
        "This thermal image is now the map of its photo. It has been worked on, so it also stays an image of "
        "its own. Give both the same subject, or exclude one."
    )
    skips += (Skip(name, cause) for name in kept.values())
    spare = found.exclude(pk__in=kept)
    return spare.count() if dry_run else set_excluded(spare, True)
