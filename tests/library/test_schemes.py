import base64
import io
import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from acumark.errors import Refusal
from acumark.schemes import Point, Scheme, dump, from_dict, from_names, load, parse, picture_url, to_dict

EXAMPLE = """\
name: 前臂
points:
  - LI4
  - name: 合谷旁
    hint: 第2掌骨旁
    tolerance_mm: 4.5
    reference: [0.25, 1]
  - {name: wrist, hint: {en: The crease}}
landmarks: [wrist, elbow]
lines: [[LI4, wrist, elbow]]
normalise: [wrist, elbow]
pairs:
"""


def data_url(kind="PNG", claimed="png", size=(4, 4)):
    file = io.BytesIO()
    Image.new("L", size).save(file, kind)
    return f"data:image/{claimed};base64,{base64.b64encode(file.getvalue()).decode()}"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_every_field_is_read(encoding):
    assert parse(EXAMPLE.encode(encoding), "a.yaml") == Scheme(
        name="前臂",
        points=(
            Point("LI4"),
            Point("合谷旁", hint={"zh": "第2掌骨旁"}, tolerance_mm=4.5, reference=(0.25, 1.0)),
            Point("wrist", landmark=True, hint={"en": "The crease"}),
            Point("elbow", landmark=True),
        ),
        lines=(("LI4", "wrist"), ("wrist", "elbow")),
        normalise=("wrist", "elbow"),
    )


def test_names_stay_as_written():
    scheme = parse(b"points: [1, 010, no, on, 1.10, null, 2024-01-01, {name: null2}, li 4]", "a.yaml")
    assert scheme.names == ("1", "010", "no", "on", "1.10", "null", "2024-01-01", "null2", "li 4")
    assert parse(b'{\n\t"points": [1, 1.10]\n}', "a.json").names == ("1", "1.10")


def test_an_alias_may_share_a_hint():
    scheme = parse(b"points: [{name: a, hint: &same {en: Here}}, {name: b, hint: *same}]", "a.yaml")
    assert scheme.points[1].hint == {"en": "Here"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a.yaml: A scheme needs a list of points"),
        ("points: []", "from 1 to 1000 points"),
        ("points: LI4, TE3", "line 1: “points” needs a list"),
        ("points: [合谷，曲池]", "Chinese comma"),
        ("points: [a, b]\nnormalize: [a, b]", "line 2: .*Did you mean “normalise”"),
        ("points:\n- name: a\n  tolerance: 3", "line 3: .*Did you mean “tolerance_mm”"),
        ("points:\n- a\n- b\n- a", "line 4: The point “a” is listed twice"),
        ("points:\n- a\n-\n", "missing or empty"),
        ("points: [a]\npoints: [b]", "line 2: The key “points” is given twice"),
        ("points: [LI4, b]\nlines:\n- [b, li4]", "line 3: .*not a point of this scheme. Did you mean “LI4”"),
        ("points: [a, b]\nlines: [[a]]", "two or more points"),
        ("points: [a, b]\nnormalise: [a, a]", "two different points"),
        ("points: [a, b]\npairs: [a, b]", "“pairs” needs a list"),
        ("points: [a_L, a_R, b]\npairs:\n- [b, a_R]", "line 3: “a_R” is in two pairs"),
        ("points: [{name: a, tolerance_mm: nan}]", "needs a number"),
        ("points: [{name: a, tolerance_mm: 0}]", "needs a number"),
        ("points: [{name: a, reference: [120, 80]}]", "from 0 to 1"),
        ("points: [{name: a, reference: [0.5]}]", "two numbers"),
        ("points: [{name: a, landmark: maybe}]", "true or false"),
        ("points: [{name: a, hint: {fr: ici}}]", "“fr” is not a known key"),
        ("name:\xa0arms\npoints: [a]", "no-break spaces"),
        ("name：arms\npoints: [a]", "full-width punctuation"),
        ("points: [[a]]", "needs text"),
        ('points: ["a\\0"]', "control character"),
        ("points:\n  - a\n - b", "line 3: This is not valid YAML"),
        (f"points: [{'a' * 101}]", "longer than 100"),
        (f"points: {list(range(1001))}", "limit is 1000"),
        ("points: " + "[" * 100_000, "nest"),
        ("- " * 100_000, "nested more than 8"),
        ("points: &loop [*loop]", "nested"),
        ("".join(f"k{n}: &k{n} [{f'*k{n - 1},' * 30 if n else 'x'}]\n" for n in range(7)), "expands to more"),
        ("#" * (5 * 2**20 + 1), "at most 5 MB"),
    ],
    ids=lambda value: value[:30],
)
def test_refusals_name_the_place_and_cause(text, message):
    with pytest.raises(Refusal, match=message):
        parse(text.encode(), "a.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n"points": ["a",\n}', "a.json, line 3: This is not valid JSON"),
        ('{\n\t"points": [\n\t\t"a",\n\t\t"a"]}', "a.json, line 4: .*twice"),
        ('{"points": ["a"], "points": ["b"]}', "given twice"),
        ('{"points": ["\\ud800"]}', "control character"),
        ("[" * 100_000, "nested"),
    ],
    ids=lambda value: value[:30],
)
def test_json_refusals(text, message):
    with pytest.raises(Refusal, match=message):
        parse(text.encode(), "a.json")


@pytest.mark.parametrize("kind", ["png", "jpeg", "webp"])
def test_a_bitmap_travels_inside_the_scheme(kind):
    url = data_url(kind.upper(), kind)
    scheme = from_dict({"points": ["a"], "picture": url})
    assert picture_url(parse(dump(scheme).encode(), "a.yaml")) == url


@pytest.mark.parametrize(
    ("picture", "message"),
    [
        ("photo.png", "must be a PNG"),
        ("https://example.invalid/a.png", "must be a PNG"),
        ("data:image/svg+xml;base64,PHN2Zy8+", "must be a PNG"),
        ("data:image/png;base64,PHN2Zy8+", "not a readable PNG"),
        (data_url("GIF"), "not a readable PNG"),
        (data_url()[:-24], "not a readable PNG"),
        (data_url(size=(5000, 1)), "4096 pixels"),
        ("data:image/png;base64," + "A" * 1_500_000, "larger than 1 MB"),
    ],
    ids=lambda value: value[:30],
)
def test_other_pictures_are_refused(picture, message):
    with pytest.raises(Refusal, match=message):
        from_dict({"points": ["a"], "picture": picture})


def test_load_reads_a_file_or_lists_the_built_in_schemes(tmp_path):
    (tmp_path / "hand").write_text("points: [a]")
    assert load(str(tmp_path / "hand")).names == ("a",)
    with pytest.raises(Refusal, match="Built in: back, body17"):
        load(str(tmp_path / "absent.yaml"))


def test_mirror_order():
    assert from_names(["GV14", "BL13_L", "BL13_R"]).mirror_order == (0, 2, 1)
    assert from_names(["左合谷", "left_eye", "右合谷", "right_eye"]).mirror_order == (2, 3, 0, 1)
    assert from_dict({"points": ["a_L", "a_R"], "pairs": [["a_R", "a_L"]]}).all_pairs == (("a_L", "a_R"),)
    for lonely in ("BL13_L", "left_eye", "EX-HN12", "EX-HN1.2"):
        assert from_names(["GV14", lonely]).mirror_order is None


letters = st.characters(exclude_categories=["Cc", "Cs", "Cn", "Zl", "Zp"])
awkward = st.sampled_from(["010", "no", "null", "~", "甲，乙", "a: b", "*a", " a ", "1e3", "#", "<<", "Hégǔ"])
texts = (st.text(letters, min_size=1, max_size=12) | awkward).filter(str.strip)
shares = st.floats(0, 1)
points = st.builds(
    Point,
    name=texts,
    landmark=st.booleans(),
    hint=st.dictionaries(st.sampled_from(["en", "zh"]), texts),
    tolerance_mm=st.none() | st.floats(0.01, 1000),
    reference=st.none() | st.tuples(shares, shares),
)


@given(st.lists(points, min_size=2, max_size=6, unique_by=lambda point: point.name), texts)
def test_round_trips(points, name):
    pair = (points[0].name, points[1].name)
    scheme = Scheme(tuple(points), name, pairs=(pair,), lines=(pair, pair[::-1]), normalise=pair)
    as_json = json.dumps(to_dict(scheme))
    assert from_dict(json.loads(as_json)) == scheme
    assert parse(as_json.encode(), "a.json") == scheme
    assert parse(dump(scheme).encode(), "a.yaml") == scheme
    assert yaml.safe_load(dump(scheme)) == to_dict(scheme)
