import numpy as np
import pytest
from PIL import Image

from acumark import synthetic
from acumark.errors import Refusal
from annotate.models import Prediction
from projects.actions.images import set_targets
from tests.pictures import encoded, jpeg, stored_turned
from tests.server.lab import table


def test_a_locator_proposes_in_the_pixels_of_the_upright_image(new_lab):
    lab = new_lab(synthetic.ACUPOINTS, raters=1)
    with pytest.raises(Refusal, match="Train one first"):
        lab.run("preannotate")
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

    assert lab.run("train")["locator"] == "sift"
    assert (
        lab.run("preannotate") == lab.run("preannotate") == {"locator": "sift", "predicted": 2, "failed": 1}
    )
    for name, hand, shift in (("turned.jpg", hands[5], 0), ("beside.jpg", hands[6], 1200)):
        proposed = Prediction.objects.get(target__image__name=name).array(lab.project.scheme)[:, :2]
        truth = np.array([hand.points[point] for point in synthetic.ACUPOINTS]) + np.array([shift, 0])
        assert np.linalg.norm(proposed - truth, axis=1).mean() < 20
    assert "model-labelled" in lab.coco(source="predictions")["info"]["description"]
