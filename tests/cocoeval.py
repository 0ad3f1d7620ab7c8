"""pycocotools as the reference for AP and AR."""

import contextlib
import copy
import io

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

FIGURES = {"ap": 0, "ap_50": 1, "ap_75": 2, "ar": 5, "ar_50": 6, "ar_75": 7}


def coco_figures(content, results):
    """For the content of a COCO file, with the sigmas in its category."""
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO()
        truth.dataset = content | {"annotations": [dict(each) for each in content["annotations"]]}
        truth.createIndex()
        evaluation = COCOeval(truth, truth.loadRes(list(map(copy.copy, results))), "keypoints")
        evaluation.params.kpt_oks_sigmas = np.array(truth.cats[1]["sigmas"])
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return {name: evaluation.stats[place] for name, place in FIGURES.items()}


def mask_figures(content, results, categories):
    """AP and AR of segmentations, over the categories with these ids."""
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO()
        truth.dataset = copy.deepcopy(content)
        truth.createIndex()
        evaluation = COCOeval(truth, truth.loadRes(copy.deepcopy(results)), "segm")
        evaluation.params.catIds = categories
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return {
        name: evaluation.stats[place] for name, place in {"ap": 0, "ap_50": 1, "ap_75": 2, "ar": 8}.items()
    }


def flat(xy):
    return np.column_stack([np.nan_to_num(xy), ~np.isnan(xy[:, 0])]).ravel().tolist()


def coco_truth(truth):
    """`acumark.metrics.Truth` as the content of a COCO file."""
    annotations = [
        {"id": row + 1, "image_id": int(truth.image[row]), "category_id": 1, "iscrowd": 0, "bbox": [0] * 4}
        | {
            "area": truth.area[row],
            "num_keypoints": truth.placed[row].sum(),
            "keypoints": flat(truth.xy[row]),
        }
        for row in np.flatnonzero(truth.placed.any(axis=1)).tolist()
    ]
    images = [{"id": image} for image in np.unique(truth.image).tolist()]
    categories = [{"id": 1, "sigmas": truth.sigmas}]
    return {"info": {}, "images": images, "categories": categories, "annotations": annotations}
