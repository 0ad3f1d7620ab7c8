import numpy as np
import pytest

from acumark.similarity import featureless, similar_pairs, thumbnail
from acumark.synthetic import ACUPOINTS, LANDMARKS, MM_PER_PX, hand


def places(drawn):
    return {name: complex(*place) for name, place in drawn.points.items()}


def test_the_same_seeds_draw_the_same_hand():
    first, second = hand(3, 1), hand(3, 1)
    assert first.image.tobytes() == second.image.tobytes()
    assert first.points == second.points
    assert tuple(first.points) == LANDMARKS + ACUPOINTS


@pytest.mark.parametrize("size", [(1200, 900), (300, 400), (500, 200)])
@pytest.mark.parametrize("person", range(6))
def test_acupoints_lie_on_skin(person, size):
    drawn = hand(person, person, size)
    assert (drawn.image.size, drawn.image.mode) == (size, "RGB")
    for name in ACUPOINTS:
        red, green, blue = drawn.image.getpixel(tuple(map(int, drawn.points[name])))
        assert red > green > blue, name


def test_points_follow_the_size():
    small, large = places(hand(1, size=(400, 300))), places(hand(1))
    assert {name: 3 * place for name, place in small.items()} == pytest.approx(large)


def test_hands_have_a_real_size_and_both_sides():
    sides = set()
    for person in range(6):
        drawn = hand(person)
        at = places(drawn)
        across = at["wrist_ulnar"] - at["wrist_radial"]
        assert 45 < abs(across) * MM_PER_PX < 68
        assert 75 < abs(at["index_mcp"] - at["TE4"]) * MM_PER_PX < 105
        # With the fingers up, the back of a left hand has its little finger on the left.
        assert drawn.left == (across.real < 0)
        sides.add(drawn.left)
    assert sides == {True, False}


def test_no_two_pictures_pass_for_copies():
    hands = [hand(person, shot, (320, 240)) for person in range(12) for shot in range(5)]
    small = np.array([thumbnail(drawn.image) for drawn in hands])
    assert not featureless(small).any()
    assert list(similar_pairs(small, 0.88)) == []
