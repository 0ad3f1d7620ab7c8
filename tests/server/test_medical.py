"""DICOM from the import to the exports."""

import io
import json
import logging

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from PIL import Image as Picture
from pydicom import uid

from datasets.backups.verifying import verify
from projects.jobs.progress import Progress
from tests.mutations import zipped
from tests.pictures import jpeg
from tests.scans import SAMPLES, anatomy, as_pydicom_renders, axial, dataset, dicom, item, written
from tests.server.lab import marks, table
from tests.server.routes import urls
from tests.server.test_withdrawal import in_files, in_tables

HEADER = "image,rater,point,x,y"
CINE = np.stack([anatomy(seed) for seed in (0, 0, 1)])


def names(lab, **lookup):
    return list(lab.project.images.filter(**lookup).order_by("pk").values_list("name", flat=True))


def points(*images, rater="a", shift=0):
    return [(image, rater, mark["name"], mark["x"], mark["y"]) for image in images for mark in marks(shift)]


def test_the_shared_files_are_exported_as_pydicom_renders_them(new_lab, shared_data):
    lab, files = new_lab(raters=1), sorted(shared_data.glob("formats/dicom/*.dcm"))
    rows = [(path.name, "a", "LI4", 20, 30) for path in files]
    result = lab.add({path.name: path.read_bytes() for path in files} | {"p.csv": table(HEADER, rows)})
    assert (result["images"], result["annotations"], result["skipped"]) == (len(files), len(files), [])
    lab.run("release")
    folder = lab.export("csv")
    for path in files:
        exported = np.asarray(Picture.open(folder / f"images/{path.name}.png"))
        assert np.abs(exported - as_pydicom_renders(path.read_bytes())).max() <= 1
    assert lab.project.images.get(name="examples_palette.dcm").mm_per_px == pytest.approx(
        (0.26229, 0.26229), 1e-4
    )


def test_a_series_is_in_order_under_one_subject_and_has_no_copies(lab):
    heights = {"IM1": 5, "IM10.tif": -5, "IM2.ima": 0, "IM3.txt": 10}
    files = {f"a/{name}": dicom(z + 5, InstanceNumber=1, **axial(z)) for name, z in heights.items()}
    files |= {
        "b.zip": zipped({"1": dicom(30, PatientID="B"), "2": dicom(31, PatientID="b ", InstanceNumber=2)})
    }
    files |= {"DICOMDIR": (SAMPLES / "dicomdirtests/DICOMDIR").read_bytes(), "photo.dcm": jpeg(1)}
    files |= {"report": (SAMPLES / "reportsi.dcm").read_bytes()}
    preview = lab.run("preview", paths=[str(lab.new_folder(files))])
    result = lab.add(files)
    assert (preview["images"], result["images"], result["subjects"]) == (7, 7, 2)
    assert [(skip["file"], "no image" in skip["cause"]) for skip in result["skipped"]] == [("report", True)]
    assert names(lab, name__startswith="a/") == ["a/IM10.tif", "a/IM2.ima", "a/IM1", "a/IM3.txt"]
    assert sorted(subject.images.count() for subject in lab.project.subjects.all()) == [2, 4]
    assert lab.add(files)["images"] == 0 and lab.run("dedup")["groups"] == []

    lab.add({"anonymised": dicom(10, PatientID="C", InstanceNumber=1, **axial(5))})
    assert lab.run("dedup")["groups"] == [["a/IM1", "anonymised"]]
    assert verify(Progress())["faults"] == []


def test_a_subject_that_is_named_takes_the_patients_other_slices(lab):
    lab.add({"1.dcm": dicom(1), "2.dcm": dicom(2), "other.dcm": dicom(3, PatientID="B")})
    lab.add({"s.csv": "image,subject\n1,P7\n"})
    lab.add({"later.dcm": dicom(4)})
    assert names(lab, subject__code="P7") == ["1.dcm", "2.dcm", "later.dcm"]

    manager = lab.member("manager")
    person = lab.project.subjects.get(code="P7")
    manager.finish(manager.send("POST", f"subjects/{person.pk}/withdrawal/", 202, confirm="P7"))
    assert "withdrawn" in lab.add({"1.dcm": dicom(1)})["skipped"][0]["cause"]
    assert names(lab) == ["other.dcm"]


def test_tables_name_frames(lab):
    lab.add({"cine.dcm": dicom(CINE), "one.dcm": dicom(9), "photo.jpg": jpeg(1)})
    places = [
        ("cine.dcm", 2),
        ("cine_frame000000", ""),
        ("one.dcm", 0),
        ("photo.jpg", 7),
        ("cine", 3),
        ("cine", ""),
    ]
    rows = [(image, frame, "LI4", 20, 30) for image, frame in places]
    result = lab.add({"p.csv": table("image,frame,point,x,y", rows), "s.csv": "image,subject\ncine.dcm,P1\n"})
    assert ["several frames" in skip["cause"] for skip in result["skipped"]] == [True, True]
    annotated = {"cine_frame000000.dcm", "cine_frame000002.dcm", "one.dcm", "photo.jpg"}
    assert set(names(lab, targets__rater_count=1)) == annotated
    assert len(names(lab, subject__code="P1", frame__isnull=False)) == 3


def test_millimetres_differ_in_x_and_y(new_lab):
    lab = new_lab(raters=2)
    rows = [("ct.dcm", "a", "LI4", 20, 30), ("ct.dcm", "b", "LI4", 26, 32)]
    lab.add({"ct.dcm": dicom(PixelSpacing=[2, 0.5]), "p.csv": table(HEADER, rows)})
    report = lab.run("agreement")
    assert (report["unit"], report["inter"]["mean"]) == ("mm", pytest.approx(5))  # 3 across and 4 down
    lab.run("release", split="100/0/0")
    assert lab.coco("train")["images"][0]["mm_per_px"] == [0.5, 2]
    lab.add({"m.csv": table("image,point,x,y", [("ct.dcm.png", "LI4", 23 + 10, 31 + 6)])}, model="m")
    assert lab.run("evaluate", model="m", split="train")["mm"]["mean_error"] == pytest.approx(13)


def test_burned_in_text_is_held_back_until_a_manager_has_looked(new_lab, tmp_path, capsys):
    lab = new_lab(raters=2)
    files = {f"{n}.dcm": dicom(n, BurnedInAnnotation="YES") for n in range(3)}
    files |= {"plain.dcm": dicom(5), "us.dcm": dicom(6, Modality="US")}
    result = lab.add(files | {"p.csv": table(HEADER, points(*files))})
    assert (result["images"], result["held"], result["undeclared"]) == (5, 3, 1)
    manager, reviewer, ids = (
        lab.member("manager"),
        lab.member("reviewer"),
        dict(lab.project.images.values_list("name", "pk")),
    )

    def reach():
        exported = sorted(image["file_name"][:-8] for image in lab.coco(source="annotations")["images"])
        seen = sorted(image["name"][:-4] for image in reviewer.send("GET", "images/")["results"])
        assert exported == seen
        return seen

    assert reach() == ["plain", "us"]
    assert "until a manager has looked: 3" in manager.get(f"{lab.url}images/").text
    for path in ("full.jpg", "layers/medical/"):
        assert [
            each.get(f"{lab.api}images/{ids['0.dcm']}/{path}").status_code for each in (manager, reviewer)
        ] == [200, 404]
    manager.send("PATCH", f"images/{ids['0.dcm']}/", 400, excluded=False)
    assert manager.send("POST", "images/bulk/", action="include", all=True)["changed"] == 0
    expert = lab.member()
    tasks = expert.tasks(10)
    assert len(tasks) == 2

    assert len(manager.send("GET", "images/held/")["results"]) == 3
    assert manager.send("POST", "images/held/", decision="let-in", ids=[ids["0.dcm"]]) == {"changed": 1}
    manager.post(f"{lab.url}images/held/", {"decision": "exclude", "ids": [ids["1.dcm"]]})
    manager.post(f"{lab.url}images/held/?state=undeclared", {"decision": "hold"})
    for addresses in ([task["full_url"] for task in tasks], [task["layers"][0]["url"] for task in tasks]):
        assert sorted(expert.get(url).status_code == 200 for url in addresses) == [False, True]
    assert lab.add(files)["held"] == 0 and reach() == ["0", "plain"]

    capsys.readouterr()
    call_command("held", lab.project.slug, "--let-in", "us.dcm", "--save", str(tmp_path / "look"), "--json")
    assert json.loads(capsys.readouterr().out)["images"] == ["2.dcm"]
    assert [path.name for path in (tmp_path / "look").iterdir()] == ["2.dcm.png"]
    lab.add({"p.csv": table(HEADER, points(*files, rater="b"))})
    lab.run("release")
    assert sorted(lab.project.releases.get().items.values_list("name", flat=True)) == [
        "0.dcm",
        "plain.dcm",
        "us.dcm",
    ]
    assert lab.add({"more.dcm": dicom(7, Modality="US")}, hold_undeclared=True)["held"] == 1


@pytest.mark.parametrize("choice, held", [("hold", 2), ("queue", 0)])
def test_the_upload_page_asks_about_undeclared_ultrasound(lab, choice, held):
    manager = lab.member("manager")

    def upload(**files):
        files = [SimpleUploadedFile(f"{name}.dcm", data) for name, data in files.items()]
        return manager.finish(manager.post(lab.api + "imports/", {"files": files, "preview": True}).json())

    upload(ct=dicom(1), bad=dicom(2)[:900])
    job = upload(a=dicom(3, Modality="US"), b=dicom(4, Modality="US"))
    assert names(lab) == ["ct.dcm"]
    address = f"{lab.url}jobs/{job['id']}/preview/"
    assert 'value="hold" checked' in manager.get(address).text
    address = manager.post(address, {"undeclared": choice, "check": ""}).url
    lab.work_off()
    assert f'value="{choice}" checked' in manager.get(address).text
    manager.post(address, {"undeclared": choice, "import": ""})
    lab.work_off()
    assert (len(names(lab)), len(names(lab, excluded=True))) == (3, held)


def test_an_export_comes_back_as_the_same_images(new_lab):
    lab, other = new_lab(raters=1), new_lab(raters=1)
    files = {f"{n}.dcm": dicom(1, PatientID=n) for n in "AB"}  # equal pixels
    lab.add(files | {"p.csv": table(HEADER, points(*files))})
    lab.run("release")
    folder = [str(lab.export())]
    back, elsewhere = lab.run("import", paths=folder, model="m"), other.run("import", paths=folder, rater="a")
    assert (back["images"], back["predictions"], back["skipped"]) == (0, 2, [])
    assert (elsewhere["images"], elsewhere["annotations"], elsewhere["skipped"]) == (2, 2, [])


def test_a_project_of_photos_shows_nothing_of_this(lab):
    assert "held" not in lab.add({"a.jpg": jpeg(1)})
    assert "images/held" not in lab.member("manager").get(f"{lab.url}images/").text


NAME, SERIAL, BORN = "Qzxvkw", "7719283746", "19370219"


def planted(pixels, **tags):
    texts = ("PatientName", "InstitutionName", "SeriesDescription", "ImageComments", "ReferringPhysicianName")
    numbers = {"PatientID": SERIAL, "PatientBirthDate": BORN, "SeriesInstanceUID": f"2.25.{SERIAL}"}
    found = dataset(pixels, **dict.fromkeys(texts, NAME) | numbers | tags)
    found.private_block(0x0009, NAME, create=True).add_new(1, "LO", NAME)
    found.OtherPatientIDsSequence = [item(PatientID=NAME)]
    found.preamble = NAME.encode().ljust(128, b"\0")
    return written(found)


@pytest.mark.filterwarnings("ignore:Invalid value")
def test_a_planted_patient_is_found_nowhere(new_lab, caplog, recwarn):
    caplog.set_level(logging.DEBUG)
    lab, wanted = new_lab(raters=1), {sign: sign.encode() for sign in (NAME, NAME.upper(), SERIAL, BORN)}
    files = {"ct.dcm": planted(1), "cine": planted(CINE), "odd.png": planted(2, Modality=NAME.upper())}
    files["held.dcm"] = planted(3, BurnedInAnnotation=NAME.upper())
    files["bad.dcm"] = planted(4, NumberOfFrames=123456).replace(b"123456", NAME.encode())
    files["colour.dcm"] = planted(5, PhotometricInterpretation=NAME.upper())
    files["syntax.dcm"] = planted(6).replace(
        f"{uid.ExplicitVRLittleEndian}\0".encode(), f"2.25.{SERIAL}.1234".encode()
    )
    recwarn.clear()
    manager, expert, said = lab.member("manager"), lab.member(), []
    upload = [SimpleUploadedFile(name, data) for name, data in files.items()]
    job = manager.finish(manager.post(lab.api + "imports/", {"files": upload}).json())
    assert (job["result"]["images"], job["result"]["held"], len(job["result"]["skipped"])) == (6, 1, 3)
    for task in expert.tasks(10):
        answers = [
            expert.get(url) for url in (task["preview_url"], task["full_url"], task["layers"][0]["url"])
        ]
        assert {answer.status_code for answer in answers} == {200}
        said += [json.dumps(task).encode(), *(answer.content for answer in answers)]
        expert.submit(task)
    lab.run("release")
    manager.send("POST", "unblind/", 204, target=None)
    for kind in ("coco", "yolo", "csv"):
        said += [path.read_bytes() + bytes(path) for path in lab.export(kind).rglob("*.*")]
    manager.finish(manager.send("POST", "exports/", 202))
    said += [manager.get(url).getvalue() for url in urls(lab).values()]
    said += [caplog.text.encode(), *(str(each.message).encode() for each in recwarn)]
    assert len(said) > 100 and [sign for sign in wanted.values() if sign in b"".join(said)] == []
    assert in_tables(wanted) == set()
    assert {path for path, _sign in in_files(wanted) if f"/projects/{lab.project.pk}/" in path} == set()


def test_a_path_that_repeats_the_tags_stays_out_of_exports(new_lab):
    lab, path = new_lab(raters=1), f"{NAME}/2.25.{SERIAL}.dcm"
    rows = [(path, 1, "LI4", 20, 30)]
    lab.add({path: planted(CINE), "p.csv": table("image,frame,point,x,y", rows)})
    lab.run("release")
    written_out = list(lab.export().rglob("*.*"))
    everything = b"".join(bytes(file) + file.read_bytes() for file in written_out)
    assert NAME.encode() not in everything and SERIAL.encode() not in everything
    (picture,) = [file for file in written_out if file.suffix == ".png"]
    assert picture.stem.endswith("_frame000001") and Picture.open(io.BytesIO(picture.read_bytes())).info == {}

    # The original path still stands for all the frames.
    assert lab.add({"s.csv": f"image,subject\n{path},P1\n"})["skipped"] == []
    call_command("held", lab.project.slug, "--hold", path)
    assert len(names(lab, subject__code="P1", excluded=True)) == 3
