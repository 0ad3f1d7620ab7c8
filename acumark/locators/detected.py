"""What the locators that begin with a detector share."""

from collections.abc import Sequence

from acumark import landmarks
from acumark.landmarks import Detection
from acumark.locators import limbs
from acumark.locators.base import Example, Locator, Proposal
from acumark.points import Pixels


class OnLandmarks(Locator):
    body: str

    def propose(self, image: Pixels, found: Sequence[Detection]) -> list[Proposal]:
        """For detections that are at hand, such as those tracked through a video."""
        raise NotImplementedError

    def predict(self, image: Pixels) -> Proposal | None:
        return next(iter(self.predict_all(image)), None)

    def predict_all(self, image: Pixels) -> list[Proposal]:
        return self.propose(image, landmarks.detect(self.body, image))

    def predict_example(self, example: Example) -> Proposal | None:
        """Of several limbs the labelled one, which need not be the clearest."""
        found = limbs.detections(self.body, example)
        return example.nearest(self.propose(example.load(), found))
