"""From a map's file to its image's companion."""

from copy import copy
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from acumark.errors import Refusal, Skip
from acumark.rasters import Raster, reading
from acumark.rasters.calibration import Calibration
from datasets.importing.maps.statements import with_defaults
from datasets.models import ProjectCamera
from projects import companions
from projects.bulk import batches
from projects.models import Companion, Project

Fitted = tuple[Raster, dict[str, Any]]


def depth(
    data: bytes, photo: reading.Photo, own: Calibration, defaults: Calibration, before: Companion | None
) -> Fitted:
    """`before` is what an earlier import made of the same file. What was stated then is not forgotten."""
    stated = {name for name in ("camera", "depth_unit") if getattr(own, name)}
    kept = set(before.facts["stated"]) - stated if before else set()
    chosen, values = with_defaults(own, defaults), reading.laid_on(photo, reading.read(data))
    raster = reading.depth(values, before.scale if before and "depth_unit" in kept else chosen.depth_unit)
    if before and "camera" in kept:
        camera = before.facts["camera"]
    else:
        camera = chosen.camera and reading.camera_for(photo, chosen.camera, raster.size).to_dict()
    facts = {"camera": camera, "stated": sorted(stated | kept)}
    return raster, facts | {"size": list(raster.size), "orientation": photo.orientation}


def thermal(data: bytes, photo: reading.Photo | None, own: Calibration) -> Fitted:
    """With no photo, the file is the image."""
    grid = reading.read(data)
    raster = reading.thermal(reading.laid_on(photo, grid) if photo else grid.values, own.temperatures)
    return raster, {"alone": photo is None}


def onto_photo(alone: Companion, data: bytes, photo: reading.Photo) -> Fitted:
    """A thermal image as its photo's map, with the scale that it came with."""
    raster = companions.raster_of(alone)
    grid = reading.Grid(raster.values, reading.read(data).is_upright)
    return replace(raster, values=reading.laid_on(photo, grid)), {"alone": False}


def project_defaults(project: Project) -> Calibration:
    row = ProjectCamera.objects.filter(project=project).first()
    return Calibration.from_dict(row.calibration) if row else Calibration()


def set_project_defaults(project: Project, stated: Calibration, skips: list[Skip]) -> int:
    """The depth maps that came with no intrinsics or unit of their own follow. Gives how many changed."""
    defaults, changed = with_defaults(stated, project_defaults(project)), 0
    ProjectCamera.objects.update_or_create(project=project, defaults={"calibration": defaults.to_dict()})
    held = Companion.objects.filter(image__project=project, kind=Companion.Kind.DEPTH, current=True)
    for ids in batches(list(held.values_list("pk", flat=True))):
        with transaction.atomic():
            rows = []
            for row in Companion.objects.filter(pk__in=ids, current=True).select_related("image"):
                try:
                    rows.append(_following(row, defaults))
                except Refusal as refusal:
                    skips.append(Skip(row.image.name, str(refusal)))
            changed += len(companions.attach(rows))
    return changed


def _following(row: Companion, defaults: Calibration) -> Companion:
    new, facts = copy(row), row.facts
    new.pk = None
    if defaults.depth_unit not in (None, row.scale) and "depth_unit" not in facts["stated"]:
        new.scale = reading.depth(companions.raster_of(row).values, defaults.depth_unit).scale
    if defaults.camera and "camera" not in facts["stated"]:
        photo = reading.Photo((row.image.width, row.image.height), facts["orientation"])
        new.facts = facts | {
            "camera": reading.camera_for(photo, defaults.camera, tuple(facts["size"])).to_dict()
        }
    return new


def no_intrinsics(first: str, count: int) -> Skip:
    message = _(
        "This depth map has no intrinsics, so it is shown but gives no 3D positions. Maps like it: {count} in "
        "all. Import the camera's file (JSON, YAML, or fx, fy, cx, cy) with them, or by itself for the whole "
        "project."
    )
    return Skip(first, message.format(count=count))
