"""Annotated images straight in the database, with no files: quick, for tests that need many releases."""

import numpy as np
from django.db import connection

from acumark.points import to_bytes
from annotate.annotations import raters_named, store_annotations
from annotate.models import Annotation
from projects.models import Image, Target
from tests.server.lab import numbers

SHAPE = np.array([[20.0, 30, 2], [60, 60, 2], [100, 90, 2]])


def add_rows(project, count, raters=1):
    """Images of a three-point scheme, each marked by simulated raters with a little noise."""
    random = np.random.default_rng(project.images.count())
    names = [f"simulated-{number}" for number in range(raters)]
    everyone = [rater for rater in raters_named(project, names).values() if rater.name in names]
    images, annotations = [], []
    for number in (next(numbers) for _image in range(count)):
        facts = {"sha256": f"{number:064}", "name": f"{number}.jpg", "width": 200, "height": 150}
        images.append(project.images.create(format="JPEG", **facts))
        target = project.targets.create(image=images[-1])
        for rater in everyone:
            points = to_bytes(SHAPE + random.uniform(-1, 1, SHAPE.shape) * [1, 1, 0])
            annotations.append(
                Annotation(target=target, rater=rater, scheme_version=project.scheme_version, points=points)
            )
    store_annotations(annotations)
    return images


def add_bare_rows(project, count):
    """Thousands of images that nobody has annotated. It gives their targets."""
    facts = {"project": project, "format": "JPEG", "width": 200, "height": 150}
    names = [next(numbers) for _image in range(count)]
    images = Image.objects.bulk_create(Image(sha256=f"{n:064}", name=f"bare{n}.jpg", **facts) for n in names)
    targets = Target.objects.bulk_create(Target(project=project, image=image) for image in images)
    if connection.vendor == "postgresql":  # autovacuum cannot see a test's rows, and reports empty tables
        connection.cursor().execute("ANALYZE projects_image, projects_target")
    return targets
