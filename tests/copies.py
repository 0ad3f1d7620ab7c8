"""Everyday ways to copy a photo, for the tests and the benchmarks."""

import csv

from PIL import Image, ImageEnhance, ImageOps

from tests.pictures import encoded


def cropped(image, left, top, right, bottom):
    width, height = image.size
    return image.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height))


def off_centre(image, share, rng):
    """Cut a share off the width and the height, split at random between the two sides."""
    left, top = rng.choice([0, share, rng.uniform(0, share)], 2)
    return cropped(image, left, top, share - left, share - top)


def brightened(image, factor):
    return ImageEnhance.Brightness(image).enhance(factor)


EDITS = {
    "re-encoded": lambda image, rng: encoded(image, quality=int(rng.integers(30, 70))),
    "resized": lambda image, rng: encoded(ImageOps.scale(image, rng.uniform(0.25, 0.75))),
    "brightened": lambda image, rng: encoded(brightened(image, rng.uniform(1.05, 1.3)), quality=90),
    "mirrored": lambda image, rng: encoded(ImageOps.mirror(image)),
    "cropped": lambda image, rng: encoded(cropped(image, 0.05, 0.05, 0.05, 0.05)),
    "off-centre": lambda image, rng: encoded(off_centre(image, 0.05, rng)),
    "combined": lambda image, rng: encoded(
        brightened(ImageOps.mirror(off_centre(image, 0.05, rng)).reduce(2), 1.1), quality=50
    ),
}


def plant(source, folder, each, rng):
    """Write copies of a data set's photos. Gives {copy: (original, edit)} and {photo: subject}."""
    with (source / "subjects.csv").open(newline="") as file:
        subjects = {row["image"]: row["subject"] for row in csv.DictReader(file)}
    # As few copies as possible share an original, so that one seldom helps to find another.
    originals, planted = rng.permutation(sorted(subjects)).tolist(), {}
    for number, edit in enumerate([*EDITS] * each):
        original, name = originals[number % len(originals)], f"{edit}-{number}.jpg"
        with Image.open(source / "images" / original) as image:
            (folder / name).write_bytes(EDITS[edit](image, rng))
        planted[name], subjects[name] = (original, edit), subjects[original]
    return planted, subjects
