"""A release's card, its checksum, and the comparison of two."""

import json

import numpy as np
import pytest
from django.core.management import call_command
from django.utils import translation

from acumark.points import from_bytes, to_bytes
from annotate.models import Annotation, Rater
from annotate.raters import change_rater
from datasets import cards
from datasets.freezing import recomputed_checksum
from datasets.models import Release
from datasets.releases import make_release
from projects.actions.images import set_excluded, set_scales, set_subject
from projects.jobs.progress import Progress
from projects.models import SchemeVersion
from tests.pictures import jpeg
from tests.server.lab import table
from tests.server.rows import add_rows

DESCRIPTION = "Hands <script>alert(1)</script>\n# [here](http://a.example)"


@pytest.fixture
def clinic(new_lab):
    """Twelve subjects, whose folders, raters and attributes carry names, and one excluded copy."""
    lab = new_lab(mm_per_px=0.5, licence="CC BY 4.0", description=DESCRIPTION, credit="Drawn for a test")
    names = [f"Secret{n}/hand" for n in range(12)]
    sexes = ["F"] * 6 + ["M"] * 5 + ["SecretSex"]
    rows = [
        (f"{names[n]}.jpg", f"Secret{n}", sexes[n], "Dr Secret", f"Secret {n}", "north") for n in range(12)
    ]
    files = {f"{name}.jpg": jpeg(n) for n, name in enumerate(names)} | {"copy.jpg": jpeg(0, quality=50)}
    lab.add(files | {"s.csv": table("image,subject,sex,doctor,SecretNote,site", rows)})
    lab.add_points(names, {"Secret A": 0, "Secret B": 1, "Secret C": 5})
    set_excluded(lab.project.images.filter(name="copy.jpg"), True, as_copy=True)
    change_rater(Rater.objects.get(name="Secret C"), group="Secret's students")
    lab.names = names
    return lab


def test_the_card_gives_the_facts_and_names_nobody(clinic):
    helped = Annotation.objects.filter(rater__name="Secret A").values_list("pk", flat=True)[:9]
    Annotation.objects.filter(pk__in=list(helped)).update(origins=bytes([1, 1, 2]))
    manager, team = clinic.member("manager"), clinic.member("model_team")
    manager.send("PATCH", "", card_attributes="Site")
    made, report = clinic.run("release", stratify="secretnote"), clinic.run("agreement")
    for key in ("mean", "interval", "median", "share", "count"):
        assert made["agreement"]["inter"][key] == pytest.approx(report["inter"][key], abs=1e-4)

    card = team.send("GET", "releases/1/")["card"]
    for fact in (
        "Images: 12. Subjects: 12. Targets: 12, with up to 3 points each.",
        "Licence: CC BY 4.0",
        "Sources and credit: Drawn for a test",
        "| Training set | 10 | 10 | 10 | 83.3% |",
        "| R1 | experts | imported files | 12 | 75.0% | 1.50 |",
        "| R3 | another | imported files | 12 | 0.0% | 2.25 |",
        "| Between raters | 1.67 |",
        "| Between raters, with no proposal | 1.83 |",
        "9 of 36 (25.0%). Of their points, 33.3% were accepted untouched.",
        "guarded mean",
        "Duplicates removed: 1.",
        "| F | 6 |",
        "| M | 5 |",
        "| rarer values, or none | 1 |",
        "| north | 12 | 10 (100%) | 1 (100%) | 1 (100%) |",
        "too rare to list",
        "\\# \\[here\\]",
    ):
        assert fact in card
    assert team.get(clinic.url + "releases/1/card.md", headers={"Accept-Language": "zh"}).text == card
    pages = [team.get(clinic.url + page).text for page in ("releases/", "releases/1/")]
    assert "&lt;script&gt;alert" in pages[1]
    for text in (card, *pages, str(team.send("GET", "releases/"))):
        assert "secret" not in text.lower()
        assert " <script>alert" not in text


def test_images_with_no_subject_do_not_make_a_value_common(new_lab):
    project = new_lab(raters=1).project
    add_rows(project, 8)
    project.images.update(attributes={"view": "Secret at home"})
    assert make_release(project, Progress())["balance"] == []
    card = cards.markdown(project.releases.get())
    assert all(text in card for text in ("Images with no subject: 8.", "Not measured", "Licence: none"))


def test_the_commands_set_a_licence_and_print_the_card(new_lab, capsys):
    project = new_lab(raters=1).project
    add_rows(project, 4)
    call_command("release", project.slug, "--dry-run", "--licence", "CC0")
    assert "Images with no subject: 4. Each counts as a different person" in capsys.readouterr().out
    call_command("release", project.slug, "--credit", "A {test}")
    call_command("release", project.slug, "--licence", "CC BY 4.0")
    assert "Targets that keep an earlier split, whatever is asked: 4." in capsys.readouterr().out
    assert [release.facts["licence"] for release in project.releases.all()] == ["CC BY 4.0", ""]
    call_command("card", project.slug, "--version", "1")
    card = capsys.readouterr().out
    assert card == cards.markdown(project.releases.get(version=1))
    assert "Sources and credit: A {test}" in card


def test_nothing_done_later_changes_a_release(clinic):
    def state():
        release = clinic.project.releases.get(version=1)
        folders = [clinic.export(name, version=1, opaque=name == "csv") for name in ("coco", "csv")]
        files = [
            {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
            for folder in folders
        ]
        return recomputed_checksum(release), cards.markdown(release), files

    checksum, project = clinic.run("release", folds=2)["checksum"], clinic.project
    before, manager = state(), clinic.member("manager")
    assert before[0] == checksum == clinic.run("release", folds=2)["checksum"]
    first, second = project.images.filter(excluded=False).order_by("pk")[:2]
    project.images.filter(pk=first.pk).update(name="renamed.jpg", attributes={"sex": "M"})
    first.targets.update(box=[1, 1, 150, 120], side="left", label="other")
    set_subject(first, "Another")
    set_scales(project.images.all(), 2)
    set_excluded(project.images.filter(pk=second.pk), True)
    second.targets.all().delete()
    change_rater(Rater.objects.get(name="Secret C"), excluded=True)
    manager.send("POST", "schemes/", 201, scheme={"points": ["TE5", "LI4", "new"]})
    manager.send(
        "PATCH", "", name="Renamed", licence="None", description="", raters=2, consensus_method="median"
    )
    project.refresh_from_db()
    assert clinic.run("release", resplit=True, seed=4)["checksum"] != checksum
    with translation.override("zh-hans"):
        assert state() == before


def test_the_checksum_notices_damage_to_anything_that_an_export_reads(new_lab):
    project = new_lab(raters=1).project
    add_rows(project, 3)
    make_release(project, Progress())
    release = project.releases.get()
    item = release.items.filter(pk=release.items.first().pk)
    image = project.images.filter(pk=item.get().image_id)
    fields = {"name": "x", "attributes": {"a": "b"}, "split": "x", "fold": 1, "subject": "x", "label": "x"}
    fields |= {"box": [0, 0, 9, 9], "side": "left", "mm_per_px": [1, 1]}
    fields["points"] = to_bytes(from_bytes(item.get().points) + np.eye(3) * 1e-9)
    fields["regions"] = {"lobe": []}
    fields["layers"] = {"depth": {}}
    assert {field.name for field in item.model._meta.fields} - fields.keys() == {
        "id", "release", "image", "scheme_version"
    }  # fmt: skip
    damages = [(item, {name: value}) for name, value in fields.items()]
    damages += [
        (image, {"sha256": "x"}),
        (image, {"width": 9}),
        (image, {"height": 9}),
        (image, {"format": "PNG"}),
    ]
    damages += [
        (Release.objects, {"sigmas": [1]}),
        (Release.objects, {"facts": release.facts | {"licence": "x"}}),
    ]
    damages += [(SchemeVersion.objects, {"definition": {"points": ["a", "b", "c"]}})]
    sums = [recomputed_checksum(release)]
    for rows, damage in damages:
        rows.update(**damage)
        sums.append(recomputed_checksum(release))
    item.delete()
    assert sums[0] == release.checksum
    assert len({*sums, recomputed_checksum(release)}) == len(damages) + 2


def test_two_releases_are_compared(clinic, capsys):
    manager, team, project = clinic.member("manager"), clinic.member("model_team"), clinic.project
    clinic.run("release")
    assert "no earlier one" in team.send("GET", "releases/changes/", 400)["detail"]
    assert team.send("GET", "releases/changes/?old=1")["same"]
    clinic.add({"Secret12.jpg": jpeg(12), "s.csv": "image,subject\nSecret12.jpg,Secret12"})
    clinic.add_points(["Secret12"], {"Secret A": 0, "Secret B": 1, "Secret C": 5})
    clinic.add_points([clinic.names[1]], {"Secret D": 4})  # the mean goes from 2 to 2.5 px
    clinic.add_points([clinic.names[2]], {"Secret D": 6})
    set_excluded(project.images.filter(name="Secret3/hand.jpg"), True)
    scheme = {"points": ["TE5", {"name": "LI4", "landmark": True}, "new"], "lines": [["TE5", "LI4"]]}
    manager.send("POST", "schemes/", 201, scheme=scheme)
    manager.send("PATCH", "", licence="CC0")
    project.refresh_from_db()
    clinic.run("release")

    changes = manager.send("GET", "releases/changes/")
    assert changes["images"] == {"added": ["Secret12.jpg"], "removed": ["Secret3/hand.jpg"]}
    assert changes["subjects"] == {"added": ["Secret12"], "removed": ["Secret3"]}
    assert changes["targets"] == {"added": 1, "removed": 1, "kept": 11}
    assert changes["splits"] == {"images": [], "subjects": [], "other_fold": 0}
    assert changes["settings"] == [{"name": "licence", "old": "CC BY 4.0", "new": "CC0"}]
    assert changes["scheme"] == {
        "added": ["new"], "removed": ["TE3"], "reordered": True, "changed": ["lines", "landmark"]
    }  # fmt: skip
    moves = {
        "unit": "mm",
        "moved": 4,
        "targets": 2,
        "mean": 0.375,
        "largest": 0.5,
        "placed": 0,
        "unplaced": 0,
    }
    assert changes["points"].items() >= moves.items()
    assert [(row["image"], row["distance"]) for row in changes["points"]["furthest"]] == [
        ("Secret2/hand.jpg", 0.5),
        ("Secret1/hand.jpg", 0.25),
    ]
    capsys.readouterr()
    call_command("diff", project.slug, "1", "2", "--json")
    assert json.loads(capsys.readouterr().out) == changes

    manager.send("PATCH", "", mm_per_px=None)
    project.refresh_from_db()
    clinic.run("release", resplit=True, split="1/1/1")
    anew = manager.send("GET", "releases/changes/?old=1&new=3")
    old, new = (dict(project.releases.get(version=n).items.values_list("subject", "split")) for n in (1, 3))
    crossed = sorted(code for code in old if new.get(code, old[code]) != old[code])
    assert anew["splits"]["subjects"] == crossed != []
    assert sum(way["count"] for way in anew["splits"]["images"]) == len(crossed)
    assert (anew["points"]["unit"], anew["points"]["largest"], anew["details"]["mm_per_px"]) == ("px", 1, 11)
    assert "Secret3/hand.jpg" in manager.get(clinic.url + "releases/changes/?old=1").text
    for start in (clinic.url, clinic.api):
        seen = team.get(start + "releases/changes/?old=1").text
        assert project.pseudonym("Secret3") in seen
        assert "secret" not in seen.lower()
