import csv
import html
import io
import re

import pytest

from annotate.models import Rater


@pytest.fixture
def measured(new_lab):
    """The third rater, a trainee, strays further on each image."""
    lab = new_lab(mm_per_px=0.5)
    lab.add_images(4)
    for image in range(4):
        lab.add_points([image], {"a": 0, "b": 2, "=c": 4 + 2 * image})
    lab.manager = lab.member("manager")
    lab.manager.send("PATCH", f"raters/{Rater.objects.get(name='=c').pk}/", group="Trainees")
    lab.run("agreement")
    return lab


@pytest.mark.parametrize(
    ("query", "means"),
    [
        ("", [10 / 3, 8 / 3, 2, 4 / 3]),
        ("rater=%3Dc&point=TE3", [4.5, 3.5, 2.5, 1.5]),
        ("rater=a&rater=%3Dc", [5, 4, 3, 2]),
        ("group=experts&group=trainees", [4.5, 3.5, 2.5, 1.5]),
        ("kind=intra", []),
        ("assistance=assisted", []),
    ],
)
def test_a_figure_leads_to_its_images_worst_first(measured, query, means):
    ranked = measured.manager.send("GET", f"agreement/images/?{query}")
    assert [row["mean"] for row in ranked] == pytest.approx(means)
    assert [row["name"] for row in ranked] == ["3.jpg", "2.jpg", "1.jpg", "0.jpg"][: len(means)]


def test_every_link_on_the_dashboard_shows_images(measured):
    page = measured.manager.get(measured.url + "agreement/").text
    links = {html.unescape(link) for link in re.findall(r'href="([^"]*agreement/images/[^"]*)"', page)}
    assert len(links) >= 1 + 3 + 3 + 9 + 3 + 2
    assert all("3.jpg" in measured.manager.get(link).text for link in links)
    assert page.count("<ellipse ") == 3


def test_the_dashboard_says_when_it_is_out_of_date(measured):
    assert "has changed" not in measured.manager.get(measured.url + "agreement/").text
    measured.add_points([0], {"d": 1})
    assert "has changed" in measured.manager.get(measured.url + "agreement/").text


def test_the_report_needs_no_server_and_names_no_image(measured):
    report = measured.manager.get(measured.api + "agreement/report.html").text
    assert "2.33" in report
    assert ".heat-5" in report
    assert not re.findall(r'(?:href|src)="(?!data:)|url\((?!"?data:)|<script|\.jpg', report)


def test_the_csv_holds_every_figure_with_reasons_and_no_formula(measured):
    rows = csv.DictReader(io.StringIO(measured.manager.get(measured.api + "agreement/figures.csv").text))
    table = {(row["scope"], row["name"], row["other"], row["figure"]): row for row in rows}
    assert float(table["all", "", "", "inter.mean"]["value"]) == pytest.approx(7 / 3)
    assert float(table["pair of raters", "'=c", "a", "inter.mean"]["value"]) == 3.5
    assert all(row["value"] or row["reason"] for row in table.values())
    assert sum(key[0] == "image" for key in table) == 4


def test_a_group_typed_in_chinese_is_the_same_group(measured):
    rater = Rater.objects.get(name="a")
    measured.manager.cookies["django_language"] = "zh-hans"
    page = measured.manager.post(
        measured.url + "raters/", {"rater": rater.pk, "group": "学员"}, follow=True
    ).text
    assert Rater.objects.filter(group="trainees").count() == 2
    assert "trainees" not in page
