import base64
import json
from xml.etree import ElementTree

import pytest

from acumark.catalogue import read
from acumark.schemes import builtin_names, describe, dump, load, parse, picture_url


@pytest.mark.parametrize("name", [name for name in builtin_names() if load(name).points])
def test_built_in_schemes_are_complete(name):
    scheme = load(name)
    assert scheme.name == name
    assert scheme.mirror_order is not None
    assert parse(dump(scheme).encode(), "a.yaml") == scheme
    assert len({point.reference for point in scheme.points} - {None}) == len(scheme.points)
    for english, chinese in zip(describe(scheme, "en"), describe(scheme, "zh"), strict=True):
        if english.landmark:
            assert english.label.isascii() and english.label and not chinese.label.isascii()
        else:
            assert english.hint.isascii() and english.hint and not chinese.hint.isascii()
            assert english.meridian and not english.hint_reviewed
    drawing = ElementTree.fromstring(base64.b64decode(picture_url(scheme).partition(",")[2]))
    assert {element.tag.partition("}")[2] for element in drawing.iter()} <= {
        "svg",
        "g",
        "use",
        "path",
        "ellipse",
    }


def test_contents():
    def acupoints(name):
        return {read(point.name).candidates[0] for point in load(name).points if not point.landmark}

    assert load("forearm").names[5:] == ("LI4", "TE3", "TE5", "LI10", "LI11")
    assert load("forearm").normalise == ("LI4", "LI11")
    assert len(acupoints("hand")) >= 18
    assert len(acupoints("face")) >= 20
    assert len(load("back").names) >= 43
    assert {point.meridian_code for point in acupoints("back")} == {"BL", "GV", "SI"}
    assert [len(load(name).landmarks) for name in ("hand21", "face68", "body17")] == [21, 68, 17]


@pytest.mark.parametrize(("name", "facing"), [("face", 1), ("face68", 1), ("body17", 1), ("back", -1)])
def test_pictures_show_the_subjects_own_left(name, facing):
    scheme = load(name)
    places = {point.name: point.reference for point in scheme.points}
    assert scheme.all_pairs
    for left, right in scheme.all_pairs:
        assert facing * (places[left][0] - 0.5) > 0
        assert places[right] == pytest.approx((1 - places[left][0], places[left][1]), abs=0.002)


def test_face68_mirrors_as_ibug_does():
    jaw_and_brows = [*range(16, -1, -1), *range(26, 16, -1)]
    nose = [27, 28, 29, 30, 35, 34, 33, 32, 31]
    eyes = [45, 44, 43, 42, 47, 46, 39, 38, 37, 36, 41, 40]
    mouth = [*range(54, 47, -1), *range(59, 54, -1), *range(64, 59, -1), 67, 66, 65]
    assert list(load("face68").mirror_order) == jaw_and_brows + nose + eyes + mouth


def test_body17_is_cocos_person(shared_data):
    files = (json.loads(path.read_bytes()) for path in (shared_data / "foreign/coco_people").rglob("*.json"))
    person = next(file for file in files if "categories" in file)["categories"][0]
    scheme = load("body17")
    assert list(scheme.names) == person["keypoints"]
    lines = {frozenset(scheme.index[name] + 1 for name in line) for line in scheme.lines}
    assert lines == set(map(frozenset, person["skeleton"]))
