"""The whole loop through the pages alone, on a new server with a real worker."""

import json
import zipfile

import numpy as np
import pytest
from playwright.sync_api import expect

from acumark import rules, synthetic
from tests.browser.editor import Editor
from tests.live import PASSWORD

POINTS = ["LI4", "TE3", "wrist_ulnar", "thumb_mcp", "little_mcp"]
SCHEME = f"points: {POINTS}\nlandmarks: {POINTS[2:]}\n"
OFFSETS = [(-4, 2), (1, -5), (6, 0)]
"""Where each of the three experts clicks, from the true place."""
WIDTHS = (800, 804, 808, 812)
"""The editor names no file, so an image is known by its width."""


def sign_up(page, link, name):
    page.goto(link)
    page.get_by_label("Username").fill(name)
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Password confirmation").fill(PASSWORD)
    page.get_by_role("button", name="Create my account").click()


def go(page, section):
    page.get_by_role("navigation").get_by_role("link", name=section, exact=True).click()


def run(page, button, kind, outcome):
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.locator(f"[data-job={kind}][data-state=done]")).to_contain_text(outcome, timeout=90_000)


def download(page, title, name):
    go(page, "Exports")
    page.get_by_role("radio", name=title).check()
    page.get_by_role("button", name="Prepare a download").click()
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    return zipfile.ZipFile(started.value.path())


def annotations(archive):
    """Each image's keypoints, by its width."""
    found = {}
    for split in ("train", "val", "test"):
        content = json.loads(archive.read(f"annotations/{split}.json"))
        widths = {image["id"]: image["width"] for image in content["images"]}
        found |= {
            widths[row["image_id"]]: np.reshape(row["keypoints"], (-1, 3)) for row in content["annotations"]
        }
    return found


def test_three_experts_then_an_export_that_is_the_mean_of_their_clicks(instance, new_page, tmp_path):
    hands = {
        width: synthetic.hand(person, size=(width, 600))
        for person, width in zip((0, 1, 3, 4), WIDTHS, strict=True)
    }
    (folder := tmp_path / "photos").mkdir()
    for width, hand in hands.items():
        hand.image.save(folder / f"{width}.jpg")
    hands[800].image.resize((400, 300)).save(folder / "copy.jpg")
    (folder / "broken.jpg").write_bytes(b"not a photo")
    (folder / "subjects.csv").write_text(
        "image,subject\n" + "".join(f"{width}.jpg,S{width}\n" for width in WIDTHS)
    )
    (tmp_path / "scheme.yaml").write_text(SCHEME)

    with instance.serve() as server:
        manager = new_page()
        sign_up(manager, server.setup_link, "manager")
        manager.get_by_role("link", name="New project").click()
        manager.get_by_label("Name").fill("Hands")
        manager.get_by_label("Or a scheme file").set_input_files(tmp_path / "scheme.yaml")
        manager.get_by_role("button", name="Create the project").click()

        go(manager, "Images")
        manager.get_by_label("Choose a folder").set_input_files(folder)
        expect(manager.locator("[data-job=import]")).to_contain_text("New images: 5")
        manager.get_by_role("link", name="See what was skipped").click()
        expect(manager.get_by_role("row", name="broken.jpg")).to_contain_text("corrupt")
        go(manager, "Copies")
        manager.get_by_role("button", name="Exclude all copies").click()
        expect(manager.locator(".excluded")).to_contain_text("copy.jpg")

        def invite(role, name):
            go(manager, "Team")
            manager.get_by_role("radio", name=role).check()
            manager.get_by_role("button", name="Make a link").click()
            sign_up(page := new_page(), manager.get_by_label("Invitation link").input_value(), name)
            return page

        for number, offset in enumerate(OFFSETS):
            page = invite("Expert", f"expert{number}")
            page.get_by_role("link", name="Start annotating").click()
            editor = Editor(page)
            for width in WIDTHS:
                assert editor.task
                assert editor.places == {}
                for name in POINTS:
                    editor.click(*np.add(hands[width].points[name], offset))
                editor.submit()
            editor.wait_saved()
            assert editor.task is None

        go(manager, "Agreement")
        run(manager, "Measure agreement", "agreement", "Targets compared: 4")
        inter = np.mean([np.hypot(5, 7), np.hypot(10, 2), np.hypot(5, 5)])
        assert float(manager.locator(".stats dd").first.inner_text().split()[0]) == pytest.approx(
            inter, abs=0.1
        )
        go(manager, "Consensus")
        run(manager, "Compute the consensus", "consensus", "Averaged: 4. Disputed: 0")

        go(manager, "Images")
        synthetic.hand(0, 1, size=(800, 600)).image.save(tmp_path / "later.jpg")
        manager.get_by_label("Choose files").set_input_files(tmp_path / "later.jpg")
        expect(manager.locator(".gallery")).to_contain_text("later.jpg")
        go(manager, "Settings")
        for share in ("Hidden repeats, %", "Work with no proposal, %"):  # or the new photo might get none
            manager.get_by_label(share).fill("0")
        manager.get_by_role("button", name="Save").click()
        go(manager, "Pre-annotation")
        manager.get_by_label("Locator", exact=True).select_option("sift")  # it needs no download
        run(manager, "Train", "train", "Examples: 4")
        run(manager, "Pre-annotate", "preannotate", "Proposed by sift: 1")
        assert list(editor.open(page.url).places) == POINTS

        go(manager, "Releases")
        run(manager, "Make a release", "release", "2 / 1 / 1")
        team = invite("Model team", "team")
        direct = annotations(download(team, "COCO keypoints", "hands-v1-coco.zip"))
        indirect = download(team, "Indirect: landmarks and rules", "hands-v1-indirect.zip")
        assert "Traceback" not in server.process.log.read_text()

    assert sorted(direct) == list(WIDTHS)
    for width, hand in hands.items():
        mean = np.array([hand.points[name] for name in POINTS]) + np.mean(OFFSETS, axis=0)
        assert direct[width][:, :2] == pytest.approx(mean, abs=0.1)
        derived = rules.apply(indirect.extract("rules.json", tmp_path), annotations(indirect)[width])
        assert np.array([derived["LI4"], derived["TE3"]]) == pytest.approx(mean[:2], abs=15)
