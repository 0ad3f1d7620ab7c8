import csv
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import data as samples

from acumark import images, landmarks, locators, synthetic
from acumark.errors import Refusal
from acumark.locators import Example, holdout
from acumark.locators.base import DOUBTFUL
from acumark.locators.combination import fit_combination
from acumark.locators.landmarks import WEIGHTS, fit
from acumark.points import VISIBLE, blank, normalising_length, placed
from acumark.schemes.model import Point, Scheme

NAMES = synthetic.LANDMARKS + synthetic.ACUPOINTS
WIDTH = 480


@pytest.fixture(scope="module", autouse=True)
def models(need_models):
    need_models(*WEIGHTS)


def scheme(*names, **more):
    return Scheme(tuple(map(Point, names)), **more)


def example(image, xy, group="one"):
    return Example(lambda: image, np.column_stack([xy, np.isfinite(xy)[:, 0] * VISIBLE]), group)


@cache
def drawn(person):
    """Every third person, from the second on, shows a left hand."""
    hand = synthetic.hand(person, size=(WIDTH, 360))
    return example(np.asarray(hand.image), np.array([hand.points[name] for name in NAMES]), str(person))


def learn(examples, points=None):
    return fit(examples, points or scheme(*NAMES), 0, lambda done, total: None)


def error(points, truth):
    return np.linalg.norm(points[:, :2] - truth[:, :2], axis=1).mean() / normalising_length(truth[:, :2])


def side_by_side(first, second):
    return np.hstack([first.load(), second.load()]), first.points, second.points + np.array([WIDTH, 0, 0])


@pytest.fixture(scope="module")
def hands():
    return learn([drawn(person) for person in range(6)])


@given(st.integers(0, 99), st.integers(1, 8), st.complex_numbers(min_magnitude=0.1, max_magnitude=9))
def test_a_combination_meets_its_examples_mean_and_follows_any_pose(seed, count, factor):
    rng = np.random.default_rng(seed)
    marks = rng.normal(0, 0.2, 42).view(complex) + rng.normal(0, 0.01, (count, 42)).view(complex)
    points = np.column_stack([0.3 * marks[:, 0] + 0.7 * marks[:, 1], np.full(count, np.nan)])
    combination = fit_combination(marks, points, np.ones(21))
    found = combination.place(marks)
    assert abs((found - points)[:, 0].mean()) < 0.005 and np.isnan(found[:, 1]).all()
    np.testing.assert_allclose(combination.place(factor * marks + 7j), factor * found + 7j, atol=1e-8)


def test_it_finds_either_hand_of_other_people(hands):
    for person, side in ((7, "right"), (8, "left")):
        proposal = hands.predict(drawn(person).load())
        assert error(proposal.points, drawn(person).points) < 0.015
        assert proposal.side == side and np.median(proposal.confidence) > DOUBTFUL
        corner, size = np.reshape(proposal.box, (2, 2))
        assert (np.abs(np.median(proposal.points[:, :2], axis=0) - corner - size / 2) < size / 2).all()


def test_one_right_hand_is_enough_for_a_left_one_upside_down():
    proposal = learn([drawn(0)]).predict(drawn(8).load()[::-1, ::-1])
    assert error(proposal.points, np.array([WIDTH, 360]) - drawn(8).points[:, :2]) < 0.04


def test_it_declines_other_things_and_refuses_to_learn_them(hands):
    assert hands.predict(samples.coffee()) is None and hands.predict_all(samples.coffee()) == []
    with pytest.raises(Refusal, match="No hand, face or body"):
        learn([example(samples.coffee(), np.array([[200.0, 100], [300, 200]]))], scheme("a", "b"))


def test_a_covered_point_is_doubtful_and_the_image_more_novel(hands):
    image = drawn(7).load().copy()
    plain = hands.predict(image)
    row = int(plain.confidence.argmax())
    x, y = plain.points[row, :2].astype(int)
    image[y - 16 : y + 16, x - 16 : x + 16] = np.random.default_rng(0).integers(0, 255, (32, 32, 1))
    covered = hands.predict(image)
    assert covered.confidence[row] < DOUBTFUL < plain.confidence[row]
    assert 0 <= plain.novelty < covered.novelty <= 1


def test_a_stored_locator_gives_the_same_proposal(hands):
    image = drawn(7).load()
    before, after = hands.predict(image), locators.load("landmarks", hands.to_bytes()).predict(image)
    np.testing.assert_array_equal(before.points, after.points)
    np.testing.assert_array_equal(before.confidence, after.confidence)
    with pytest.raises(Refusal, match="cannot be read"):
        locators.load("landmarks", hands.to_bytes()[:-40])


def test_missing_points_are_learnt_from_the_examples_that_have_them():
    examples = [replace(drawn(person), points=drawn(person).points.copy()) for person in range(4)]
    for number, one in enumerate(examples):
        one.points[[0, 1 + number]] = blank(2)
    points = learn(examples).predict(drawn(7).load()).points
    assert placed(points).tolist() == [False] + [True] * (len(NAMES) - 1)
    assert error(points[1:], drawn(7).points[1:]) < 0.025


def test_of_two_hands_it_learns_the_one_under_the_points_and_proposes_both():
    image, first, second = side_by_side(drawn(0), drawn(2))
    for points in (first, second):
        proposals = learn([example(image, points[:, :2])]).predict_all(image)
        by_side = {one.side: one.points for one in proposals}
        assert error(by_side["right"], first) < 0.04 and error(by_side["left"], second) < 0.04


@pytest.mark.parametrize("suffixes", ["RL", "LR"], ids=["true sides", "mirrored photos"])
def test_sided_names_learnt_on_one_hand_serve_both(suffixes):
    points = scheme(*(f"{name}_{suffix}" for suffix in suffixes for name in NAMES))
    right_only = [
        replace(drawn(n), points=np.vstack([drawn(n).points, blank(len(NAMES))])) for n in (0, 1, 3)
    ]
    locator = learn(right_only, points)
    assert placed(locator.predict(drawn(8).load()).points).tolist() == [False] * len(NAMES) + [True] * len(
        NAMES
    )
    image, left, right = side_by_side(drawn(8), drawn(7))
    [both] = locator.predict_all(image)
    assert error(both.points, np.vstack([right, left])) < 0.02 and both.side == ""


@pytest.mark.parametrize(
    ("body", "xy"),
    [("face", [[203, 101], [247, 104], [224, 150]]), ("body", [[120, 300], [300, 310], [210, 400]])],
)
def test_it_tells_which_body_the_points_are_on(body, xy):
    image = samples.astronaut()
    locator = learn([example(image, np.array(xy, float))], scheme("a", "b", "c"))
    shifted = locator.predict(np.pad(image, ((0, 0), (60, 0), (0, 0)))).points
    assert locator.body == body
    assert error(shifted, np.add(xy, [60, 0])) < 0.1


def test_training_detects_in_each_image_once(monkeypatch):
    calls, detect = [], landmarks.detect
    monkeypatch.setattr(landmarks, "detect", lambda body, image: calls.append(body) or detect(body, image))
    trained = locators.train("landmarks", [drawn(person) for person in range(4)], scheme(*NAMES))
    assert calls == ["hand"] * 4 and trained.held_out_error < 0.03


def photo(folder, name):
    decoded = images.decode((folder / "images" / name).read_bytes(), locators.WORKING_SIZE)
    return np.asarray(decoded.picture), decoded.picture.width / decoded.size[0]


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(("part", "pair", "most"), [("hands", None, 0.03), ("faces", ("p0", "p1"), 0.05)])
def test_real_photos_of_other_people(shared_data, part, pair, most):
    rows = table(shared_data / part / "points.csv")
    points = scheme(*dict.fromkeys(row["point"] for row in rows), normalise=pair)
    examples = []
    for subject, name in list({row["subject"]: row["image"] for row in rows}.items())[:13]:
        image, scale = photo(shared_data / part, name)
        xy = {row["point"]: (float(row["x"]), float(row["y"])) for row in rows if row["image"] == name}
        examples.append(example(image, scale * np.array([xy[one] for one in points.names]), subject))
    score = holdout.score(learn(examples[:5], points), examples[5:], points)
    assert score.declined == 0 and score.error < most


def test_it_proposes_only_in_postures_that_it_has_learnt(shared_data):
    views = {"dorsal": {}, "palmar": {}}
    for row in table(shared_data / "hands" / "subjects.csv"):
        views[row["view"].split()[0]][row["subject"]] = row["image"]
    backs, palms = (
        [photo(shared_data / "hands", n)[0] for n in list(v.values())[:8]] for v in views.values()
    )

    def labelled(image, present):
        xy = landmarks.detect("hand", image)[0].xy[[9, 13, 6]]
        return example(image, np.where(np.array(present, bool)[:, None], xy, np.nan), str(id(image)))

    points, on_backs = scheme("back", "palm", "both"), [labelled(image, [1, 0, 1]) for image in backs[:7]]
    # One stray palm among them, with the points of a back, teaches no posture.
    assert learn([*on_backs, labelled(palms[0], [1, 0, 1])], points).predict(palms[7]) is None
    both = learn([*on_backs, labelled(palms[0], [0, 1, 1])], points)
    assert placed(both.predict(backs[7]).points).tolist() == [True, False, True]
    assert placed(both.predict(palms[7]).points).tolist() == [False, True, True]
