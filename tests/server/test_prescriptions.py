"""Projects of prescriptions. The cases are made up, and the raters simulated."""

import csv
import io
import json
from zipfile import ZipFile

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import TestCase

from acumark import rules
from acumark.errors import Refusal
from acumark.prescriptions import models
from acumark.prescriptions.simulation import simulate
from datasets.backups.verifying import verify
from prescriptions import cases as editing
from prescriptions.models import Case, Fitted, Prescription, Snapshot
from projects.jobs.progress import Progress
from projects.models import Project
from tests.server.lab import table

HEAD = "case,symptoms,acupoints,disease,rater"
PAGES = ["", "cases/", "prescribe/", "symptoms/", "agreement/", "models/", "suggestions/?symptoms=fever"]
PAGES += ["releases/", "jobs/", "audit/", "settings/", "team/"]


@pytest.fixture
def clinic(new_lab):
    return lambda **settings: new_lab(None, kind="prescriptions", **settings)


def add(lab, *rows, **options):
    return lab.add({"cases.csv": table(HEAD, rows) + "\n"}, **options)


def exported(lab, **options):
    with (lab.export("csv", **options) / "cases.csv").open(encoding="utf-8", newline="") as file:
        return {row["case"]: row for row in csv.DictReader(file)}


def simulated(lab, count=40):
    cases = simulate(count)
    add(
        lab,
        *((case.id, ";".join(case.symptoms), ";".join(case.acupoints), case.disease, "") for case in cases),
    )
    return cases


def everything(member, case):
    pages = [*PAGES, f"cases/{case}/", f"prescribe/?case={case}"]
    endpoints = ["cases/", f"cases/{case}/", "cases/next/", "models/", "jobs/", "releases/", "releases/1/"]
    endpoints += [f"exports/{export.pk}.zip" for export in member.lab.project.exports.all()]
    answers = [member.get(member.lab.url + page, follow=True) for page in pages]
    answers += [member.get(member.lab.api + path) for path in endpoints]
    answers += [member.post(member.lab.api + "suggestions/", {"symptoms": ["fever"]})]
    assert {answer.status_code for answer in answers} <= {200, 403, 404}
    return b"".join(b"GB41" if answer.streaming else answer.content for answer in answers)


def test_an_import_names_its_skips_and_changes_only_what_is_new(clinic):
    lab = clinic()
    rows = [(1, "Fever;cough", "LI4;阿是穴", "cold", "a"), (1, "", "LI4", "", "b"), (2, "FEVER", "", "", "")]
    doubtful = 3, "pain", "LI4;Zhongzhu", "", ""
    (skip,) = add(lab, *rows, doubtful)["skipped"]
    assert (skip["file"], skip["row"]) == ("cases.csv", 5) and "“Zhongzhu” could be any of" in skip["cause"]
    assert list(Case.objects.values_list("name", "raters").order_by("pk")) == [("1", 2), ("2", 0)]
    assert not lab.project.jobs.exclude(kind="import").exists()

    def counts(*rows, **options):
        result = add(lab, *rows, **options)
        return result["cases"], result["annotations"], result["revised"], len(result["skipped"])

    assert counts(*rows) == (0, 0, 0, 0)
    assert counts(doubtful, mapping={"Zhongzhu": "TE3"}) == (1, 1, 0, 0)
    assert counts((1, "cough;fever", "LI4;Ashi", "", "B"), (3, "rash", "SP10", "", "c")) == (0, 0, 1, 1)
    assert Prescription.objects.filter(case__name="1").count() == 3
    assert [(row["symptoms"], row["acupoints"]) for row in exported(lab, source="consensus").values()] == [
        ("Fever;cough", "LI4;Ashi"),
        ("pain", "LI4;TE3"),
    ]
    with pytest.raises(Refusal, match="stored whole"):
        add(lab, doubtful, mapping={"Zhongzhu": ""})


def test_nobody_who_may_still_prescribe_sees_a_colleagues_points(clinic):
    lab = clinic()
    first, second, manager = lab.member(), lab.member(), lab.member("manager")
    case = first.send("POST", "cases/", 201, symptoms=["fever"], acupoints=["Zulinqi"])["id"]
    add(lab, ("other", "cough", "GB41", "", "a"))
    for kind, params in [("fit", {"name": "neighbours"}), ("release", {}), ("export", {"format": "csv"})]:
        lab.run(kind, **params)
    with pytest.raises(Refusal, match="outside the release's test split"):
        lab.run("fit", name="neighbours")
    manager.send("PATCH", "", raters=2)
    assert b"GB41" in everything(lab.member("reviewer"), case)
    assert [b"GB41" in everything(member, case) for member in (second, manager)] == [False, False]
    manager.send("POST", "exports/", 403)

    done = []
    while waiting := second.send("GET", "cases/next/")["case"]:
        second.send("PUT", f"cases/{waiting['id']}/prescription/", 204, acupoints=["LI4"])
        done.append(waiting["name"])
    assert sorted(done) == ["case-1", "other"]
    assert b"GB41" not in everything(second, case)

    assert "GB41" in manager.post(f"{lab.url}cases/{case}/", {"unblind": "case"}, follow=True).text
    manager.send("PUT", f"cases/{case}/prescription/", 403, acupoints=["LI4"])
    assert manager.send("GET", "cases/next/")["case"]["name"] == "other"  # to break its tie
    manager.send("POST", "unblind/", 204, target=None)
    assert manager.send("GET", "cases/next/")["case"] is None
    own = manager.send("POST", "cases/", 201, symptoms=["rash"], acupoints=["SP10"])["id"]
    manager.send("PUT", f"cases/{own}/prescription/", 204, acupoints=["SP10", "LI11"])


def test_a_tie_is_left_out_until_a_reviewer_or_a_third_rater_settles_it(clinic):
    lab = clinic(raters=2)
    add(lab, *[(1, "fever", "LI4;LI11", "", "a"), (1, "", "LI4;GV14", "", "b"), (2, "cough", "LU7", "", "a")])
    assert lab.run("agreement")["inter"] == {"mean": 1 / 3, "count": 1, "interval": None}
    assert {"targets": 1, "disputed": 1, "unsettled": 1, "waiting": 1}.items() <= lab.run("consensus").items()
    with pytest.raises(Refusal, match=r"short of raters: 1\. Without a majority: 1"):
        lab.run("release")
    reviewer, url = lab.member("reviewer"), f"cases/{Case.objects.get(name='1').pk}/"
    case = reviewer.send("GET", url)
    assert (case["acupoints"], case["tied"]) == (["LI4"], ["LI11", "GV14"])
    reviewer.send("PUT", f"{url}decision/", 204, acupoints=["LI4", "GV14"], basis=case["basis"])
    lab.run("consensus")
    assert exported(lab, source="consensus")["1"]["acupoints"] == "LI4;GV14"
    lab.member().send("PUT", f"{url}prescription/", 204, acupoints=["LI11", "ST36"])
    assert exported(lab, source="consensus")["1"]["acupoints"] == "LI4;LI11"
    reviewer.send("PUT", f"{url}decision/", 409, acupoints=["LI4"], basis=case["basis"])


def test_an_excluded_rater_counts_for_nothing_until_brought_back(clinic):
    lab = clinic()
    add(lab, ("bare", "pain", "", "", ""))
    assert exported(lab, source="annotations")["bare"]["rater"] == ""
    add(lab, (1, "fever", "LI4", "", "a"), (1, "", "GB41", "", "b"), (2, "cough", "LU7", "", "a"))
    expert, manager = lab.member(), lab.member("manager")
    expert.send("POST", "cases/", 201, symptoms=["rash"], acupoints=["SP10"])
    listed = {row["name"]: row for row in manager.send("GET", "raters/")["results"]}
    assert (listed["a"]["annotations"], listed["b"]["annotations"]) == (2, 1)
    before = exported(lab, source="consensus")

    assert manager.send("PATCH", f"raters/{listed['b']['id']}/", excluded=True)["excluded"]
    assert exported(lab, source="consensus")["1"]["acupoints"] == "LI4"
    assert exported(lab, source="annotations")["1"]["rater"] == "a"
    assert lab.run("agreement")["cases"] == 0
    reviewer, url = lab.member("reviewer"), f"cases/{Case.objects.get(name='1').pk}/"
    assert reviewer.post(lab.url + "agreement/", {"rater": "b"}).status_code == 403
    manager.post(lab.url + "agreement/", {"rater": "b"})
    assert exported(lab, source="consensus") == before and "1" not in before

    assert expert.send("GET", "cases/next/")["case"]
    call_command("raters", lab.project.slug, "B", *listed.keys() - {"a", "b"}, "--exclude")
    assert expert.send("GET", "cases/next/")["case"] is None
    reviewer.send("PUT", f"{url}decision/", 204, acupoints=["LI11"], basis=reviewer.send("GET", url)["basis"])


def test_a_removed_case_takes_the_models_that_learnt_it(clinic, monkeypatch):
    lab, train = clinic(), models.train
    add(lab, *((number, f"symptom {number}", "LI4", "", "") for number in range(3)))
    assert lab.run("fit", name="neighbours")["held_out"] is None
    add(lab, ("later", "cough", "LU7", "", ""))
    editing.remove_case(Case.objects.get(name="later"))
    file = Fitted.objects.get().file
    with TestCase.captureOnCommitCallbacks(execute=True):
        editing.remove_case(Case.objects.get(name="0"))
    assert not Fitted.objects.exists() and not default_storage.exists(file)
    assert "No model has been trained yet" in lab.member("manager").get(lab.url + "models/").text

    def interrupted(*arguments):
        editing.remove_case(Case.objects.get(name="1"))
        return train(*arguments)

    monkeypatch.setattr(models, "train", interrupted)
    with pytest.raises(Refusal, match="was removed while"):
        lab.run("fit", name="neighbours")


def test_merged_synonyms_link_cases_and_can_be_separated(clinic):
    lab = clinic()
    add(
        lab,
        (1, "headache", "LI4", "", ""),
        (2, "头痛", "GB20", "", ""),
        (3, "head pain;头痛", "GV20", "", ""),
    )
    manager = lab.member("manager")
    lab.run("release", split="1/1/1")
    before = exported(lab)
    manager.send("POST", "symptoms/", 204, names=["头痛"], into="Head Pain")
    manager.send("POST", "symptoms/", 204, names=["head pain"], into="headache")
    assert [
        (row["name"], sorted(row["synonyms"])) for row in manager.send("GET", "symptoms/?q=头")["results"]
    ] == [("headache", ["head pain", "头痛"])]
    assert len(manager.send("GET", "cases/?symptom=头痛")["results"]) == 3
    assert len(lab.run("release")["linking"]) == 2
    assert [(row["symptoms"], row["split"]) for row in exported(lab).values()] == [("headache", "train")]
    assert exported(lab, version=1) == before
    manager.send("POST", "symptoms/", 204, names=["headache"], into=None)
    lab.run("release")
    assert {name: row["symptoms"] for name, row in exported(lab, source="consensus").items()} == {
        name: row["symptoms"] for name, row in before.items()
    }


def test_releases_keep_their_splits_and_export_to_the_same_cases(clinic):
    lab, again = clinic(), clinic()
    cases = simulated(lab)
    made = lab.run("release", split="60/20/20")
    before = exported(lab)
    assert (made["cases"], len(before), made["test"]) == (40, 40, 8)
    assert again.run("import", paths=[str(lab.export("jsonl"))])["skipped"] == []
    assert again.run("release", split="60/20/20")["checksum"] == made["checksum"]
    assert again.run("import", paths=[str(lab.export("csv"))])["annotations"] == 0

    tested = next(row for row in before.values() if row["split"] == "test")
    lab.member("manager").send(
        "DELETE", f"cases/{Case.objects.get(project=lab.project, name=tested['case']).pk}/", 204
    )
    long = next(case for case in cases if len(case.symptoms) > 10 and before[case.id]["split"] == "train")
    variant = exported(lab, augment=1)[f"{long.id}~variant"]
    add(lab, ("twin", tested["symptoms"], "LI4", "", ""), ("short", variant["symptoms"], "LI4", "", ""))
    lab.run("release", split="0/100/0", seed=5)
    after = exported(lab, augment=1)
    assert (after["twin"]["split"], after["short"]["split"]) == ("test", "val")
    assert all(after[name] == row for name, row in before.items() if row is not tested)
    variants = {name: row["split"] for name, row in after.items() if "~" in name}
    assert set(variants.values()) == {"train"} and variant["case"] not in variants

    assert verify(Progress())["faults"] == []
    with default_storage.open(Snapshot.objects.first().file, "ab") as file:
        file.write(b"\n")
    assert [fault["kind"] for fault in verify(Progress())["faults"]] == ["file"]


def test_a_list_of_cases_names_points_by_their_characters_in_chinese(clinic):
    lab = clinic()
    add(lab, ("1", "fever", "LI4;Ashi", "", ""))
    reviewer = lab.member("reviewer")
    for language, names in {"en": ["LI4", "Ashi"], "zh-CN": ["合谷", "阿是穴"]}.items():
        page = reviewer.get(f"{lab.url}cases/", headers={"Accept-Language": language}).text
        assert all(f">{name}</span>" in page for name in names)


def test_a_model_team_gets_opaque_names_and_is_scored_under_them(clinic):
    lab = clinic()
    add(lab, ("zhang", "fever", "LI4;LI11", "", ""), ("wang", "cough", "LU7", "", ""))
    lab.run("release", split="0/0/100")
    team = lab.member("model_team")
    url = team.finish(team.send("POST", "exports/", 202))["result"]["url"]
    text = ZipFile(io.BytesIO(team.get(url).getvalue())).read("cases.csv").decode()
    assert "zhang" not in text + team.get(lab.url, follow=True).text + team.send("GET", "releases/1/")["card"]
    name = next(row["case"] for row in csv.DictReader(io.StringIO(text)) if row["symptoms"] == "fever")
    file = SimpleUploadedFile("ours.csv", f"case,acupoints\n{name},LI4\nwang,LU7\n".encode())
    result = team.finish(team.post(lab.api + "evaluations/", {"file": file}).json())["result"]
    expected = {"iou": 0.25, "precision": 0.5, "recall": 0.25, "f1": 1 / 3, "missing": 1, "name": "ours"}
    assert expected.items() <= result.items() and [skip["row"] for skip in result["skipped"]] == [3]
    assert "25.0%" in team.get(lab.url + "releases/").text
    team.send("POST", "imports/", 403)


def test_the_usual_commands_and_then_a_scheme(clinic, capsys):
    def run(*arguments, status=0):
        try:
            call_command(*arguments, "--json")
            assert status == 0
        except SystemExit as ending:
            assert ending.code == status
        return json.loads(capsys.readouterr().out)

    assert run("create", "book", "--kind", "prescriptions")["kind"] == "prescriptions"
    assert run("create", "photos")["kind"] == "images"
    assert dict(Project.objects.values_list("slug", "raters")) == {"book": 1, "photos": 3}
    lab = clinic()
    cases, slug = simulated(lab), lab.project.slug
    trained = run("train", slug, "--locator", "neighbours")
    assert (trained["cases"], trained["held_out"]["cases"]) == (40, 8)
    assert trained["held_out"]["f1"] > trained["baseline"]["f1"]
    assert run("release", slug)["version"] == 1
    trained = run("train", slug, "--locator", "most-frequent")
    assert (trained["cases"], trained["left_out_for_test"]) == (36, 4)
    compared = run("compare", slug, "--locators", "most-frequent,neighbours")["results"]
    assert [row["name"] for row in compared] == ["neighbours", "most-frequent"]
    scored = run("evaluate", slug, "--model", "most-frequent")
    assert run("evaluate", slug)["results"][0]["iou"] == scored["iou"] < 0.5
    found = run("suggest", slug, *(name.upper() for name in cases[0].symptoms), "hiccup")
    assert "not treatment advice" in found["notice"] and found["acupoints"]
    assert (found["unknown"], found["nearest"][0]["case"]) == (["hiccup"], cases[0].id)
    many = [f"symptom {number}" for number in range(100)]
    assert len(run("suggest", slug, *many)["nearest"]) == 5
    for refused in (
        ["dedup", slug],
        ["preannotate", slug],
        ["release", slug, "--folds", "3"],
        ["symptoms", "photos"],
    ):
        assert " of images" in run(*refused, status=1)["error"]
    assert "csv, jsonl" in run("export", slug, str(lab.new_folder()), "--format", "coco", status=1)["error"]

    manager = lab.member("manager")
    assert "only for projects of images" in manager.send("GET", "images/", 400)["detail"]
    assert "only for projects of images" in manager.get(lab.url + "annotate/", follow=True).text
    assert f"{compared[0]['by_variant']['f1']:.1%}" in manager.get(lab.url + "models/").text
    made = manager.send("POST", "suggestions/project/", 201, acupoints=["LI4", "TE3", "Ashi"])
    scheme = Project.objects.get(slug=made["slug"], kind="images").scheme
    assert scheme.names == ("LI4_L", "LI4_R", "TE3_L", "TE3_R")
    assert rules.for_scheme(scheme).body == "hand"
