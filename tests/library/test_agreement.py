import itertools
import json
import math
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from acumark import agreement, oks
from acumark.agreement import Study
from acumark.agreement.icc import FORMS, icc
from acumark.ratings import Ratings
from tests.library.raters import SHAPE, from_array, random_rows, ratings_of, real

seeds = st.integers(0, 10**6)
SHROUT_AND_FLEISS = np.array(
    [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float
)


def report_of(ratings, **known):
    points, raters = (
        "abcdefghijklmnopqrstuvwxyzABCDEF"[: ratings.xy.shape[1]],
        "zyxwvutsrqp"[: ratings.rater.max() + 1],
    )
    return agreement.measure(Study(ratings, points, raters, **known)).report


def posed(xy, seed=0):
    """Each target moved, turned and perhaps mirrored, with all its raters alike. The first stays."""
    random, z = np.random.default_rng(seed), xy[..., 0] + 1j * xy[..., 1]
    for target in z[1:]:
        turn, shift = np.exp(1j * random.uniform(0, 7)), complex(*random.uniform(0, 3000, 2))
        target[:] = (target.conj() if random.random() < 0.5 else target) * turn + shift
    return np.stack([z.real, z.imag], axis=-1)


def scattered(targets, raters, rounds=1, sd=3, seed=0):
    return SHAPE + np.random.default_rng(seed).normal(0, 1, (targets, raters, rounds, 4, 2)) * sd


def unexplained(value, path=""):
    """The places of NaN, and of nulls that lack a reason."""
    if isinstance(value, dict):
        yield from (
            f"{path}.{key}" for key in value if value[key] is None and not value.get("reasons", {}).get(key)
        )
    for key, inner in (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    ):
        yield from unexplained(inner, f"{path}.{key}")
    if isinstance(value, float) and not math.isfinite(value):
        yield path


@given(seeds)
@settings(max_examples=25)
def test_distances_equal_their_definitions(seed):
    rows, first = random_rows(seed), defaultdict(lambda: math.inf)
    for target, rater, round_, _marks in rows:
        first[target, rater] = min(first[target, rater], round_)
    found = defaultdict(list)
    for a, b in itertools.combinations(rows, 2):
        distances = [
            math.dist(p, q) for p, q in zip(a[3], b[3], strict=True) if p is not None and q is not None
        ]
        if a[:2] == b[:2]:
            found["intra"] += distances
        elif a[0] == b[0] and a[2] == first[a[:2]] and b[2] == first[b[:2]]:
            names, groups = sorted("zyxw"[row[1]] for row in (a, b)), sorted("EETT"[row[1]] for row in (a, b))
            for key in ("inter", *names, "".join(names), "".join(groups)):
                found[key] += distances
    report = report_of(ratings_of(rows), groups="EETT"[: max(row[1] for row in rows) + 1])
    measured = {kind: report[kind] for kind in ("inter", "intra")}
    measured |= {name: entry["inter"] for name, entry in report["raters"].items()}
    measured |= {
        "".join(entry.get("raters") or entry["groups"]): entry["inter"]
        for entry in report["pairs"] + report["groups"]
    }
    assert {key: figures["mean"] for key, figures in measured.items() if figures["count"]} == pytest.approx(
        {key: np.mean(distances) for key, distances in found.items() if distances}
    )
    assert list(unexplained(report)) == []


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "rows",
    [
        [(0, 0, 1, [(1, 1)])],
        [(0, 0, 1, [None, None, None]), (0, 1, 1, [None, None, None])],
        [(0, 0, 1, [(1, 1), None]), (0, 1, 1, [(2, 2), None]), (0, 1, 2, [(2, 2), None])],
        [(target, rater, 1, SHAPE) for target in range(4) for rater in range(3)],
        [(target, rater, 1, [(5, 5)] * 3) for target in range(4) for rater in range(2)],
    ],
)
def test_what_is_undefined_is_null_with_its_reason(rows):
    report = report_of(ratings_of(rows))
    assert list(unexplained(report)) == []
    assert json.dumps(report, allow_nan=False)
    assert report["inter"]["within_5_mm"] is None
    assert report["icc"]["inter"]["2,1"] is None


def test_no_ratings_at_all():
    report = agreement.measure(Study(Ratings.of(np.empty((0, 2, 3)), [], []), "ab", [])).report
    assert (report["targets"], report["inter"]["mean"], list(unexplained(report))) == (0, None, [])


def test_units_are_never_mixed():
    ratings = ratings_of(
        [(target, rater, 1, [(3 * rater, 4 * rater)]) for target in (0, 1) for rater in (0, 1)]
    )
    scaled = report_of(ratings, mm_per_px=np.array([[2, 2], [4, 1.25]]))
    assert (scaled["unit"], scaled["inter"]["mean"], scaled["inter"]["within_10_mm"]) == ("mm", 11.5, 0.5)
    partly = report_of(ratings, mm_per_px=np.array([[2, 2], [np.nan, np.nan]]))
    assert (partly["unit"], partly["inter"]["mean"], partly["with_scale"]["inter"]["mean"]) == ("px", 5, 10)


def test_a_share_is_of_the_normalising_length():
    ratings = ratings_of(
        [(0, rater, 1, [(0, 2 * rater), (50, 2 * rater), (50, 900 + 2 * rater)]) for rater in (0, 1)]
    )
    assert report_of(ratings, normalise=(0, 1))["inter"]["share"] == pytest.approx(2 / 50)


def test_intervals_resample_subjects_not_images():
    gaps = np.repeat(np.random.default_rng(0).uniform(1, 9, 30), 10)
    ratings = ratings_of(
        [(target, rater, 1, [(gap * rater, 0)]) for target, gap in enumerate(gaps) for rater in (0, 1)]
    )
    low, high = report_of(ratings, subjects=np.arange(300) // 10)["inter"]["interval"]
    assert (high - low) / 2 == pytest.approx(1.96 * gaps.std() / 29**0.5, rel=0.12)
    assert low < gaps.mean() < high
    assert report_of(ratings, subjects=np.zeros(300, int))["inter"]["interval"] is None


def test_icc_gives_the_values_of_shrout_and_fleiss():
    values = [icc(SHROUT_AND_FLEISS)[form]["value"] for form in FORMS]
    assert values == pytest.approx([0.1657, 0.2898, 0.7148, 0.4428, 0.6201, 0.9093], abs=5e-5)


@given(seeds)
@settings(max_examples=10)
def test_icc_and_its_intervals_match_pingouin(seed):
    random = np.random.default_rng(seed)
    n, k = random.integers(5, 30), random.integers(2, 6)
    table = (
        random.normal(0, 2, (n, 1)) + random.normal(0, 1, k) + random.normal(0, 1, (n, k))
        if seed
        else SHROUT_AND_FLEISS
    )
    targets, raters = np.indices(table.shape).reshape(2, -1)
    pingouin.options.update({key: None for key in pingouin.options if key.startswith("round")})
    theirs = pingouin.intraclass_corr(
        pd.DataFrame({"t": targets, "r": raters, "v": table.ravel()}), "t", "r", "v"
    )
    ours = np.array(
        [[entry["value"], *(entry["interval"] or [None] * 2)] for entry in map(icc(table).get, FORMS)], float
    )
    assert not np.isnan(ours[:3]).any()
    expected = np.column_stack([theirs["ICC"], np.vstack(theirs.iloc[:, -1])])
    np.testing.assert_allclose(ours[~np.isnan(ours)], expected[~np.isnan(ours)], rtol=1e-8)


def test_icc_uses_every_target_when_raters_saw_different_ones():
    random = np.random.default_rng(0)
    results = []
    for _study in range(200):
        table = random.normal(0, 2, (60, 1)) + random.normal(0, 1, 11) + random.normal(0, 1, (60, 11))
        table[random.random(table.shape).argsort(axis=1) >= 3] = np.nan
        results.append(icc(table))
    for form, truth in (("2,1", 4 / 6), ("3,1", 4 / 5), ("2,k", 6 / 7)):
        assert np.mean([result[form]["value"] for result in results]) == pytest.approx(truth, abs=0.02)
        assert (
            np.mean([low <= truth <= high for low, high in (result[form]["interval"] for result in results)])
            > 0.87
        )


@given(seeds)
def test_no_icc_is_impossible(seed):
    for entry in icc(np.random.default_rng(seed).normal(0, 1, (4, 3))).values():
        assert entry["value"] is None or entry["value"] <= 1
        assert entry["interval"] is None or entry["interval"][0] <= entry["interval"][1] <= 1


def test_intervals_cover_the_truth_with_few_subjects():
    random, hits = np.random.default_rng(0), []
    for _study in range(150):
        rows = [
            (target, rater, 1, [(gap * rater, 0)])
            for target, gap in enumerate(random.normal(20, 3, 8))
            for rater in (0, 1)
        ]
        low, high = report_of(ratings_of(rows))["inter"]["interval"]
        hits.append(low < 20 < high)
    assert np.mean(hits) > 0.9


def test_views_that_share_no_point_each_get_a_pose():
    xy = np.full((200, 3, 1, 8, 2), np.nan)
    xy[:100, ..., :4, :] = xy[100:, ..., 4:, :] = posed(scattered(100, 3, sd=np.array([8, 1])))
    report = report_of(from_array(xy))
    assert len(report["drawing"]["shape"]) == 8
    assert [report["points"][name]["spread"]["minor"] for name in "ah"] == pytest.approx([1, 1], abs=0.2)


def test_a_swap_of_the_normalising_pair_does_not_shrink_the_length():
    xy = scattered(50, 2)
    xy[0, 0, 0, :2] = xy[0, 0, 0, 1::-1].copy()
    inter = report_of(from_array(xy), normalise=(0, 1))["inter"]
    assert inter["share"] == pytest.approx(inter["mean"] / 200, rel=0.03)


@pytest.mark.parametrize(("unassisted", "sigma"), [(40, 18**0.5 / 243), (0, oks.DEFAULT_SIGMA)])
def test_accepted_proposals_do_not_shrink_the_sigmas(unassisted, sigma):
    xy, origin = scattered(200, 3), np.zeros((600, 4), np.uint8)
    xy[unassisted:], origin[3 * unassisted :] = SHAPE, 2
    assert oks.sigmas(replace(from_array(xy), origin=origin)).mean() == pytest.approx(sigma, rel=0.1)


def test_icc_does_not_reward_where_the_body_lies_in_the_frame():
    alike = scattered(60, 3, sd=5)
    assert icc(posed(alike)[:, :, 0, 0, 0])["2,1"]["value"] > 0.99
    assert report_of(from_array(posed(alike)))["icc"]["inter"]["2,1"] < 0.2
    individual = alike + np.random.default_rng(1).normal(0, 15, (60, 1, 1, 4, 2))
    results = [report_of(from_array(xy))["icc"]["inter"]["2,1"] for xy in (individual, posed(individual))]
    assert results[0] == pytest.approx(results[1], abs=0.01)
    assert results[0] > 0.7


def test_the_gaussian_and_the_sigmas_recover_simulated_scatter_in_any_pose():
    upright = scattered(400, 3, sd=np.array([[6, 2], [2, 6], [3, 3], [3, 3]]))
    upright[0] = SHAPE
    points = report_of(from_array(posed(upright)))["points"]
    assert [points[name]["spread"][axis] for name in "ab" for axis in ("major", "minor")] == pytest.approx(
        [6, 2, 6, 2], rel=0.06
    )
    assert points["b"]["spread"]["angle"] == pytest.approx(90, abs=3)
    assert oks.sigmas(from_array(upright))[[0, 2]] == pytest.approx(np.sqrt([40, 18]) / 243, rel=0.05)
    assert oks.sigmas(ratings_of([(0, rater, 1, [(1, 1)]) for rater in (0, 1)]))[0] > 0


def test_offsets_and_bland_altman_find_a_planted_lean():
    xy = scattered(300, 3, rounds=2, sd=1)
    xy[:, 0, :, 1] += (4, -2)
    xy[:, 1, 1] += (0, 1.5)
    report = report_of(from_array(posed(xy)), layout=SHAPE)
    lean = report["raters"]["z"]["offset"]["points"]
    assert (lean["b"]["x"], lean["b"]["y"], lean["a"]["length"]) == pytest.approx((4, -2, 0), abs=0.25)
    assert report["raters"]["y"]["bland_altman"]["y"]["bias"] == pytest.approx(1.5, abs=0.15)
    (pair,) = (entry for entry in report["pairs"] if entry["raters"] == ["x", "z"])
    differences = (xy[:, 2, 0] - xy[:, 0, 0])[..., 0]
    expected = differences.mean() + np.array([-1.96, 1.96]) * differences.std(ddof=1)
    assert pair["bland_altman"]["x"]["limits"] == pytest.approx(expected, abs=0.05)


def test_agreement_on_visibility_is_fleiss_kappa():
    random = np.random.default_rng(0)
    flags = np.where(random.random((50, 3)) < 0.7, random.integers(0, 3, (50, 1)), 2)
    points = np.dstack([np.where(flags, 5.0, np.nan)] * 2 + [flags]).reshape(-1, 1, 3)
    report = report_of(Ratings.of(points, *np.indices((50, 3)).reshape(2, -1)))
    assert report["visibility"]["kappa"] == pytest.approx(fleiss_kappa(aggregate_raters(flags)[0]))


def test_assisted_work_and_time_are_reported_apart():
    ratings = ratings_of(
        [(target, rater, 1, [(rater * (1 + 5 * target), 0)]) for target in (0, 1) for rater in (0, 1)]
    )
    report = report_of(
        replace(ratings, origin=np.array([[1], [1], [0], [0]], np.uint8)),
        seconds=np.array([2, 4, 30, np.nan]),
    )
    figures = {
        name: (entry["inter"]["mean"], entry["seconds"]["mean"])
        for name, entry in report["assistance"].items()
        if isinstance(entry, dict)
    }
    assert figures == {"assisted": (1, 3), "unassisted": (6, 30)}


def test_the_xray_raters_give_the_reference_distances(shared_data):
    report = report_of(
        from_array(real(shared_data / "raters/xray_11_raters.csv", "xy")), mm_per_px=np.full((50, 2), 0.1)
    )
    assert (report["inter"]["mean"], report["to_mean"]["mean"]) == pytest.approx((2.0421, 1.3798), abs=5e-5)


def test_the_brain_raters_give_the_published_distances(shared_data):
    ratings = from_array(real(shared_data / "raters/brain_8_raters_4_rounds.csv", "xyz"))
    report, distances = report_of(ratings, mm_per_px=np.ones((3, 3))), agreement.to_mean(ratings)
    assert (report["to_mean"]["mean"], report["to_mean"]["sd"]) == pytest.approx((1.27, 1.98), abs=5e-3)
    assert ((distances > 10).sum(), distances.size) == (24, 3072)
