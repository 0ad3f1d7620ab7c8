"""An expert's own earlier work on the subject of a task, from which points may be carried over."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotate.models import Annotation, Task
from projects.models import Target

# What a reviewer prompted would bring others' points into blind work.
UNPROMPTED = Q(round=1, blind=True)
# Such points must not be shown again before their repeat, which would then measure memory.
REPEAT_TO_COME = Q(round__gt=1, revision=0) & ~Q(state=Task.State.SKIPPED)


def exists() -> Exists:
    """For a query of tasks. It leads through the subject's images, however much else the rater has done."""
    own = {"rater": OuterRef(OuterRef("rater")), "target": OuterRef("pk")}
    others = Target.objects.filter(
        Q(side="") | Q(side__startswith=OuterRef("target__side")),  # every side starts with an unknown one
        ~Q(image=OuterRef("target__image")),
        Exists(Annotation.objects.filter(UNPROMPTED, **own)),
        ~Exists(Task.objects.filter(REPEAT_TO_COME, **own)),
        image__subject=OuterRef("target__image__subject"),
        image__excluded=False,
    )
    return Exists(others)


def annotations(task: Task) -> QuerySet[Annotation]:
    """The same for one task, the newest first."""
    target = task.target
    others = Target.objects.filter(image__subject=target.image.subject_id, image__excluded=False)
    if target.side:
        others = others.filter(side__in=["", target.side])
    to_come = Task.objects.filter(REPEAT_TO_COME, rater=task.rater_id, target=OuterRef("target"))
    own = Annotation.objects.filter(UNPROMPTED, ~Exists(to_come), rater=task.rater_id)
    own = own.filter(target__in=others.exclude(image=target.image_id))
    return own.select_related("target__image").order_by("-created", "-pk")
