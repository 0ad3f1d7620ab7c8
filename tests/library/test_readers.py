import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from acumark.errors import Refusal
from acumark.formats import naming, registry, sheets
from acumark.formats.document import Document
from acumark.formats.patterns import Pattern
from tests import foreign
from tests.foreign import HAND, KINDS, moved

CHINESE = dict(zip(("合谷", "中渚", "外关"), HAND.values(), strict=True))


def read(files, encoding="utf-8"):
    documents = [Document(name, text.encode(encoding)) for name, text in files.items()]
    for document in documents:
        document.descriptions = {each.name: each.yaml for each in documents}
    (reading,) = [reading for document in documents for reading in registry.read(document)]
    return reading


def targets(reading):
    found = []
    for record in reading.records:
        points = (record.points * ((200, 150, 1) if record.relative else 1)).round(6).tolist()
        found.append({name: (x, y) for name, (x, y, flag) in zip(record.names, points, strict=True) if flag})
    return found


def causes(reading):
    return [skip.cause for skip in reading.skips]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\n\n"])
def test_any_encoding_and_line_end_gives_the_same_points(kind, encoding, line_end):
    both = [CHINESE, moved(CHINESE, 100)]
    files = foreign.files(kind, *both, image="手.jpg", names=tuple(CHINESE))
    reading = read({name: text.replace("\n", line_end) for name, text in files.items()}, encoding)
    assert (targets(reading), reading.skips) == (both, [])
    assert "手" in reading.records[0].image


@pytest.mark.parametrize("kind", KINDS)
def test_letter_case_changes_nothing(kind):
    files = foreign.files(kind, HAND)
    reading = read(
        {
            name.upper(): text.upper()
            .replace("NULL", "null")
            .replace('<?XML VERSION="1.0" ENCODING', '<?xml version="1.0" encoding')
            for name, text in files.items()
        }
    )
    assert (targets(reading), reading.skips) == ([HAND], [])


@pytest.mark.parametrize("kind", ["yolo", "deeplabcut"])
@pytest.mark.parametrize(
    ("separator", "mark"), [(",", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ",")]
)
def test_rows_with_a_title_and_another_separator(kind, separator, mark):
    *description, (name, text) = foreign.files(kind, HAND).items()
    text = re.sub(r"(?<=\d)\.(?=\d)", mark, re.sub("[ ,]", separator, text))
    reading = read(dict(description) | {name: f"Hands, checked in March\n\n{text}{separator * 6}\n"})
    assert (targets(reading), reading.skips) == ([HAND], [])


@pytest.mark.parametrize(("skeleton", "end"), [([[0, 1]], "TE3"), ([[1, 3]], "TE5")])
def test_coco_skeletons_count_from_zero_or_one(skeleton, end):
    assert read({"c.json": foreign.coco(HAND, skeleton=skeleton)}).outline.lines == [("LI4", end)]


def test_coco_flags_zero_boxes_and_faulty_entries():
    content = json.loads(foreign.coco(HAND, HAND, HAND, HAND, HAND))
    first, short, empty, orphan, predicted = content["annotations"]
    first |= {"keypoints": [9, 9, 0, 1, 2, 1, 3, 4, 2], "bbox": [0, 0, 0, 0]}
    short["keypoints"], empty["keypoints"], orphan["image_id"] = [1, 2, 2], [0] * 9, 7
    predicted["keypoints"][2::3] = [0.9, 0.25, 1]
    reading = read({"c.json": json.dumps(content)})
    marked, guessed = reading.records
    np.testing.assert_array_equal(marked.points, [[np.nan, np.nan, 0], [1, 2, 1], [3, 4, 2]])
    assert (marked.box, marked.model) == (None, "")
    assert (guessed.model, guessed.confidence.tolist()) == ("model", [0.9, 0.25, 1])
    for cause, part in zip(
        causes(reading), ("1 points, where 3", "no placed point", "the id 7"), strict=True
    ):
        assert part in cause


def test_a_category_or_class_for_each_point_is_one_target():
    content = json.loads(foreign.coco())
    content["categories"] = [{"id": name, "name": name, "keypoints": ["p"]} for name in HAND]
    content["annotations"] = [
        {"image_id": 0, "category_id": n, "keypoints": [*xy, 2]} for n, xy in HAND.items()
    ]
    assert targets(read({"c.json": json.dumps(content)})) == [HAND]
    lines = "".join(f"{at} .5 .5 .1 .1 {x / 200} {y / 150} 2\n" for at, (x, y) in enumerate(HAND.values()))
    assert targets(read({"d.yaml": "kpt_shape: [1, 3]\nnames: [LI4, TE3, TE5]", "a.txt": lines})) == [HAND]


def test_labelme_hands_without_groups_are_told_apart_by_their_boxes():
    both = [HAND, moved(HAND, 100)]
    shapes = [foreign.point(name, *xy) for hand in both for name, xy in hand.items()]
    shapes += [foreign.rectangle(*foreign.box(hand)) for hand in both]
    shapes.append({"label": "x", "points": [[0, 0], [1, 1], [0, 1]], "shape_type": "linestrip"})
    reading = read({"a.json": foreign.labelme(shapes=shapes)})
    assert targets(reading) == both
    assert [list(record.box) for record in reading.records] == [foreign.box(hand) for hand in both]
    assert ["linestrip" in cause for cause in causes(reading)] == [True]


def test_cvat_flags_and_loose_points():
    shapes = (
        '<points label="A" outside="1" points="1,1"/><points label="B" occluded="1" points="2,2"/>'
        '<points label="C" points="3,3;4,4"/><points label="D" points="5,5;6,6;7,7"/>'
    )
    (record,) = read({"c.xml": foreign.cvat(shapes=shapes)}).records
    assert record.names == ["A", "B", "C", "C", "D.1", "D.2", "D.3"]
    np.testing.assert_array_equal(record.points[:3], [[np.nan, np.nan, 0], [2, 2, 1], [3, 3, 2]])


def test_cvat_tracks_give_their_key_frames():
    frames = "".join(
        f'<points frame="{frame}" keyframe="{key}" outside="{outside}" points="{frame},9"/>'
        for frame, key, outside in ((0, 1, 0), (1, 0, 0), (2, 1, 0), (3, 1, 1))
    )
    meta = "<meta><task><source>clip.mp4</source></task></meta>"
    reading = read({"c.xml": f'<annotations>{meta}<track label="LI4">{frames}</track></annotations>'})
    assert [record.image for record in reading.records] == ["clip_frame000000.jpg", "clip_frame000002.jpg"]
    assert targets(reading) == [{"LI4": (0, 9)}, {"LI4": (2, 9)}]
    assert ["interpolated" in cause for cause in causes(reading)] == [True]


def test_label_studio_raters_rounds_and_predictions():
    made = foreign.results(HAND)
    annotations = [{"completed_by": who, "result": made} for who in (2, {"email": "a@example.org"}, 2)]
    annotations.append({"completed_by": 5, "result": made, "was_cancelled": True})
    predictions = [{"model_version": "net", "result": made}]
    reading = read({"l.json": foreign.label_studio(annotations=annotations, predictions=predictions)})
    authors = [(record.rater, record.round, record.model) for record in reading.records]
    assert authors == [("user 2", 1, ""), ("a@example.org", 1, ""), ("user 2", 2, ""), ("", 1, "net")]
    assert ["cancelled" in cause for cause in causes(reading)] == [True]


def test_label_studio_minimal_export_with_local_files():
    marks = [
        result["value"] | {"original_width": 200, "original_height": 150}
        for result in foreign.results(HAND)[1:]
    ]
    row = {"img": "/data/local-files/?d=p1/%E6%89%8B.jpg", "kp": marks, "annotator": 1, "annotation_id": 4}
    reading = read({"l.json": json.dumps([row])})
    assert (targets(reading), reading.records[0].image) == ([HAND], "/p1/手.jpg")


def test_yolo_with_two_values_and_a_faulty_line():
    reading = read({"d.yaml": "kpt_shape: [2, 2]", "a.txt": "0 .5 .5 1 1 .1 .2 0 0\n0 .5 .5 1 1 .1 .2 .3\n"})
    assert targets(reading) == [{"kp1": (20, 30)}]
    assert [(skip.row, "asks for 9" in skip.cause) for skip in reading.skips] == [(2, True)]


def test_deeplabcut_with_a_path_in_three_cells_and_likelihoods():
    text = "scorer,,,net,net,net\nbodyparts,,,LI4,LI4,LI4\ncoords,,,x,y,likelihood\nlabeled-data,d,a.png,1,2,0.5\n"
    (record,) = read({"m.csv": text}).records
    assert (record.image, record.model, record.rater) == ("labeled-data/d/a.png", "net", "")
    assert (record.points.tolist(), record.confidence.tolist()) == ([[1, 2, 2]], [0.5])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", "[" * 65 + "]" * 65, "64 levels"),
        ("a.json", "[" * 100_000, "64 levels"),
        ("a.json", '{"images": [', "not valid JSON"),
        ("a.json", '{"some": "thing"}', "not read"),
        ("a.json", '[{"image_id": 1, "keypoints": []}]', "results file"),
        ("a.xml", "<annotations>" * 65, "64 levels"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><annotations>&b;</annotations>', "entities"),
        ("a.yaml", "a: " + "[" * 50 + "]" * 50, "levels deep"),
        ("a.txt", "0 .5 .5 1 1 .1 .2 2", "kpt_shape"),
        ("a.csv", "image,point,x,y" + "\n" * (sheets.MAX_ROWS + 1), "5,000,000 rows"),
        ("a.csv", "", "empty"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_their_cause(name, text, cause):
    with pytest.raises(Refusal, match=cause):
        read({name: text})


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


@settings(max_examples=400)
@given(st.sampled_from([foreign.coco, foreign.labelme, foreign.label_studio]), st.data())
def test_any_damaged_field_gives_sound_records_or_a_cause(write, data):
    content = holder = json.loads(write(HAND))
    *path, key = data.draw(st.sampled_from(list(places(content))[1:]))
    for step in path:
        holder = holder[step]
    holder[key] = data.draw(st.sampled_from([None, "", "x\0\ud800", -1, 10**400, np.nan, [], [[]], {}, True]))
    try:
        reading = read({"a.json": json.dumps(content)})
    except Refusal:
        return
    assert b"\0" not in "".join(causes(reading)).encode()
    for record in reading.records:
        assert record.points.shape == (len(record.names), 3)
        assert np.isfinite(record.points[record.points[:, 2] > 0]).all()
        assert b"\0" not in "".join([record.image, *record.names]).encode()


@pytest.mark.parametrize(
    "text",
    [
        "虎口=LI4\n# note\nx=\n",
        "Title\nnew;old;note\nLI4;虎口;a\n;x\n",
        "虎口,LI4,\nx,\n",
        "虎口: LI4\r\nx:\r\n",
        '{"虎口": "LI4", "x": null}',
    ],
)
def test_a_file_of_mapped_names(text):
    assert naming.read_mapping(text.encode("utf-8-sig")) == {"虎口": "LI4", "x": ""}


@pytest.mark.parametrize(
    ("pattern", "name", "found"),
    [
        ("{subject}_*", "day_1/P07_left_2.jpg", {"subject": "P07"}),
        ("img-{subject}-{view}", "IMG-07-dorsal.JPG", {"subject": "07", "view": "dorsal"}),
        ("*/{subject}/*", "site/P07/left/1.jpg", {"subject": "P07"}),
        ("{subject}.png", "P07.png", {"subject": "P07"}),
        ("({subject})+", "(a)+.jpg", {"subject": "a"}),
        ("{subject}_*", "P07.jpg", {}),
        # With backtracking, this one would never end.
        ("*a" * 60 + "{subject}b", "a" * 400, {}),
    ],
    ids=lambda value: str(value)[:20],
)
def test_patterns(pattern, name, found):
    assert Pattern(pattern).match(name) == found


@pytest.mark.parametrize(
    "pattern", [r"(P\d+)", "{subject}{view}", "{subject}_{subject}", "{subject}" + "x" * 200]
)
def test_a_pattern_that_cannot_name_a_subject_is_refused(pattern):
    with pytest.raises(Refusal, match="A pattern holds"):
        Pattern(pattern)
