"""Whether a locator has learnt from the people whom it is scored on."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Q, QuerySet

from annotate.models import Predictor
from datasets.evaluating.ground import Ground
from projects.models import Image, Project


def named(project: Project, names: Iterable[str]) -> QuerySet[Predictor]:
    """Every locator of these names: a file does not say from which training its predictions come."""
    condition = Q(pk__in=[])
    for name in set(names) - {""}:
        condition |= Q(name__iexact=name)
    return project.predictors.filter(condition)


def seen_subjects(ground: Ground, predictors: QuerySet[Predictor]) -> int:
    """How many of the scored subjects have an image that shares a subject or a copy with a training image."""
    trained = Predictor.trained_on.through.objects.filter(predictor__in=predictors)
    images = set(trained.values_list("target__image", flat=True))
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
