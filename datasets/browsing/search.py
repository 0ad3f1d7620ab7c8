"""Finding a page of the images that pass some filters, whether most do or hardly any."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet

from acumark.ratings import Index
from datasets.browsing import filters
from projects import tallies
from projects.access import Viewer
from projects.models import Image, Project

COUNTED = 1000
NEAR = 2500
"""So many ids are looked at first. Where most images pass, that is all."""
OF_MARKS = {"rater", "disagreement"}
"""The filters whose result depends on whose points the user may see."""


@dataclass(frozen=True)
class Search:
    """Two with equal keys find the same images."""

    project: Project
    key: tuple[object, ...] | None
    """None where the result is one user's alone."""
    images: QuerySet[Image] = field(compare=False)

    @classmethod
    def of(cls, viewer: Viewer, chosen: dict[str, Any]) -> "Search":
        is_own = chosen.keys() & OF_MARKS and not viewer.sees_all_marks()
        key = None if is_own else (viewer.shape, *sorted(chosen.items()))
        return cls(viewer.project, key, filters.matching(viewer, chosen))

    def ids_from(self, start: int, backwards: bool) -> tuple[list[int], int]:
        """The ids beyond `start`, the nearest first, and how many pass in all. Both end at one more than COUNTED."""
        beyond, order = {"pk__lt" if backwards else "pk__gt": start}, "-pk" if backwards else "pk"
        first = self.project.images.filter(**beyond).order_by(order).values_list("pk", flat=True).first() or 0
        window = (first - NEAR, first) if backwards else (first, first + NEAR)
        ids = self.images.values_list("pk", flat=True)
        near = list(ids.filter(pk__range=window).order_by(order)[: COUNTED + 1]) if first else []
        if len(near) > COUNTED:
            return near, len(near)
        parts = [np.fromiter(ids, np.intp)] if self.key is None else _passing(self.project, self)
        every = np.sort(np.concatenate([np.empty(0, np.intp), *parts]), kind="stable")
        every = every[np.diff(every, prepend=0) > 0]
        found = every[every < start][::-1] if backwards else every[every > start]
        return found[: COUNTED + 1].tolist(), min(len(every), COUNTED + 1)


@tallies.by_block
def _passing(project: Project, part: tallies.Part, search: Search) -> dict[int, Index]:
    targets = project.targets.filter(Exists(search.images.filter(pk=OuterRef("image"))))
    blocks = defaultdict(list)
    for block, image in part.of(targets).values_list("block", "image"):
        blocks[block].append(image)
    return {block: np.array(ids, np.intp) for block, ids in blocks.items()}
