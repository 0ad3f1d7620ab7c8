"""Rules as data: what each kind computes, what is refused, and how schemes hold them."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acumark import rules, schemes
from acumark.errors import Refusal
from acumark.points import VISIBLE, blank
from acumark.rules.graph import MAX_DEPTH
from acumark.rules.wording import in_words

NAMES = ["a", "b", "c", "d"]
PLACES = np.array([[0, 0], [12, 0], [12, 5], [3, 9]], float)
RULES = {
    "same": {"kind": "landmark", "at": "c"},
    "quarter": {"kind": "between", "from": "a", "to": "b", "share": 0.25},
    "ahead": {"kind": "offset", "from": "d", "along": ["b", "a"], "distance": 0.5},
    "square": {"kind": "offset", "from": "quarter", "along": ["a", "b"], "distance": 2, "unit": ["a", "c"]}
    | {"angle": 90, "towards": "d"},
    "away": {"kind": "offset", "from": "a", "along": ["a", "b"], "distance": 1, "angle": -30, "towards": "c"},
    "cun": {
        "kind": "cun",
        "from": "c",
        "along": ["b", "a"],
        "span": "cubital crease to wrist crease",
        "cun": 2,
    },
    "cross": {"kind": "crossing", "first": ["a", "c"], "second": ["quarter", "d"]},
    "sum": {"kind": "weights", "weights": {"b": 1, "d": 1, "same": -1}},
}
BY_HAND = {
    "same": (12, 5),
    "quarter": (3, 0),
    "ahead": (-3, 9),
    "square": (3, 26),
    "away": (6 * 3**0.5, -6),
    "cun": (10, 5),
    "cross": (3, 1.25),
    "sum": (3, 4),
}
SCHEME = {"points": [*NAMES, *list(RULES)[2:]], "rules": RULES}


@given(st.floats(0, 7), st.floats(0.01, 100), st.booleans(), st.floats(-1e4, 1e4))
def test_each_kind_gives_its_point_in_any_pose_and_in_a_mirror(angle, scale, mirrored, shift):
    turn = scale * np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    turn[0] *= -1 if mirrored else 1
    derived = rules.derive(RULES, NAMES, np.array([[PLACES, PLACES @ turn + shift]]))
    for name, place in BY_HAND.items():
        assert derived[name] == pytest.approx(np.array([[place, place @ turn + shift]]), abs=1e-6), name


@pytest.mark.parametrize(
    ("places", "lost"),
    [
        ([[0, 0], [12, 0], [0, 5], [3, 9]], {"cross"}),
        ([[0, 0], [12, 0], [5, 0], [3, 9]], {"away"}),
        ([[1, 1]] * 4, {"ahead", "square", "away", "cun", "cross"}),
        ([[0, 0], [12, 0], [12, 5], [np.inf, np.nan]], {"ahead", "square", "cross", "sum"}),
    ],
)
def test_parallel_lines_and_coincident_or_missing_landmarks_give_no_point(places, lost):
    derived = rules.derive(RULES, NAMES, np.array(places, float))
    assert {name for name, place in derived.items() if np.isnan(place).all()} == lost
    assert all(np.isfinite(derived[name]).all() for name in set(RULES) - lost)


def test_a_rules_file_takes_every_kind_and_hides_its_helpers(tmp_path):
    path, noted = tmp_path / "rules.json", {name: rule | {"val_error_px": 1} for name, rule in RULES.items()}
    path.write_text(json.dumps({"format": 1, "landmarks": NAMES, "rules": noted, "helpers": ["same"]}))
    assert rules.apply(path, PLACES) == {name: pytest.approx(BY_HAND[name]) for name in list(RULES)[1:]}
    for text in ("[", '{"format": 1}', '{"format": 1, "landmarks": [], "rules": {"a": {"kind": "eval"}}}'):
        path.write_text(text)
        with pytest.raises(Refusal):
            rules.apply(path, PLACES)


def test_a_scheme_keeps_its_rules_through_yaml_and_json():
    scheme = schemes.from_dict(SCHEME)
    assert scheme.rules == RULES
    assert schemes.parse(schemes.dump(scheme).encode(), "a.yaml") == scheme
    assert schemes.parse(json.dumps(schemes.to_dict(scheme)).encode(), "a.json") == scheme
    assert len({in_words(rule, None, "en") for rule in RULES.values()}) == len(RULES)


def chain(length):
    steps = {f"s{n}": {"kind": "landmark", "at": f"s{n + 1}"} for n in range(length - 1)}
    return steps | {f"s{length - 1}": {"kind": "landmark", "at": "a"}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"quarter": RULES["quarter"] | {"to": "cross"}},
            "“quarter” builds on itself: quarter → cross → quarter",
        ),
        ({"sum": {"kind": "landmark", "at": "quater"}}, "“sum” names “quater”.*Did you mean “quarter”"),
        (chain(MAX_DEPTH + 1), "“s0” ends a chain"),
        (dict(reversed(chain(1500).items())), "ends a chain"),
        ({"sum": "a + b"}, "“sum”: “kind” must be one of"),
        ({"sum": {"kind": "between", "from": "a", "to": "b"}}, "“sum”: “share” is missing"),
        ({"sum": RULES["quarter"] | {"share": "nan"}}, "“sum”: “share” needs a number"),
        ({"sum": RULES["ahead"] | {"angle": 45}}, "“sum”: An angle needs “towards”"),
        ({"sum": RULES["cun"] | {"span": "finger"}}, "“sum”: “span” cannot be “finger”"),
        ({"sum": RULES["cun"] | {"angle": 90}}, "“sum”: “angle” is not a known key"),
        ({"sum": {"kind": "weights", "weights": {"a": 0.5}}}, "“sum”: The weights must sum to 1"),
        ({"sum": RULES["same"] | {"postures": ["palm"]}}, "“sum” names a posture"),
    ],
)
def test_a_faulty_rule_is_refused_by_name(changes, message):
    with pytest.raises(Refusal, match=message):
        schemes.from_dict(SCHEME | {"rules": RULES | changes})


def test_the_longest_chain_works_and_a_file_names_the_faulty_line():
    assert rules.derive(chain(MAX_DEPTH), NAMES, PLACES + 1)["s0"].tolist() == [1, 1]
    text = b"points: [LI4]\ndetector: hand\nrules:\n  LI4:\n    kind: landmark\n    at: wrist\n    postures: [front]"
    with pytest.raises(Refusal, match=r"line 7.*back, radial, palm, ulnar"):
        schemes.parse(text, "a.yaml")


def test_points_follow_as_their_anchors_are_placed():
    scheme = schemes.from_dict(SCHEME | {"points": [*SCHEME["points"], "free"]})
    assert rules.anchors(scheme) == NAMES
    assert rules.for_scheme(scheme).needs("cun") == {"a", "b", "c"}
    points = blank(len(scheme.names))
    points[:3] = np.column_stack([PLACES[:3], [2, 1, 2]])
    points[3, :2] = PLACES[3]  # marked absent
    followed = dict(zip(scheme.names, rules.follow(scheme, points), strict=True))
    assert [name for name, row in followed.items() if row[2] == VISIBLE] == ["away", "cun"]
    assert followed["cun"][:2] == pytest.approx(BY_HAND["cun"])
