"""Carrying points between photos, without PyTorch."""

import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import map_coordinates
from skimage.metrics import normalized_mutual_information

from acumark import registration
from acumark.errors import Refusal
from acumark.registration import classical
from tests.twins import PLACES, shot, skin

PHOTO = np.asarray(skin(0))
XY = np.array(list(PLACES.values()), float)


def pulled(move):
    """The photo in which the place `xy` shows what the original has at `move(xy)`."""
    rows, columns = np.indices(PHOTO.shape[:2]) + 0.5
    x, y = np.moveaxis(move(np.dstack([columns, rows])) - 0.5, -1, 0)
    return np.dstack(
        [map_coordinates(plane, [y, x], order=1, mode="nearest") for plane in PHOTO.transpose(2, 0, 1)]
    )


def error(move, method, **options):
    carried = registration.carry(pulled(move), PHOTO, XY, method, **options)
    return np.linalg.norm(carried.xy - move(XY), axis=1).max()


@pytest.mark.parametrize("method", registration.METHODS)
def test_each_method_finds_a_small_turn_and_shift(method, small_registration):
    assert error(lambda xy: xy @ [[1.02, 0.04], [-0.04, 1.02]] + (3, -6), method) < 1


def test_mutual_information_is_that_of_scikit_image():
    one, other = PHOTO[:-3, :, 0], PHOTO[3:, :, 1]
    expected = normalized_mutual_information(one, other, bins=24)
    assert classical.mutual_information(one, other) == pytest.approx(expected, abs=1e-12)


def test_flow_follows_a_bend_that_no_global_fit_can(small_registration):
    def bend(xy):
        return xy + 5 * np.sin(xy[..., ::-1] / 30)

    assert error(bend, "flow") < 0.7
    assert error(bend, "sift", least_confidence=0) > 2


@settings(max_examples=2, derandomize=True, deadline=None)
@given(st.integers(150, 900), st.integers(1, 3))
def test_points_keep_their_place_in_a_resized_and_turned_grey_copy(width, turns):
    height = round(width * PHOTO.shape[0] / PHOTO.shape[1])
    copy = np.asarray(skin(0).convert("L").resize((width, height)))
    wanted = XY * (width, height) / PHOTO.shape[1::-1]
    for _ in range(turns):
        wanted, copy = np.column_stack([wanted[:, 1], copy.shape[1] - wanted[:, 0]]), np.rot90(copy)
    carried = registration.carry(PHOTO, copy, np.vstack([XY, [np.nan, np.nan]]))
    assert carried.xy[:3] == pytest.approx(wanted, abs=width / 1000)
    assert np.isnan(carried.xy[3]).all()
    assert carried.confidence[:3].min() > 0.5 > carried.confidence[3]


def test_stickers_do_not_pull_at_their_points_and_a_covered_point_is_doubtful():
    source, target = (
        np.asarray(Image.open(io.BytesIO(one))) for one in (shot(stickers=True), shot((6, -4), covered="TE3"))
    )
    carried = registration.carry(source, target, XY, stickers=XY)
    assert carried.xy[::2] == pytest.approx(np.add(XY[::2], (6, -4)), abs=0.3)
    assert (carried.confidence > 0.5).tolist() == [True, False, True]


@pytest.mark.parametrize(
    "other", [np.asarray(skin(1)), np.zeros_like(PHOTO), PHOTO[:1], PHOTO[:1, :1], np.asarray(skin(1))[:36]]
)
def test_what_shows_something_else_is_declined(other, small_registration):
    assert registration.carry(PHOTO, other, XY) is None
    assert registration.carry(other, PHOTO, XY / 2) is None


def test_no_points_and_an_unknown_method():
    assert registration.carry(PHOTO, PHOTO, np.full((2, 2), np.nan)) is None
    with pytest.raises(Refusal, match="flow, sift"):
        registration.carry(PHOTO, PHOTO, XY, "magic")
