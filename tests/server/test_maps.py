"""Depth and thermal maps from import to export, on a tilted plane and a field of known temperatures."""

import csv
import gzip
import io
import itertools
import json
import tarfile

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from datasets import freezing
from datasets.backups.making import make_backup
from datasets.backups.verifying import verify
from datasets.withdrawing.hiding import withdraw
from projects.jobs.progress import Progress
from projects.models import Companion
from tests import scenes
from tests.mutations import zipped
from tests.pictures import jpeg, picture, stored_turned
from tests.scenes import SIZE, camera_json, centikelvin, depth_png
from tests.server.lab import table

NAMES = ("ST2_L", "ST2_R", "GV26")
PLACES = np.array([[-60, -40], [55, -35], [5, 50]])
SHIFTS = {"a": (0, 0), "b": (3, 4)}
"""Along the plane, so that the two raters are 5 mm apart."""
KELVIN = json.dumps({"unit": "K", "scale": 0.01})
DEPTH = depth_png()


def points(images, shifts):
    rows = [
        (image, rater, name, *xy)
        for image in images
        for rater, shift in shifts.items()
        for name, xy in zip(NAMES, scenes.seen(scenes.on_plane(PLACES + shift)), strict=True)
    ]
    return table("image,rater,point,x,y", rows)


def rows_of(folder):
    return list(csv.DictReader((folder / "points.csv").read_text().splitlines()))


def positions(rows):
    return np.array([[float(row[f"{axis}_mm"]) for axis in "xyz"] for row in rows])


def layers(lab):
    return dict(lab.project.images.values_list("name", "layers"))


def causes(result):
    return {skip["file"]: skip["cause"] for skip in result["skipped"]}


@pytest.fixture
def scanned(new_lab):
    """One photo with both maps, one whose depth has a hole under GV26, and a plain one."""
    lab, holed = new_lab(NAMES, raters=2, keep_learning=False), scenes.plane()
    x, y = scenes.seen(scenes.on_plane(PLACES))[2].astype(int)
    holed[y - 5 : y + 6, x - 5 : x + 6] = 0
    photos = {f"color/{name}.jpg": jpeg(at) for at, name in enumerate(("whole", "holed", "plain"))}
    lab.files = photos | {
        "depth/whole.png": DEPTH,
        "depth/holed.png": depth_png(holed),
        "camera.json": camera_json(),
    }
    lab.files |= {"thermal/whole.tif": centikelvin(scenes.temperatures((80, 60))), "thermal.json": KELVIN}
    result = lab.add(lab.files | {"points.csv": points(photos, SHIFTS)}, subjects="{subject}.jpg")
    assert (result["images"], result["skipped"]) == (3, [])
    assert result["maps"] == {"depth": 2, "thermal": 1, "waiting": 0, "sent": ["depth", "thermal"]}
    return lab


def test_distances_and_temperatures_are_right_through_agreement_and_export(scanned):
    report = scanned.run("agreement")
    in_3d = report["in_3d"]
    assert report["unit"] == "px" and report["inter"]["count"] == 9
    assert (in_3d["unit"], in_3d["targets"], in_3d["inter"]["count"], in_3d["on_holes"]) == ("mm", 2, 5, 2)
    assert [each["inter"]["mean"] for each in in_3d["points"].values()] == pytest.approx([5] * 3, abs=0.5)
    manager = scanned.member("manager")
    assert b"In 3D" in manager.get(f"{scanned.url}agreement/").content
    assert b"in_3d.inter.mean" in manager.get(f"{scanned.api}agreement/figures.csv").content

    rows = rows_of(scanned.export("csv", source="annotations"))
    whole = [row for row in rows if "whole" in row["image"]]
    truth = scenes.on_plane(np.vstack([PLACES + shift for shift in SHIFTS.values()]))
    found = positions(whole)
    assert np.abs(found - truth).max() < 0.5
    for a, b in itertools.combinations(range(6), 2):
        assert np.linalg.norm(found[a] - found[b]) == pytest.approx(
            np.linalg.norm(truth[a] - truth[b]), abs=0.5
        )
    warm = scenes.warmth(*scenes.seen(truth).T)
    assert [float(row["temperature_c"]) for row in whole] == pytest.approx(warm, abs=0.006)
    assert [float(row["left_minus_right_c"]) for row in whole[:2]] == pytest.approx(
        [warm[0] - warm[1]] * 2, abs=0.011
    )
    assert whole[2]["left_minus_right_c"] == ""
    without = {(row["image"], row["point"]) for row in rows if row["x_mm"] == row["z_mm"] == ""}
    assert without == {("color/holed.jpg", "GV26"), *(("color/plain.jpg", name) for name in NAMES)}


def test_a_release_keeps_its_maps_and_an_export_fits_its_own_images(scanned, new_lab):
    first = scanned.run("release", split="100/0/0")
    folder = scanned.export(crop=True, resize=100, augment=1)
    coco = json.loads((folder / "annotations/train.json").read_text())
    images = {image["id"]: image for image in coco["images"]}
    truth, checked = scenes.on_plane(np.add(PLACES, (1.5, 2))), 0
    for entry in coco["annotations"]:
        image = images[entry["image_id"]]
        if "copy" in image["file_name"] or "plain" in image["file_name"]:
            assert not {"depth", "thermal"} & set(image) and not {"keypoints_3d", "temperature_c"} & set(
                entry
            )
        elif "holed" in image["file_name"]:
            assert entry["keypoints_3d"][2] is None
        else:
            assert np.abs(entry["keypoints_3d"] - truth).max() < 0.5
            camera, (x, y) = image["depth"]["camera"], np.reshape(entry["keypoints"], (3, 3)).T[:2]
            assert x - 0.5 == pytest.approx(truth[:, 0] / truth[:, 2] * camera["fx"] + camera["cx"], abs=0.05)
            assert y - 0.5 == pytest.approx(truth[:, 1] / truth[:, 2] * camera["fy"] + camera["cy"], abs=0.05)
            for kind, expected, within in (
                ("depth", truth[:, 2], 2.5),
                ("thermal", entry["temperature_c"], 0.06),
            ):
                values = np.asarray(Image.open(folder / image[kind]["file_name"]))
                assert values.shape == (image["height"], image["width"])
                assert values[y.astype(int), x.astype(int)] == pytest.approx(expected, abs=within)
            checked += 1
    assert checked == 1

    before = scanned.export("csv")
    assert scanned.add(scanned.files)["maps"]["depth"] == 0
    assert scanned.add(scanned.files | {"camera.json": camera_json(fx=300)})["maps"]["depth"] == 2
    assert rows_of(scanned.export("csv")) == rows_of(before)
    assert scanned.run("release", split="100/0/0")["checksum"] != first["checksum"]
    assert all(freezing.recomputed_checksum(each) == each.checksum for each in scanned.project.releases.all())

    again = new_lab(NAMES, raters=1)
    assert again.run("import", paths=[str(before)], rater="a")["skipped"] == []
    columns = ("x_mm", "y_mm", "z_mm", "temperature_c")
    first_rows, second_rows = (
        sorted([row[name] for name in columns] for row in rows_of(each))
        for each in (before, again.export("csv", source="annotations"))
    )
    assert first_rows == second_rows


def test_a_model_is_scored_in_3d_and_gains_nothing_by_a_hole(scanned, tmp_path):
    scanned.run("release", split="0/0/100")
    lines = points(["whole.jpg", "holed.jpg", "plain.jpg"], {"": (1.5, 9)}).splitlines()
    lines[4] = "holed.jpg,,ST2_L,{},{}".format(*scenes.seen(scenes.on_plane(PLACES))[2])
    (tmp_path / "p.csv").write_text("\n".join(lines))
    result = scanned.run("evaluate", file=str(tmp_path / "p.csv"))
    in_3d = result["in_3d"]
    assert (result["count"], result["missing"], result["mm"]) == (9, 0, None)
    assert (in_3d["count"], in_3d["missing"], in_3d["within_5"], in_3d["within_10"]) == (5, 1, 0, 0.8)
    assert in_3d["mean_error"] == pytest.approx(7, abs=0.5)
    assert result["points"]["ST2_R"]["in_3d"]["count"] == 2


@pytest.mark.parametrize("form", ["table", "table with pixels", "coco"])
def test_a_models_own_positions_are_scored(scanned, tmp_path, form):
    scanned.run("release", split="0/0/100")
    truth = scenes.on_plane(np.add(PLACES, (1.5, 2)))
    own = truth * (1 + 7 / np.linalg.norm(truth, axis=1, keepdims=True))  # too deep: no pixel shows that
    given = {"whole.jpg": own, "holed.jpg": own / 1000, "plain.jpg": own}
    pixels = scenes.seen(truth) if "pixels" in form else np.empty((3, 0))
    rows = [
        (image, name, *position, *xy)
        for image, its in given.items()
        for name, position, xy in zip(NAMES, its, pixels, strict=True)
    ]
    text = table("image,point,x_mm,y_mm,Z (mm)" + ",x,y" * ("pixels" in form), rows)
    if form == "coco":
        text = json.dumps(
            [{"file_name": image, "keypoints_3d": its.tolist()} for image, its in given.items()]
        )
    (file := tmp_path / ("p.json" if form == "coco" else "p.csv")).write_text(text)
    result = scanned.run("evaluate", file=str(file))
    assert result["in_3d"]["mean_error"] == pytest.approx(7, abs=0.5) and result["mean_error"] < 0.05
    assert (result["in_3d"]["missing"], result["missing"]) == (2, 3 if "pixels" in form else 6)
    skipped = str(result["skipped"])
    assert "Give millimetres" in skipped and ("need x and y" in skipped) != ("pixels" in form)
    assert "own position" in str(result["notes"])


def test_an_expert_gets_the_values_blind_and_a_withdrawal_takes_them(scanned):
    scanned.project.targets.update(wanted_raters=3)
    expert = scanned.member()
    _holed, plain, whole = expert.tasks(3)
    assert "layers" not in plain and [layer["kind"] for layer in whole["layers"]] == ["depth", "thermal"]
    url = whole["layers"][0]["url"]
    answer = expert.get(url, headers={"Accept-Encoding": "gzip"})
    head, planes = gzip.decompress(answer.content).split(b"\n", 1)
    low, high = np.frombuffer(planes, np.uint8).reshape(2, 150, 200).astype(int)
    assert (low + 256 * high == scenes.plane().round()).all() and b"whole" not in head
    assert scanned.member().get(url).status_code == 404

    scanned.add({"late_depth.png": depth_png(scenes.plane() + 9)})
    theirs = [*Companion.objects.filter(image__name="color/whole.jpg"), *scanned.project.waiting_maps.all()]
    kept = Companion.objects.get(image__name="color/holed.jpg")
    subject = scanned.project.images.get(name="color/whole.jpg").subject
    withdraw(subject, subject.code)
    scanned.work_off()
    assert len(theirs) == 3 and not any(default_storage.exists(row.file) for row in theirs)
    assert {"depth/whole.png", "thermal/whole.tif"} < set(causes(scanned.add(scanned.files)))
    assert not scanned.project.waiting_maps.exists() and len(layers(scanned)) == 2
    default_storage.delete(kept.file)
    assert kept.file in str(verify(Progress()))


def test_maps_and_intrinsics_arrive_in_any_order(new_lab):
    lab = new_lab(NAMES, raters=1)
    early = lab.add({"A_Depth.PNG": depth_png(unit=0.25)})
    assert early["images"] == 0 and "No photo has this" in causes(early)["A_Depth.PNG"]
    result = lab.add(
        {"a_color.jpg": stored_turned(picture(1).transpose(Image.Transpose.ROTATE_270), 6), "b.jpg": jpeg(2)}
    )
    assert "no intrinsics" in causes(result)["A_Depth.PNG"] and not lab.project.waiting_maps.exists()
    assert lab.add({"b.depth.png": DEPTH}, intrinsics="260,255,103.2,71.6", depth_unit="mm")["skipped"] == []
    assert lab.add({"camera.json": camera_json(depth_scale=0.00025)})["maps"]["depth"] == 1
    flat = scenes.seen(truth := scenes.on_plane(PLACES))
    rows = [("a_color.jpg", name, SIZE[1] - y, x) for name, (x, y) in zip(NAMES, flat, strict=True)]
    lab.add({"p.csv": table("image,point,x,y", rows), "q.csv": points(["b.jpg"], {"a": 0})}, rater="a")
    turned = np.column_stack([-truth[:, 1], truth[:, 0], truth[:, 2]])
    assert (
        np.abs(positions(rows_of(lab.export("csv", source="annotations"))) - np.vstack([turned, truth])).max()
        < 0.5
    )
    assert "To replace it" in causes(lab.add({"b_depth.png": depth_png(unit=2)}))["b_depth.png"]
    assert "depth unit" in causes(lab.add({"camera.json": camera_json(depth_unit="m")}))["a_color.jpg"]


def test_a_thermal_image_becomes_the_map_of_a_photo_that_comes_later(new_lab):
    lab = new_lab(NAMES, raters=1, keep_learning=False)
    early = {f"{name}_thermal.tif": centikelvin(scenes.temperatures() + at) for at, name in enumerate("abc")}
    lab.add(early | {"thermal.json": KELVIN, "p.csv": points(["b_thermal.tif"], {"a": 0})})
    rows = [("a.jpg", name, SIZE[1] - 20, 150) for name in NAMES]
    photos = {"a.jpg": stored_turned(picture(1).transpose(Image.Transpose.ROTATE_270), 6), "b.jpg": jpeg(2)}
    folder = [str(lab.new_folder(photos | {"p.csv": table("image,point,x,y", rows)}))]
    preview = lab.run("preview", paths=folder)
    assert not lab.project.images.filter(excluded=True).exists()
    result = lab.run("import", paths=folder, rater="a", subjects="{subject}.jpg")
    assert (
        preview["maps"]
        == result["maps"]
        == {"depth": 0, "thermal": 2, "waiting": 0, "excluded": 1, "sent": []}
    )
    assert list(causes(result)) == ["b_thermal.tif"]  # it was annotated, so it stays
    assert [image.name for image in lab.project.images.filter(excluded=True)] == ["a_thermal.tif"]
    first = next(row for row in rows_of(lab.export("csv", source="annotations")) if row["image"] == "a.jpg")
    assert float(first["temperature_c"]) == pytest.approx(scenes.warmth(150, 20), abs=0.006)
    assert "maps" not in lab.add(photos | {"d.jpg": jpeg(3)})

    withdraw(subject := lab.project.images.get(name="a.jpg").subject, subject.code)
    lab.work_off()
    assert set(layers(lab)) == {"b.jpg", "b_thermal.tif", "c_thermal.tif", "d.jpg"}


def test_a_map_from_a_folder_of_another_name_is_pointed_out(new_lab):
    lab = new_lab(NAMES)
    lab.add({"first/face.jpg": jpeg(1), "first/hand.jpg": jpeg(2)})
    folder = lab.new_folder({"second/face_depth.png": DEPTH, "first/hand_depth.png": DEPTH})
    lab.run("import", paths=[str(lab.new_folder({"third/ear.jpg": jpeg(3)}) / "third")])
    (folder / "second/ear_depth.png").write_bytes(DEPTH)
    result = lab.run("import", paths=[str(folder / "second"), str(folder / "first")])
    assert result["doubtful"] == [{"file": "second/ear_depth.png", "image": "third/ear.jpg"}]
    assert (result["maps"]["depth"], result["maps"]["waiting"]) == (2, 1)


def test_a_backup_holds_every_map_that_a_release_or_an_import_may_need(scanned, tmp_path):
    scanned.run("release", split="100/0/0")
    scanned.add(scanned.files | {"depth/whole.png": depth_png(scenes.plane() + 1), "late_depth.png": DEPTH})
    rows = [*Companion.objects.all(), *scanned.project.waiting_maps.all()]
    make_backup(tmp_path / "b.tar", Progress())
    with tarfile.open(tmp_path / "b.tar") as backup:
        assert len(rows) == 5 and {f"files/{row.file}" for row in rows} < set(backup.getnames())


def test_what_is_a_map_and_whose_calibration_holds(new_lab):
    lab, grey = new_lab(NAMES), lambda seed: depth_png(scenes.plane() + seed)
    files = {
        f"{name}.jpg": jpeg(at) for at, name in enumerate(("p1/x", "p1/y", "p2/x", "depth/photo", "wide"))
    }
    files |= {f"{name}_depth.png": grey(at) for at, name in enumerate(("p1/x", "p1/y", "p2/x"))}
    files |= {
        "camera.json": camera_json(fx=201),
        "p1/calib/c.json": camera_json(fx=202),
        "p1/depth/intrinsics.json": camera_json(fx=300),
        "thermal_camera.json": camera_json(fx=301),
        "p1/y.json": camera_json(fx=203),
    }
    files |= {
        "xray.png": grey(3),
        "depth study/scan.png": grey(4),
        "x_ir.png": grey(5),
        "plain.tif": centikelvin(),
    }
    refused = {
        "wide_depth.png": depth_png(scenes.plane()[:100]),
        "p2/x_Depth.jpg": jpeg(9),
        "alone_depth.png": scenes.saved(np.zeros((150, 200, 3), np.uint8)),
        "cut_depth.png": DEPTH[:200],
        "t_thermal.tif": centikelvin(scenes.temperatures() + 1),
    }
    folder = str(
        lab.new_folder(
            {
                "all.zip": zipped(
                    {k: v.encode() if isinstance(v, str) else v for k, v in (files | refused).items()}
                )
            }
        )
    )
    preview, result = lab.run("preview", paths=[folder]), lab.run("import", paths=[folder])
    assert set(causes(result)) == set(refused)
    assert [preview[key] for key in ("images", "maps", "skipped")] == [
        result[key] for key in ("images", "maps", "skipped")
    ]
    plain = {"depth/photo.jpg", "wide.jpg", "xray.png", "depth study/scan.png", "x_ir.png", "plain.tif"}
    assert {name for name, kinds in layers(lab).items() if not kinds} == plain
    focal = {row.image.name: row.facts["camera"]["fx"] for row in Companion.objects.all()}
    assert focal == {"p1/x.jpg": 202, "p1/y.jpg": 203, "p2/x.jpg": 201}


def test_an_uploaded_thermal_image_is_asked_for_its_scale_and_compares_two_hands(new_lab):
    lab = new_lab(("LI4",), raters=1)
    manager, file = lab.member("manager"), SimpleUploadedFile("hands_thermal.tif", centikelvin())
    job = manager.finish(manager.post(lab.api + "imports/", {"files": file, "preview": True}).json())
    page = f"{lab.url}jobs/{job['id']}/preview/"
    assert all(text in manager.get(page).content for text in (b"stated scale", b'name="thermal_scale"'))
    manager.post(page, {"import": "", "thermal_unit": "K", "thermal_scale": "0.01", "thermal_offset": ""})
    lab.work_off()
    assert layers(lab) == {"hands_thermal.tif": "thermal"}
    rows = [("hands_thermal.tif", side, side, "LI4", x, 70) for side, x in (("left", 150), ("right", 50))]
    lab.add({"p.csv": table("image,target,side,point,x,y", rows)}, rater="a")
    folder = lab.export("csv", source="annotations")
    found = [[float(row[key]) for key in ("temperature_c", "left_minus_right_c")] for row in rows_of(folder)]
    assert np.array(sorted(found)) == pytest.approx(np.array([[31.7, 2], [33.7, 2]]), abs=0.011)
    values = np.asarray(Image.open(io.BytesIO((folder / "thermal/hands_thermal.tif.tif").read_bytes())))
    assert values == pytest.approx(scenes.temperatures(), abs=0.006)

    other = {"hands_thermal.tif": centikelvin(scenes.temperatures() + 1), "thermal.json": KELVIN}
    assert lab.add(other)["images"] == 1  # another day's file of the same name is no map of the first
