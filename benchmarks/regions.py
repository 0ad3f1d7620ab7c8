"""Agreement, consensus and a release of simulated raters' regions on 12-megapixel photos.

python -m benchmarks.regions [--targets 10000] [--regions 5] [--raters 3]
"""

import argparse
import os
import resource
import tempfile
from functools import partial
from typing import Any
from unittest import mock

import django
import numpy as np

from benchmarks.evaluation import cpu_seconds
from tests.outlines import blob

SIZE, RADII = (4000, 3000), (60, 240)


def build(count: int, regions: int, raters: int) -> Any:
    """Rows go straight into the database. No photo is stored, since none of these jobs opens one."""
    from acumark import schemes
    from acumark.regions import to_json
    from annotate.annotations import raters_named, store_annotations
    from annotate.models import Annotation
    from projects.actions.projects import create_project
    from projects.bulk import batches
    from projects.models import Image, Target

    random, names = np.random.default_rng(0), [f"R{number}" for number in range(regions)]
    project = create_project("regions", scheme=schemes.from_dict({"regions": names}), raters=raters)
    people = raters_named(project, [f"simulated-{number}" for number in range(raters)]).values()
    about = {"project": project, "format": "JPEG", "width": SIZE[0], "height": SIZE[1]}
    version = {"scheme_version": project.scheme_version, "points": b""}
    for numbers in batches(range(count)):
        images = Image.objects.bulk_create(
            Image(sha256=f"{n:064x}", name=f"{n}.jpg", **about) for n in numbers
        )
        rows = []
        for target in Target.objects.bulk_create(Target(project=project, image=image) for image in images):
            discs = {name: (random.uniform(600, 2400, 2), random.uniform(*RADII)) for name in names}
            for rater in people:
                drawn = {name: [blob(random, *disc, 0.06)[0].round(2)] for name, disc in discs.items()}
                rows.append(Annotation(target=target, rater=rater, regions=to_json(drawn), **version))
        store_annotations(rows)
    return project


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("targets", 10_000), ("regions", 5), ("raters", 3)):
        parser.add_argument(f"--{name}", type=int, default=default)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(ACUMARK_HOME=folder, DJANGO_SETTINGS_MODULE="config.settings")
        django.setup()
        from annotate import consensus
        from projects.management.base import run_here
        from projects.serving.schema import migrate_if_needed

        migrate_if_needed()
        project = build(asked.targets, asked.regions, asked.raters)
        works = {kind: partial(run_here, project, kind) for kind in ("agreement", "consensus", "release")}
        works["one target's consensus"] = partial(
            consensus.update_targets, project, [project.targets.first().pk]
        )
        with mock.patch("datasets.duplicates.compare_new_images"):
            for name, work in works.items():
                print(f"{name:24}{cpu_seconds(work)[1]:8.3f} s of CPU", flush=True)
        print(f"{'peak memory':24}{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10:8} MB")


if __name__ == "__main__":
    main()
