"""Regions through the queue, agreement, consensus, review, practice and releases."""

import numpy as np
import pytest

from acumark import regions
from acumark.errors import Refusal
from acumark.regions.outlines import from_rings
from annotate import ratings
from annotate.models import Annotation, Consensus, Task
from annotate.regions import agreement, drawing
from datasets import cards, freezing
from tests.outlines import box
from tests.server.lab import marks

EAR = {"regions": ["lobe", "heart"]}
HEART = box(120, 90, 20, 20)


def drawn(left, heart=HEART):
    return [{"name": "lobe", "rings": box(left, 10)}, {"name": "heart", "rings": heart}]


def submit(expert, task, outlines, status=200, points=(), **body):
    url = f"/api/tasks/{task['id']}/submit/"
    return expert.send("POST", url, status, points=points, regions=outlines, **body)


def annotate(lab, *by_rater, points=()):
    """Each new expert draws the same on every image."""
    experts = [lab.member() for _rater in by_rater]
    for expert, outlines in zip(experts, by_rater, strict=True):
        for task in expert.tasks(50):
            submit(expert, task, outlines, points=points)
    lab.work_off()
    return experts


def reviewer_of(lab):
    reviewer = lab.member("manager")
    reviewer.send("POST", "unblind/", 204, target=None)
    return reviewer


def area(rings):
    return regions.area(from_rings(rings))


@pytest.fixture
def ear(new_lab):
    def create(images=1, scheme=EAR, **settings):
        lab = new_lab(scheme, **settings)
        lab.add_images(images)
        lab.case = f"review/{lab.project.targets.earliest('pk').pk}/"
        return lab

    return create


def test_drafts_submits_and_corrections(ear):
    lab = ear()
    expert = lab.member()
    (task,) = expert.tasks()
    assert [one["name"] for one in expert.send("GET", "schemes/1/")["regions"]] == ["lobe", "heart"]
    url, (lobe, heart) = f"/api/tasks/{task['id']}/draft/", drawn(10.25)
    expert.send("PUT", url, points=[], regions=[lobe], edited={"lobe": 5})
    merged = expert.send("PUT", url, points=[], regions=drawn(99), edited={"lobe": 4, "heart": 6})
    assert merged["regions"] == expert.tasks()[0]["draft"]["regions"] == [lobe, heart]

    assert "outside" in submit(expert, task, drawn(190), 400)["detail"]
    assert "twice" in submit(expert, task, [lobe, lobe], 400)["detail"]
    assert "only regions" in submit(expert, task, [], 400, marks())["detail"]
    assert "not a region" in submit(expert, task, [lobe | {"name": "liver"}], 400)["detail"]
    assert submit(expert, task, [lobe]) == submit(expert, task, [lobe])
    submit(expert, task, drawn(11), 409)
    assert expert.send("GET", "recent/")["tasks"][0]["regions"] == [lobe, heart | {"rings": []}]
    submit(expert, task, drawn(11), revision=2)
    assert [row.regions["lobe"][0][0] for row in Annotation.objects.order_by("pk")] == [10.25, 11]


def test_a_project_of_points_takes_and_stores_no_regions(lab):
    lab.add_images(1)
    expert = lab.member()
    (task,) = expert.tasks()
    assert "scheme has none" in submit(expert, task, drawn(0), 400, marks())["detail"]
    expert.submit(task)
    assert Annotation.objects.filter(regions__isnull=True).count() == 1
    assert "regions" not in lab.run("agreement")


def test_agreement_in_every_form(ear):
    lab = ear(2, mm_per_px=0.5, repeat_percent=100, repeat_gap_hours=0)
    first, *_others = annotate(lab, drawn(10), drawn(14), drawn(18, heart=[]))
    for task in first.tasks(50):
        submit(first, task, drawn(12))
    report = lab.run("agreement")["regions"]
    lobe, heart = (report["by_region"][name]["inter"] for name in EAR["regions"])
    assert (lobe["count"], lobe["dice"]) == (6, pytest.approx((0.9 + 0.9 + 0.8) / 3))
    assert lobe["iou"] == pytest.approx((36 / 44 + 36 / 44 + 32 / 48) / 3)
    assert (report["unit"], lobe["hausdorff"]) == ("mm", pytest.approx((2 + 2 + 4) / 3))
    assert (heart["dice"], heart["only_one"], heart["asked"]) == (1, 4, 6)
    assert report["by_region"]["lobe"]["intra"]["dice"] == pytest.approx(0.95)
    assert report["by_rater"][first.user.username]["regions"]["lobe"]["dice"] == pytest.approx(0.85)
    assert sorted(pair["inter"]["dice"] for pair in report["by_pair"]) == pytest.approx([0.8, 0.9, 0.95])

    manager = lab.member("manager")
    for url in (lab.url + "agreement/", lab.api + "agreement/report.html"):
        page = manager.get(url).text
        assert "0.87" in page
        assert "By point" not in page
    assert "region,lobe,,inter.dice,0.866" in manager.get(lab.api + "agreement/figures.csv").text
    ranked = manager.send("GET", "agreement/images/?measure=dice&point=heart")
    assert [row["mean"] for row in ranked] == pytest.approx([1 / 3] * 2)
    assert "Dice 0.60" in manager.get(lab.url + "agreement/images/?measure=dice").text
    for page in (
        "",
        "locators/",
        "raters/",
        "consensus/",
        "releases/",
        "exports/",
        "scheme/",
        "rules/",
        "live/",
    ):
        assert manager.get(lab.url + page).status_code == 200, page


def test_boundaries_are_sampled_past_their_limit(ear):

    lab = ear(4, raters=2)
    annotate(lab, drawn(10), drawn(14))
    report = agreement.measure(ratings.load(lab.project), most_boundaries=4).report
    assert (report["inter"]["count"], report["inter"]["boundary_count"], report["boundary_targets"]) == (
        8,
        4,
        2,
    )


def test_outlines_are_hidden_until_a_manager_looks(ear):
    lab = ear()
    annotate(lab, drawn(10), drawn(14), drawn(18))
    manager, pages = (
        lab.member("manager"),
        [lab.url + "images/", f"{lab.url}images/{lab.project.images.get().pk}/"],
    )
    assert not any('region" d=' in manager.get(page).text for page in pages)
    assert manager.send("GET", "consensus/")["results"] == []
    manager.send("POST", "unblind/", 204, target=None)
    assert 'class="consensus region"' in manager.get(pages[0]).text
    assert manager.get(pages[1]).text.count('class="region"') == 8
    (row,) = manager.send("GET", "consensus/")["results"]
    assert row["regions"] == drawn(14)
    assert len(row["provenance"]["lobe"]["used"]) == 3


def test_a_thumbnail_keeps_the_clicked_corners_beside_a_traced_edge():
    traced = [value for x in range(101) for value in (x, x % 2)]
    path = drawing.thumbnail({"lobe": [[*traced, 100, 100, 0, 100]]})
    assert path.endswith(" 100 100 0 100Z") and len(path.split()) <= 2 * drawing.THUMBNAIL_VERTICES


def decide(reviewer, action, status=200, name="lobe", **body):
    basis = reviewer.send("GET", reviewer.lab.case)["basis"]
    url = reviewer.lab.case + "decisions/"
    return reviewer.send("POST", url, status, action=action, points=[name], basis=basis, **body)


def test_a_dispute_is_decided_and_the_decision_lasts(ear):
    lab = ear(scheme=EAR | {"points": ["LI4", "TE3", "TE5"]})
    annotate(lab, drawn(10), drawn(12), drawn(100), points=marks())
    reviewer = reviewer_of(lab)
    case = reviewer.send("GET", lab.case)
    assert list(case["disputes"]) == ["lobe"]
    assert (case["to_review"], case["unsettled"]) == (True, False)
    assert (area(case["regions"][0]["rings"]), case["regions"][0]["dice"]) == (
        38 * 30,
        pytest.approx(0.95 / 3),
    )
    (stray,) = (rater["id"] for rater in case["raters"] if rater["regions"][0]["dice"] == 0)

    assert decide(reviewer, "pick", raters=[stray])["regions"][0]["rings"] == box(100, 10)
    dropped = decide(reviewer, "drop", raters=[stray])
    assert area(dropped["regions"][0]["rings"]) == pytest.approx(40 * 30, abs=6)
    assert sorted(rater["regions"][0]["part"] for rater in dropped["raters"]) == ["dropped", "used", "used"]
    assert decide(reviewer, "accept")["regions"] == case["regions"]
    assert "lists of numbers" in decide(reviewer, "place", 400)["detail"]
    decide(reviewer, "accept", 400, rings=["1"])
    assert decide(reviewer, "place", name="heart", rings=[])["regions"][1]["rings"] == []
    decide(reviewer, "place", rings=box(5.5, 5))
    assert lab.run("consensus")["to_review"] == 0
    assert Consensus.objects.get().regions == {"lobe": box(5.5, 5), "heart": []}
    assert decide(reviewer, "undo")["regions"][0] == case["regions"][0]


def test_two_who_differ_wait_for_review_and_one_is_asked_again(ear):
    lab = ear(raters=2)
    _first, second = annotate(lab, drawn(10), drawn(35))
    with pytest.raises(Refusal, match="Unsettled: 1"):
        lab.run("release")
    reviewer = reviewer_of(lab)
    rater = Annotation.objects.get(rater__user=second.user).rater_id
    basis = reviewer.send("GET", lab.case)["basis"]
    reviewer.send("POST", lab.case + "send-back/", points=["lobe"], raters=[rater], basis=basis)
    (task,) = second.tasks()
    assert (task["request"]["points"], task["regions"]) == (["lobe"], drawn(35))
    submit(second, task, drawn(12), revision=2)
    assert lab.run("consensus")["disputed"] == 0
    assert lab.run("agreement")["regions"]["by_region"]["lobe"]["inter"]["dice"] == 15 / 40


def test_a_decision_is_unsettled_once_its_rater_has_moved_away(ear):
    lab = ear(raters=2)
    first, _second = annotate(lab, drawn(10), drawn(35))
    decide(reviewer_of(lab), "pick", raters=[Annotation.objects.get(rater__user=first.user).rater_id])
    task = {"id": Task.objects.get(rater__user=first.user).pk}
    for revision, left, unsettled in ((2, 11, 0), (3, 90, 1)):
        submit(first, task, drawn(left), revision=revision)
        assert lab.run("consensus")["unsettled"] == unsettled
    assert Consensus.objects.get().regions["lobe"] == box(10, 10)


def test_a_new_scheme_changes_nothing_that_is_stored(ear):
    lab = ear(raters=1)
    annotate(lab, drawn(10))
    reviewer = reviewer_of(lab)
    decide(reviewer, "place", name="heart", rings=box(0, 0))
    reviewer.send("POST", "schemes/", 201, scheme={"points": ["heart"], "regions": ["liver", "lobe"]})
    lab.work_off()
    truth = Consensus.objects.get()
    assert (truth.regions, truth.disputes) == ({"lobe": box(10, 10)}, {})
    assert np.isnan(truth.array(truth.scheme_version.scheme)[0, 0])
    assert reviewer.send("GET", "annotations/")["results"][0]["regions"] == drawn(10)
    reviewer.send("POST", "schemes/", 201, scheme=EAR)
    lab.work_off()
    assert Consensus.objects.get().regions["heart"] == box(0, 0)


def test_practice_judges_the_regions(ear):
    lab = ear(3, raters=1, gold_passes=3)
    annotate(lab, drawn(10))
    manager = lab.member("manager")
    for image in lab.project.images.all():
        manager.send("PUT", f"images/{image.pk}/gold/", gold=True)
    pupil = lab.member()
    for outlines, words in (
        (drawn(40), "Not close"),
        (drawn(10, heart=[]), "Not drawn"),
        (drawn(14), "Close enough."),
    ):
        (task,) = pupil.tasks()
        submit(pupil, task, outlines)
        submit(pupil, task, drawn(10), 409)
        page = pupil.get(task["feedback_url"]).text
        assert words in page
        assert ("Not close" in page) != (outlines == drawn(14))
    assert "(Dice): 0.95. From 0.70" in page


def test_releases_freeze_sum_and_compare_regions(ear):
    lab = ear(2)
    annotate(lab, drawn(10), drawn(14.125), drawn(18))
    first = lab.run("release")
    assert lab.run("release")["checksum"] == first["checksum"]
    release = lab.project.releases.get(version=1)
    assert [item.regions["lobe"] for item in release.items.all()] == [box(14.125, 10)] * 2
    card = cards.markdown(release)
    assert "| lobe | 2 | 0 | 0.87 |" in card
    assert "## Points" not in card

    reviewer = reviewer_of(lab)
    decide(reviewer, "place", rings=[[-0.0, 10, 54, 10, 54, 40, 1e-7, 40]])
    decide(reviewer, "place", name="heart", rings=[])
    lab.run("release")
    changes = reviewer.send("GET", "releases/changes/")["regions"]
    assert (changes["targets"], changes["changed"], changes["erased"]) == (1, 1, 1)
    assert changes["furthest"][0]["dice"] == pytest.approx(80 / 94)
    assert "Outlines that changed: 1" in reviewer.get(lab.url + "releases/changes/").text

    newest = lab.project.releases.get(version=3)
    assert freezing.recomputed_checksum(newest) == newest.checksum
    release.items.update(regions={"lobe": box(14.25, 10), "heart": HEART})
    assert freezing.recomputed_checksum(release) != release.checksum


@pytest.mark.parametrize("kind", ["train", "preannotate", "compare"])
def test_locators_refuse_a_scheme_of_regions(ear, kind):
    with pytest.raises(Refusal, match="only regions"):
        ear().run(kind)
