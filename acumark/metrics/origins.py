"""Bringing predictions on resized or cropped images back to the originals, by the export's own record."""

import re
from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from acumark.errors import Refusal
from acumark.exports.notes import ORIGINS
from acumark.formats import fields
from acumark.formats.document import Document
from acumark.i18n import gettext as _
from acumark.metrics.files import Guess, Submission
from acumark.regions import moving

_CHANGED = re.compile(r"__(crop\d+|\d+px|copy\d+)(\.\w+)?$")
_AUGMENTED = re.compile(r"__copy\d+(\.\w+)?$")


def is_changed(name: str) -> bool:
    """Whether an export would give this name to a picture that is not an original."""
    return bool(_CHANGED.search(name))


def advice() -> str:
    message = _(
        "For a resized or cropped export, send its {file} too, and name the images: "
        "in a COCO results file, give each entry a “file_name”."
    )
    return message.format(file=ORIGINS)


def map_back(submission: Submission, data: bytes) -> None:
    """Guesses about images that the record does not list stay as they are: those are originals."""
    try:
        origins = _by_name(Document(ORIGINS, data).json)
        submission.guesses = [guess for guess in submission.guesses if _moved(guess, origins, submission)]
    except (Refusal, *fields.MALFORMED) as error:
        raise Refusal(_("The second file is not an export's {file}.").format(file=ORIGINS)) from error


def _by_name(content: dict[str, Any]) -> dict[str, list[Any]]:
    """By every way to write an image: its path, any end of that, and each with no suffix."""
    found = defaultdict(list)
    for path, origin in content.items():
        parts = PurePosixPath(path).parts
        for end in (PurePosixPath(*parts[start:]) for start in range(len(parts))):
            for name in {str(end), str(end.with_suffix(""))}:
                found[name].append((origin["file_name"], origin["matrix"]))
    return found


def _moved(guess: Guess, origins: dict[str, list[Any]], submission: Submission) -> bool:
    if isinstance(guess.image, int):
        return True
    parts = guess.image.lower().replace("\\", "/").split("/")  # a document's keys are in lower case
    ends = ("/".join(parts[start:]) for start in range(len(parts)))
    if not (found := next((origins[end] for end in ends if end in origins), None)):
        return True
    if len(found) > 1:
        message = _("{count} images are called “{name}”. Give its path, with the folder.")
    elif _AUGMENTED.search(guess.image):
        message = _("“{name}” is an augmented copy, which is not scored.")
    else:
        matrix = np.array([fields.number(value) for row in found[0][1] for value in row]).reshape(2, 3)
        has_pixels = ~np.isnan(guess.xy)
        guess.xy = guess.xy @ matrix[:, :2].T + matrix[:, 2]
        guess.parts = [moving.transform(part, matrix) for part in guess.parts]
        guess.image, guess.size = fields.path(found[0][0]), (0, 0)
        if not (np.abs(guess.xy[has_pixels]) < 1e9).all():
            raise ValueError
        return True
    submission.reading.skip(message.format(count=len(found), name=guess.image), guess.row)
    return False
