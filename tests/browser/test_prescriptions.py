"""From an uploaded table of simulated cases to a suggestion, and on to a scheme."""

import csv

import pytest
from playwright.sync_api import expect

from acumark.client import Client
from acumark.prescriptions import models
from acumark.prescriptions.simulation import simulate
from tests.browser.test_editor_access import serious_violations


def test_from_a_table_to_a_suggestion(live, new_page, tmp_path):
    if "seq2seq" not in models.at_hand():
        pytest.skip("PyTorch is not installed")
    page, cases = new_page(live.admin), simulate(40)
    page.on("dialog", lambda dialog: dialog.accept())

    def click(name, role="button"):
        page.get_by_role(role, name=name, exact=True).click()

    page.goto(f"{live.url}/new/")
    click("Prescriptions for symptoms", "link")
    expect(page.get_by_label("Raters per case")).to_have_value("1")
    page.get_by_label("Name").fill("Simulated cases")
    click("Create the project")

    # As a spreadsheet saves it on Chinese Windows.
    rows = [f"{case.id};{'、'.join(case.symptoms)};{'，'.join(case.acupoints)}" for case in cases]
    text = "\r\n".join(["模拟病例", "病例;症状;取穴", *rows, "doubtful;头痛;合谷、Zhongzhu", ""])
    page.set_input_files(
        "[type=file]", {"name": "病例.csv", "mimeType": "text/csv", "buffer": text.encode("gb18030")}
    )
    expect(page.locator(".job")).to_contain_text("New cases: 40. Prescriptions: 40. Revised: 0. Skipped: 1.")
    page.get_by_role("link", name=cases[0].id, exact=True).wait_for()
    assert not serious_violations(page)

    click("Enter a case", "link")
    page.get_by_label("Symptoms").fill("头痛")
    page.get_by_label("Your prescription").fill("Nowhere, zusan")
    page.get_by_role("button", name="ST36 Zusanli").click()
    click("Store the case")
    expect(page.locator(".field-error")).to_contain_text("“Nowhere” is not a point")
    expect(page.get_by_label("Your prescription")).to_have_value("Nowhere, ST36 Zusanli 足三里, ")
    page.get_by_label("Your prescription").fill("ST36")
    click("Store the case")
    page.get_by_text("Stored the case").wait_for()

    click("Models", "link")
    page.get_by_text("Seed and time budget").click()
    page.get_by_label("Steps, times the usual").fill("0.005")
    click("Train")
    expect(page.locator(".job")).to_contain_text("Trained seq2seq. Cases: 41.", timeout=90_000)
    expect(page.locator("#trained")).to_contain_text("Held out from a first fit: 8 cases.")

    click("Suggestions", "link")
    click("Show them everywhere")
    page.get_by_label("Symptoms").fill(", ".join(cases[0].symptoms))
    click("Suggest")
    suggestion = page.locator("#suggestion")
    expect(suggestion).to_contain_text("not treatment advice")
    codes = [head.split()[0] for head in suggestion.locator("tbody th").all_inner_texts()]
    weights = suggestion.locator("tbody tr").first.locator(".weight").all_inner_texts()
    assert len(weights) == len(cases[0].symptoms) and sum(map(float, weights)) == pytest.approx(1, abs=0.08)
    expect(page.get_by_role("row", name=cases[0].id).first).to_contain_text("100.0%")
    assert not serious_violations(page)

    api = f"/api/projects/{page.url.split('/')[4]}/"
    live.admin.job(f"{api}releases/")
    with Client(live.url + api, live.admin.call("POST", f"{api}tokens/")["token"]) as team:
        assert team.pull(tmp_path).format == "csv"
        rows = list(csv.DictReader((tmp_path / "cases.csv").read_text(encoding="utf-8").splitlines()))
        first, *others = (row for row in rows if row["split"] == "test")
        scored = team.evaluate([{"case": first["case"], "acupoints": first["acupoints"].split(";")}], "ours")
    assert (len(rows), scored.missing, scored.iou) == (41, len(others), pytest.approx(1 / (1 + len(others))))

    click("Make a scheme of these points")
    page.get_by_text("This project has the prescription's points").wait_for()
    scheme = live.admin.call("GET", f"/api/projects/{page.url.split('/')[4]}/schemes/1/")
    assert all(code in str(scheme) for code in codes if code != "Ashi")
