"""The left/right check on its own, over many seeded poses whose swapped pairs are known."""

import subprocess
from dataclasses import asdict

import numpy as np
import pytest

from acumark import schemes
from tests.conftest import ROOT

CHECK = "([scheme, poses]) => poses.map(marks => sides.swappedPairs({scheme, marks}))"


@pytest.fixture(scope="module")
def swapped_pairs(browser):
    command = ["node_modules/.bin/esbuild", "src/editor/sides.ts", "--bundle", "--global-name=sides"]
    page = browser.new_page()
    page.add_script_tag(content=subprocess.check_output(command, cwd=ROOT / "frontend", text=True))

    def check(scheme, poses):
        shown = {
            "points": [asdict(point) for point in schemes.describe(scheme, "en")],
            "pairs": scheme.all_pairs,
        }
        return [set(map(tuple, pairs)) for pairs in page.evaluate(CHECK, [shown, poses])]

    yield check
    page.close()


def pose(scheme, random, swapped=(), hidden=()):
    """The reference points, turned, stretched, sheared and jittered, but never mirrored."""
    angle = random.uniform(0, 2 * np.pi)
    turn = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
    warp = [[random.uniform(500, 1500), 0], [random.uniform(-200, 200), random.uniform(500, 1500)]]
    places = np.array([point.reference for point in scheme.points]) @ warp @ turn
    named = dict(zip(scheme.names, (places + random.normal(0, 2, places.shape)).tolist(), strict=True))
    for left, right in swapped:
        named[left], named[right] = named[right], named[left]
    return [{"name": n, "x": x, "y": y, "visibility": 1 if n in hidden else 2} for n, (x, y) in named.items()]


@pytest.mark.parametrize("name", ["face", "back", "face68", "body17"])
def test_exactly_the_swapped_pairs_are_named(swapped_pairs, name):
    scheme, random = schemes.load(name), np.random.default_rng(0)
    shares = [0, 0.1, 0.5, 0.9, 1] * 8
    swaps = [{pair for pair in scheme.all_pairs if random.random() < share} for share in shares]
    assert swapped_pairs(scheme, [pose(scheme, random, swapped) for swapped in swaps]) == swaps


def test_a_body_seen_from_behind_is_not_queried(swapped_pairs):
    scheme = schemes.load("body17")
    from_behind = pose(scheme, np.random.default_rng(0), scheme.all_pairs, hidden=["nose"])
    assert swapped_pairs(scheme, [from_behind]) == [set()]
