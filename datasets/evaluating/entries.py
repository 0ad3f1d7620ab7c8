"""What is scored: a file's predictions, or those of a model that the project holds."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath

from django.core.files.storage import default_storage
from django.utils.translation import gettext as _

from acumark import metrics
from acumark.errors import Refusal, Skip
from acumark.formats import fields
from acumark.formats.document import Document
from acumark.metrics import assembling, files, origins, segments
from annotate.models import Predictor
from datasets.evaluating import depth, exposure, naming, predictors, regions
from datasets.evaluating.ground import Ground
from datasets.models.evaluations import MAX_MODEL_NAME
from projects.jobs.progress import Progress

MAX_NOTES = 5


@dataclass
class Entry:
    name: str
    detections: metrics.Detections
    seen_subjects: int
    notes: list[str] = field(default_factory=list)
    seconds: float | None = None
    size: int | None = None
    segments: list[metrics.Segment] = field(default_factory=list)
    positions: depth.Own = field(default_factory=dict)


def from_predictor(ground: Ground, predictor: Predictor, name: str, progress: Progress) -> Entry:
    project, name = ground.release.project, name or predictor.name
    if not predictor.file:  # these may be a locator's own predictions, exported and imported again
        seen = exposure.seen_by_any(ground, [predictor.name])
        return Entry(
            name, predictors.stored(ground, predictor), seen, segments=regions.stored(ground, predictor)
        )
    seen = exposure.seen_subjects(ground, project.predictors.filter(pk=predictor.pk))
    detections, seconds = predictors.located(ground, predictor, progress)
    return Entry(name, detections, seen, seconds=seconds, size=default_storage.size(predictor.file))


def from_file(
    ground: Ground, document: Document, framing: bytes | None, name: str, opaque: bool
) -> tuple[Entry, list[Skip]]:
    submission = files.read(document, ground.scheme, depth.is_held(ground))
    skips = submission.reading.skips
    if not submission.known_points:
        message = _("The file holds no usable prediction.")
        raise Refusal(f"{message} {skips[0]}" if skips else message)
    model = _one_model(submission, name)
    if framing is not None:
        origins.map_back(submission, framing)
    located, others = naming.locate(ground, submission, opaque)
    labels, sizes = ground.labels(opaque), {item.picture.number: item.picture.size for item in ground.items}
    drawn = list(segments.assemble(located, sizes, labels, submission.reading))
    located = [(image, guess) for image, guess in located if not guess.region]
    positions = depth.own_positions(ground, located, submission) if submission.in_3d else {}
    detections = assembling.assemble(submission, located, ground.truth, labels)
    notes = [
        _("Entry {row} repeats entry {earlier}, and counts as a false detection in AP.").format(
            row=row, earlier=earlier
        )
        for row, earlier in (assembling.repeats(located) if submission.is_coco else ())
    ]
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [_("And {count} more.").format(count=len(notes) - MAX_NOTES)]
    if others:
        notes.append(_("Images outside this split, which were not scored: {count}.").format(count=others))
    notes += depth.notes(positions)
    stem = fields.shown(PurePosixPath(document.name).stem)
    names = [name, model, submission.credited, stem]
    seen = exposure.seen_by_any(ground, names)
    title = next(filter(None, names), fields.UNNAMED_MODEL)[:MAX_MODEL_NAME]
    return Entry(title, detections, seen, notes, segments=drawn, positions=positions), skips


def _one_model(submission: files.Submission, name: str) -> str:
    """Of a file that holds several models' points, only those of the one that was named are kept."""
    models = sorted({guess.model for guess in submission.guesses})
    if len(models) == 1:
        return models[0]
    if not name or name not in models:
        message = _(
            "The file holds the points of several models: {names}. Give the name of the one to score."
        )
        raise Refusal(message.format(names=", ".join(model or "-" for model in models[:20])))
    submission.guesses = [guess for guess in submission.guesses if guess.model == name]
    return name
