import cmath
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import data

from acumark import locators
from acumark.locators import holdout
from acumark.locators.alignment import fit_pose
from acumark.locators.descriptors import Pose
from acumark.points import blank, placed
from tests.library.labelled import LEFT, NAMES, RIGHT, distances, drawn, marked, photos, scheme


def fitted(examples, points):
    """Trained as one group, which spares the second fit of a hold-out."""
    return locators.train("sift", [replace(one, group="all") for one in examples], points).locator


@pytest.fixture(scope="module")
def trained():
    return locators.train("sift", [drawn(person) for person in range(8)], scheme(*NAMES))


def test_it_places_points_on_new_people_of_either_side(trained):
    assert (trained.name, trained.held_out_count, trained.declined_count) == ("sift", 8, 0)
    assert trained.held_out_error < 0.02
    for person in LEFT + RIGHT:
        assert distances(trained.locator, drawn(person)).mean() < 2.5


def test_it_follows_a_turned_and_smaller_hand(trained):
    example = drawn(RIGHT[0])
    image = np.pad(np.rot90(example.load()), ((90, 60), (150, 40), (0, 0)), "edge")
    places = [(y + 150, 480 - x + 90) for x, y, _ in example.points]
    assert distances(trained.locator, marked(image, places)).mean() < 2.5


@pytest.mark.parametrize("size", [(1, 1), (3, 640), (640, 2), (480, 640)])
def test_it_declines_blank_images_and_noise_of_any_size(trained, size):
    assert trained.locator.predict(np.full((*size, 3), 128, np.uint8)) is None
    assert trained.locator.predict(np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)) is None


def test_it_declines_photos_of_other_things(trained):
    for photo in (data.astronaut(), data.chelsea(), data.coffee()):
        assert trained.locator.predict(photo) is None


def test_a_stored_locator_proposes_the_same_from_two_threads(trained):
    restored = locators.load("sift", trained.locator.to_bytes())
    images = [drawn(person).load() for person in LEFT + RIGHT]
    with ThreadPoolExecutor(2) as pool:
        proposals = list(pool.map(restored.predict, images))
    for image, proposal in zip(images, proposals, strict=True):
        expected = trained.locator.predict(image)
        np.testing.assert_allclose(proposal.points, expected.points, atol=0.01)
        np.testing.assert_allclose(proposal.confidence, expected.confidence, atol=0.001)


def test_a_covered_point_gets_less_confidence(trained):
    example, point = drawn(RIGHT[0]), NAMES.index("TE2")
    x, y = example.points[point, :2].astype(int)
    covered = example.load().copy()
    covered[y - 20 : y + 20, x - 20 : x + 20] = 0
    clear, hidden = (trained.locator.predict(image).confidence[point] for image in (example.load(), covered))
    assert 0 <= hidden < 0.7 * clear <= 0.7


def test_one_right_hand_is_enough_to_find_a_left_one():
    locator = fitted([drawn(0)], scheme(*NAMES))
    assert distances(locator, drawn(LEFT[0])).mean() < 6


def test_it_learns_a_single_point():
    locator = fitted([drawn(person, ("LI4",)) for person in range(6)], scheme("LI4"))
    assert np.median([distances(locator, drawn(person, ("LI4",))) for person in LEFT + RIGHT]) < 6


def test_it_learns_from_unfinished_examples_and_omits_a_point_never_placed():
    examples = [replace(drawn(person), points=drawn(person).points.copy()) for person in range(6)]
    for number, example in enumerate(examples):
        example.points[[0, 1 + number, 7 + number]] = blank(1)
    locator = fitted(examples, scheme(*NAMES))
    assert placed(locator.predict(drawn(LEFT[0]).load()).points).tolist() == [False] + [True] * 12
    assert distances(locator, drawn(LEFT[0]))[1:].mean() < 3


def test_a_mirror_image_gets_the_other_sides_names():
    names = ("LI4", "TE4", "SI3", "TE2")
    right, left = drawn(0, names), drawn(LEFT[0], names)
    example = replace(right, points=np.vstack([right.points, blank(4)]))
    locator = fitted([example], scheme(*(f"{name}_{side}" for side in "RL" for name in names)))
    points = locator.predict(left.load()).points
    assert placed(points).tolist() == [False] * 4 + [True] * 4
    np.testing.assert_allclose(points[4:], left.points, atol=12)


def test_blank_examples_give_a_locator_that_declines():
    image = np.zeros((60, 80, 3), np.uint8)
    examples = [marked(image, [(10, 10), (50, 40)], "x"), marked(image, [(30, 30), (30, 30)], "y")]
    trained = locators.train("sift", examples, scheme("a", "b"))
    assert (trained.held_out_error, trained.held_out_count, trained.declined_count) == (None, 2, 2)


@given(st.complex_numbers(max_magnitude=500), st.floats(50, 500), st.floats(-3, 3), st.booleans())
def test_a_pose_is_recovered_from_the_places_that_it_gives(centre, size, turn, mirrored):
    shape = np.array([-0.4, 0.3 + 0.2j, 0.1 - 0.4j, np.nan])
    pose = Pose(centre, cmath.rect(size, turn), mirrored)
    found = fit_pose(shape, pose.to_image(shape), Pose(0, 100, mirrored))
    np.testing.assert_allclose(found.to_window(pose.to_image(shape)), shape, atol=1e-3)


def test_real_hands_are_located_and_faces_declined(shared_data):
    points, hands = photos(shared_data / "hands")
    locator = fitted(hands[:12], points)
    score = holdout.score(locator, hands[12:], points)
    assert score.error < 0.05
    assert score.declined <= 1
    _, faces = photos(shared_data / "faces")
    assert holdout.score(locator, faces[:12], scheme()).declined == 12


def test_real_faces_keep_left_and_right_without_named_pairs(shared_data):
    points, faces = photos(shared_data / "faces", every=6)
    score = holdout.score(fitted(faces[:3], points), faces[3:15], points)
    assert score.error < 0.03
    assert score.declined == 0
