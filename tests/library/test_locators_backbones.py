"""The heads are tested on ResNet, which is the faster. The two locators differ only in the network."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acumark import locators
from acumark.locators import holdout
from acumark.locators.alignment import Aligned, upright
from acumark.locators.backbones import dino, resnet
from acumark.locators.base import DOUBTFUL
from acumark.locators.descriptors import Picture, Pose
from acumark.points import blank, placed
from acumark.weights import Unavailable
from tests.library.labelled import LEFT, NAMES, RIGHT, distances, drawn, marked, photos, scheme


def fitted(name, examples, points):
    module = {"dino": dino, "resnet": resnet}[name]
    return module.fit([replace(one, memo={}) for one in examples], points, 0, lambda *_: None)


def waves():
    y, x = np.indices((112, 154))
    planes = np.sin(x / 7 + y / 23), np.cos(y / 5) * np.sin(x / 31), np.sin(x * y / 900)
    return np.stack(planes, axis=-1).astype(np.float32)


@pytest.fixture(scope="module")
def locator(need_models):
    """Stored and restored. It never saw the first point, and each example lacks another."""
    need_models(*resnet.WEIGHTS)
    examples = [replace(drawn(person), points=drawn(person).points.copy()) for person in range(6)]
    examples[0] = replace(examples[0], side="right")
    for number, example in enumerate(examples):
        example.points[[0, 7 + number]] = blank(1)
    return locators.load("resnet", fitted("resnet", examples, scheme(*NAMES)).to_bytes())


def test_the_networks_give_what_pytorch_does(need_models):
    """The values are from ResNetModel and Dinov2Model of transformers 5.27, on the same input."""
    need_models(*resnet.WEIGHTS, *dino.WEIGHTS)
    third = resnet.BACKBONE.network().stages(waves())[2]
    np.testing.assert_allclose(
        third.mean(axis=(0, 1))[1:6], [0.0524, 1.3726, 1.1404, 0.1634, 2.3574], atol=1e-3
    )
    np.testing.assert_allclose(third[3, 4, [182, 102, 162, 55]], [4.234, 4.56, 4.833, 6.029], atol=2e-3)
    tokens = dino.BACKBONE.network()(waves()).reshape(88, -1)
    expected = [
        [-0.096, -0.731, -0.571, 0.572],
        [-1.907, 0.871, 1.11, -1.071],
        [-0.247, 0.534, 0.781, -0.755],
    ]
    np.testing.assert_allclose(tokens[[0, 37, 87], :4], expected, atol=0.02)


@pytest.mark.parametrize(("person", "side"), [(LEFT[0], "left"), (RIGHT[0], "right")])
def test_it_places_the_points_it_knows_on_either_side_and_names_the_side(locator, person, side):
    proposal = locator.predict(drawn(person).load())
    assert placed(proposal.points).tolist() == [False] + [True] * 12
    assert np.linalg.norm((proposal.points - drawn(person).points)[1:], axis=1).mean() < 3
    assert proposal.side == side


def test_it_follows_a_grey_turned_and_smaller_hand(locator):
    example = drawn(RIGHT[0])
    grey = example.load().mean(axis=2, keepdims=True).astype(np.uint8).repeat(3, axis=2)
    image = np.pad(np.rot90(grey), ((90, 60), (250, 40), (0, 0)), "edge")
    places = [(y + 250, 480 - x + 90) for x, y, _ in example.points]
    assert distances(locator, marked(image, places))[1:].mean() < 4


def test_a_covered_point_is_doubtful_and_its_image_more_novel(locator):
    example, point = drawn(RIGHT[0]), NAMES.index("TE2")
    x, y = example.points[point, :2].astype(int)
    covered = example.load().copy()
    covered[y - 20 : y + 20, x - 20 : x + 20] = 0
    clear, hidden = locator.predict(example.load()), locator.predict(covered)
    assert hidden.confidence[point] < DOUBTFUL < clear.confidence[point]
    assert hidden.novelty > clear.novelty


@pytest.mark.parametrize("size", [(1, 1), (3, 640)])
def test_it_declines_noise_of_any_size(locator, size):
    assert locator.predict(np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)) is None


def test_with_no_weights_a_backbone_is_refused_and_train_takes_sift(monkeypatch, tmp_path):
    monkeypatch.setenv("ACUMARK_MODELS", str(tmp_path))
    with pytest.raises(Unavailable):
        locators.train("dino", [drawn(0)], scheme(*NAMES))
    trained = locators.train(None, [drawn(0, NAMES[:3])], scheme(*NAMES[:3]))
    assert trained.name == "sift"
    assert all(one.reason for one in trained.tried if one.name != "sift")


@given(st.floats(-3, 3), st.floats(-0.3, 0.3), st.complex_numbers(max_magnitude=0.5))
def test_an_upright_window_lies_as_the_images_do_and_keeps_the_points(turn, tilt, shift):
    picture, shape = (
        Picture(np.zeros((300, 300, 3), np.uint8)),
        np.array([-0.4, 0.3 + 0.2j, 0.1 - 0.4j]) + shift,
    )
    poses = [Pose(150, 200 * np.exp(1j * (turn + tilt))), Pose(99j, 150 * np.exp(-1j * (turn - tilt)), True)]
    mean, aligned = upright(shape, [Aligned(picture, pose, shape) for pose in poses])
    for pose, one in zip(poses, aligned, strict=True):
        np.testing.assert_allclose(one.pose.to_image(mean), pose.to_image(shape), atol=1e-6)
        assert np.angle(one.pose.side) == pytest.approx(tilt, abs=1e-6)


def test_real_hands_are_located_and_a_face_declined(shared_data, need_models):
    need_models(*dino.WEIGHTS)
    points, hands = photos(shared_data / "hands")
    locator = fitted("dino", hands[:13], points)
    score = holdout.score(locator, hands[13:17], points)
    assert (score.error < 0.03, score.declined) == (True, 0)
    assert locator.predict(photos(shared_data / "faces")[1][0].load()) is None


def test_real_faces_keep_left_and_right_without_named_pairs(shared_data, need_models):
    need_models(*resnet.WEIGHTS)
    points, faces = photos(shared_data / "faces", every=12)
    score = holdout.score(fitted("resnet", faces[:1], points), faces[1:6], points)
    assert (score.error < 0.03, score.declined) == (True, 0)
