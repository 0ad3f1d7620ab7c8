"""Whether a locator has learnt from the people whom it is scored on."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from django.db.models import QuerySet

from annotate import locating
from annotate.models import Predictor
from datasets.evaluating.ground import Ground
from projects.models import Image


def seen_by_any(ground: Ground, names: Iterable[str]) -> int:
    """For every locator of these names, deleted ones too: a file does not say from which training it comes."""
    project, wanted = ground.release.project, {name.casefold() for name in names}
    held = [pk for pk, name in project.predictors.values_list("pk", "name") if name.casefold() in wanted]
    deleted = (images for name, images in locating.seen_by_deleted(project).items() if name in wanted)
    return seen_subjects(ground, project.predictors.filter(pk__in=held), chain.from_iterable(deleted))


def seen_subjects(ground: Ground, predictors: QuerySet[Predictor], more_images: Iterable[int] = ()) -> int:
    """How many of the scored subjects have an image that shares a subject, a copy or a twin with a training image."""
    trained = Predictor.trained_on.through.objects.filter(predictor__in=predictors)
    images = {*trained.values_list("target__image", flat=True), *more_images}
    subjects = Predictor.subjects.through.objects.filter(predictor__in=predictors)
    images |= set(Image.objects.filter(subject__in=subjects.values("subject")).values_list("pk", flat=True))
    if not images:
        return 0
    seen = _linked(ground, images)
    return len({ground.truth.subject[row] for row, item in enumerate(ground.items) if item.image in seen})


def _linked(ground: Ground, images: set[int]) -> set[int]:
    """Over any number of steps. Subjects count as they are now, and as the release froze them."""
    ties: dict[int, list[tuple[str, object]]] = defaultdict(list)
    for pk, subject, copies in ground.release.project.images.values_list("pk", "subject", "copy_group"):
        ties[pk] += [tie for tie in (("subject", subject), ("copies", copies)) if tie[1]]
    for pk, code in ground.release.items.exclude(subject="").values_list("image", "subject"):
        ties[pk].append(("frozen", code))
    for pair in ground.release.project.twins.exclude(clean_photo=None).values_list("pk", "clean_photo"):
        for pk in pair:
            ties[pk].append(("twins", pair))
    members = defaultdict(list)
    for pk, its_ties in ties.items():
        for tie in its_ties:
            members[tie].append(pk)
    seen, waiting = set(images), list(images)
    while waiting:
        for tie in ties[waiting.pop()]:
            found = set(members.pop(tie, ())) - seen
            seen |= found
            waiting += found
    return seen
