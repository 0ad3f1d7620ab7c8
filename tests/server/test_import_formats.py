"""Files of other tools, and Acumark's own exports, through a whole import."""

import base64
import io
import os
import zipfile

import cv2
import numpy as np
import pytest
from PIL import Image

from acumark import images
from acumark.errors import Refusal
from annotate.models import Annotation, Prediction
from projects import storage
from tests import foreign
from tests.foreign import HAND, KINDS, moved, rows
from tests.pictures import encoded, jpeg, picture, stored_turned
from tests.server.imported import causes, counts, stored
from tests.server.lab import table

pytestmark = pytest.mark.once("sqlite")


def rounded(lab):
    return {key: np.round(points, 4).tolist() for key, points in stored(lab).items()}


@pytest.mark.parametrize("kind", KINDS)
def test_two_targets_go_in_once_in_the_schemes_order(lab, kind):
    first, second = {"TE5": HAND["TE5"], "LI4": HAND["LI4"]}, moved(HAND, 100)
    files = {"a.jpg": jpeg(1)} | foreign.files(kind, first, second, names=("TE5", "LI4", "TE3"))
    assert counts(lab.add(files, rater="wang")) == (1, 2, 0, 0)
    assert counts(lab.add(files, rater="wang")) == (0, 0, 0, 0)
    assert [points for _key, points in sorted(rounded(lab).items())] == [rows(first), rows(second)]
    for target, hand in zip(lab.project.targets.order_by("pk"), (first, second), strict=True):
        x, y, width, height = target.box
        assert all(x < px < x + width and y < py < y + height for px, py in hand.values())


@pytest.mark.parametrize("write", [foreign.coco, foreign.labelme, foreign.cvat, foreign.label_studio])
def test_labels_for_another_size_are_reported_and_not_stored(lab, write):
    result = lab.add({"a.jpg": stored_turned(picture(1), 6), "labels": write(HAND, size=(150, 200))})
    ((file, _row, cause),) = causes(result)
    assert (file, stored(lab)) == ("labels", {})
    assert all(part in cause for part in ("150 × 200", "200 × 150", "EXIF"))


@pytest.mark.parametrize("export_format", ["coco", "yolo"])
def test_a_marked_pixel_keeps_its_point_in_every_orientation(lab, new_lab, export_format):
    marked, files = Image.new("RGB", (200, 150)), {}
    marked.paste("white", (16, 24, 24, 32))
    for orientation in range(1, 9):
        marked.putpixel((100, orientation * 8), (90, 90, 90))  # eight different pictures
        files[f"{orientation}.jpg"] = stored_turned(marked, orientation)
        files[f"{orientation}.json"] = foreign.labelme({"LI4": (20, 28)}, image=f"{orientation}.jpg")
    lab.add(files)
    exported, other = lab.export(export_format, source="annotations"), new_lab()
    other.run("import", paths=[str(exported)])
    found = stored(other)
    assert len(found) == 8
    for (name, *_rest), points in found.items():
        for pixels in (np.asarray(Image.open(exported / name)), cv2.imread(str(exported / name))):
            ys, xs = np.nonzero(pixels[..., 0] > 128)
            assert points[0][:2] == pytest.approx([xs.mean() + 0.5, ys.mean() + 0.5], abs=0.1)


def test_a_file_past_the_limit_is_refused_unread(lab):
    folder = lab.new_folder({"a.jpg": b"", "a.json": b""})
    for file in folder.iterdir():
        os.truncate(file, 257 * 2**20)
    assert ["256 MB" in cause for *_place, cause in causes(lab.run("import", paths=[str(folder)]))] == [
        True,
        True,
    ]


def test_shapes_that_are_not_points_are_one_line_for_each_kind(lab):
    shapes = '<polygon label="x" points="1,1;2,2;1,2"/>' * 300 + '<tag label="y"/>'
    result = lab.add({"a.jpg": jpeg(1), "c.xml": foreign.cvat(HAND, shapes=shapes)})
    polygons, tags = (cause for _file, _row, cause in causes(result))
    assert ("polygon" in polygons, polygons.endswith("(×300)"), "tag" in tags) == (True, True, True)


def test_label_studio_predictions_stay_apart(lab):
    predictions = [{"model_version": "net", "result": foreign.results(moved(HAND, 3))}]
    files = {"a.jpg": jpeg(1), "l.json": foreign.label_studio(HAND, predictions=predictions)}
    assert counts(lab.add(files)) == (1, 1, 1, 0)
    assert counts(lab.add(files)) == (0, 0, 0, 0)
    assert (lab.project.targets.get().rater_count, Prediction.objects.get().predictor.name) == (1, "net")


def test_the_first_file_gives_the_scheme_its_order_lines_and_pairs(new_lab):
    lab = new_lab(None)
    names, hand = ("C", "A", "B", "unused"), dict(zip("ABC", HAND.values(), strict=True))
    lab.add({"a.jpg": jpeg(1), "c.json": foreign.coco(hand, names=names, skeleton=[[1, 3]])})
    assert (lab.project.scheme.names, lab.project.scheme.lines) == (names, (("C", "B"),))
    lab = new_lab(None)
    lab.add(
        {"a.jpg": jpeg(1), "a.txt": foreign.yolo(HAND), "d.yaml": "kpt_shape: [3, 3]\nflip_idx: [0, 2, 1]"}
    )
    assert (lab.project.scheme.names, lab.project.scheme.mirror_order) == (("kp1", "kp2", "kp3"), (0, 2, 1))


def test_yolo_labels_follow_their_own_folder_and_the_schemes_order(lab):
    files = {"d.yaml": "kpt_shape: [3, 3]", "images/train/1.jpg": jpeg(1), "images/val/1.png": jpeg(2)}
    files |= {
        f"labels/{part}/1.txt": foreign.yolo(moved(HAND, at))
        for at, part in enumerate(("train", "val", "test"))
    }
    result = lab.add(files | {"labels/train/background.txt": ""})
    assert [file for file, _row, _cause in causes(result)] == ["labels/test/1.txt"]
    assert {key[0]: points for key, points in rounded(lab).items()} == {
        "images/train/1.jpg": rows(HAND),
        "images/val/1.png": rows(moved(HAND, 1)),
    }


def test_a_labelme_path_is_matched_and_never_opened(lab):
    (lab.folder / "outside.jpg").write_bytes(jpeg(9))
    files = {
        "p1/photos/1.jpg": jpeg(1),
        "p1/labels/1.json": foreign.labelme(HAND, image="..\\photos\\1.jpg"),
        "p2/labels/1.json": foreign.labelme(moved(HAND, 5), image="..\\photos\\1.jpg"),
        "2.jpg": jpeg(2),
        "far.json": foreign.labelme(HAND, image="D:\\old laptop\\2.jpg"),
        "out.json": foreign.labelme(HAND, image="../outside.jpg"),
    }
    result = lab.add(files)
    assert [file for file, _row, _cause in causes(result)] == ["out.json", "p2/labels/1.json"]
    assert result["images"] == 2
    assert {key[0]: points for key, points in stored(lab).items()} == {
        "p1/photos/1.jpg": rows(HAND),
        "2.jpg": rows(HAND),
    }


@pytest.mark.parametrize(
    ("earlier", "beside", "total"), [(None, None, 1), (None, 1, 1), (1, None, 1), (2, None, 2)]
)
def test_an_embedded_image_is_stored_unless_the_photo_is_there(lab, earlier, beside, total):
    if earlier:
        lab.add({"a.jpg": jpeg(earlier)})
    files = {"a.json": foreign.labelme(HAND, imageData=base64.b64encode(jpeg(1, quality=60)).decode())}
    for added in (1, 0):
        result = lab.add(files | ({"a.jpg": jpeg(beside)} if beside else {}))
        assert (result["annotations"], result["skipped"], lab.project.images.count()) == (added, [], total)
    annotated = storage.read(Annotation.objects.get().target.image.path)
    assert annotated == (jpeg(1) if 1 in (earlier, beside) else jpeg(1, quality=60))


def test_embedded_images_that_share_a_name_stay_apart(lab):
    files = {"elsewhere/a.jpg": jpeg(3)}
    for seed in (1, 2, 3):
        data = base64.b64encode(jpeg(seed, quality=60)).decode()
        files[f"{seed}/one.json" if seed == 3 else f"x/{seed}.json"] = foreign.labelme(
            moved(HAND, seed), imageData=data
        )
    assert (counts(lab.add(files)), counts(lab.add(files))) == ((3, 3, 0, 0), (0, 0, 0, 0))
    found = {key[0]: points[0][0] for key, points in stored(lab).items()}
    assert found == {"x/1.jpg": 21, "x/2.jpg": 22, "elsewhere/a.jpg": 23}


def test_a_name_that_fits_only_another_entrys_image_is_not_used(lab):
    lines = [("a/1.jpg", "LI4", 1, 2), ("b/1.jpg", "TE3", 3, 4)]
    result = lab.add({"1.jpg": jpeg(1), "p.csv": table("image,point,x,y", lines)})
    assert (["could mean" in cause for *_place, cause in causes(result)], stored(lab)) == ([True, True], {})


def test_a_deeplabcut_project(new_lab):
    lab, files = new_lab(None), {"config.yaml": "scorer: wang\nbodyparts: [LI4]\nskeleton:\n- [LI4, TE5]\n"}
    for at, day in enumerate(("one", "two")):
        text = foreign.deeplabcut(moved(HAND, at), scorer="wang").replace("/day/", f"\\{day}\\")
        folder = f"labeled-data/{day}"
        files |= {f"{folder}/a.jpg": jpeg(at), f"{folder}/CollectedData_wang.csv": text}
        files[f"{folder}/CollectedData_wang.h5"] = b"\x89HDF\0\0\0\0"
    assert counts(lab.add(files)) == (2, 2, 0, 0)
    assert stored(lab)["labeled-data/two/a.jpg", "1", "wang"] == rows(moved(HAND, 1))
    assert lab.project.scheme.lines == (("LI4", "TE5"),)


def everything(lab, fields):
    """Each annotation, with its image told by the pixels."""
    annotations = Annotation.objects.filter(target__project=lab.project)
    return sorted(
        (
            images.decode(storage.read(row.target.image.path)).picture.tobytes(),
            np.nan_to_num(row.array(lab.project.scheme)).round(4).tolist(),
            annotations.values_list(*fields).get(pk=row.pk),
        )
        for row in annotations
    )


@pytest.mark.parametrize("export_format", ["coco", "csv", "yolo"])
def test_an_export_imports_back(new_lab, export_format):
    scheme = {"points": ["GV14", "BL13_L", "BL13_R"], "lines": [["GV14", "BL13_L"]]}
    lab, other = new_lab(scheme, mm_per_px=0.5), new_lab(None)
    names = ["a/001.jpg", "b/001.jpg", "x.jpg", "x.png", "合谷.jpg"]
    authors = [("wang", 1), ("wang", 2), ("li", 1)][: 1 if export_format == "yolo" else 3]
    lines = [
        (
            name,
            f"S{at}",
            target,
            rater,
            round_,
            point,
            x + 20 * flag + at + len(rater) / 3,
            30 * flag + round_,
            flag,
        )
        for at, name in enumerate(names)
        for target, x in (("near", 10), ("far", 110))
        for rater, round_ in authors
        for flag, point in enumerate(scheme["points"])
    ]
    points = table("image,subject,target,rater,round,point,x,y,visibility", lines)
    lab.add({name: jpeg(at) for at, name in enumerate(names)} | {"p.csv": points})
    exported = str(lab.export(export_format, source="annotations"))
    assert counts(other.run("import", paths=[exported])) == (5, 10 * len(authors), 0, 0)
    assert counts(other.run("import", paths=[exported])) == (0, 0, 0, 0)
    named = ["target__label", "target__image__subject__code", "rater__name", "round"]
    kept = {"coco": [*named, "target__box"], "csv": named, "yolo": ["target__box"]}[export_format]
    assert everything(other, kept) == everything(lab, kept)
    assert other.project.scheme.mirror_order == (0, 2, 1)
    if export_format == "coco":
        assert other.project.scheme.lines == lab.project.scheme.lines
        assert other.project.images.first().mm_per_px == (0.5, 0.5)


@pytest.mark.parametrize("export_format", ["coco", "yolo"])
def test_heic_exports_as_jpeg_and_answers_to_that_name(lab, export_format):
    files = {"a.HEIC": encoded(picture(1), "HEIF"), "a.jpg": jpeg(2), "scan": encoded(picture(3), "PNG")}
    lab.add(files | {"p.csv": table("image,point,x,y", [(name, "LI4", 1, 2) for name in files])})
    exported = list((lab.export(export_format, source="annotations") / "images").rglob("*.*"))
    assert sorted((path.suffix, Image.open(path).format) for path in exported) == [
        (".jpg", "JPEG"),
        (".jpg", "JPEG"),
        (".png", "PNG"),
    ]
    assert {cv2.imread(str(path)).shape for path in exported} == {(150, 200, 3)}
    lab.add({"p.csv": "image,point,x,y\na.HEIC.jpg,LI4,1,2"}, model="net")
    assert Prediction.objects.get().target.image.name == "a.HEIC"


def test_a_video_in_a_zip_gives_numbered_frames_of_one_subject(lab):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("day/clip.mp4", foreign.video(lab.folder / "v.mp4"))
    files = {"all": buffer.getvalue(), "bad.mp4": b"no video"}
    assert counts(lab.add(files, fps=0)) == (0, 0, 0, 2)
    assert counts(lab.add(files)) == (3, 0, 0, 1)
    assert counts(lab.add(files | {"s.csv": "image,subject\nclip.mp4,P1"}, fps=2)) == (2, 0, 0, 1)
    assert list(lab.project.images.order_by("frame").values_list("name", "frame", "subject__code")) == [
        (f"day/clip_frame{number:06d}.jpg", number, "P1") for number in range(0, 25, 5)
    ]


@pytest.mark.parametrize(("subjects", "view"), [("folder", {}), ("*/{subject}_{view}", {"view": "palm"})])
def test_subjects_from_paths(lab, subjects, view):
    files = {"P1/P1_palm.jpg": jpeg(1), "P2/P2_back.jpg": jpeg(2), "x.jpg": jpeg(3), "y.jpg": jpeg(4)}
    result = lab.add(files | {"s.csv": "image,subject\nP2_back.jpg,Q"}, subjects=subjects)
    assert [(file, "like this: 2" in cause) for file, _row, cause in causes(result)] == [("x.jpg", True)]
    found = lab.project.images.order_by("name")
    assert (list(found.values_list("subject__code", flat=True)), found[0].attributes) == (
        ["P1", "Q", None, None],
        view,
    )


def test_a_zip_that_unpacks_too_far_is_refused_unread(lab):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("a.jpg", jpeg(1))
        archive.filelist[0].file_size = 2**31 - 1
    assert "200 times its size" in causes(lab.add({"a.zip": buffer.getvalue()}))[0][2]


def test_a_bad_option_is_refused_before_anything_is_stored(lab):
    for options in ({"mapping": {"a": "XX9"}}, {"subjects": "(.*)"}, {"fps": -1}, {"facing": "side"}):
        with pytest.raises(Refusal):
            lab.add({"a.jpg": jpeg(1)}, **options)
    assert not lab.project.images.exists()
