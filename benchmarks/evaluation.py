"""Scoring against pycocotools, and the whole `evaluate` command, with 43 points and simulated predictions.

python -m benchmarks.evaluation [--targets 2500 10000]
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import django
import numpy as np

from benchmarks.exporting import build

T = TypeVar("T")


def cpu_seconds(work: Callable[[], T]) -> tuple[T, float]:
    def used() -> float:
        return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    began = used()
    return work(), used() - began


def measure(count: int, folder: Path) -> dict[str, float]:
    from acumark import metrics
    from acumark.formats.table import csv_text
    from datasets.evaluating import board
    from datasets.evaluating.ground import Ground
    from projects.management.base import find_project, run_here
    from tests.cocoeval import coco_figures, coco_truth, flat

    build(f"p{count}", count, (640, 480))
    project = find_project(f"p{count}")
    run_here(project, "release", split="0/0/1")
    release, random = project.releases.get(), np.random.default_rng(0)
    ground = Ground.of(release, "test")
    truth, scores = ground.truth, random.random(count).round(3)
    xy = (truth.xy + random.normal(size=truth.xy.shape) * random.uniform(1, 12, (count, 1, 1))).round(2)
    found = metrics.Detections.of(xy, truth.image, scores)
    results = [
        {"image_id": image, "category_id": 1, "score": score, "keypoints": flat(points)}
        for image, score, points in zip(truth.image.tolist(), scores.tolist(), xy, strict=True)
    ]
    rows = (
        (item.name, name, x, y)
        for item, points in zip(ground.items, xy.tolist(), strict=True)
        for name, (x, y) in zip(truth.names, points, strict=True)
    )
    (folder / "results.json").write_text(json.dumps(results))
    (folder / "table.csv").write_text(csv_text([("image", "point", "x", "y"), *rows]))

    content, seconds = coco_truth(truth), {}
    theirs, seconds["AP and AR, pycocotools"] = cpu_seconds(lambda: coco_figures(content, results))
    ours, seconds["AP and AR"] = cpu_seconds(lambda: metrics.average_precision(truth, found))
    assert max(abs(ours[name] - theirs[name]) for name in theirs) < 1e-6
    seconds["Every figure, with intervals"] = cpu_seconds(lambda: metrics.evaluate(truth, found))[1]
    for name in ("results.json", "table.csv"):
        command = [sys.executable, "-m", "acumark", "evaluate", project.slug, folder / name]
        seconds[f"evaluate {name}"] = cpu_seconds(
            lambda command=command: subprocess.run(command, check=True, capture_output=True)
        )[1]
    seconds["Paired test"] = cpu_seconds(lambda: board.paired_test(*release.evaluations.all()))[1]
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targets", type=int, nargs="+", default=[2500, 10_000])
    counts = parser.parse_args().targets
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(ACUMARK_HOME=folder, DJANGO_SETTINGS_MODULE="config.settings")
        django.setup()
        from projects.serving.schema import migrate_if_needed

        migrate_if_needed()
        columns = [measure(count, Path(folder)) for count in counts]
    print(f"{'CPU seconds':30}", *(f"{count:>8}" for count in counts))
    for name in columns[0]:
        print(f"{name:30}", *(f"{column[name]:8.2f}" for column in columns))


if __name__ == "__main__":
    main()
