"""CPU time, memory and completeness of the SSIM pass over all pairs, against scikit-image.

python benchmarks/similarity.py [--images N]
"""

import argparse
import resource
import sys
import time
from itertools import combinations

import numpy as np
from PIL import Image
from skimage.metrics import structural_similarity

from acumark import similarity, synthetic
from acumark.points import Pixels

CHECKED = 300
ALIKE = 5000


def thumbnails(count: int) -> Pixels:
    """Drawn hands. Every tenth is the one before it, slightly shifted, so as to score near the threshold."""
    rng = np.random.default_rng(0)
    made = np.empty((count, similarity.SIZE, similarity.SIZE), np.uint8)
    for number in range(count):
        if number % 10 == 9:
            picture = Image.fromarray(made[number - 1])
            shift = tuple(rng.uniform(-0.8, 0.8, 2))
            made[number] = picture.rotate(0, Image.Resampling.BICUBIC, translate=shift, fillcolor=150)
        elif number % 4 == 0:
            made[number] = similarity.thumbnail(synthetic.hand(number, size=(240, 180)).image)
        else:
            # Turning a drawing is far quicker than making another.
            made[number] = np.rot90(made[number - number % 4], number % 4)
    return made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=7010)
    pictures = thumbnails(max(CHECKED, parser.parse_args().images))

    start = time.process_time()
    found = {(a, b) for a, b, _ in similarity.similar_pairs(pictures)}
    seconds = time.process_time() - start
    print(f"{len(pictures):,} images: {len(found):,} pairs in {seconds:.1f} s")

    pairs = list(combinations(range(CHECKED), 2))
    start = time.process_time()
    scores = [structural_similarity(pictures[a], pictures[b], data_range=255) for a, b in pairs]
    scaled = (time.process_time() - start) / len(pairs) * len(pictures) * (len(pictures) - 1) / 2
    print(f"scikit-image, scaled from {len(pairs):,}: {scaled:,.0f} s ({scaled / seconds:,.0f}x)")
    wanted = {
        pair for pair, score in zip(pairs, scores, strict=True) if score >= similarity.DEFAULT_THRESHOLD
    }
    print(f"Missed {len(wanted - found)} of its {len(wanted)} pairs among the first {CHECKED} images")

    start = time.process_time()
    crowd = similarity.similar_pairs(np.repeat(pictures[:1], ALIKE, axis=0))
    [group] = similarity.groups((a, b) for a, b, _ in crowd)
    print(f"{ALIKE:,} copies of one image: a group of {len(group):,} in {time.process_time() - start:.1f} s")

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"Peak memory: {peak:,.0f} MB")


if __name__ == "__main__":
    main()
