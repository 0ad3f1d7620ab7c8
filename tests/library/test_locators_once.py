"""How `train` treats a network, shown with a stand-in that needs no PyTorch."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from acumark import deep, locators
from acumark.deep.course import Course
from acumark.errors import Refusal
from acumark.locators import Example, Locator, Proposal, holdout
from acumark.points import VISIBLE
from acumark.schemes.model import Point, Scheme

SCHEME = Scheme((Point("a"), Point("b")))
POINTS = np.array([[10, 10, VISIBLE], [40, 50, VISIBLE]], float)


class Off(Locator):
    def __init__(self, pixels, taught=()):
        self.pixels, self.taught, self.shown = pixels, {one.group for one in taught}, set()

    def predict_example(self, example):
        self.shown.add(example.group)
        return Proposal(np.add(POINTS, (self.pixels, 0, 0)), np.ones(2))


def people(count, photos=2):
    return [Example(lambda: None, POINTS, str(person)) for person in range(count) for _ in range(photos)]


@pytest.fixture
def fits(monkeypatch):
    made = []

    def fit(examples, scheme, seed, progress, course):
        made.append((Off(5 if not made else 0, examples), course))
        return made[-1][0]

    module = SimpleNamespace(fit=fit, extend=lambda locator, *rest: fit(*rest))
    monkeypatch.setattr(locators, "_module", lambda name: module)
    return made


def test_a_network_is_measured_before_the_held_out_groups_are_let_in(fits):
    trained = locators.train("pose", people(10), SCHEME, course=Course(seconds=100))
    (first, early), (last, late) = fits
    assert len(first.shown) == 2 and not first.shown & first.taught
    assert trained.locator is last and len(last.taught) == 10
    assert (trained.held_out_error, trained.held_out_count) == (pytest.approx(0.1), 4)
    assert early.prefix != late.prefix and early.seconds < 85 and late.seconds < 100


@pytest.mark.parametrize(("pixels", "beaten"), [(6, True), (4, False)])
def test_the_incumbent_meets_only_held_out_groups_that_are_new_to_it(fits, pixels, beaten):
    held = sorted({one.group for one in holdout.once(people(10), 0)[1]})
    old = Off(pixels)
    trained = locators.train("pose", people(10), SCHEME, incumbent=(old, held[:1]))
    assert (old.shown, trained.beats_incumbent) == ({held[1]}, beaten)
    assert locators.train("pose", people(10), SCHEME, incumbent=(old, held)).beats_incumbent is None


def test_one_group_is_fitted_once(fits):
    assert locators.train("pose", people(1), SCHEME).held_out_error is None
    assert len(fits) == 1
    with pytest.raises(Refusal, match="at least one image"):
        locators.train("pose", [], SCHEME)


def test_a_large_project_gives_a_network_more_examples_and_holds_out_few(fits):
    trained = locators.train("pose", people(1100), SCHEME)
    assert len(trained.used) == locators.most_examples("pose") > locators.most_examples("sift")
    assert 90 <= trained.held_out_count <= 110


def test_without_the_extra_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(deep, "available", lambda extra: False)
    with pytest.raises(Refusal, match=r"pose.*pip install.*deep"):
        locators.train("pose", people(2), SCHEME)
    with pytest.raises(Refusal, match=r"unet-forest.*pip install.*deep"):
        locators.load("unet-forest", b"")


def test_asking_about_a_network_does_not_import_pytorch():
    code = "import sys, acumark.locators as l; l.most_examples('pose'); sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
