from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acumark import splits, strata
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


def quality(table, dealt, ratios):
    """How many splits are empty, and how far they lie from their shares, in all and in each stratum."""
    empty = miss = 0
    columns = [list(map(sum, table)), *(zip(*table, strict=True) if len(table[0]) > 1 else [])]
    for split, share in enumerate(ratios):
        empty += share > 0 and split not in dealt
        for column in columns:
            held = sum(size for size, its_split in zip(column, dealt, strict=True) if its_split == split)
            miss += abs(held - share * sum(column))
    return empty, miss


@pytest.mark.parametrize("ratios", [(0.8, 0.1, 0.1), (0.5, 0.3, 0.2), (0.7, 0, 0.3), (0.25,) * 4])
@pytest.mark.parametrize("columns", [1, 3])
def test_brute_force_finds_no_closer_deal(ratios, columns):
    wanted = [split for split, share in enumerate(ratios) if share]
    for seed in range(8):
        random = np.random.default_rng(seed)
        count = random.integers(1, 10 - len(ratios) + (columns == 1))
        table = random.integers(1, 20, (count, columns)) * (random.random((count, columns)) < 0.6)
        table[table.sum(axis=1) == 0, 0] = 1
        fixed = [int(random.integers(3)) if random.random() < 0.2 else None for _group in table]
        deals = product(*(wanted if split is None else [split] for split in fixed))
        best = min(quality(table.tolist(), deal, ratios) for deal in deals)
        dealt = splits.assign(table, fixed, ratios, seed)
        assert quality(table.tolist(), dealt, ratios) == pytest.approx(best)
        assert all(earlier in (None, split) for earlier, split in zip(fixed, dealt, strict=True))


@pytest.mark.parametrize("count", [14, 20, 40])
def test_with_more_groups_it_matches_the_best_of_all_reachable_sums(count):
    for seed in range(5):
        sizes = np.random.default_rng(seed).integers(1, 40, count)
        total = sizes.sum()
        reachable = np.zeros((total + 1, total + 1), bool)
        reachable[0, 0] = True
        for size in sizes:
            before = reachable.copy()
            reachable[size:] |= before[:-size]
            reachable[:, size:] |= before[:, :-size]
        val, test = np.nonzero(reachable[1:, 1:]) + np.ones((2, 1))
        best = (abs(val - 0.15 * total) + abs(test - 0.15 * total) + abs(0.3 * total - val - test)).min()
        dealt = splits.assign(sizes, [None] * count, (0.7, 0.15, 0.15), seed)
        assert quality(sizes[:, None].tolist(), dealt, (0.7, 0.15, 0.15)) == pytest.approx((0, best))


def test_many_rare_strata_do_not_all_go_to_training():
    dealt = splits.assign(np.eye(30), [None] * 30, (0.8, 0.1, 0.1), 0)
    assert np.bincount(dealt).tolist() == [24, 3, 3]


def test_the_test_set_gets_large_groups_as_often_as_small_ones():
    sizes = np.tile([1, 5], 100)
    tested = [
        sizes[np.equal(splits.assign(sizes, [None] * 200, (0.8, 0.1, 0.1), seed), 2)] for seed in range(20)
    ]
    assert np.concatenate(tested).mean() == pytest.approx(3, abs=0.3)


def strata_of(values, people=None):
    labels, places = strata.of([{"Age": value} for value in values], people or range(len(values)), "age")
    return [None if place is None else labels[place] for place in places]


def test_numbers_fall_into_bands_with_round_limits():
    found = strata_of([*map(str, range(20, 60)), "N/A", "forty", "inf", "45,5", "２１岁"])
    assert found[:40] == ["< 29"] * 9 + ["29 – < 40"] * 11 + ["40 – < 49"] * 9 + ["≥ 49"] * 11
    assert found[40:] == [None, None, None, "40 – < 49", "< 29"]


def test_a_few_numbers_are_codes_and_spellings_are_one_value():
    assert strata_of(["1", "2", "6", "2", "F", "f ", "unknown"]) == ["1", "2", "6", "2", "F", "F", None]


def test_an_image_with_no_value_takes_its_subjects_if_there_is_only_one():
    found = strata_of(["left", "", "left", "right", ""], [1, 1, 2, 2, 2])
    assert found == ["left", "left", "left", "right", None]


@given(
    st.lists(st.floats(-1e12, 1e12).map(lambda value: round(value, 6)), min_size=7, max_size=40, unique=True)
)
def test_every_number_lies_within_its_band(numbers):
    for number, label in zip(numbers, strata_of(list(map(str, numbers))), strict=True):
        low, _less, high = label.removeprefix("≥").partition("<")
        assert float(low.strip("– ") or "-inf") <= number < float(high or "inf")


@pytest.mark.parametrize("seed", range(4))
def test_too_few_subjects_fill_train_and_then_test(seed):
    assert splits.assign([3], [None], (0.8, 0.1, 0.1), seed) == [0]
    assert sorted(splits.assign([3, 3], [None, None], (0.8, 0.1, 0.1), seed)) == [0, 2]
