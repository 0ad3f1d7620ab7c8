"""A locator for testing what the server does with one: each bright square on a dark photo is a limb."""

from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy import ndimage

from acumark import locators
from acumark.locators.base import Locator, Proposal, pack, unpack
from acumark.weights import permission
from tests.pictures import encoded

CORNERS = np.array([[0, 0], [1, 0], [0.5, 1]])
may_download = []


def photo(number, *squares):
    """Each square is x, y, its side and its brightness, which becomes the confidence."""
    picture = Image.new("L", (400, 300))
    picture.paste(number % 60, (0, 0, 8 + number // 60, 8))
    for x, y, side, light in squares:
        picture.paste(light, (x, y, x + side, y + side))
    return encoded(picture.convert("RGB"), "PNG")


def corners(x, y, side, _light=None):
    return CORNERS * side + (x, y)


@dataclass
class Spots(Locator):
    """It learns one offset from the squares' corners."""

    offset: np.ndarray

    def predict_all(self, image):
        found = []
        for rows, columns in ndimage.find_objects(ndimage.label(image[..., 0] > 64)[0]):
            box = [columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start]
            light = image[rows, columns].max() / 255
            plain = Proposal.within(
                image, corners(*box[:3]) + self.offset, np.array([light, light, light**3])
            )
            found.append(Proposal(plain.points, plain.confidence, "left" if box[0] < 200 else "right", box))
        return found

    def predict(self, image):
        return next(iter(self.predict_all(image)), None)

    def to_bytes(self):
        return pack(offset=self.offset)


def fit(examples, scheme, seed, progress):
    may_download.append(permission.current().allowed)
    plain = Spots(np.zeros(2))
    found = [(example, plain.predict(example.load())) for example in examples]
    offsets = [(example.points - proposal.points)[:, :2] for example, proposal in found if proposal]
    return Spots(np.mean(offsets, axis=(0, 1)) if offsets else plain.offset)


def load(data):
    return Spots(*unpack(data, "offset"))


def install(monkeypatch):
    """As the only locator that `train` tries by itself, beside `mean-shape` by name."""
    monkeypatch.setitem(locators.MODULES, "sift", __name__)
    monkeypatch.setattr(locators, "TRIED_BY_DEFAULT", {"sift": locators.TRIED_BY_DEFAULT["sift"]})
    may_download.clear()
