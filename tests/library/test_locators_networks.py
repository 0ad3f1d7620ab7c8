"""Each network is trained briefly, and at a small size, on generated images."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from safetensors.numpy import load as load_safetensors

from acumark import locators
from acumark.deep.course import Course
from acumark.errors import Refusal
from acumark.locators import holdout
from acumark.locators.base import DOUBTFUL
from acumark.points import ABSENT, UNASKED, VISIBLE
from tests.library.figures import SCHEME, figure, figures
from tests.mutations import fuzz

torch = pytest.importorskip("torch")

from acumark.deep import tensors  # noqa: E402
from acumark.locators.networks import patch_cnn, pose, training, unet_forest  # noqa: E402

BRIEFLY = {
    "pose": (pose.Pose, {"span": 64, "window": 96, "batch": 4, "steps": 170}),
    "patch-cnn": (patch_cnn.PatchCnn, {"span": 60, "window": 96, "batch": 6, "steps": 170}),
    "unet-forest": (
        unet_forest.UnetForest,
        {"span": 56, "window": 64, "batch": 6, "steps": 260, "rate": 1e-2},
    ),
}
NEW = [figure(number) for number in range(100, 106)]
each = pytest.mark.parametrize("name", BRIEFLY)


@pytest.fixture(scope="module", autouse=True)
def small():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    with pytest.MonkeyPatch.context() as patch:
        for kind, changes in BRIEFLY.values():
            patch.setattr(kind, "recipe", replace(kind.recipe, **changes))
        patch.setattr(patch_cnn, "PATCHES", 6)
        patch.setattr(unet_forest, "FOREST_VIEWS", 20)
        patch.setattr(training, "MOST_JUDGED", 6)
        yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def trained(need_models):
    @cache
    def train(name):
        need_models(*locators.weights_of(name))
        course = Course()
        return locators.train(name, figures(20), SCHEME, course=course), course

    return train


@each
def test_it_learns(trained, name):
    outcome, course = trained(name)
    baseline = locators.train("mean-shape", figures(20), SCHEME).locator
    score = holdout.score(outcome.locator, NEW, SCHEME)
    assert score.declined == 0
    assert score.error < holdout.score(baseline, NEW, SCHEME).error / 4
    assert outcome.held_out_count == 4
    first, _further = course.curves.values()
    assert first[-1][1] < first[0][1] / 2


@each
def test_what_is_missing_is_absent_and_what_was_never_placed_stays_open(trained, name):
    proposal = trained(name)[0].locator.predict(figure(101, dots=(0, 1)).load())
    assert proposal.points[[0, 1, 3], 2].tolist() == [VISIBLE, VISIBLE, UNASKED]
    assert proposal.points[2, 2] == ABSENT or proposal.confidence[2] < DOUBTFUL
    assert proposal.confidence[:2].min() > proposal.confidence[2]


@each
def test_other_images_are_declined(trained, name):
    for image in (figure(100, dots=()).load(), np.full((1, 300, 3), 200, np.uint8)):
        assert trained(name)[0].locator.predict(image) is None


@each
def test_it_is_stored_as_safetensors(trained, name):
    locator = trained(name)[0].locator
    data = locator.to_bytes()
    assert "usual" in load_safetensors(data)
    before, after = (one.predict(NEW[0].load()) for one in (locator, locators.load(name, data)))
    np.testing.assert_allclose(after.points, before.points, atol=1e-3)
    assert after.side == before.side
    for other in set(BRIEFLY) - {name}:
        with pytest.raises(Refusal, match="cannot be read"):
            locators.load(other, data)


def test_pose_gives_each_part_a_proposal_with_its_box_and_side(trained):
    pair = np.hstack([NEW[0].load(), NEW[1].load()])
    proposals = sorted(trained("pose")[0].locator.predict_all(pair), key=lambda one: one.box[0])
    assert [one.side for one in proposals] == ["right", "left"]
    for proposal, example, left in zip(proposals, NEW, (0, 112), strict=False):
        truth = example.points[:3, :2] + (left, 0)
        assert np.abs(proposal.points[:3, :2] - truth).max() < 5
        corner, size = np.reshape(proposal.box, (2, 2))
        assert (corner <= truth).all() and (truth <= corner + size).all() and size.max() < 100


def test_a_point_that_missed_far_more_than_the_others_is_doubtful(trained):
    told = trained("pose")[0].locator.knowing(np.array([0.01, 0.09, 0.01, np.nan]))
    confidence = locators.load("pose", told.to_bytes()).predict(NEW[0].load()).confidence
    assert confidence[1] < DOUBTFUL < confidence[[0, 2]].min()


def test_a_file_with_other_arrays_is_refused_or_works(trained):
    whole = trained("unet-forest")[0].locator.to_bytes()
    stored, facts = tensors.parse(whole)
    names = sorted(name for name in stored if not name.startswith("network") or "forest" in name)

    def damage(_data, random):
        name = random.choice(names)
        one = stored[name]
        others = (
            one.flatten()[:1],
            one.flatten()[:0],
            one * 0,
            one * 0 - 1,
            one + 999,
            one * np.nan,
            one[None],
        )
        return tensors.dump(stored | {name: random.choice(others)}, **facts)

    fuzz(lambda data: locators.load("unet-forest", data).predict(NEW[0].load()), whole, 30, damage)


def test_a_stopped_training_goes_on_to_the_same_weights():
    def train(checkpoints, progress=None):
        course = Course(effort=0.04, checkpoints=checkpoints)
        return locators.train(
            "unet-forest", figures(5), SCHEME, 3, progress, course=course
        ).locator.to_bytes()

    def stop(done, total):
        if done > 40:
            raise KeyboardInterrupt

    kept = {}
    with pytest.raises(KeyboardInterrupt):
        train(kept, stop)
    assert kept
    assert train(kept) == train(None)


def test_one_grey_example_is_enough_to_train():
    example = replace(figure(0), load=lambda: figure(0).load()[..., [1, 1, 1]])
    outcome = locators.train("unet-forest", [example], SCHEME, course=Course(effort=0.6))
    assert outcome.held_out_error is None
    assert holdout.score(outcome.locator, [example], SCHEME).error < 0.1
