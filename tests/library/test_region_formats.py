"""Regions as run lengths, PNG files and other tools' shapes, and through a change of frame."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco_mask

from acumark import regions
from acumark.errors import Refusal
from acumark.formats import rasters
from acumark.regions import moving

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
