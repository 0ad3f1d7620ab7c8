import json
import re

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from acumark.errors import Refusal
from annotate.models import Annotation
from datasets import freezing, releases
from datasets.evaluating import experts, run
from datasets.models import Evaluation
from projects.jobs.progress import Progress
from projects.models import CopyGroup, Unblinding
from tests.cocoeval import coco_figures
from tests.pictures import encoded, jpeg, picture
from tests.server.lab import table

NAMES = ("LI4", "TE3", "TE5")
HAND = np.array([[10.0, 20], [30, 55], [50, 90]])
SHIFTS = {"a": -3, "b": 0, "c": 3}


def add_people(lab, numbers, raters=SHIFTS):
    """Odd images show two hands, and in every fifth a point is absent."""
    people = [(f"zhang/{n}.jpg", f"zhang{n}", "F", f"Zhang {n % 2}") for n in numbers]
    rows = [
        (f"zhang/{n}.jpg", f"zhang-{hand}", rater, name, x + shift + 60 * hand + n / 7, y)
        for n in numbers
        for hand in range(1 + n % 2)
        for rater, shift in raters.items()
        for name, (x, y) in list(zip(NAMES, HAND, strict=True))[n % 5 == 0 :]
    ]
    files = {f"zhang/{n}.jpg": jpeg(n) for n in numbers} | {
        "s.csv": table("image,subject,sex,doctor", people)
    }
    assert lab.add(files | {"p.csv": table("image,target,rater,point,x,y", rows)})["skipped"] == []


@pytest.fixture
def released(new_lab):
    lab = new_lab(mm_per_px=0.5)
    add_people(lab, range(12))
    lab.run("release", split="1/1/4")
    lab.truth = lab.coco("test")
    return lab


def results(truth, shift=(0, 0)):
    def moved(keypoints):
        points = np.reshape(keypoints, (-1, 3)).astype(float)
        points[points[:, 2] > 0, :2] += shift
        return points.ravel().tolist()

    return [
        {"image_id": each["image_id"], "category_id": 1, "score": 1, "keypoints": moved(each["keypoints"])}
        for each in truth["annotations"]
    ]


def as_table(truth, entries, model=""):
    names = {image["id"]: image["file_name"] for image in truth["images"]}
    rows = [
        (names[entry["image_id"]], model, name, x, y)
        for entry in entries
        for name, (x, y, flag) in zip(NAMES, np.reshape(entry["keypoints"], (-1, 3)), strict=True)
        if flag
    ]
    return table("image,model,point,x,y", rows)


def score(lab, content, **params):
    name, text = ("p.csv", content) if isinstance(content, str) else ("p.json", json.dumps(content))
    return lab.run("evaluate", file=str(lab.new_folder({name: text}) / name), **params)


def upload(member, content, status=202, **fields):
    text = content if isinstance(content, str) else json.dumps(content)
    answer = member.post(
        member.lab.api + "evaluations/", {"file": SimpleUploadedFile("ours", text.encode()), **fields}
    )
    assert answer.status_code == status, answer.content
    return member.finish(answer.json()) if status == 202 else answer.json()


def test_ap_and_ar_agree_with_pycocotools_on_the_export(released):
    random, truth = np.random.default_rng(0), released.truth

    def noisy():
        return [
            each | {"score": round(random.random(), 1)}
            for annotation in truth["annotations"]
            for each in results({"annotations": [annotation]}, random.normal(0, 4, 2))
        ]

    cases = {
        "noisy": noisy(),
        "missing": [each | {"keypoints": [*each["keypoints"][:6], 0, 0, 0]} for each in noisy()[:3]]
        + noisy()[5:],
        "duplicate": 2 * noisy(),
        "tied": [each | {"score": 0.5} for each in noisy() + noisy()][::-1],
        "crowded": [each for _ in range(25) for each in noisy()],
        "nothing placed": [each | {"keypoints": [0] * 9} for each in noisy()] + noisy(),
    }
    for name, entries in cases.items():
        expected, ours = coco_figures(truth, entries), score(released, entries)
        assert 0.05 < expected["ap"] < 0.95, name
        assert {key: ours[key] for key in expected} == pytest.approx(expected, abs=1e-6), name
        assert ours["skipped"] == []
        assert any("repeats entry" in note for note in ours["notes"]) == (name == "duplicate")

    unscored = [each | {"score": 1} for each in cases["noisy"][2:]]
    expected = coco_figures(truth, unscored)
    whole_file = truth | {
        "annotations": [{k: v for k, v in each.items() if k != "score"} for each in unscored]
    }
    for content in (as_table(truth, unscored), whole_file):
        ours = score(released, content)
        assert {key: ours[key] for key in expected} == pytest.approx(expected, abs=1e-6)


def test_the_command_gives_the_figures_and_names_what_it_skips(released, capsys):
    entries, trained = results(released.truth, (3, 4)), released.coco("train")["images"][0]["file_name"]
    text = as_table(released.truth, entries[1:]).replace("zhang/", "").replace("LI4", "合谷")
    last, rows = text.splitlines()[-1].split(",")[0], len(text.splitlines())
    text += f"\nnone.jpg,,TE3,1,1\n{trained},,TE3,1,1\n{last},,ST36,1,1\n{last},,TE3,NaN,1\n{text.splitlines()[-1]}"
    file = released.new_folder({"hrnet.csv": text}) / "hrnet.csv"
    capsys.readouterr()
    with pytest.raises(SystemExit, match="3"):
        call_command("evaluate", released.project.slug, str(file), "--json")
    report = json.loads(capsys.readouterr().out)
    assert (report["name"], report["rank"]) == ("hrnet", 1)
    assert (report["mean_error"], report["mm"]["mean_error"]) == pytest.approx((5, 2.5))
    assert report["missing"] == released.truth["annotations"][0]["num_keypoints"]
    causes = ["no image called", "ST36", "not a number", "given again"]
    assert [skip["row"] for skip in report["skipped"]] == [rows + 1, rows + 3, rows + 4, rows + 5]
    assert all(part in skip["cause"] for part, skip in zip(causes, report["skipped"], strict=True))

    file.write_text(as_table(released.truth, results(released.truth)))
    call_command("evaluate", released.project.slug, str(file), "--name", "exact", "--against", "hrnet")
    assert "Against hrnet: Mean error -5.0000 px" in capsys.readouterr().out
    call_command("evaluate", released.project.slug)
    assert [line.split()[-1] for line in capsys.readouterr().out.splitlines()] == [
        "exact",
        "hrnet",
        "Experts",
    ]


def test_a_table_of_every_split_is_no_bad_input(released):
    text = (released.export("csv") / "points.csv").read_text()
    released.add({"new.jpg": jpeg(99)})
    report = score(released, text + "new.jpg,,1,,1,LI4,5,5,2,,,,\n")
    assert (report["mean_error"], report["missing"], report["skipped"]) == (pytest.approx(0, abs=1e-6), 0, [])
    others = 13 - len(released.truth["images"])
    assert report["notes"] == [f"Images outside this split, which were not scored: {others}."]


def test_predictions_under_the_names_of_a_yolo_export_are_scored(new_lab):
    lab, names = new_lab(raters=1), ["a/1.jpg", "a_1.jpg", "x.jpg", "x.png", "张/b.v2.JPG"]
    files = {name: encoded(picture(n), "PNG" if "png" in name else "JPEG") for n, name in enumerate(names)}
    rows = [(name, "LI4", 20 + 30 * n, 30) for n, name in enumerate(names)]
    lab.add(files | {"p.csv": table("image,point,x,y", rows)})
    lab.run("release", split="0/0/1")
    for opaque, spelt in [(False, "{0.name}"), (False, "{0.stem}"), (False, "{0}"), (True, "{0}")]:
        folder = lab.export("yolo", opaque=opaque)
        rows = [
            (
                spelt.format(image),
                "LI4",
                *np.loadtxt(folder / f"labels/test/{image.stem}.txt")[5:7] * (200, 150),
            )
            for image in (folder / "images/test").iterdir()
        ]
        report = score(lab, table("image,point,x,y", rows), opaque=opaque)
        assert (report["count"], report["missing"], report["skipped"]) == (5, 0, [])
        assert report["mean_error"] < 1e-3
    with pytest.raises(Refusal, match="no image called"):
        score(lab, "image,point,x,y\nx_2.png,LI4,5,5", opaque=True)


def test_sigmas_are_shares_of_the_exported_area(released):
    """By COCO's definition. Raters at -3, 0 and 3 px differ by a mean square of 18, half of it each one's."""
    splits = [released.coco(split) for split in ("train", "val", "test")]
    areas = np.array([row["area"] for split in splits for row in split["annotations"]])
    assert released.truth["categories"][0]["sigmas"][2] == pytest.approx(np.mean(9 / areas) ** 0.5, rel=0.02)


def test_a_file_that_would_be_scored_wrongly_is_refused_with_the_cause(released):
    truth, entries = released.truth, results(released.truth)
    shares = [each | {"keypoints": [0.5, 0.5, 1] * 3} for each in entries]
    small = truth | {"images": [image | {"width": 80} for image in truth["images"]]}
    for content, cause in [
        (results(released.coco("val")), "in the split “val”"),
        ([entries[0] | {"image_id": 999}], "must be the image's id"),
        ([entries[0] | {"keypoints": [1, 2, 1]}], "3 points need 9"),
        ("image,point,x,y\nother.jpg,LI4,1,2", "names like “zhang/"),
        ("image,point,x,y\n1.jpg,nose,1,2", "“nose” is not a point"),
        (shares, "Give pixels"),
        (small, "labels are for 80 ×"),
        (
            as_table(truth, entries[:1], "a") + "\n" + as_table(truth, entries[1:], "b"),
            "several models: a, b",
        ),
        ([], "no usable prediction"),
        ({"a": 1}, "neither a points table"),
    ]:
        with pytest.raises(Refusal, match=re.escape(cause)):
            score(released, content)
    assert not Evaluation.objects.exists()

    add_people(released, range(12, 18))
    released.run("release", split="4/1/1")
    with pytest.raises(Refusal, match="fit release 1, and not release 2"):
        score(released, entries)
    assert score(released, entries, version=1)["mean_error"] == 0


def test_predictions_on_a_changed_export_are_mapped_back_or_refused(released):
    for options in ({"resize": 64}, {"crop": True, "resize": 48, "opaque": True}):
        folder = released.export(images=False, **options)
        changed = json.loads((folder / "annotations/test.json").read_text())
        text = as_table(changed, results(changed))
        for content in (results(changed), text, changed):
            with pytest.raises(Refusal, match=r"acumark-origins\.json"):
                score(released, content)
        for content in (text, changed):
            report = score(released, content, origins=str(folder / "acumark-origins.json"))
            assert (report["missing"], report["ap"], report["skipped"]) == (0, 1, [])
            assert report["mean_error"] < 0.001
    report = score(released, released.coco("test", points=["TE5"], images=False))
    assert (report["mean_error"], report["count"] - report["missing"]) == (0, report["targets"])


def test_a_model_team_is_ranked_and_learns_no_name(released):
    team, rival, manager = (released.member(role) for role in ("model_team", "model_team", "manager"))
    opaque = released.coco("test", opaque=True)
    lab_name = released.truth["images"][0]["file_name"].removeprefix("zhang/")
    job = upload(team, as_table(opaque, results(opaque, (0, 2))) + f"\n{lab_name},,LI4,1,1", name="ours")
    ours = job["result"]
    assert ours["mean_error"] == pytest.approx(2)
    assert [skip["cause"] for skip in ours["skipped"]] == [f"The project has no image called “{lab_name}”."]
    assert [(group["attribute"], group["value"]) for group in ours["attributes"]] == [("sex", "F")]
    refused = upload(team, f"image,point,x,y\n{lab_name},LI4,5,5")
    choosy = upload(rival, results(opaque)[:3], name="ours")["result"]
    upload(rival, opaque, name="cheat", trained_on_split=True)
    upload(team, as_table(opaque, results(opaque, (0, 2))), name="ours")  # the same again replaces it
    assert default_storage.listdir(f"projects/{released.project.pk}/evaluations") == ([], [])

    board = team.send("GET", "evaluations/")
    ranks = [(row["rank"], row["name"]) for row in board["results"]]
    assert ranks == [(1, "ours"), (2, "ours (2)"), (None, "cheat")]
    own = board["results"][0]["id"]
    test = team.send("GET", f"evaluations/{own}/against/{choosy['id']}/")
    assert test["auc"]["difference"] == pytest.approx(ours["auc"] - choosy["auc"], abs=1e-6)
    pages = [
        team.get(released.url + path).text for path in ("releases/1/leaderboard/", f"evaluations/{own}/")
    ]
    seen = str([job, refused, board, pages, team.send("GET", f"evaluations/{own}/")])
    assert refused["state"] == "failed"
    assert 'class="truth"' in seen
    assert "zhang" not in seen.lower()
    assert team.get(f"{released.url}evaluations/{own}/worst/1.jpg")["Content-Type"] == "image/jpeg"
    assert "Zhang 1" in manager.get(f"{released.url}evaluations/{own}/").text

    team.send("POST", "evaluations/", 403, model="sift")
    team.send("DELETE", f"evaluations/{choosy['id']}/", 403)
    assert team.post(f"{released.url}evaluations/{choosy['id']}/", {"remove": ""}).status_code == 403
    rival.send("DELETE", f"evaluations/{choosy['id']}/", 204)
    manager.send("DELETE", f"evaluations/{own}/", 204)
    assert "no targets in the split" in upload(team, opaque, 400, split="all")["detail"]
    released.member("expert").send("GET", "evaluations/", 403)


def test_a_manager_sees_points_on_the_worst_images_only_by_choice(released):
    manager, board = released.member("manager"), released.url + "releases/1/leaderboard/"
    entries = results(released.truth)[:-1] + results(released.truth, (0, 9))[-1:]
    manager.post(board, {"file": SimpleUploadedFile("hrnet.json", json.dumps(entries).encode())})
    released.work_off()
    url = f"{released.url}evaluations/{Evaluation.objects.get(name='hrnet').pk}/"
    assert url in manager.get(board).text
    worst = released.truth["images"][-1]["file_name"]
    page = manager.get(url).text
    assert worst in page
    assert 'class="truth"' not in page
    assert 'class="truth"' in manager.post(url, {"unblind": ""}, follow=True).text
    assert set(Unblinding.objects.values_list("target__image__name", flat=True)) == {worst}


def test_the_bar_is_frozen_from_blind_work_and_needs_two_raters(released, new_lab):
    Annotation.objects.filter(rater__name="c").update(blind=False)
    released.run("release")
    manager = released.member("manager")
    bars = [manager.send("GET", f"{released.api}evaluations/?version={n}")["experts"] for n in (1, 2)]
    assert [bar["mean_error"] for bar in bars] == pytest.approx([(4.5 + 0 + 4.5) / 3, 3])
    assert bars[0]["targets"] == len(released.truth["annotations"])

    alone = new_lab(raters=1)
    add_people(alone, range(3), {"a": 0})
    alone.run("release", split="0/0/1")
    manager = alone.member("manager")
    assert manager.send("GET", "evaluations/")["experts"] is None
    assert manager.get(alone.url + "releases/1/leaderboard/").status_code == 200


def test_a_release_makes_its_bar_after_its_transaction_and_a_second_try_makes_up_for_it(
    released, monkeypatch
):
    with monkeypatch.context() as failing:
        failing.setattr(experts, "_bars", lambda release: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            releases.make_release(released.project, Progress())
    release = released.project.releases.get(version=2)
    assert (release.checksum, release.expert_errors.count()) == (freezing.recomputed_checksum(release), 0)
    for _try in range(2):
        experts.freeze_bar(release)
    assert release.expert_errors.count() == 3


def test_a_locator_that_knows_the_subjects_is_flagged_however_it_comes(released):
    project, truth = released.project, released.truth
    released.run("train", locator="mean-shape")
    locator = project.predictors.get(name="mean-shape")

    def learn(*images):
        locator.trained_on.set(project.targets.filter(image__in=images))
        locator.subjects.clear()

    learn(*project.images.all())
    report = released.run("evaluate", model="mean-shape")
    assert (report["rank"], report["seen_subjects"]) == (None, len(truth["images"]))
    assert report["missing"] < report["count"]
    assert score(released, as_table(truth, results(truth), "mean-shape"), name="mine")["flagged"]
    assert score(released, truth | {"info": {"model_labelled_by": "mean-shape"}}, name="mine")["flagged"]

    released.run("train", locator="mean-shape")  # it leaves the test split out, and replaces the first
    assert not project.predictors.filter(pk=locator.pk).exists()
    locator = project.predictors.get(name="mean-shape")
    assert score(released, as_table(truth, results(truth), "Mean-Shape"), name="older")["flagged"]

    trained, tested = (project.images.filter(split=split).first() for split in ("train", "test"))
    learn(trained)
    fair = run.score_predictor(project.releases.get(), locator, Progress())
    assert not fair.flagged
    assert (fair.size, fair.seconds > 0) == (default_storage.size(locator.file), True)
    copies = CopyGroup.objects.create(project=project)
    project.images.filter(pk__in=[trained.pk, tested.pk]).update(copy_group=copies)
    assert released.run("evaluate", model="mean-shape")["seen_subjects"] == 1


def test_stored_predictions_are_scored_on_a_fold(new_lab):
    lab = new_lab()
    add_people(lab, range(0, 12, 2))
    lab.run("release", folds=2, split="2/0/1")
    fold = lab.coco("val", fold=2)
    lab.add({"p.csv": as_table(fold, results(fold, (0, 1)))}, model="outside")
    report = lab.run("evaluate", model="outside", split="fold-2")
    assert (report["mean_error"], report["missing"], report["mm"]) == (pytest.approx(1, abs=1e-3), 0, None)
    assert score(lab, results(fold), split="fold-2")["ap"] == 1
    with pytest.raises(Refusal, match="no predictions for any image"):
        lab.run("evaluate", model="outside")
    with pytest.raises(Refusal, match="It has: outside"):
        lab.run("evaluate", model="inside")
