"""Text that a spreadsheet would run stays text in every table, and comes back as it was."""

import csv
import io
import re

from hypothesis import given
from hypothesis import strategies as st

from acumark.formats.sheets import as_text, from_text
from annotate.models import Rater
from projects.models import Subject
from tests.conftest import ROOT
from tests.pictures import jpeg

POINTS, RATERS, SUBJECTS = ["=1+1", "@SUM(A1)", "'=quoted"], ["+wang", "＝li"], ["-2+3", "=cmd|' /C calc'!A0"]
IMAGES = ["=a.jpg", "@b.jpg"]


def formulas(text):
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert any(cell.startswith("'") for cell in cells)
    runs = [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝＋－＠"))]
    return [cell for cell in runs if not re.fullmatch(r"-[\d.]+(e[-+]\d+)?", cell)]


@given(st.text("'=+-@＝ \t\n\ra1,\"", max_size=6))
def test_any_text_is_harmless_and_reads_back(text):
    assert not as_text(text).lstrip().startswith(tuple("=+-@＝"))
    assert from_text(as_text(text.strip())) == text.strip()


def test_through_every_table_and_back(new_lab):
    rows = [
        (image, subject, rater, point.replace("'", "''"), 20 + 30 * at + shift, 30 + 20 * at)
        for image, subject in zip(IMAGES, SUBJECTS, strict=True)
        for shift, rater in enumerate(RATERS)
        for at, point in enumerate(POINTS)
    ]
    points = "\n".join(["image,subject,rater,point,x,y", *(",".join(map(str, row)) for row in rows)])
    first, second = new_lab(POINTS, raters=2), new_lab(POINTS, raters=2)
    first.add({name: jpeg(at) for at, name in enumerate(IMAGES)} | {"points.csv": points, "=bad.jpg": "no"})
    skipped, manager = (
        f"{first.url}jobs/{first.project.jobs.get(kind='import').pk}/skipped/?csv",
        first.member("manager"),
    )
    first.run("agreement")
    exported = first.export("csv", source="annotations")
    table = (exported / "points.csv").read_text(encoding="utf-8-sig")
    for text in (table, manager.get(skipped).text, manager.get(first.api + "agreement/figures.csv").text):
        assert formulas(text) == []

    assert second.run("import", paths=[str(exported)])["skipped"] == []
    again = (second.export("csv", source="annotations") / "points.csv").read_text(encoding="utf-8-sig")
    assert len(again.splitlines()) == len(rows) + 1
    assert sorted(Rater.objects.filter(project=second.project).values_list("name", flat=True)) == RATERS
    assert sorted(Subject.objects.filter(project=second.project).values_list("code", flat=True)) == SUBJECTS
    assert {row["point"] for row in csv.DictReader(io.StringIO(again))} == {f"'{name}" for name in POINTS}


def test_no_other_code_writes_a_table():
    """Use `csv_text`. The client's table goes straight to the server, and no person opens it."""
    apps = ("acumark", "projects", "annotate", "datasets", "prescriptions")
    sources = [file for app in apps for file in (ROOT / app).rglob("*.py")]
    writers = [file for file in sources if re.search(r"csv\.(Dict)?[wW]riter", file.read_text())]
    assert {str(file.relative_to(ROOT)) for file in writers} == {
        "acumark/formats/table.py",
        "acumark/client/sending.py",
    }
