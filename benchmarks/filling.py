"""A project of any size with one of everything, written straight into the database of ACUMARK_HOME.

Import has a benchmark of its own. Django must be set up before this module is imported.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from django.core.files.storage import default_storage
from django.db import transaction
from PIL import Image as Picture

from acumark import images, points, schemes, similarity
from annotate import locating, predictions
from annotate.annotations import raters_named, store_annotations
from annotate.models import Annotation
from datasets.models import Comparison, Fingerprint, SimilarPair
from projects.actions.images import set_excluded
from projects.actions.projects import create_project
from projects.bulk import batches
from projects.management.base import run_here
from projects.models import Image, ImageName, Project, Subject, Target

SLUG, RATERS, POINTS, SIZE = "study", 5, 43, (320, 240)
NAMES = [f"P{number}" for number in range(POINTS)]
FINISHED, BEGUN = 0.8, 0.85
"""The first 80% of the images have all their raters, and the next 5% have two."""
PER_SUBJECT, COPY_EVERY = 4, 20


def bare_project(count: int, slug: str = SLUG, raters: int = RATERS, with_files: bool = True) -> Project:
    """Each file is one grey picture, with its number after the JPEG's end."""
    project = create_project(slug, scheme=schemes.from_names(NAMES), raters=raters, mm_per_px=0.3)
    grey = images.encode(Picture.new("RGB", SIZE, "grey"), "JPEG")
    for numbers in batches(range(count), 2000):
        files = {number: grey + str(number).encode() for number in numbers}
        for row, data in zip(_add_images(project, files), files.values() if with_files else (), strict=False):
            (path := Path(default_storage.path(row.path))).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    return project


def whole_project(count: int) -> None:
    """With simulated raters, copies, predictions, a report, two releases, an export and two evaluations."""
    project, random = bare_project(count), np.random.default_rng(count)
    shape = random.uniform(60, 180, (POINTS, 2))
    model = predictions.outside_model(project, "model")
    raters = raters_named(project, [f"simulated-{number}" for number in range(RATERS)]).values()
    version = project.scheme_version_id or 0
    for batch in batches(enumerate(project.targets.order_by("pk").values_list("pk", flat=True))):
        annotations, guesses = [], []
        for number, pk in batch:
            truth = shape + random.normal(0, 3, shape.shape) + random.uniform(-25, 25, 2)
            guesses.append(predictions.prediction(model, pk, version, _near(truth, random), None))
            present = RATERS if number < FINISHED * count else 2 * (number < BEGUN * count)
            for rater in list(raters)[:present]:
                marks = points.to_bytes(_near(truth, random))
                annotations.append(
                    Annotation(target_id=pk, rater=rater, scheme_version_id=version, points=marks)
                )
        with transaction.atomic():
            store_annotations(annotations)
            predictions.store_predictions(guesses)
    locating.choose(project, model)
    _add_copies(project)
    run_here(project, "release")
    set_excluded(project.images.filter(name__endswith="77.jpg"), True)
    run_here(project, "release")
    run_here(project, "agreement")
    run_here(project, "export", format="coco", images=False)
    for name in ("first", "second"):
        run_here(project, "evaluate", model="model", name=name, split="test", version=None)


def _near(truth: points.Array, random: np.random.Generator) -> points.Array:
    """One annotation in a hundred has two points swapped."""
    marks = np.column_stack([truth + random.normal(0, 1, truth.shape), np.full(POINTS, points.VISIBLE)])
    if random.random() < 0.01:
        marks[:2] = marks[1::-1].copy()
    return marks


@transaction.atomic
def _add_images(project: Project, files: dict[int, bytes]) -> list[Image]:
    codes = sorted({number // PER_SUBJECT for number in files})
    subjects = Subject.objects.bulk_create(Subject(project=project, code=f"S{code}") for code in codes)
    common = {"project": project, "format": "JPEG", "width": SIZE[0], "height": SIZE[1]}
    rows = Image.objects.bulk_create(
        Image(
            sha256=hashlib.sha256(data).hexdigest(),
            name=f"visit/{number}.jpg",
            subject=subjects[number // PER_SUBJECT - codes[0]],
            attributes={"view": ("dorsal", "palmar")[number % 2]},
            **common,
        )
        for number, data in files.items()
    )
    Target.objects.bulk_create(Target(project=project, image=row) for row in rows)
    ImageName.objects.bulk_create(ImageName(image=row, name=row.name) for row in rows)
    return rows


def _add_copies(project: Project) -> None:
    """As a finished search leaves them. The next release makes the groups."""
    ids: Sequence[int] = list(project.images.order_by("pk").values_list("pk", flat=True))
    pixels, searched = bytes(similarity.SIZE**2), similarity.DEFAULT_THRESHOLD
    Fingerprint.objects.bulk_create((Fingerprint(pk=pk, blur=1 + pk % 7, pixels=pixels) for pk in ids), 500)
    Comparison.objects.bulk_create(
        Comparison(pk=pk, closest=0.6 + pk % 40 / 100, threshold=searched) for pk in ids
    )
    SimilarPair.objects.bulk_create(
        SimilarPair(first_id=first, second_id=second, score=0.99, is_copy=True)
        for first, second in zip(ids[::COPY_EVERY], ids[1::COPY_EVERY], strict=False)
    )
