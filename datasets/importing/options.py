"""What a user can say about an import, whether on the page, to the API or on the command line."""

import math
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from acumark.errors import Refusal
from acumark.formats import fields, naming
from acumark.formats.patterns import Pattern
from acumark.rasters import calibration, calibration_files
from projects.models import Project

FROM_FOLDERS = "folder"
MAX_FPS = 1000
OF_MAPS = ("intrinsics", "depth_unit", "thermal_unit", "thermal_scale", "thermal_offset")


@dataclass(frozen=True)
class Options:
    rater: str = ""
    """A name, FROM_FOLDERS or nothing."""
    model: str = ""
    mapping: dict[str, str] = field(default_factory=dict)
    facing: str = ""
    head: str = "up"
    subjects: str = ""
    """FROM_FOLDERS, a pattern on file names, or nothing."""
    fps: float = 1.0
    folder: str = ""
    """The name of the folder that an upload's paths lie below."""
    hold_undeclared: bool = False
    """Hold back ultrasound and screen captures whose files do not say whether they show text."""
    intrinsics: str = ""
    """fx, fy, cx, cy, or the content of a camera's file. These five are for maps with no such file."""
    depth_unit: str = ""
    thermal_unit: str = ""
    thermal_scale: float | None = None
    thermal_offset: float = 0.0
    opaque_names: bool = False
    """Images answer only to their names in opaque exports: a guessed name must not confirm a patient."""
    predictions_only: bool = False
    """Set for a model team, who can change nothing else."""

    @property
    def choices(self) -> naming.Choices:
        return naming.Choices(self.mapping, self.facing, self.head)

    def stated(self) -> calibration.Calibration:
        stated = (
            calibration_files.from_text(self.intrinsics) if self.intrinsics else calibration.Calibration()
        )
        scale = self.thermal_unit, self.thermal_scale, self.thermal_offset
        return calibration.Calibration(
            stated.camera,
            calibration.depth_unit(self.depth_unit) if self.depth_unit else stated.depth_unit,
            calibration.TemperatureScale.of(*scale) if scale != ("", None, 0) else None,
        )

    def check(self, project: Project) -> None:
        """Refuse before anything is stored."""
        for name in (self.rater, self.model, *self.mapping, *self.mapping.values()):
            fields.name(name)
        self.stated()
        if self.predictions_only and not self.model:
            raise Refusal(_("Give the name of the model that made these predictions."))
        if self.facing not in ("", *naming.FACINGS) or self.head not in naming.HEADS:
            raise Refusal(
                _("A subject is seen from the front or the back, with the head up, down, left or right.")
            )
        if not (math.isfinite(self.fps) and 0 <= self.fps <= MAX_FPS):
            raise Refusal(_("Choose from 0 to {limit} frames per second.").format(limit=MAX_FPS))
        if self.subjects not in ("", FROM_FOLDERS):
            Pattern(self.subjects)
        if len(self.mapping) > naming.MAX_MAPPED:
            raise Refusal(_("At most {limit} names can be mapped.").format(limit=naming.MAX_MAPPED))
        if project.scheme_version_id is not None or self.predictions_only:
            scheme = project.scheme
            for new in filter(None, self.mapping.values()):
                as_region = naming.Namer(scheme, naming.Choices()).region(new)
                if as_region.cause and (cause := naming.meaning_of(scheme, new).cause):
                    raise Refusal(cause if scheme.names else as_region.cause)
