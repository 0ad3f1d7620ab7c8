import numpy as np
import pytest
from PIL import Image

from acumark import schemes, synthetic
from acumark.errors import Refusal
from acumark.landmarks import BODIES
from annotate.models import Prediction
from projects.actions.images import set_targets
from tests.pictures import encoded, jpeg, stored_turned
from tests.server.lab import table


@pytest.mark.once("sqlite")
def test_a_locator_proposes_in_the_pixels_of_the_upright_image(new_lab):
    lab = new_lab(synthetic.ACUPOINTS, raters=1)
    hands = [synthetic.hand(person) for person in range(7)]
    rows = [(f"{n}.jpg", name, *hands[n].points[name]) for n in range(5) for name in synthetic.ACUPOINTS]
    beside = Image.new("RGB", (2400, 900))
    beside.paste(hands[6].image, (1200, 0))
    files = {f"{n}.jpg": encoded(hands[n].image) for n in range(5)} | {
        "p.csv": table("image,point,x,y", rows)
    }
    lab.add(
        files
        | {"turned.jpg": stored_turned(hands[5].image, 6), "beside.jpg": encoded(beside), "odd.jpg": jpeg(1)}
    )
    boxed = lab.project.targets.get(image__name="beside.jpg")
    set_targets(boxed.image, [{"id": boxed.pk, "box": [1320, 0, 1080, 900], "side": ""}])

    assert lab.run("train", locator="sift")["locator"] == "sift"
    result = lab.run("preannotate")
    assert (result["locator"], result["predicted"], result["failed"]) == ("sift", 2, 1)
    for name, hand, shift in (("turned.jpg", hands[5], 0), ("beside.jpg", hands[6], 1200)):
        proposed = Prediction.objects.get(target__image__name=name).array(lab.project.scheme)[:, :2]
        truth = np.array([hand.points[point] for point in synthetic.ACUPOINTS]) + np.array([shift, 0])
        assert np.linalg.norm(proposed - truth, axis=1).mean() < 20
    assert "model-labelled" in lab.coco(source="predictions")["info"]["description"]


def test_rules_propose_with_no_labels_and_give_two_hands_a_target_each(new_lab, shared_data, need_models):
    need_models(*BODIES["hand"].weights)
    hand = Image.open(min((shared_data / "hands/images").glob("*.jpg")))
    both = Image.new("RGB", (2 * hand.width, hand.height))
    both.paste(hand)
    both.paste(hand.transpose(Image.Transpose.FLIP_LEFT_RIGHT), (hand.width, 0))
    lab = new_lab(schemes.to_dict(schemes.load("hand")))
    lab.add({"one.jpg": encoded(hand), "two.jpg": encoded(both), "odd.jpg": jpeg(1)})
    manager = lab.member("manager")
    assert 'value="preannotate"' in manager.get(lab.url).text
    manager.post(lab.url + "locators/", {"job": "preannotate"})
    lab.work_off()
    result = lab.project.jobs.get(kind="preannotate").result
    assert (result["locator"], result["predicted"], result["failed"]) == ("rules", 3, 1)
    tasks = [task for task in lab.member().tasks(9) if task["box"]]
    assert {task["side"] for task in tasks} == {"left", "right"}
    for task in tasks:
        xs = np.array([mark["x"] for mark in task["proposal"] if mark["visibility"]])
        assert task["box"][0] < np.median(xs) < task["box"][0] + task["box"][2]
    assert lab.run("train", locator="rules")["verdict"] == "The rules stay in use."
    assert lab.project.predictors.count() == 1


def test_rules_complete_a_learned_locator_unless_it_was_named(new_lab, need_models):
    need_models(*BODIES["hand"].weights)
    lab = new_lab([*synthetic.ACUPOINTS, "LU11", "my point"], raters=1)
    known, new = (synthetic.hand(person, size=(480, 360)) for person in range(2))
    rows = [("known.jpg", name, *known.points[name]) for name in synthetic.ACUPOINTS]
    files = {"known.jpg": encoded(known.image), "new.jpg": encoded(new.image)}
    lab.add(files | {"p.csv": table("image,point,x,y", rows)})
    expert = lab.member()
    for name, extra in ((None, ["LU11"]), ("landmarks", [])):
        assert lab.run("preannotate", locator=name)["locator"] == "landmarks"
        proposal = expert.tasks(refresh=True)[0]["proposal"]
        assert [mark["name"] for mark in proposal if mark["visibility"]] == [*synthetic.ACUPOINTS, *extra]
        assert len(proposal) == len(synthetic.ACUPOINTS) + len(extra)  # the rest are open, and not absent


def test_without_the_weights_the_job_says_what_to_do(new_lab, monkeypatch, tmp_path):
    monkeypatch.setenv("ACUMARK_MODELS", str(tmp_path))
    lab = new_lab(schemes.to_dict(schemes.load("hand")))
    lab.add_images(1)
    with pytest.raises(Refusal, match="acumark models"):
        lab.run("preannotate")
    assert lab.member().tasks()[0]["proposal"] is None
