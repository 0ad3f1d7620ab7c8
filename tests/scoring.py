import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval


def self_score(file):
    """pycocotools' keypoint AP of a file's annotations, sent back as predictions."""
    truth = COCO(file)
    keys = ("image_id", "category_id", "keypoints")
    results = truth.loadRes([{key: row[key] for key in keys} | {"score": 1} for row in truth.anns.values()])
    evaluation = COCOeval(truth, results, "keypoints")
    evaluation.params.kpt_oks_sigmas = np.array(truth.cats[1]["sigmas"])
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return round(evaluation.stats[0], 9)
