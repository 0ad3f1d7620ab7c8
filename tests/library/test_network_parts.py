"""The networks' loader, layout, forest and geometry, none of which needs training."""

from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from acumark.augment import Augmentation
from acumark.points import placed
from acumark.schemes.model import Point, Scheme
from tests.library.figures import COLOURS, SCHEME, figure, figures
from tests.library.labelled import marked, scheme

torch = pytest.importorskip("torch")

from acumark.locators.networks import layers, mixing, patch_cnn, regions  # noqa: E402
from acumark.locators.networks.forest import DEPTH, SMALLEST_LEAF, TREES, Forest  # noqa: E402
from acumark.locators.networks.layout import Layout  # noqa: E402
from acumark.locators.networks.learnt import findings  # noqa: E402
from acumark.locators.networks.loader import Loader  # noqa: E402
from acumark.locators.networks.network import Finding  # noqa: E402

WILD = Augmentation(
    rotation=60, shift=0.2, colour=0, noise=0, blur=0.5, upside_down=0.5, mirror_order=range(4)
)


@pytest.fixture(scope="module")
def loader():
    return Loader(figures(5), 150, WILD, seed=1)


@pytest.fixture(scope="module")
def layout():
    return Layout.fit(figures(10), SCHEME, 0)


def shows_its_dots(image, points):
    """Whether each point, away from the frame's edge, lies on its own colour."""
    inner = placed(points) & ((points[:, :2] > 3) & (points[:, :2] < np.subtract(image.shape[1::-1], 3))).all(
        1
    )
    found = [(image[int(y), int(x)], COLOURS[dot]) for dot, (x, y, _) in enumerate(points) if inner[dot]]
    return all(np.argmax(seen) == np.argmax(colour) and np.ptp(seen) > 40 for seen, colour in found)


@given(st.integers(0, 10**6), st.booleans())
def test_a_sample_s_points_move_with_its_pixels(loader, step, aimed):
    for sample in loader.samples(step, 2, (120, 90), aimed):
        assert sample.image.shape == (90, 120, 3)
        assert shows_its_dots(sample.image, sample.points)


def test_samples_depend_on_the_seed_and_the_step_alone(loader):
    def image(source, step):
        return source.samples(step, 1, (64, 64))[0].image.tobytes()

    first, _between, again = (image(loader, step) for step in (7, 8, 7))
    assert first == again == image(Loader(figures(5), 150, WILD, seed=1), 7)
    assert first not in (_between, image(Loader(figures(5), 150, WILD, seed=2), 7))


def test_a_much_photographed_person_counts_by_the_root_of_their_photos():
    crowd = [*[figure(0)] * 16, figure(1)]
    assert Loader(crowd, 16, WILD, 0).pick(0, 4000).count(16) / 4000 == pytest.approx(1 / 5, abs=0.02)


def test_images_beyond_the_share_of_memory_are_compressed(monkeypatch):
    monkeypatch.setattr("acumark.locators.networks.loader.MOST_BYTES", 40_000)
    images = Loader(figures(2), 112, WILD, 0).images
    first, second = (np.abs(images[at] - figure(at).load().astype(int)).mean() for at in range(2))
    assert first == 0 < second < 2


def test_mixed_samples_label_both_parts(loader):
    images, points = mixing.batch(loader, 0, 60, (160, 160))
    assert 4 < placed(points[:, 1]).any(axis=1).sum() < 24
    shown = [shows_its_dots(image, part) for image, pair in zip(images, points, strict=True) for part in pair]
    assert np.mean(shown) > 0.95  # a blend can mix two dots' colours


def test_a_half_turn_keeps_the_frame():
    change = Augmentation(0, 0, 0, 0, 0, 0, upside_down=1).draw((112, 96), 0)
    np.testing.assert_array_equal(change.pixels(figure(0).load()), figure(0).load()[::-1, ::-1])


@settings(max_examples=12)
@given(st.integers(0, 3), st.integers(60, 200))
def test_a_find_in_a_turned_and_scaled_copy_is_brought_back(layout, turns, longest):
    class RedFinder:
        def find(self, image, layout):
            redness = np.maximum(image[..., 0].astype(float) - image[..., 1] - 80, 0)
            moments = cv2.moments(redness)
            return [Finding(np.array([[moments["m10"], moments["m01"]]]) / moments["m00"] + 0.5, np.ones(1))]

    (found,) = findings(RedFinder(), layout, figure(0).load(), longest, turns)
    np.testing.assert_allclose(found.xy[0], figure(0).points[0, :2], atol=0.3)


@pytest.mark.parametrize("level", patch_cnn.LEVELS)
def test_a_patch_is_centred_where_it_was_asked(level):
    ys, xs = np.mgrid[:480, :528] + 0.5
    image = torch.tensor(np.array([[xs, ys, xs]]), dtype=torch.float32)
    (patch,) = patch_cnn._patches(image, torch.tensor([[[250.3, 222.0]]]), level)
    np.testing.assert_allclose(patch.mean((1, 2))[:2], (250.3, 222), atol=1e-2)
    assert patch[0, 0, 1] - patch[0, 0, 0] == pytest.approx(level, abs=1e-2)


def test_patches_are_denser_near_the_points():
    network, source = patch_cnn.PatchCnn(1), np.random.default_rng(0)
    centres = np.vstack([network.centres(np.array([[120.0, 120, 2]]), source) for _ in range(100)])
    edges = np.array([0, patch_cnn.NEAR, patch_cnn.MEDIUM, 0.8]) * network.recipe.span
    near, medium, far = np.histogram(np.linalg.norm(centres - 120, axis=1), edges)[0] / np.diff(edges**2)
    assert near > 5 * medium > 10 * far > 0


def test_the_mean_shape_gives_the_side_and_a_missing_point(layout):
    shape = np.array([[0, 0], [10, 1], [12, 7], [3, 9], [-4, 5]]) / 15
    five = replace(layout, mean=shape, mirror_order=np.arange(5), side=1)
    truth = (shape * (-1, 1)) @ np.array([[60, 30], [-30, 60]]) + 100
    expected = five.expected(np.vstack([truth[:4], [np.nan, np.nan]]), np.ones(5))
    np.testing.assert_allclose(expected.xy, truth, atol=1e-3)
    assert expected.side == -1
    astray = five.expected(np.add(truth, [[25, 0], *[[0, 0]] * 4]), np.ones(5))
    np.testing.assert_allclose(astray.xy, truth, atol=1.5)


def face(number):
    source = np.random.default_rng(number)
    image, x = np.full((160, 160, 3), 220, np.uint8), int(source.integers(70, 90))
    places = [(x - 22, 65), (x + 22, 65), (x, 90), (x, 115)]
    cv2.ellipse(image, (x, 80), (45, 60), 0, 0, 360, (200, 150, 120), -1)
    for place in places:
        cv2.circle(image, place, 7, (40, 30, 30), -1)
    return marked(image, places, str(number))


def test_only_what_keeps_its_names_true_is_mirrored(layout):
    faces, mirror = [face(number) for number in range(4)], partial(Layout.fit, seed=0)
    assert layout.mirror_order.tolist() == [0, 1, 2, 3]
    assert mirror(faces, scheme("a", "b", "c", "d")).mirror_order.size == 0
    paired = Scheme(tuple(map(Point, "abcd")), pairs=(("a", "b"),))
    assert mirror(faces, paired).mirror_order.tolist() == [1, 0, 2, 3]
    assert mirror(figures(4), scheme("a_L", "b", "c", "d")).mirror_order.size == 0


def test_the_forest_as_arrays_agrees_with_scikit_learn():
    from sklearn.ensemble import RandomForestClassifier

    source = np.random.default_rng(0)
    rows, new = source.normal(size=(300, 5)), source.normal(size=(200, 5))
    labels, forest = rows[:, 0] * rows[:, 1] + 0.3 * source.normal(size=300) > 0, Forest()
    forest.grow(rows, labels, 4)
    reference = RandomForestClassifier(TREES, max_depth=DEPTH, min_samples_leaf=SMALLEST_LEAF, random_state=4)
    np.testing.assert_allclose(
        forest.chances(new), reference.fit(rows, labels).predict_proba(new)[:, 1], atol=1e-6
    )


def test_regions_are_ranked_and_those_too_large_are_dropped(layout):
    ys, xs = np.mgrid[:48, :56] + 0.5
    maps = np.zeros((4, 48, 56), np.float32)
    for x, y, peak in ((40.3, 10.8, 0.5), (12.6, 30.2, 0.9)):
        maps[0] += peak * np.clip(3.5 - np.hypot(xs - x, ys - y), 0, 1)
    maps[1, 5:40, 5:40] = 1
    found = regions.regions(maps, figure(0).load(), 3, layout)
    assert found.point.tolist() == [0, 0]
    np.testing.assert_allclose(found.xy, [(12.6, 30.2), (40.3, 10.8)], atol=0.1)


def test_local_binary_patterns():
    edge, chequer = np.tile([0, 5, 9], (3, 1)), np.array([[9, 0, 9], [0, 5, 0], [9, 0, 9]])
    assert [regions.local_patterns(one)[1, 1] for one in (edge, chequer, 0 * edge)] == [5, 9, 8]


def test_the_box_loss_by_hand():
    def loss(centre, size):
        return float(layers.box_loss(*torch.tensor([centre, size, (0, 0), (2, 2)], dtype=torch.float64)))

    assert loss((0, 0), (2, 2)) == pytest.approx(0, abs=1e-6)
    assert loss((1, 0), (2, 2)) == pytest.approx(1 - 1 / 3 + 1 / 13)
    aspect = 4 / np.pi**2 * (np.arctan(2) - np.pi / 4) ** 2
    assert loss((0, 0), (4, 2)) == pytest.approx(0.5 + aspect**2 / (0.5 + aspect))
