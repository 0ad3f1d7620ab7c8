"""The loop by commands alone, from an empty home, with no server."""

import csv
import json

import pytest
from PIL import Image

from tests.live import Instance
from tests.pictures import jpeg
from tests.scoring import self_score


def test_real_hands_become_a_dataset_that_pycocotools_scores(unused, shared_data, tmp_path):
    instance, hands = unused, shared_data / "hands"
    instance.run("create", "hands", "--raters", "1")
    imported = instance.json("import", "hands", hands)
    assert (imported["images"], imported["annotations"], imported["skipped"]) == (290, 122, [])
    groups = instance.json("dedup", "hands")["groups"]
    assert instance.json("consensus", "hands")["targets"] == 122
    assert instance.json("train", "hands", "--locator", "mean-shape")["in_use"]
    proposed = instance.json("preannotate", "hands")
    assert proposed["predicted"] > 0
    assert proposed["predicted"] + proposed["failed"] + proposed["withheld"] == 168
    assert [row["shown"] for row in instance.json("locators", "hands")["predictors"]] == [True]
    assert instance.json("release", "hands")["version"] == 1
    instance.run("export", "hands", tmp_path / "out", "--format", "coco")

    with (hands / "subjects.csv").open() as file:
        subject = {f"images/{row['image']}": row["subject"] for row in csv.DictReader(file)}
    assert groups
    assert all(len({subject[name] for name in group}) == 1 for group in groups)
    people = []
    for split in ("train", "val", "test"):
        file = tmp_path / f"out/annotations/{split}.json"
        assert self_score(file) == 1
        names = [image["file_name"] for image in json.loads(file.read_text())["images"]]
        assert all((tmp_path / "out/images" / name).is_file() for name in names)
        people += {subject[name] for name in names}
    assert len(people) == len(set(people)) == 26


def test_the_xray_raters_differ_by_the_published_distance(instance, shared_data, tmp_path):
    table = shared_data / "raters/xray_11_raters.csv"
    (tmp_path / "images").mkdir()
    for shade, name in enumerate({line.split(",")[0] for line in table.read_text().splitlines()[1:]}):
        Image.new("L", (1935, 2400), shade).save(tmp_path / "images" / name, compress_level=1)
    instance.run("create", "xray", "--mm-per-px", "0.1")
    assert instance.json("import", "xray", tmp_path / "images", table)["annotations"] == 550
    report = instance.json("agreement", "xray")
    assert (report["unit"], round(report["inter"]["mean"], 4), report["intra"]["mean"]) == (
        "mm",
        2.0421,
        None,
    )
    assert report["points"]["L1"]["inter"]["mean"] > 0


def test_skipped_input_is_named_and_gives_status_3(instance, tmp_path):
    (folder := tmp_path / "in").mkdir()
    (folder / "good.jpg").write_bytes(jpeg(1))
    (folder / "bad.jpg").write_bytes(jpeg(2)[:1500])
    (folder / "points.csv").write_text("image,point,x,y\ngood.jpg,LI4,5,6\ngood.jpg,LI99,7,8\n")
    instance.run("create", "arm", "--scheme", "forearm")
    done = instance.run("import", "arm", folder, "--json", status=3)
    assert "bad.jpg: The image is corrupt" in done.stderr
    assert "points.csv, row 3: " in done.stderr
    assert "LI99" in done.stderr
    result = json.loads(done.stdout)
    assert (result["images"], result["annotations"], len(result["skipped"])) == (1, 1, 2)


@pytest.fixture(scope="module")
def empty_project(tmp_path_factory):
    instance = Instance(tmp_path_factory.mktemp("refusals") / "home").migrated()
    instance.run("create", "p", "--scheme", "forearm")
    return instance


@pytest.mark.parametrize(
    ("command", "status", "cause"),
    [
        ("create p", 1, "exists already"),
        ("create q --scheme nose", 1, "forearm"),
        ("create q --mm-per-px nan", 1, "scale"),
        ("dedup q", 1, "no project “q”"),
        ("import p missing", 1, "missing"),
        ("train p --locator magic", 1, "no locator called “magic”"),
        ("train p --locator sift", 1, "learn from"),
        ("release p --split 80", 1, "80/10/10"),
        ("export p out --format coco", 1, "no release yet"),
        ("export p out --format pdf", 2, "coco"),
        ("export p out --version x", 2, "--version"),
        ("import p", 2, "Missing"),
        ("frobnicate", 2, "no command"),
    ],
)
def test_a_refusal_gives_its_cause_and_status(empty_project, command, status, cause):
    assert cause in empty_project.run(*command.split(), status=status).stderr
