"""Everyone's points and regions on one image, for its page."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from annotate import twins
from annotate.marks import to_marks
from annotate.models import Annotation, Consensus, Marks, Prediction
from annotate.regions import drawing
from projects import audit
from projects.access import Viewer
from projects.models import Image
from projects.models.projects import scheme_of

RATER_COLOURS = 6


@dataclass(frozen=True)
class Layer:
    name: str
    style: str
    marks: list[dict[str, Any]]
    regions: list[dict[str, Any]]


def layers(viewer: Viewer, image: Image) -> list[Layer]:
    # By their ids, or the database would look for them among all the project's targets.
    targets = list(image.targets.values_list("pk", flat=True))
    annotations = viewer.visible(Annotation).filter(target__in=targets, current=True).select_related("rater")
    found: list[Layer] = []
    colours: dict[int, int] = {}
    for annotation in annotations.order_by("rater__name", "round"):
        colour = colours.setdefault(annotation.rater_id, len(colours) % RATER_COLOURS)
        name = annotation.rater.name
        if annotation.round > 1:
            name = _("{rater}, round {round}").format(rater=name, round=annotation.round)
        found.append(_layer(name, f"rater-{colour}", annotation))
    if found:
        audit.record_once("view.points", viewer.project, image=image.pk)
    for prediction in viewer.visible(Prediction).filter(target__in=targets).select_related("predictor"):
        found.append(
            _layer(_("Predicted by {name}").format(name=prediction.predictor.name), "prediction", prediction)
        )
    if hasattr(image, "as_clean"):
        carried = twins.current(viewer.project).filter(target__in=targets).select_related("source")
        name = _("Carried from the stickered twin")
        found += [_layer(name, "consensus", row) for row in carried if viewer.sees(row.source)]
    truths = viewer.visible(Consensus).filter(target__in=targets)
    return [*found, *(_layer(_("Consensus"), "consensus", truth) for truth in truths)]


def _layer(name: str, style: str, row: Marks) -> Layer:
    scheme = scheme_of(row.scheme_version_id)
    marks = [mark for mark in to_marks(row.array(scheme), scheme.names) if mark["visibility"]]
    return Layer(name, style, marks, drawing.shapes(row.regions))
