"""An outside model's regions as proposals, and how the work that began from them is told apart."""

import numpy as np
import pytest

from acumark import regions
from acumark.regions.outlines import from_rings
from annotate import ratings
from annotate.models import Annotation, Consensus, Task
from annotate.regions import reading
from datasets import cards
from tests import outlined
from tests.outlines import box
from tests.server.lab import marks
from tests.server.test_regions import EAR, drawn, submit

DISC = np.hypot(*(np.indices(outlined.SIZE[::-1]) - 100)) < 30


def with_a_model(lab, images=1):
    lab.add_images(images)
    segments = ("lobe", box(10, 10)), ("heart", outlined.compressed(DISC))
    files = {f"{at}.json": outlined.coco(*segments, image=f"{at}.jpg") for at in range(images)}
    assert lab.add(files, model="outliner")["predictions"] == images
    return lab


def test_proposals_are_editable_and_their_fate_is_stored(new_lab):
    scheme = EAR | {"points": ["LI4", "TE3", "TE5"]}
    lab = with_a_model(new_lab(scheme, unassisted_percent=0, repeat_percent=0))
    for left in (10, 10, 60):
        expert = lab.member()
        (task,) = expert.tasks()
        lobe, heart = task["proposed_regions"]
        submit(expert, task, drawn(left, heart["rings"]), points=marks())
    assert (task["proposal"], lobe["rings"]) == (None, box(10, 10))
    thinned = from_rings(heart["rings"])
    assert len(thinned[0]) < len(regions.trace(DISC)[0]) / 3
    assert regions.compare(thinned, regions.trace(DISC)).hausdorff < 2
    origins = [list(bytes(row.origins)) for row in Annotation.objects.order_by("pk")]
    assert origins == [[0, 0, 0, 2, 2], [0, 0, 0, 2, 2], [0, 0, 0, 1, 2]]

    # The two who accepted are the model's one voice, so they do not outvote the correction.
    assert lab.run("consensus")["unsettled"] == 1
    assert list(Consensus.objects.get().disputes) == ["lobe"]
    use = lab.run("agreement")["assistance"]["proposals"]
    assert (use["points"], use["accepted"], use["untouched"]) == (6, 5 / 6, 2 / 3)

    lab.member("manager").send(
        "POST", "schemes/", 201, scheme={"points": ["TE3"], "regions": ["heart", "lobe"]}
    )
    lab.project.refresh_from_db()
    assert ratings.load(lab.project).ratings.all_origins()[2].tolist() == [0, 2, 1]


def test_assisted_outlines_stay_out_of_the_raters_figures(new_lab):
    lab = with_a_model(new_lab(EAR, raters=2, unassisted_percent=50, repeat_percent=50), 4)
    for left in (10, 14):
        expert = lab.member()
        for task in expert.tasks(4):
            submit(expert, task, task.get("proposed_regions") or drawn(left)[:1])
    helped = Task.objects.exclude(proposed_regions=None)
    assert helped.exists() and not Task.objects.filter(round=2, target__in=helped.values("target")).exists()
    by_help = lab.run("agreement")["regions"]["assistance"]
    assert (by_help["assisted"]["dice"], by_help["unassisted"]["dice"]) == (1, pytest.approx(0.9))
    assert "0.90 where neither had" in lab.member("manager").get(lab.url + "agreement/").text
    assert len(reading.comparable(ratings.load(lab.project))[0]) == 4 - helped.count() // 2

    lab.run("release", split="0/0/100")
    card = cards.markdown(lab.project.releases.get())
    assert "| Between raters, with no proposal | 0.90 |" in card
    assert "points and regions, 100" in card
    board = lab.member("model_team").send("GET", "evaluations/")
    assert board["experts"]["regions"]["dice"] == pytest.approx(0.9)
