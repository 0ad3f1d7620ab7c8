"""A model's regions, scored beside pycocotools and SciPy."""

import numpy as np
import pytest
from pycocotools import mask as coco_mask
from scipy import ndimage

from acumark import metrics, regions
from acumark.metrics.outlines import against_the_others
from tests.cocoeval import mask_figures
from tests.outlined import FRAME, SIZE, block, compressed

NAMES = ("lobe", "helix")


def traced(*edges):
    return regions.trace(block(*edges))


@pytest.mark.parametrize("seed", range(3))
def test_precision_is_that_of_pycocotools(seed):
    """With two targets in an image that overlap, and missed, repeated, tied, stray and empty detections."""
    random = np.random.default_rng(seed)
    targets, segments, annotations, results = [], [], [], []
    for row in range(16):
        targets.append({})
        for category, name in enumerate(NAMES, 1):
            edges = np.add([30, 30, 80, 90], 12 * (row % 2) + random.integers(-4, 5, 4))
            about = {"image_id": row // 2 + 1, "category_id": category}
            if random.random() < 0.8:
                targets[-1][name] = traced(*edges)
                entry = {"id": len(annotations) + 1, "iscrowd": 0, "area": 1}
                annotations.append(about | entry | {"segmentation": compressed(block(*edges))})
            for _try in range(random.integers(4)):
                found = (edges + random.integers(-7, 8, 4)) * (random.random() < 0.9)
                segments.append(metrics.Segment(row // 2 + 1, name, traced(*found), random.integers(5) / 4))
                results.append(
                    about | {"segmentation": compressed(block(*found)), "score": segments[-1].score}
                )
    images = [{"id": number, "width": SIZE[0], "height": SIZE[1]} for number in range(1, 9)]
    content = {"info": {}, "images": images, "categories": [{"id": 1}, {"id": 2}], "annotations": annotations}
    truth = metrics.RegionTruth.of(targets, SIZE, NAMES, image=np.arange(16) // 2 + 1)
    figures = metrics.evaluate_regions(truth, segments).figures
    for own, categories in ((figures, [1, 2]), (figures["by_name"]["helix"], [2])):
        expected = mask_figures(content, results, categories)
        assert {key: own[key] for key in expected} == pytest.approx(expected, abs=1e-9)
    assert 0.05 < figures["ap"] < 0.9


def test_overlap_distance_and_what_is_missing():
    guess, scale = block(63, 18, 95, 41), (0.2, 0.5)
    targets = [{"lobe": regions.trace(FRAME), "helix": traced(0, 0, 9, 9)}, {"lobe": [], "helix": []}]
    segments = [
        metrics.Segment(0, "lobe", regions.trace(FRAME), score=0.5),  # a lucky second try is not scored
        metrics.Segment(0, "lobe", regions.trace(guess)),
        metrics.Segment(1, "lobe", regions.trace(guess)),
    ]
    figures = metrics.evaluate_regions(
        metrics.RegionTruth.of(targets, SIZE, mm_per_px=scale), segments
    ).figures
    iou = coco_mask.iou([compressed(guess)], [compressed(FRAME)], [0])[0, 0]
    first, second = (each & ~ndimage.binary_erosion(each) for each in (FRAME, guess))

    def distance(sampling):
        ways = ((first, second), (second, first))
        return np.hstack([ndimage.distance_transform_edt(~a, sampling)[b] for a, b in ways]).mean()

    expected = {"count": 2, "missing": 1, "surplus": 2, "iou": iou / 2, "dice": iou / (1 + iou)}
    expected |= {"boundary": distance(1), "boundary_mm": distance(scale[::-1])}
    assert {key: figures[key] for key in expected} == pytest.approx(expected)
    assert [(each["iou"], each["missing"]) for each in figures["by_name"].values()] == [(iou, 0), (0, 1)]


def test_each_rater_is_held_to_the_others():
    agreed, odd = {"lobe": traced(0, 0, 20, 10)}, {"lobe": traced(0, 0, 10, 10)}
    truth = metrics.RegionTruth.of([agreed], SIZE)
    assert against_the_others(truth, [[agreed, agreed, agreed, odd, {}]])["dice"] == pytest.approx(
        (3 + 2 / 3) / 4
    )
    assert against_the_others(truth, [[agreed, {}]]) is None
