"""Regions on their way in, out and onto the leaderboard."""

import json

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from acumark import regions
from acumark.errors import Refusal
from annotate.models import Annotation, Prediction
from tests import foreign, outlined
from tests.cocoeval import coco_figures, mask_figures
from tests.foreign import HAND
from tests.outlined import EXPECTED, FRAME, SIZE, block, compressed, corners, pasted, shape
from tests.pictures import jpeg
from tests.server.imported import causes, counts
from tests.server.lab import table

# pycocotools' decoder has not caught up with NumPy 2.
pytestmark = pytest.mark.filterwarnings("ignore:__array__ implementation:DeprecationWarning")

ALONE = {"regions": ["lobe", "helix"]}
MIXED = ALONE | {"points": list(HAND)}


def masks(lab, model=Annotation, **which):
    rows = model.objects.filter(target__project=lab.project, **which).order_by(
        "target__image__name", "target", "pk"
    )
    return [
        {name: regions.mask(outline, SIZE) for name, outline in row.outlines(lab.project.scheme).items()}
        for row in rows
    ]


def lobe(*edges, **more):
    return shape("lobe", corners(*edges), **more)


def test_each_tool_gives_the_same_regions_and_the_first_defines_them(new_lab):
    lab = new_lab(None)
    for number, files in enumerate(outlined.documents().values()):
        files = files | {"a.jpg": jpeg(0)}
        result = lab.add(files, rater=f"r{number}")
        assert counts(result) == (number == 0, 1, 0, 0)
        assert counts(lab.add(files, rater="r0")) == (0, 0, 0, 0)
    assert (lab.project.scheme.names, lab.project.scheme.region_names) == ((), ("lobe", "helix"))
    np.testing.assert_equal(masks(lab), [EXPECTED] * 5)


def test_a_rectangle_is_a_region_only_by_its_label(new_lab):
    lab, boxed = new_lab(None), shape("lobe", [[5, 5], [90, 130]], "rectangle")
    files = {
        "a.json": foreign.labelme(HAND, shapes=[boxed, foreign.rectangle(2, 2, 100, 140)]),
        "b.json": foreign.labelme(image="b.jpg", shapes=[lobe(1, 1, 5, 5)]),
    }
    assert counts(lab.add(files | {"a.jpg": jpeg(0), "b.jpg": jpeg(1)})) == (2, 2, 0, 0)
    np.testing.assert_equal(masks(lab), [{"lobe": block(5, 5, 90, 130)}, {"lobe": block(1, 1, 5, 5)}])
    assert lab.project.targets.get(image__name="a.jpg").box == [2, 2, 100, 140]


def test_revisions_skips_and_what_was_never_asked(new_lab):
    lab = new_lab(MIXED)

    def add(*targets, shapes=(), rater="wang", **options):
        files = {"a.jpg": jpeg(0), "a.json": foreign.labelme(*targets, shapes=shapes)}
        return lab.add(files, rater=rater, **options)

    add(HAND, rater="li")
    bad = [
        shape("耳垂", corners(1, 1, 9, 9)),
        shape("helix", [[1, 1], [2, 2]]),
        shape("helix", corners(300, 1, 310, 9)),
    ]
    skipped = " ".join(cause for *_place, cause in causes(add(shapes=[lobe(1, 1, 9, 9), *bad])))
    assert all(words in skipped for words in ("not a region", "from 3 to", "covers no pixel"))
    np.testing.assert_equal(masks(lab), [{}, {"lobe": block(1, 1, 9, 9), "helix": block(0, 0, 0, 0)}])
    assert (Annotation.objects.last().array(lab.project.scheme)[:, 2] == -1).all()
    assert add(HAND, shapes=[pasted("耳轮", FRAME)], mapping={"耳轮": "helix"})["revised"] == 1
    np.testing.assert_equal(masks(lab, current=True)[1], {"lobe": block(1, 1, 9, 9), "helix": FRAME})
    assert add(shapes=[lobe(1, 1, 9, 9)])["revised"] == 0
    assert add(shapes=[lobe(2, 1, 9, 9)])["revised"] == 1
    assert Annotation.objects.last().array(lab.project.scheme).tolist() == foreign.rows(HAND)


def test_a_models_best_detection_joins_its_points(new_lab):
    lab = new_lab(MIXED)
    lab.add(
        {"a.jpg": jpeg(0), "p.csv": table("image,point,x,y,confidence", [("a.jpg", "LI4", 5, 6, 0.5)])},
        model="model",
    )
    tries = [("helix", compressed(pixels), {"score": score}) for pixels, score in ((~FRAME, 0.2), (FRAME, 1))]
    assert counts(lab.add({"c.json": outlined.coco(*tries)})) == (0, 0, 1, 1)
    np.testing.assert_equal(masks(lab, Prediction), [{"helix": FRAME}])
    assert (Prediction.objects.get().confidence, Annotation.objects.count()) == ({"LI4": 0.5}, 0)
    coco = lab.coco(source="predictions")
    assert [(each["category_id"], each["model"]) for each in coco["annotations"]] == [
        (1, "model"),
        (3, "model"),
    ]


def test_a_scheme_without_regions_says_so(lab):
    result = lab.add({"a.jpg": jpeg(0), "a.json": foreign.labelme(HAND, shapes=[lobe(1, 1, 9, 9)])})
    assert "has no regions" in causes(result)[0][2]
    with pytest.raises(Refusal, match="--disc"):
        lab.export("masks", source="annotations")
    folder = lab.export("masks", source="annotations", heatmap=2, disc=3, resize=100)
    for point in json.loads((folder / "masks.json").read_text())["targets"][0]["points"]:
        heat, disc = (np.asarray(Image.open(folder / point[kind])) for kind in ("heatmap", "disc"))
        centre = [np.average(each + 0.5, weights=heat) for each in np.indices(heat.shape)[::-1]]
        assert centre == pytest.approx(np.divide(HAND[point["name"]], 2), abs=0.01)
        assert (heat.dtype, heat.shape, disc[int(centre[1]), int(centre[0])]) == (np.uint16, (75, 100), 255)


def study(new_lab, scheme, images):
    """Two targets in each image, by three raters. The middle one's outlines are the majority, and overlap."""
    lab = new_lab(scheme)
    files = {f"{number}.jpg": jpeg(number) for number in range(images)}
    for number in range(images):
        for shift in range(3):
            shapes = [
                each
                for group, x in enumerate((shift, 100 + shift))
                for each in (
                    lobe(40 + x, 25, 75 + x, 90, group=group),
                    pasted("helix", np.roll(FRAME, x, 1), group),
                )
            ]
            hands = [foreign.moved(HAND, x + shift) for x in (0, 100) if "points" in scheme]
            files[f"r{shift}/{number}.json"] = foreign.labelme(*hands, image=f"{number}.jpg", shapes=shapes)
    assert counts(lab.add(files, rater="folder")) == (images, 6 * images, 0, 0)
    return lab


MAJORITY = [{"lobe": block(40 + x, 25, 75 + x, 90), "helix": np.roll(FRAME, x, 1)} for x in (1, 101)]


@pytest.mark.parametrize("scheme", [ALONE, MIXED])
def test_exports_hold_the_consensus_and_import_back(new_lab, scheme):
    lab = study(new_lab, scheme, 1)
    coco = COCO(lab.export(source="consensus") / "annotations/all.json")
    drawn = [each for each in coco.anns.values() if each["segmentation"]]
    expected = [pixels for target in MAJORITY for pixels in target.values()]
    np.testing.assert_equal([coco.annToMask(each) for each in drawn], expected)
    assert [each["area"] for each in drawn] == [pixels.sum() for pixels in expected]
    for format_ in ("coco", "masks"):
        folder, other = lab.export(format_, source="annotations"), new_lab(None)
        assert counts(other.run("import", paths=[str(folder)])) == (1, 6, 0, 0)
        assert other.project.scheme.names == lab.project.scheme.names
        np.testing.assert_equal(masks(other), masks(lab))
        again = lab.run("import", paths=[str(folder)])
        assert (counts(again), again["revised"]) == ((0, 0, 0, 0), 0)
    np.testing.assert_equal(
        np.asarray(Image.open(folder / "masks/0.jpg/1-r1-1/helix.mask.png")), 255 * MAJORITY[0]["helix"]
    )
    if scheme == ALONE:
        with pytest.raises(Refusal, match="cannot hold"):
            lab.export("yolo", source="consensus")
    else:
        assert "cannot hold the regions" in (lab.export("csv", source="consensus") / "README.md").read_text()


@pytest.mark.parametrize("scheme", [ALONE, MIXED])
def test_a_release_is_cropped_augmented_and_scored(new_lab, scheme):
    lab = study(new_lab, scheme, 4)
    lab.run("release", split="50/0/50")
    truth = lab.coco("test")
    ids = [each["id"] for each in truth["categories"] if "keypoints" not in each]
    folder = lab.export(crop=True, augment=1)
    cut, origins = COCO(folder / "annotations/test.json"), folder / "acumark-origins.json"
    assert len(COCO(folder / "annotations/train.json").getAnnIds(catIds=ids)) == 16

    def score(results, name, **more):
        file = lab.new_folder({"r.json": json.dumps(results)}) / "r.json"
        return lab.run("evaluate", file=str(file), name=name, **more)

    named = [each | {"file_name": cut.imgs[each["image_id"]]["file_name"]} for each in cut.anns.values()]
    exact = score(named, "exact", origins=str(origins))
    assert (exact["regions"]["dice"], exact["regions"]["count"], exact["skipped"]) == (1, 8, [])

    whole = COCO(lab.export() / "annotations/test.json")
    drawn = [each for each in truth["annotations"] if each["segmentation"]]
    results = [
        {key: each[key] for key in ("image_id", "category_id")}
        | {"segmentation": compressed(np.roll(whole.annToMask(each), at, 0)), "score": at % 3}
        for at, each in enumerate(drawn[1:])
    ]
    rough = score(results, "rough")
    expected = mask_figures(truth, results, ids) | {"missing": 1}
    assert {key: rough["regions"][key] for key in expected} == pytest.approx(expected)
    assert (rough["rank"], list(rough["regions"]["by_name"])) == (2, ["lobe", "helix"])
    if scheme == MIXED:
        keypoints = [each | {"score": 1} for each in truth["annotations"] if not each["segmentation"]]
        assert coco_figures(truth, keypoints)["ap"] == exact["ap"] == 1

    team = lab.member("model_team")
    board = team.send("GET", "evaluations/")
    assert 0.8 < board["experts"]["regions"]["dice"] < 1
    assert team.send("GET", f"evaluations/{exact['id']}/against/{rough['id']}/")["dice"]["difference"] > 0
    for path in ("releases/1/leaderboard/", f"evaluations/{rough['id']}/"):
        page = team.get(lab.url + path).text
        assert (f"{rough['regions']['dice']:.3f}" in page, "NME" in page) == (True, scheme == MIXED)
    assert 'class="drawn"' in page
    assert 'class="region' in team.get(f"{lab.url}exports/preview/?augment=1").text
    lab.run("import", paths=[str(lab.export("masks"))], model="stored")
    assert lab.run("evaluate", model="stored")["regions"]["iou"] == 1
