import signal

import numpy as np
import pytest
import safetensors.numpy
import torch

from acumark import deep
from acumark.deep import loop, tensors
from acumark.deep.course import Course
from acumark.errors import Refusal


class Stop(Exception):
    pass


def batch_at(step):
    x = np.random.default_rng(step).normal(size=(16, 3)).astype(np.float32)
    return x, x @ np.float32([[1], [-2], [3]])


def network():
    return torch.nn.Sequential(torch.nn.Linear(3, 8), torch.nn.Dropout(0.05), torch.nn.Linear(8, 1))


def fit(course, seed=1, steps=120, rate=0.05, stop_at=None, ctrl_c_at=None):
    model, seen = loop.build(network, seed), []

    def progress(done, total):
        if len(seen) == stop_at:
            raise Stop
        seen.append(done)

    def loss(x, y):
        if len(seen) == ctrl_c_at:
            signal.raise_signal(signal.SIGINT)
        return (model(x) - y).square().mean()

    loop.train("line", model, batch_at, loss, loop.Plan(steps, rate), seed, course, progress)
    return tensors.dump(model.state_dict()), len(seen)


def test_it_learns_and_a_seed_repeats_the_result():
    course = Course()
    weights, steps = fit(course)
    curve = course.curves["line"]
    assert (steps, len(curve), curve[-1][0], course.hurried) == (120, 100, 120, set())
    assert curve[-1][1] < curve[0][1] / 10
    assert fit(Course())[0] == weights != fit(Course(), seed=2)[0]
    assert fit(Course(effort=0.25))[1] == 30


def test_a_stopped_run_goes_on_to_the_very_same_weights():
    checkpoints = {}
    with pytest.raises(Stop):
        fit(Course(checkpoints=checkpoints), stop_at=50)
    weights, _steps = fit(Course())
    assert fit(Course(checkpoints=checkpoints)) == (weights, 70)
    assert fit(Course(checkpoints=checkpoints)) == (weights, 0)


def test_ctrl_c_in_the_middle_of_a_step_leaves_a_checkpoint_at_its_end():
    checkpoints, before = {}, signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            fit(Course(checkpoints=checkpoints), steps=12, ctrl_c_at=5)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert fit(Course(checkpoints=checkpoints), steps=12) == (fit(Course(), steps=12)[0], 7)


def test_the_budget_ends_a_run_that_would_take_days():
    course = Course(seconds=0.2)
    assert fit(course.part("first", 0.5), steps=10**9)[1] < 10**6
    assert course.hurried == {"first: line"}


def test_a_run_that_diverges_is_refused():
    with pytest.raises(Refusal, match="diverged"):
        fit(Course(), rate=1e30)


def test_weights_are_plain_safetensors_and_damage_is_a_value_error():
    data = tensors.dump({"a": torch.arange(3.0)}, points=["合谷"])
    assert safetensors.numpy.load(data)["a"].tolist() == [0, 1, 2]
    assert tensors.parse(data)[1] == {"points": ["合谷"]}
    with pytest.raises(ValueError, match="deserializing"):
        tensors.parse(data[:-1])


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(deep.PACKAGES, "deep", ("a_package_that_is_not_there",))
    with pytest.raises(Refusal, match=r'“pose” needs .* pip install "\.\[deep\]"'):
        deep.require("pose")
