import pytest

from acumark.errors import Refusal
from datasets import cards, caveats, release_facts
from projects import counts
from projects.jobs import queueing
from projects.management.base import run_here
from tests.pictures import jpeg
from tests.server.lab import table


@pytest.fixture
def clinic(new_lab):
    """P0 to P4 have an image each. 5.jpg is a smaller copy of P0's, under no subject."""
    lab = new_lab(raters=1)
    rows = [(f"{number}.jpg", f"P{number}") for number in range(5)]
    photos = {f"{number}.jpg": jpeg(number, (400, 300)) for number in range(5)}
    lab.add(photos | {"5.jpg": jpeg(0, (320, 240)), "s.csv": table("image,subject", rows)})
    lab.add_points(range(6), {"a": 0})
    return lab


def tell(lab, *rows, **options):
    result = lab.add({"c.csv": table("subject,consent,consent scope", rows) + "\n"}, **options)
    return [skip["cause"] for skip in result["skipped"]]


def states(lab):
    return [f"{each.consent} {each.consent_scope}".strip() for each in lab.project.subjects.order_by("code")]


def released(lab, **options):
    result = lab.run("release", **options)
    return result, sorted(lab.project.releases.first().items.values_list("name", flat=True))


def test_a_table_narrows_and_never_widens(clinic):
    rows = [("p0", "否", ""), ("P1", "yes", "in-house"), ("P2", "Y", ""), ("P2", "n", ""), ("P3", "yes", "")]
    causes = tell(clinic, *rows, ("P3", "ask", ""), ("P4", "1", "shared"), ("P9", "no", ""))
    assert states(clinic) == ["refused", "given internal", "refused", "unknown", "given shared"]
    assert [word for word in ("P2", "ask", "P9") if any(word in cause for cause in causes)] == [
        "P2",
        "ask",
        "P9",
    ]
    assert len(tell(clinic, ("P0", "yes", ""), ("P1", "yes", "shared"), ("P4", "yes", "internal"))) == 2
    assert states(clinic) == ["refused", "given internal", "refused", "unknown", "given internal"]


def test_a_refusal_keeps_them_and_their_copies_out(clinic):
    manager, pk = clinic.member("manager"), clinic.project.subjects.get(code="P0").pk
    earlier = manager.finish(manager.send("POST", "exports/", 202, source="consensus"))["result"]["url"]
    assert manager.get(clinic.url + "releases/").context["outlook"]["targets"] == 6
    assert manager.send("PATCH", f"subjects/{pk}/", consent="refused")["images"] == 1
    assert manager.get(earlier).status_code == 404
    assert [row["code"] for row in manager.send("GET", "subjects/?consent=refused")["results"]] == ["P0"]
    outlook = manager.get(clinic.url + "releases/").context["outlook"]
    assert (outlook["targets"], outlook["refused"]) == (4, 2)

    others = ["1.jpg", "2.jpg", "3.jpg", "4.jpg"]
    for source in ("consensus", "annotations"):
        assert sorted(image["file_name"] for image in clinic.coco(source=source)["images"]) == others
    clinic.run("train", locator="mean-shape")
    assert sorted(clinic.project.predictors.get().trained_on.values_list("image__name", flat=True)) == others
    result, names = released(clinic)
    assert names == others and result["no_consent"] == 2
    assert "lack of consent: 2" in cards.markdown(clinic.project.releases.get())

    manager.post(f"{clinic.url}subjects/{pk}/", {"consent": "given", "consent_date": "2024-03-04"})
    assert len(released(clinic)[1]) == 6


def test_a_release_for_sharing_takes_only_those_who_said_so(clinic):
    with pytest.raises(Refusal, match="consent"):
        clinic.run("release", scope="shared")
    tell(clinic, ("P0", "yes", "shared"), ("P1", "yes", ""), ("P2", "yes", "shared"))
    result, names = released(clinic, scope="shared")
    assert names == ["0.jpg", "2.jpg"] and result["consent"] == {"shared": 2, "internal": 0, "unknown": 0}
    result, names = released(clinic)
    assert len(names) == 6 and "in-house only" in " ".join(caveats.warnings(result))


def test_a_refusal_during_a_release_stops_it(clinic, monkeypatch):
    measure = release_facts.measure

    def meanwhile(*arguments):
        clinic.project.subjects.filter(code="P1").update(consent="refused")
        return measure(*arguments)

    monkeypatch.setattr(release_facts, "measure", meanwhile)
    with pytest.raises(Refusal, match="while this ran"):
        clinic.run("release")
    assert not clinic.project.releases.exists()


def test_an_import_files_no_image_of_someone_who_refused_under_another_code(clinic):
    tell(clinic, ("P1", "no", ""))
    result = clinic.add({"s.csv": table("image,subject", [("1.jpg", "001"), ("2.jpg", "002")])})
    assert [skip["file"] for skip in result["skipped"]] == ["1.jpg"]
    codes = dict(clinic.project.images.values_list("name", "subject__code"))
    assert (codes["1.jpg"], codes["2.jpg"]) == ("P1", "002") and "1.jpg" not in released(clinic)[1]


@pytest.mark.parametrize("way", ["page", "table"])
def test_filing_an_image_under_someone_who_refused_drops_the_live_zips(clinic, way):
    tell(clinic, ("P1", "no", ""))
    manager = clinic.member("manager")
    url = manager.finish(manager.send("POST", "exports/", 202, source="consensus"))["result"]["url"]
    clinic.add({"s.csv": table("image,subject", [("1.jpg", "P1"), ("3.jpg", "P4")])})
    assert manager.get(url).getvalue()
    if way == "page":
        manager.send("PATCH", f"images/{clinic.project.images.get(name='2.jpg').pk}/", subject="P1")
    else:
        clinic.add({"s.csv": table("image,subject", [("2.jpg", "P1")])})
    assert manager.get(url).status_code == 404


def test_copies_that_an_export_finds_are_counted_afterwards(clinic):
    tell(clinic, ("P1", "no", ""))
    run_here(clinic.project, "import", paths=[str(clinic.new_folder({"6.jpg": jpeg(1, (320, 240))}))])
    queueing.cancel(clinic.project.jobs.get(kind="dedup", state="queued"))
    assert counts.images(clinic.project)["copies"] == 1
    clinic.export("csv", source="annotations")
    assert counts.images(clinic.project)["copies"] == 2
