"""The built-in rules, and the locator that applies rules to photos."""

import csv
from collections import defaultdict

import numpy as np
import pytest
from PIL import Image

from acumark import landmarks, locators, rules, schemes
from acumark.errors import Refusal
from acumark.points import normalising_length, placed


def on_drawing(name):
    scheme = schemes.load(name)
    return np.array([point.reference for point in scheme.points]) * schemes.picture_size(scheme)


@pytest.mark.parametrize("name", [name for name in schemes.builtin_names() if schemes.load(name).points])
def test_every_built_in_point_has_a_rule_or_is_an_anchor(name):
    scheme = schemes.load(name)
    rule_set = rules.for_scheme(scheme)
    assert [point for point in scheme.names if point not in rule_set.rules] == rules.anchors(scheme)
    assert rules.anchors(scheme) == (list(scheme.landmarks) if name in ("back", "forearm") else [])


@pytest.mark.parametrize("name", ["back", "forearm"])
def test_acupoints_follow_to_their_places_on_the_drawing(name):
    scheme, places = schemes.load(name), on_drawing(name)
    followed = rules.follow(scheme, np.column_stack([places, np.full(len(places), 2)]))
    first = len(scheme.landmarks)
    assert followed[first:, :2] == pytest.approx(places[first:], abs=6)


@pytest.mark.parametrize(
    ("names", "body", "without"),
    [
        (["TE1", "li 4", "he gu"], "hand", []),
        (["合谷", "神门"], "hand", []),
        (["LI4", "TE3", "神门"], "hand", ["神门"]),
        (["神门", "肾", "心"], None, []),
        (["LI4", "ST2_L", "左迎香", "ST3"], "face", ["LI4", "ST3"]),
        (["LI4", "GV26"], None, []),
        (["LI4", "TE3", "TE5", "LI10", "LI11"], None, []),
    ],
)
def test_a_scheme_gets_built_in_rules_by_catalogue_code(names, body, without):
    rule_set = rules.for_scheme(schemes.from_names(names))
    assert (rule_set and rule_set.body) == body
    assert not rule_set or [name for name in names if name not in rule_set.rules] == without


def test_own_rules_replace_and_build_on_built_in_ones_under_any_name():
    own = {"阳谷": {"kind": "landmark", "at": "wrist"}, "mine": {"kind": "landmark", "at": "SI4"}}
    rule_set = rules.for_scheme(
        schemes.from_dict({"points": ["阳谷", "后溪", "腕骨", "mine"], "detector": "hand", "rules": own})
    )
    hand = on_drawing("hand21")
    derived = rules.derive(rule_set.rules, rule_set.landmarks, hand)
    assert derived["mine"] == pytest.approx(0.75 * hand[0] + 0.25 * derived["后溪"])


def test_the_locator_refuses_a_scheme_without_detector_rules():
    with pytest.raises(Refusal, match="no rules on the landmarks"):
        locators.train("rules", [], schemes.load("back"))


@pytest.fixture(scope="module")
def locator(need_models):
    need_models(*landmarks.BODIES["hand"].weights, *landmarks.BODIES["face"].weights)

    def make(scheme):
        scheme = schemes.load(scheme) if isinstance(scheme, str) else schemes.from_names(scheme)
        return locators.load("rules", locators.train("rules", [], scheme).locator.to_bytes())

    return make


@pytest.fixture(scope="module")
def photo(shared_data):
    return lambda folder, name: np.asarray(Image.open(shared_data / folder / "images" / name).convert("RGB"))


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def test_hands_are_located_within_six_percent_also_when_mirrored_and_turned(locator, photo, shared_data):
    labels = defaultdict(dict)
    for row in table(shared_data / "hands/points.csv"):
        labels[row["image"]][row["point"]] = float(row["x"]), float(row["y"])
    names, errors = list(next(iter(labels.values()))), []
    model = locator(names)
    for number, image in enumerate(list(labels)[::8]):
        pixels, truth = photo("hands", image), np.array([labels[image][name] for name in names])
        if number % 2:  # a transpose is a mirror and a quarter turn
            pixels, truth = np.ascontiguousarray(pixels.transpose(1, 0, 2)), truth[:, ::-1]
        misses = np.linalg.norm(model.predict(pixels).points[:, :2] - truth, axis=1)
        errors.append(misses.mean() / normalising_length(truth))
    assert np.mean(errors) < 0.06


def test_the_posture_decides_which_points_show(locator, photo, shared_data):
    views = {row["view"]: row["image"] for row in reversed(table(shared_data / "hands/subjects.csv"))}
    back, palm = photo("hands", views["dorsal right"]), photo("hands", views["palmar left"])
    model = locator(["LI4", "HT8", "PC9"])
    assert (placed(model.predict(back).points).tolist(), model.predict(back).side) == ([1, 0, 1], "right")
    assert (placed(model.predict(palm).points).tolist(), model.predict(palm).side) == ([0, 1, 1], "left")
    assert locator("hand-back").predict(palm) is None
    assert model.predict(photo("faces", "001_03.jpg")) is None

    both = np.hstack([back, back[:, ::-1]])
    assert sorted(one.side for one in model.predict_all(both)) == ["left", "right"]
    (joined,) = locator(["LI4_R", "LI4_L"]).predict_all(both)
    assert joined.points[0, 0] < back.shape[1] < joined.points[1, 0]


def test_face_points_lie_where_their_definitions_say_and_swap_in_a_mirror(locator, photo, shared_data):
    scheme, model, face = schemes.load("face"), locator("face"), photo("faces", "001_03.jpg")
    rows = [row for row in table(shared_data / "faces/points.csv") if row["image"] == "001_03.jpg"]
    pupils = sorted((float(row["x"]), float(row["y"])) for row in rows if row["point"] in ("p0", "p1"))
    apart, xy = pupils[1][0] - pupils[0][0], model.predict(face).points[:, :2]
    for side, (x, y) in zip("RL", pupils, strict=True):
        column = xy[[scheme.index[f"{code}_{side}"] for code in ("GB14", "EX-HN4", "ST1", "ST2", "ST3")]]
        assert column[:, 0] == pytest.approx(x, abs=0.1 * apart)
        assert (np.diff(np.insert(column[:, 1], 2, y)) > 0).all()
    mirrored = model.predict(np.ascontiguousarray(face[:, ::-1])).points[list(scheme.mirror_order), :2]
    assert mirrored * (-1, 1) + (face.shape[1], 0) == pytest.approx(xy, abs=0.1 * apart)
