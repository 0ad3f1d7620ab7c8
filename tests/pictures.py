import io

import numpy as np
from PIL import Image


def picture(seed, size=(200, 150)):
    """Smooth random blotches: no two seeds look alike, and a resized one still looks like itself."""
    coarse = np.random.default_rng(seed).integers(0, 256, (9, 12, 3), np.uint8)
    return Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC)


def encoded(image, image_format="JPEG", **options):
    buffer = io.BytesIO()
    image.save(buffer, image_format, **options)
    return buffer.getvalue()


def jpeg(seed, size=(200, 150), **options):
    return encoded(picture(seed, size), **options)


def stored_turned(upright, orientation, image_format="JPEG"):
    """A file whose pixels are turned, with the EXIF orientation that brings them back upright."""
    turn = Image.Transpose
    undo = {2: turn.FLIP_LEFT_RIGHT, 3: turn.ROTATE_180, 4: turn.FLIP_TOP_BOTTOM, 5: turn.TRANSPOSE}
    undo |= {6: turn.ROTATE_90, 7: turn.TRANSVERSE, 8: turn.ROTATE_270}
    exif = Image.Exif()
    exif[0x0112], exif[0x013B] = orientation, "a patient's name"
    stored = upright.transpose(undo[orientation]) if orientation in undo else upright
    return encoded(stored, image_format, exif=exif, **({"quality": 95} if image_format == "JPEG" else {}))
