"""How often the landmark detectors find what is there, and what is not, and their CPU time.

python benchmarks/landmarks.py
"""

import csv
import os
import time
from pathlib import Path

import cv2
import numpy as np

from acumark import images, landmarks
from acumark.locators import WORKING_SIZE
from acumark.points import Pixels

DATA = Path(os.environ.get("ACUMARK_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
POSTURES = {"dorsal": "back", "palmar": "palm"}


def photos(name: str) -> list[tuple[Pixels, tuple[str, str]]]:
    """Each with its recorded posture and side."""
    with (DATA / name / "subjects.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    found = []
    for row in rows:
        picture = images.decode((DATA / name / "images" / row["image"]).read_bytes(), WORKING_SIZE).picture
        surface, _, side = row.get("view", "").partition(" ")
        found.append((np.asarray(picture), (POSTURES.get(surface, "front"), side)))
    return found


def turned(image: Pixels, degrees: float) -> Pixels:
    size = image.shape[1::-1]
    matrix = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), degrees, 0.5)
    return cv2.warpAffine(image, matrix, size, borderValue=(200, 200, 200))


def report(body: str, label: str, cases: list[tuple[Pixels, tuple[str, str]]]) -> None:
    landmarks.detect(body, cases[0][0])
    start = time.process_time()
    found = [landmarks.detect(body, image) for image, _ in cases]
    milliseconds = 1000 * (time.process_time() - start) / len(cases)
    pairs = zip(found, cases, strict=True)
    right = sum((seen[0].posture, seen[0].side) == truth for seen, (_, truth) in pairs if seen)
    figures = f"{len(cases)} | {sum(map(bool, found))} | {right} | {milliseconds:.0f} ms"
    print(f"| `{body}` | {label} | {figures} |", flush=True)


def main() -> None:
    cv2.setNumThreads(1)
    hands, faces = photos("hands"), photos("faces")
    print("| Detector | Shown | Images | Found | Right posture and side | CPU time |")
    print("|---|---|--:|--:|--:|--:|")
    for body, own, others in (("hand", hands, faces), ("face", faces, hands[::3])):
        report(body, f"{body}s", own)
        anyhow = [(turned(image, 47 * number), truth) for number, (image, truth) in enumerate(own[::3])]
        report(body, "The same at half size and any angle", anyhow)
        report(body, "The other part", others)


if __name__ == "__main__":
    main()
