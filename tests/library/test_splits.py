import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acumark import splits
from acumark.errors import Refusal

sizes = st.lists(st.integers(1, 30), min_size=3, max_size=60)


@pytest.mark.parametrize("text", ["80/10/10", "8:1:1", "0.8, 0.1, 0.1", "80% / 10% / 10%"])
def test_ratios_as_people_type_them(text):
    assert splits.parse_ratios(text) == pytest.approx((0.8, 0.1, 0.1))


@pytest.mark.parametrize("text", ["", "80", "a/b/c", "0/0/0", "1/1/1/1", "-1/2/3", "nan/1/1"])
def test_other_text_is_refused(text):
    with pytest.raises(Refusal, match="80/10/10"):
        splits.parse_ratios(text)


@given(sizes, st.integers(0, 99))
def test_no_split_is_empty_and_each_is_near_its_share(sizes, seed):
    dealt = splits.assign(sizes, [None] * len(sizes), (0.8, 0.1, 0.1), seed)
    totals = np.bincount(dealt, sizes, 3)
    assert totals.all()
    assert np.abs(totals - np.array([0.8, 0.1, 0.1]) * sum(sizes)).max() <= 2 * max(sizes)


def test_equal_groups_meet_the_ratios_exactly_and_follow_the_seed():
    first, again, other = (splits.assign([2] * 50, [None] * 50, (0.8, 0.1, 0.1), seed) for seed in (1, 1, 2))
    assert np.bincount(first).tolist() == [40, 5, 5]
    assert first == again != other


@given(sizes, st.integers(0, 99))
def test_fixed_groups_stay_and_a_zero_share_gets_nothing_new(sizes, seed):
    dealt = splits.assign(sizes, [2, 1] + [None] * (len(sizes) - 2), (0.9, 0.1, 0), seed)
    assert dealt[:2] == [2, 1]
    assert 2 not in dealt[2:]
