import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco
from scipy import ndimage
from scipy.spatial import distance
from skimage.measure import points_in_poly

from acumark import regions, schemes
from acumark.consensus import Part
from acumark.errors import Refusal
from acumark.regions import merging
from acumark.regions.outlines import from_rings
from tests.outlines import blob, box

SIZE = (48, 36)
seeded = settings(derandomize=True, max_examples=40, deadline=None)
seeds = st.integers(0, 2**32)


def scribble(random, step=None):
    """Rings that cross themselves and each other, and leave the image. With a step, edges meet pixel centres."""
    rings = [random.uniform(-6, 54, (random.integers(3, 9), 2)) for _ring in range(random.integers(1, 4))]
    return [(ring / step).round() * step for ring in rings] if step else rings


def reference_mask(outline):
    centres = np.indices(SIZE[::-1])[::-1].reshape(2, -1).T + 0.5
    return np.logical_xor.reduce([points_in_poly(centres, ring) for ring in outline]).reshape(SIZE[::-1])


@seeded
@given(seeds)
def test_masks_match_scikit_image(seed):
    outline = scribble(np.random.default_rng(seed))
    expected = reference_mask(outline)
    assert np.array_equal(regions.mask(outline, SIZE), expected)
    assert regions.area(outline, SIZE) == expected.sum()
    part, (left, top) = regions.window(outline, SIZE)
    assert np.array_equal(np.argwhere(part) + np.array([top, left]), np.argwhere(expected))
    assert regions.area([ring - 100 for ring in outline]) == regions.area(outline)


@seeded
@given(arrays(bool, st.tuples(st.integers(1, 9), st.integers(1, 9)), fill=st.nothing()))
def test_a_traced_mask_comes_back(mask):
    outline = regions.from_json(regions.to_json({"a": regions.trace(mask)}))["a"]
    assert np.array_equal(regions.mask(outline, mask.shape[::-1]), mask)
    holes = ndimage.label(~np.pad(mask, 1), np.ones((3, 3)))[1] - 1
    assert len(outline) == ndimage.label(mask)[1] + holes


def test_neighbours_share_no_pixel_and_leave_none_out():
    lower, upper = (
        from_rings([[0.5, 0.5, 20.5, 20.5, 0.5, 20.5]]),
        from_rings([[0.5, 0.5, 20.5, 0.5, 20.5, 20.5]]),
    )
    assert regions.area(lower) + regions.area(upper) == regions.area(lower + upper) == 400


@seeded
@given(seeds, st.sampled_from([None, (0.2, 0.7)]))
def test_comparisons_match_pycocotools_and_scipy(seed, scale):
    random = np.random.default_rng(seed)
    a, b = scribble(random), scribble(random)
    masks = reference_mask(a), reference_mask(b)
    if not all(mask.any() for mask in masks):
        return
    found = regions.compare(a, b, SIZE, scale)
    first, second = (coco.encode(np.asfortranarray(mask, np.uint8)) for mask in masks)
    assert found.iou == pytest.approx(coco.iou([first], [second], [False])[0, 0])
    assert found.dice == pytest.approx(1 - distance.dice(masks[0].ravel(), masks[1].ravel()))
    rims = [mask & ~ndimage.binary_erosion(mask) for mask in masks]
    to = [ndimage.distance_transform_edt(~rim, scale and scale[::-1]) for rim in rims]
    both = np.concatenate([to[0][rims[1]], to[1][rims[0]]])
    assert found[2:] == pytest.approx((both.mean(), np.percentile(both, 95), both.max()))


def test_an_absent_region_has_no_boundary():
    assert regions.compare(from_rings(box(0, 0)), [])[:2] == (0, 0)
    assert math.isnan(regions.compare(from_rings(box(0, 0)), []).hausdorff)
    assert all(map(math.isnan, regions.compare([], [])))


@settings(seeded, max_examples=100)
@given(seeds, st.integers(1, 6), st.sampled_from([None, 0.5, 4]))
def test_the_majority_holds_the_pixels_that_most_hold(seed, count, step):
    random = np.random.default_rng(seed)
    outlines = [scribble(random, step) for _rater in range(count)]
    votes = np.sum([regions.mask(outline, SIZE) for outline in outlines], axis=0)
    found = regions.majority(outlines, SIZE)
    mask = regions.mask(found, SIZE)
    assert mask[2 * votes > count].all()
    assert not mask[2 * votes < count].any()
    assert np.array_equal(regions.mask(regions.majority(outlines[::-1], SIZE), SIZE), mask)


def test_a_tie_is_split_midway():
    small, large = (blob(np.random.default_rng(0), (100, 100), radius, 0, 200) for radius in (40, 60))
    assert regions.area(regions.majority([small, large])) == pytest.approx(math.pi * 50**2, rel=0.01)
    apart = [from_rings(box(0, 0)), from_rings(box(100, 0))]
    assert regions.area(regions.majority(apart)) == 2 * 40 * 30


@pytest.mark.parametrize("raters", [2, 3, 4])
def test_a_majority_of_polygons_stays_a_polygon(raters):
    random = np.random.default_rng(1)
    found = [
        regions.majority([blob(random, (900, 700), 200) for _rater in range(raters)]) for _case in range(20)
    ]
    assert sum(sum(map(len, outline)) < 150 for outline in found) >= 18


def merged(*raters):
    votes = [None if rounds is None else merging.Vote.of(list(map(from_rings, rounds))) for rounds in raters]
    return merging.merge(votes)


NEAR, NEARER, FAR, FARTHER = box(2, 0), box(0, 0), box(25, 0), box(100, 0)


@pytest.mark.parametrize(
    ("raters", "disputed", "unsettled", "area"),
    [
        ([[NEAR], [NEARER]], False, False, None),
        ([[NEARER], [FAR]], True, True, None),
        ([[NEAR], [NEARER], [FARTHER]], True, False, 38 * 30),
        ([[NEARER], [FAR], [FARTHER]], True, True, 15 * 30),
        ([[NEAR], [NEAR], [[]]], True, False, 1200),
        ([[NEAR], [[]], [[]]], True, False, 0),
        ([[NEAR], [[]]], True, True, 1200),
        ([[[]], [[]]], False, False, 0),
        ([[NEAR], None, None], False, False, 1200),
        ([[NEAR, FARTHER]], True, True, 2400),
        ([[FARTHER, FARTHER, FARTHER], [NEAR], [NEAR]], True, False, 1200),
    ],
)
def test_what_is_disputed(raters, disputed, unsettled, area):
    found = merged(*raters)
    assert (found.disputed, found.unsettled) == (disputed, unsettled)
    assert area is None or regions.area(found.outline) == area


def test_a_rater_who_alone_drew_it_is_outvoted():
    assert merged([NEAR], [[]], [[]]).parts == [Part.OUTVOTED, Part.NOT_PLACED, Part.NOT_PLACED]


def test_the_limit_follows_the_raters_within_bounds():
    limits = [merging.bounded(merging.usual_limit([gap] * 20)) for gap in (0.01, 0.12, 0.4)]
    assert limits == pytest.approx([0.2, 0.36, 0.5])
    assert merging.bounded(merging.usual_limit([0.01] * 19)) == 0.3


@pytest.mark.parametrize(
    ("rings", "cause"),
    [
        (None, "lists of numbers"),
        ([0, 0, 1, 1, 2, 0], "lists of numbers"),
        ([[0, 0, 1, 1, 2]], "lists of numbers"),
        ([[0, 0, 1, True, 2, "0"]], "lists of numbers"),
        ([[0, 0, 1, 1]], "3 vertices"),
        ([[0, 0, 49, 0, 0, 5]], "outside"),
        ([[0, 0, math.nan, 0, 0, 5]], "outside"),
        (box(0, 0) * 501, "500 rings"),
        ([[1] * 40_002], "20,000 vertices"),
        ([[0, 0, 48, 36] * 5000], "500,000 pixels"),
    ],
)
def test_bad_rings_are_refused(rings, cause):
    with pytest.raises(Refusal, match=cause):
        regions.read_rings("a", rings, SIZE)


def test_a_scheme_of_regions():
    data = {"regions": ["a_L", "a_R", "b", "c", {"name": "神门", "hint": "三角窝"}], "pairs": [["b", "c"]]}
    scheme = schemes.from_dict(data)
    assert scheme.region_mirror == {"a_L": "a_R", "a_R": "a_L", "b": "c", "c": "b", "神门": "神门"}
    assert (scheme.names, scheme.all_pairs) == ((), ())
    assert schemes.parse(schemes.dump(scheme).encode(), "a.yaml") == scheme
    assert schemes.from_dict({"regions": ["a_L"]}).region_mirror is None
    assert (
        schemes.from_names([], regions=["left_cheek", "right_cheek"]).region_mirror["left_cheek"]
        == "right_cheek"
    )
    assert "regions" not in schemes.to_dict(schemes.load("forearm"))
    assert schemes.describe_regions(scheme, "en")[-1].hint_reviewed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("regions: [a, a]", "listed twice"),
        ("points: [a]\nregions: [a]", "line 2.*both a point and a region"),
        ("points: [a]\nregions: [b]\npairs: [[a, b]]", "one of each"),
        ("regions: [a_L, a_R, b]\npairs: [[a_L, b]]", "two pairs"),
        ("regions: [a, b]\nlines: [[a, b]]", "not a point"),
        ("regions: []", "from 1"),
    ],
)
def test_faults_in_a_scheme_of_regions(text, cause):
    with pytest.raises(Refusal, match=cause):
        schemes.parse(text.encode(), "a.yaml")


def test_the_ear_says_that_nobody_reviewed_it():
    english, chinese = (schemes.describe_regions(schemes.load("ear"), code) for code in ("en", "zh"))
    assert all(one.hint.isascii() and one.hint for one in english)
    assert not any(one.hint.isascii() for one in chinese)
    assert not any(one.hint_reviewed for one in english + chinese)
