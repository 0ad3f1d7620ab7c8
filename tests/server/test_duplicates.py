"""Groups, their marks and exclusions, through the job, the API, the page and the command."""

import json

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from PIL import Image, ImageFilter, ImageOps
from scipy import ndimage

from acumark import synthetic
from datasets import duplicates
from datasets.duplicates import search
from datasets.duplicates.threshold import set_threshold
from datasets.models import Comparison
from projects.jobs.progress import Interrupted, Progress
from tests.copies import brightened, cropped, plant
from tests.pictures import encoded, jpeg


def stirred(image, pixels):
    """The next frame of a burst: the middle has moved."""
    rows, columns = np.indices(image.size[::-1])
    bulge = pixels * np.exp(-((rows - image.height / 2) ** 2 + (columns - image.width / 2) ** 2) / 5000)
    planes = [ndimage.map_coordinates(plane, [rows, columns + bulge], order=1) for plane in image.split()]
    return Image.fromarray(np.dstack(planes))


@pytest.fixture(scope="module")
def files():
    """`a` has a burst and copies, `b` a small copy, and `c` nothing."""
    a, b, c = (synthetic.hand(person, size=(400, 300)).image for person in range(3))
    pictures = {
        "a": a, "a-mirrored": ImageOps.mirror(a), "a-next": stirred(a, 3),
        "a-next-cropped": cropped(stirred(a, 3), 0.04, 0, 0, 0.03), "b-small": b.reduce(2), "b": b, "c": c,
    }  # fmt: skip
    return {f"{name}.jpg": encoded(image, quality=90) for name, image in pictures.items()}


@pytest.fixture
def found(lab, files):
    lab.add(files)
    return lab


def excluded(lab):
    return sorted(lab.project.images.filter(excluded=True).values_list("name", flat=True))


def dedup(lab, capsys, *options):
    capsys.readouterr()
    call_command("dedup", lab.project.slug, "--json", *options)
    return json.loads(capsys.readouterr().out)


def annotate(lab, name):
    lab.add({"points.csv": f"image,rater,point,x,y\n{name},A,LI4,20,20"})


def test_an_import_is_followed_by_groups_with_their_marks(found):
    report = found.member("reviewer").send("GET", "duplicates/")
    assert report["groups"] == [
        ["a-mirrored.jpg", "a-next-cropped.jpg", "a-next.jpg", "a.jpg"],
        ["b-small.jpg", "b.jpg"],
    ]
    assert report["keepers"] == ["a.jpg", "b.jpg"]
    assert report["copies"] == ["a-mirrored.jpg", "a-next-cropped.jpg", "b-small.jpg"]
    assert report["look_alikes"] == ["a-next.jpg"]


def test_the_keeper_is_annotated_then_largest_then_sharpest(lab):
    photo = synthetic.hand(0, size=(400, 300)).image
    soft = photo.filter(ImageFilter.GaussianBlur(1))
    lab.add({"1-soft.jpg": encoded(soft), "2-sharp.jpg": encoded(photo)})
    assert lab.run("dedup")["keepers"] == ["2-sharp.jpg"]
    lab.add({"3-large.jpg": encoded(soft.resize((480, 360)))})
    assert lab.run("dedup")["keepers"] == ["3-large.jpg"]
    annotate(lab, "1-soft.jpg")
    assert lab.run("dedup")["keepers"] == ["1-soft.jpg"]


def test_the_command_excludes_says_what_was_annotated_and_undoes_only_its_own(found, capsys):
    for name in ("b.jpg", "b-small.jpg"):
        annotate(found, name)
    found.member("manager").send(
        "PATCH", f"images/{found.project.images.get(name='c.jpg').pk}/", excluded=True
    )
    assert "excluded" not in dedup(found, capsys)
    done = dedup(found, capsys, "--exclude")
    assert (done["excluded"], done["annotated"]) == (3, 1)
    assert excluded(found) == [*done["copies"], "c.jpg"]
    assert dedup(found, capsys, "--exclude")["excluded"] == 0
    assert dedup(found, capsys, "--exclude-look-alikes")["excluded"] == 1
    assert dedup(found, capsys, "--undo")["brought_back"] == 4
    assert excluded(found) == ["c.jpg"]


def test_the_api_and_the_page_exclude_and_undo(found):
    manager, url = found.member("manager"), found.url + "copies/"
    assert manager.send("POST", "duplicates/exclude/", look_alikes=True) == {"excluded": 4, "annotated": 0}
    assert manager.send("DELETE", "duplicates/exclude/") == {"brought_back": 4}
    for name in ("b.jpg", "b-small.jpg"):
        annotate(found, name)
    assert "Copies: 3. Look-alikes: 1. Look at them." in manager.get(found.url).text
    assert "Images to exclude: 3. Annotated among them: 1." in manager.get(url).text
    assert (
        "Images excluded: 3. Annotated among them: 1."
        in manager.post(url, {"exclude_all": "copies"}, follow=True).text
    )
    assert "No copies left" in manager.get(found.url).text
    assert found.member("reviewer").post(url, {"undo": ""}).status_code == 403
    manager.post(url, {"undo": ""})
    assert excluded(found) == []


def test_a_copy_stays_when_its_original_was_excluded(found):
    manager = found.member("manager")
    manager.post(found.url + "copies/", {"exclude": found.project.images.get(name="b.jpg").pk})
    manager.send("POST", "duplicates/exclude/", look_alikes=True)
    assert "b-small.jpg" not in excluded(found)


def test_two_subjects_in_a_group_are_shown_and_each_keeps_an_image(found):
    found.add({"subjects.csv": "image,subject\na.jpg,S1\na-next.jpg,S2"})
    manager = found.member("manager")
    assert len(manager.send("GET", "duplicates/")["mixed"]) == 1
    page = manager.get(found.url + "copies/?mixed").text
    assert "Several subjects: S1, S2." in page
    assert "b-small.jpg" not in page
    manager.send("POST", "duplicates/exclude/", look_alikes=True)
    assert "a-next.jpg" not in excluded(found)


def test_a_copy_with_another_subject_is_not_excluded(found):
    found.add({"subjects.csv": "image,subject\nb.jpg,S1\nb-small.jpg,S2"})
    found.member("manager").send("POST", "duplicates/exclude/", look_alikes=True)
    assert excluded(found) == ["a-mirrored.jpg", "a-next-cropped.jpg", "a-next.jpg"]


def test_undoing_leaves_what_was_also_excluded_by_hand(found):
    manager, pk = found.member("manager"), found.project.images.get(name="a-next.jpg").pk
    manager.send("POST", "duplicates/exclude/", look_alikes=True)
    manager.send("POST", "images/bulk/", action="exclude", ids=[pk])
    manager.send("DELETE", "duplicates/exclude/")
    assert excluded(found) == ["a-next.jpg"]


def test_each_frame_of_a_burst_wins_over_the_files_made_from_it(lab):
    first = synthetic.hand(0, size=(400, 300)).image
    frames = {"one": first, "two": stirred(first, 3)}
    lab.add({f"{name} copy.jpg": encoded(frame, quality=40) for name, frame in frames.items()})
    lab.add({f"{name}.jpg": encoded(frame, quality=95) for name, frame in frames.items()})
    lab.add({"bright.jpg": encoded(brightened(first, 1.15), quality=95)})
    assert lab.run("dedup")["copies"] == ["bright.jpg", "one copy.jpg", "two copy.jpg"]


@pytest.mark.parametrize(("side", "how"), [(224, "NEAREST"), (64, "LANCZOS")])
def test_a_plainly_resized_picture_is_a_copy(lab, side, how):
    photo = synthetic.hand(0, size=(800, 600)).image
    lab.add({"a.jpg": encoded(photo), "b.jpg": encoded(photo.resize((side, side), Image.Resampling[how]))})
    assert lab.run("dedup")["copies"] == ["b.jpg"]


def test_keeping_another_swaps_it_with_the_keeper(found):
    manager, url = found.member("manager"), found.url + "copies/"
    small = found.project.images.get(name="b-small.jpg")
    manager.post(url, {"exclude_all": "copies"})
    assert "Keep this one" in manager.get(url).text
    for _click in range(2):
        assert manager.post(url, {"keep": small.pk}).url == f"{url}#group-{small.copy_group_id}"
        assert excluded(found) == ["a-mirrored.jpg", "a-next-cropped.jpg", "b.jpg"]
    assert manager.get(url).text.count(">Keeper<") == 2
    assert manager.post(url, {"exclude": small.pk}, follow=True).text.count(">Keeper<") == 1
    assert manager.send("GET", "duplicates/")["keepers"] == ["a.jpg"]


def test_a_changed_threshold_gives_what_a_fresh_run_gives(found, new_lab, files, capsys):
    outcomes = set()
    for threshold in (0.999, 0.8, 0.992):
        fresh = new_lab()
        set_threshold(fresh.project, threshold)
        fresh.add(files)
        changed = dedup(found, capsys, "--threshold", str(threshold))
        assert changed == fresh.run("dedup")
        assert found.project.copy_groups.count() == len(changed["groups"])
        outcomes.add(str(changed["groups"]))
    assert len(outcomes) == 3


@pytest.mark.parametrize("threshold", [0.5, 1, "nan", "high"])
def test_a_threshold_out_of_range_is_refused(lab, threshold):
    manager = lab.member("manager")
    assert "threshold" in manager.send("POST", "duplicates/", 400, threshold=threshold)["detail"]
    assert "notice error" in manager.post(lab.url + "copies/", {"threshold": threshold}, follow=True).text
    assert (
        manager.finish(manager.send("POST", "duplicates/", 202, threshold=0.9))["result"]["threshold"] == 0.9
    )


def test_one_import_at_a_time_gives_the_same_and_compares_only_what_is_new(
    found, new_lab, files, monkeypatch
):
    aligned, matches, lab = [], search.edits.matches, new_lab()
    monkeypatch.setattr(
        search.edits, "matches", lambda small, new: aligned.append(new) or matches(small, new)
    )
    for name in found.project.images.order_by("pk").values_list("name", flat=True):
        lab.add({name: files[name]})
    assert lab.run("dedup") == found.run("dedup")
    assert aligned == [[at] for at in range(len(files))]


class Stopping(Progress):
    def __init__(self, reports):
        super().__init__()
        self.reports = reports

    def report(self, done, total):
        self.reports -= 1
        if self.reports < 0:
            raise Interrupted


def test_a_search_that_was_interrupted_anywhere_ends_the_same(found):
    expected, reports = found.run("dedup"), 0
    while True:
        for rows in (search.SimilarPair.objects, Comparison.objects, found.project.copy_groups):
            rows.all().delete()
        try:
            duplicates.compare_new_images(found.project, Stopping(reports))
            break
        except Interrupted:
            assert found.run("dedup") == expected
        reports += 1
    assert reports > 10


def test_a_lost_original_leaves_a_look_alike(lab):
    lab.add({"1.jpg": jpeg(1)})
    default_storage.delete(lab.project.images.get().path)
    lab.add({"2.jpg": jpeg(1, quality=50)})
    report = lab.run("dedup")
    assert (report["groups"], report["copies"]) == ([["1.jpg", "2.jpg"]], [])


def test_only_members_of_one_group_are_compared(found):
    ids, reviewer = dict(found.project.images.values_list("name", "pk")), found.member("reviewer")
    url = f"{found.url}images/{ids['a-mirrored.jpg']}/compare/?with="
    assert "is mirrored" in reviewer.get(f"{url}{ids['a.jpg']}").text
    assert {reviewer.get(f"{url}{other}").status_code for other in (ids["b.jpg"], "", "x", 10**30)} == {404}


@pytest.mark.parametrize("name", ["faces", "hands"])
@pytest.mark.once("sqlite")
def test_copies_planted_among_real_photos(lab, shared_data, name):
    folder = lab.new_folder()
    folder.mkdir()
    planted, subjects = plant(shared_data / name, folder, 5, np.random.default_rng(0))
    count = lab.run("import", paths=[str(shared_data / name / "images")])["images"]
    assert len(lab.run("dedup")["copies"]) <= 0.05 * count
    lab.run("import", paths=[str(folder)])
    groups = [set(group) for group in lab.run("dedup")["groups"]]
    assert all(any({copy, original} <= group for group in groups) for copy, (original, _) in planted.items())
    assert all(len({subjects[image] for image in group}) == 1 for group in groups)


def test_the_histogram_counts_each_image_once_on_its_side_of_the_threshold(found):
    chart = found.member("reviewer").get(found.url + "copies/").context["histogram"]
    linked = [bar for bar in chart["bars"] if bar["x"] >= chart["threshold"]]
    assert linked == [bar for bar in chart["bars"] if bar["linked"]]
    assert sum(bar["count"] for bar in linked) == 4  # six images in two groups
    assert sum(bar["count"] for bar in chart["bars"]) == 6  # the first has no earlier one
