"""Regions as run lengths, PNG files and other tools' shapes, and through a change of frame."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco_mask
from scipy.ndimage import center_of_mass

from acumark import regions, schemes, spots
from acumark.augment import Augmentation
from acumark.errors import Refusal
from acumark.formats import areas, rasters, registry
from acumark.formats.document import Document
from acumark.regions import moving
from tests import foreign
from tests.outlined import FRAME, block, corners, shape

# pycocotools' decoder has not caught up with NumPy 2.
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")

quick = settings(derandomize=True, deadline=None, max_examples=40)
SIZE = (60, 40)
rings = arrays(
    float, st.tuples(st.integers(3, 9), st.just(2)), elements=st.integers(-300, 900).map(lambda n: n / 10.07)
)


@quick
@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=7)), st.sampled_from([1, 5, 150]))
def test_run_lengths_are_those_of_pycocotools(small, zoom):
    pixels = small.repeat(zoom, 0).repeat(zoom, 1)
    size, expected = pixels.shape[::-1], coco_mask.encode(np.asfortranarray(pixels, np.uint8))
    np.testing.assert_array_equal(
        regions.mask(rasters.from_coco(expected["counts"].decode(), size), size), pixels
    )
    encoded = rasters.to_coco(regions.trace(pixels), size)
    assert (encoded is None) == (not pixels.any())
    if encoded:
        assert encoded.segmentation == {"size": expected["size"], "counts": expected["counts"].decode()}
        assert (encoded.area, encoded.box) == (pixels.sum(), coco_mask.toBbox(expected).tolist())


def test_a_polygon_through_pixel_centres_is_encoded_as_its_mask():
    outline = [np.array([[0.5, 0.5], [30.5, 30.5], [50.5, 10.5]]), np.array([[25.5, 10], [35, 10], [30, 20]])]
    encoded = rasters.to_coco(outline, SIZE)
    np.testing.assert_array_equal(coco_mask.decode(encoded.segmentation), regions.mask(outline, SIZE))


@pytest.mark.parametrize(
    "counts", ["", "o", "12 3", "合", "o" * 9 + "0", [5], [2400.5, -0.5], [2401, -1], [[2400]]]
)
def test_damaged_run_lengths_are_refused(counts):
    with pytest.raises(Refusal, match="run lengths"):
        rasters.from_coco(counts, SIZE)


@quick
@given(st.lists(rings, max_size=3))
def test_clipping_keeps_every_pixel_and_no_vertex_outside(outline):
    clipped = moving.clip(outline, SIZE)
    regions.check("clipped", clipped, SIZE)
    np.testing.assert_array_equal(regions.mask(clipped, SIZE), regions.mask(outline, SIZE))


def drawn(name, text, **known):
    (reading,) = registry.read(Document(name, text.encode(), **known))
    return reading


def pixels_of(record):
    names = dict.fromkeys(part.name for part in record.parts)
    parts = {name: [part.outline for part in record.parts if part.name == name] for name in names}
    return {
        name: regions.mask(areas.united(name, own, record.size), record.size) for name, own in parts.items()
    }


def test_round_and_turned_shapes():
    shapes = '<ellipse label="oval" cx="100" cy="70" rx="60" ry="20" rotation="30"/>'
    shapes += '<box label="bar" xtl="20" ytl="60" xbr="80" ybr="70" rotation="90"/>'
    (record,) = drawn("a.xml", foreign.cvat(shapes=shapes), is_region=lambda label: True).records
    (circle,) = drawn(
        "a.json", foreign.labelme(shapes=[shape("dot", [[50, 60], [62, 76]], "circle")])
    ).records
    found, (y, x) = pixels_of(record) | pixels_of(circle), np.mgrid[:150, :200] + 0.5
    along = ((x - 100) + 1j * (y - 70)) / np.exp(1j * np.radians(30))  # clockwise on the screen
    assert (found["oval"] != ((along.real / 60) ** 2 + (along.imag / 20) ** 2 <= 1)).sum() < 10
    assert (found["dot"] != (np.hypot(x - 50, y - 60) <= 20)).sum() < 10
    np.testing.assert_array_equal(found["bar"], block(45, 35, 55, 95))


def test_shapes_find_their_targets():
    def by_target(*targets, shapes):
        records = drawn("a.json", foreign.labelme(*targets, shapes=shapes)).records
        return [[int(part.outline[0][0, 0]) for part in record.parts] for record in records]

    def at(x, label="lobe", group=None):
        return shape(label, corners(x, 40, x + 9, 50), group=group)

    both = foreign.HAND, foreign.moved(foreign.HAND, 100)
    assert by_target(*both, shapes=[at(130), at(30), at(160, group=0)]) == [[160, 30], [130]]
    assert by_target(shapes=[at(10, group=1), at(110, group=2), at(120, "helix")]) == [[10], [110, 120]]
    assert by_target(shapes=[at(10, group=1), at(110, "helix", 2)]) == [[10, 110]]


def test_regions_follow_the_picture_in_an_augmented_copy():
    image = np.dstack([block(5, 10, 70, 120), FRAME, FRAME]).astype(np.uint8) * 255
    outlines = {"ear_L": regions.trace(image[..., 0]), "mid": regions.trace(FRAME), "ear_R": []}
    scheme = schemes.from_names([], regions=outlines)
    augment = Augmentation(
        90, 0.3, 0.3, colour=0, noise=0, mirror_order=(), region_mirror=scheme.region_mirror
    )
    sides = set()
    for seed in range(8):
        copy = augment(image, [], side="left", regions=outlines, seed=seed)
        size, own = copy.image.shape[1::-1], f"ear_{copy.side[0].upper()}"
        for name, channel in ((own, 0), ("mid", 1)):
            regions.check(name, copy.regions[name], size)
            inside, grey = regions.mask(copy.regions[name], size), copy.image[..., channel]
            assert (grey[inside] > 50).all()
            assert (grey[~inside] < 205).all()
        sides.add(copy.side)
    assert sides == {"left", "right"}
    unpaired = Augmentation(
        mirror_order=(), region_mirror=schemes.from_names([], regions=["ear_L"]).region_mirror
    )
    assert all(unpaired.draw(SIZE, seed).order is None for seed in range(8))


@quick
@given(st.floats(20, 40), st.floats(18, 22), st.floats(1, 3.5))
def test_a_disc_and_a_heat_map_give_the_point_back(x, y, sigma):
    heat, disc = spots.heat_map((x, y), SIZE, sigma), spots.disc((x, y), SIZE, 5 * sigma)
    rows, columns = np.mgrid[:40, :60] + 0.5
    np.testing.assert_array_equal(disc, (columns - x) ** 2 + (rows - y) ** 2 <= (5 * sigma) ** 2)
    assert np.add(center_of_mass(disc)[::-1], 0.5) == pytest.approx((x, y), abs=0.2)
    assert np.add(center_of_mass(heat)[::-1], 0.5) == pytest.approx((x, y), abs=1e-3)
    assert heat[int(y), int(x)] == heat.max()
    assert heat.sum() / spots.PEAK == pytest.approx(2 * np.pi * sigma**2, rel=1e-3)
