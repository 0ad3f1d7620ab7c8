import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from acumark.formats import positions

SIZE = (4000, 3000)


def hand(rng, column, width):
    xy = rng.uniform(0, 1, (8, 2))
    xy[:2] = [(0, 0), (1, 1)]
    return np.column_stack([(xy + np.array([column, 0])) * (width, 2 * width), np.full(8, 2)])


@given(st.integers(0, 1000), st.floats(30, 500), st.permutations(range(5)), st.integers(1, 4))
def test_hands_side_by_side_find_their_own_and_a_new_one_finds_none(seed, width, order, known):
    rng = np.random.default_rng(seed)
    hands = [hand(rng, column, width) for column in range(5)]
    again = [hands[at] + rng.normal(0, 0.03 * width, (8, 3)) * (1, 1, 0) for at in order[:3]]
    costs = [[positions.distance(new, None, [old], None, SIZE) for old in hands[:known]] for new in again]
    assert positions.assign(np.array(costs)) == [at if at < known else None for at in order[:3]]


@given(st.lists(st.tuples(st.floats(0, 4000), st.floats(0, 3000), st.just(2)), min_size=1, max_size=5))
def test_a_rough_box_holds_the_points_and_stays_in_the_image(marks):
    x, y, width, height = positions.rough_box(np.array(marks, float), SIZE)
    assert all(
        0 <= x <= px <= x + width <= 4000 and 0 <= y <= py <= y + height <= 3000 for px, py, _flag in marks
    )
