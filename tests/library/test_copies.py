"""Mirrored, cropped and toned copies, the finer look, and blur."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFilter, ImageOps
from scipy import ndimage
from skimage import data

from acumark import images, synthetic
from acumark.similarity import DEFAULT_THRESHOLD, SIZE, detail, edits, score, ssim, thumbnail
from acumark.similarity.blur import BLURRED, SIDE, blur
from tests.copies import EDITS, cropped


@pytest.fixture(scope="module")
def photos():
    drawn = [synthetic.hand(person, size=(800, 600)).image for person in range(5)]
    return [*drawn, Image.fromarray(data.astronaut()), Image.fromarray(data.chelsea())]


def difference(first, second):
    found = edits.match(thumbnail(first), thumbnail(second))
    greys = [
        np.asarray(ImageOps.contain(image.convert("L"), (detail.SIDE,) * 2)) for image in (first, second)
    ]
    return detail.difference(*greys, found.mirrored, found.warp)


@pytest.mark.parametrize("edit", EDITS)
def test_each_copy_finds_its_original_and_nothing_else(photos, edit):
    rng = np.random.default_rng(0)
    copies = [images.decode(EDITS[edit](photo, rng)).picture for photo in photos]
    small = np.array([thumbnail(image) for image in [*photos, *copies]])
    linked = {
        later: [match.earlier for match in matches if match.score >= DEFAULT_THRESHOLD]
        for later, matches in edits.matches(small, range(len(small)))
    }
    assert linked == {at: [at - len(photos)] if at >= len(photos) else [] for at in range(len(small))}
    if edit == "combined":
        return  # a small, coarse JPEG may be marked as a look-alike
    differences = [difference(photo, copy) for photo, copy in zip(photos, copies, strict=True)]
    assert [found for found in differences if not found.is_copy] == []


@settings(max_examples=25)
@given(cuts=st.tuples(*[st.floats(0, 0.05)] * 4), mirrored=st.booleans())
def test_the_frame_of_a_copy_is_where_it_was_cut_from(photos, cuts, mirrored):
    left, top, right, bottom = cuts
    copy = cropped(photos[5], *cuts)
    found = edits.match(thumbnail(photos[5]), thumbnail(ImageOps.mirror(copy) if mirrored else copy))
    width, height = 1 - left - right, 1 - top - bottom
    expected = (left + width, top, -width, height) if mirrored else (left, top, width, height)
    assert edits.frame(found) == pytest.approx(expected, abs=0.004)


def test_later_pictures_never_change_what_earlier_ones_matched(photos):
    cuts = np.random.default_rng(0).uniform(0, 0.04, (40, 4))
    small = np.array([thumbnail(cropped(photos[at % 7], *cut)) for at, cut in enumerate(cuts)])

    def scores(found):
        return {(later, match.earlier): match.score for later, matches in found for match in matches}

    one_by_one = [next(edits.matches(small[: at + 1], [at])) for at in range(len(small))]
    assert scores(one_by_one) == pytest.approx(scores(edits.matches(small, range(len(small)))), abs=1e-4)


def test_blank_pictures_match_nothing(photos):
    blank = np.full((SIZE, SIZE), 200, np.uint8)
    found = edits.matches(np.array([blank, blank, thumbnail(photos[0]), blank]), range(4))
    assert [matches for _later, matches in found] == [[]] * 4


def test_two_small_subjects_on_one_plain_backdrop_are_not_alike(photos):
    small = np.full((2, SIZE, SIZE), 128, np.uint8)
    for at in (0, 1):
        small[at, 28:36, 28:36] = thumbnail(photos[5 + at])[::8, ::8]
    assert ssim(*small) > DEFAULT_THRESHOLD
    assert score(*small) < 0.8


def linked(first, second):
    return edits.match(thumbnail(first), thumbnail(second)).score >= DEFAULT_THRESHOLD


@pytest.mark.parametrize("name", ["grass", "hubble_deep_field", "coins", "text"])
def test_a_crop_of_a_textured_picture_is_found(name):
    photo = Image.fromarray(getattr(data, name)())
    assert linked(photo, cropped(photo, 0.05, 0.05, 0.05, 0.05))


def test_two_subjects_before_one_detailed_backdrop_are_not_alike(photos):
    small = np.array([thumbnail(photos[5])] * 2)
    for at in (0, 1):
        small[at, 24:38, 24:38] = np.asarray(photos[at * 6].convert("L").resize((14, 14)))
    assert ssim(*small) > 0.9
    assert score(*small) < ssim(*small) - 0.02


def test_simple_pictures_are_copies_only_as_they_stand():
    def disc(x):
        picture = Image.new("L", (640, 480), "white")
        ImageDraw.Draw(picture).circle((x, 200), 40, "black")
        return picture

    def ramp(degrees):
        return Image.linear_gradient("L").rotate(degrees, Image.Resampling.BILINEAR).crop((50, 50, 206, 206))

    assert not linked(disc(200), disc(240))
    assert not difference(ramp(0), ramp(8)).is_copy
    for copy in (disc(200).reduce(2), ImageOps.mirror(disc(200))):
        assert linked(disc(200), copy)
        assert difference(disc(200), copy).is_copy


def test_the_score_of_pictures_full_of_detail_is_their_ssim(photos):
    small = np.array([thumbnail(photo) for photo in photos[5:]])
    assert score(small[:, None], small) == pytest.approx(ssim(small[:, None], small))


@pytest.mark.parametrize("pixels", [1, 2])
def test_a_frame_in_which_one_part_moved_is_no_copy(pixels):
    photo = np.asarray(Image.fromarray(data.astronaut()).convert("L").resize((detail.SIDE,) * 2))
    rows, columns = np.indices(photo.shape)
    bulge = pixels * np.exp(-((rows - 90) ** 2 + (columns - 175) ** 2) / (2 * 30**2))
    moved = ndimage.map_coordinates(photo.astype(float), [rows, columns + bulge], mode="nearest")
    first, second = Image.fromarray(photo), Image.fromarray(moved.clip(0, 255).round().astype(np.uint8))
    assert ssim(thumbnail(first), thumbnail(second)) > 0.99
    assert difference(first, second).motion == pytest.approx(pixels, rel=0.3)
    assert not difference(first, second).is_copy


def test_a_photo_with_something_added_is_no_copy(photos):
    marked = photos[5].copy()
    marked.paste(photos[6].resize((30, 30)), (200, 110))
    assert not difference(photos[5], marked).is_copy


@pytest.mark.parametrize("size", [(1, 1), (3, 400), (400, 2), (20, 15)])
def test_tiny_pictures_can_be_measured(photos, size):
    tiny = photos[5].resize(size)
    assert 0 < blur(tiny) < np.inf
    assert np.isfinite(difference(tiny, tiny)).all()


@pytest.mark.parametrize("width", [1.5, 2.5])
@pytest.mark.parametrize("contrast", [120, 250])
def test_blur_is_the_width_of_a_gaussian_edge(width, contrast):
    edge = ndimage.gaussian_filter1d(np.repeat([0.0, contrast], SIDE // 2), width)
    assert blur(Image.fromarray(np.tile(edge.round().astype(np.uint8), (100, 1)))) == pytest.approx(
        width, rel=0.15
    )


def test_photos_are_sharp_until_they_are_blurred(photos):
    for photo in photos:
        small = ImageOps.contain(photo, (SIDE, SIDE))
        assert blur(small) < BLURRED < blur(small.filter(ImageFilter.GaussianBlur(2)))
