"""Medical images that may have a patient's name burned into the picture, and a manager's word on each."""

from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, QuerySet
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from projects import audit, consent
from projects.actions.images import MOST_LOGGED, set_excluded
from projects.bulk import batches
from projects.models import Image, Project, Slice

Text = Slice.Text
LISTED = (Text.HELD, Text.UNDECLARED, Text.KEPT_OUT, Text.LET_IN)
DECISIONS = {"let-in": Text.LET_IN, "exclude": Text.KEPT_OUT, "hold": Text.HELD}


def listed(images: QuerySet[Image], text: str) -> QuerySet[Image]:
    return images.filter(slice__text=text).order_by("pk")


def counts(project: Project) -> dict[str, int]:
    # From the slices, so that a project of photos costs nothing however large it is.
    ours = Exists(consent.present(project).filter(pk=OuterRef("pk")))
    found: Any = Slice.objects.filter(ours, text__in=LISTED).values_list("text").annotate(Count("pk"))
    return dict.fromkeys(map(str, LISTED), 0) | dict(found)


@transaction.atomic
def decide(project: Project, images: QuerySet[Image], decision: str) -> int:
    """It gives the number of images for which that was news. Photos are passed over."""
    project.lock()
    text = DECISIONS[decision]
    slices = Slice.objects.filter(image__project=project, image__in=images)
    if not slices.exists():
        raise Refusal(_("Select some medical images first."))
    ids = list(slices.exclude(text=text).order_by("pk").values_list("pk", flat=True))
    for batch in batches(ids):
        changed = project.images.filter(pk__in=batch)
        # One that was never held may have been excluded for another reason, and stays so.
        were_withheld = list(changed.filter(Slice.withheld()).values_list("pk", flat=True))
        Slice.objects.filter(pk__in=batch).update(text=text)
        if text == Text.LET_IN:
            set_excluded(changed.filter(pk__in=were_withheld), False)
        else:
            if changed.filter(excluded=False).exists():
                consent.drop_live_exports(project)
            set_excluded(changed, True)
    if ids:
        audit.record("images.screen", project, decision=decision, count=len(ids), ids=ids[:MOST_LOGGED])
    return len(ids)


def outcome(decision: str, count: int) -> str:
    messages = {
        "let-in": _("Images let in: {count}."),
        "exclude": _("Images excluded: {count}."),
        "hold": _("Images held back: {count}."),
    }
    return messages[decision].format(count=count)
