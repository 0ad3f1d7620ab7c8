"""What an import keeps of each picture for the search for copies."""

from PIL import Image

from acumark import similarity
from acumark.similarity import blur
from datasets.models import Fingerprint

DECODED_SIZE = blur.SIDE
"""The longest side at which an import decodes a picture."""


def fingerprint(picture: Image.Image) -> Fingerprint:
    grey = picture.convert("L")
    return Fingerprint(pixels=similarity.thumbnail(grey).tobytes(), blur=blur.blur(grey))
