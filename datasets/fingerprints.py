"""What an import keeps of each picture for the search for copies."""

from PIL import Image

from acumark import similarity
from datasets.models import Fingerprint

DECODED_SIZE = 4 * similarity.SIZE
"""The longest side at which an import decodes a picture."""


def fingerprint(picture: Image.Image) -> Fingerprint:
    return Fingerprint(pixels=similarity.thumbnail(picture).tobytes())
