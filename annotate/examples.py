"""The examples that a locator learns from and is measured on, drawn from the consensus."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from django.db.models import Count, QuerySet
from django.utils.translation import gettext as _
from PIL import Image as Pillow

from acumark import similarity
from acumark.errors import Skip
from acumark.locators import Example, holdout
from acumark.points import Array, Origin
from annotate import limbs, ratings
from annotate.crops import Crop
from annotate.models import Carry, Consensus
from projects.jobs.progress import Progress
from projects.models import Image, Project, Target
from projects.models.images import scale

HELD_IN_MEMORY = 400
"""So many pictures, of about 1 MB each. Any more are decoded again when they are needed."""

Truth = tuple[Target, Array]
"""A target with its image, and its points in the order of the project's scheme."""


@dataclass(frozen=True)
class Lessons:
    targets: list[Target]
    examples: list[Example]
    unit: str
    """To which each example's `scale` leads: millimetres if every image has a scale, else its pixels."""
    skips: list[Skip]

    @cached_property
    def digest(self) -> str:
        """Changes with anything that a locator would see."""
        digest = hashlib.sha256()
        for target, one in zip(self.targets, self.examples, strict=True):
            digest.update(f"{target.image.sha256} {target.box} {one.side} {one.group}".encode())
            digest.update(np.nan_to_num(one.points).tobytes())
        return digest.hexdigest()


def truths_of(project: Project, rows: QuerySet[Consensus] | QuerySet[Carry]) -> Iterator[Truth]:
    for row in rows.select_related("target__image").order_by("pk").iterator(2000):
        yield row.target, row.array(project.scheme)


def gather(project: Project, truths: Sequence[Truth], progress: Progress, most: int) -> Lessons:
    """No more than the `most` that training will use."""
    in_mm = bool(project.mm_per_px) or all(target.image.mm_per_px_x for target, _points in truths)
    every = _labelled(project, truths, in_mm)
    chosen = [every[place] for place in holdout.sample([example for _target, example in every], 0, most)]
    targets, skips = [], []
    examples: list[Example] = []
    progress.begin(_("Reading images"), len(chosen))
    for target, example in chosen:
        try:
            pixels = example.load()
            examples.append(replace(example, load=pixels.view) if len(examples) < HELD_IN_MEMORY else example)
            targets.append(target)
        except limbs.Unreadable as error:
            skips.append(Skip(target.image.name, str(error)))
        progress.advance()
    examples = _with_origins(project, targets, _joining_look_alikes(targets, examples))
    return Lessons(targets, examples, "mm" if in_mm else "px", list(dict.fromkeys(skips)))


def group(image: Image) -> str:
    """What must not lie on both sides when a locator is measured."""
    if image.subject_id:
        return f"subject {image.subject_id}"
    return f"copies {image.copy_group_id}" if image.copy_group_id else f"image {image.pk}"


def _labelled(project: Project, truths: Sequence[Truth], in_mm: bool) -> list[tuple[Target, Example]]:
    # Imported annotations bring boxes that new photos lack, and a locator must learn on what it will be shown.
    included = project.targets.filter(image__excluded=False)
    all_boxed = not included.filter(box__isnull=True).exists()
    per_image = included.values_list("image").annotate(count=Count("pk"))
    shared = set(per_image.filter(count__gt=1).values_list("image", flat=True))
    found = []
    for target, in_image in truths:
        image = target.image
        crop = Crop.of(target, boxed=all_boxed or target.image_id in shared)
        mm = in_mm and scale(image.mm_per_px_x, image.mm_per_px_y, project.mm_per_px)
        to_unit = float(crop.extent.max() / crop.size.max()) * (math.sqrt(mm[0] * mm[1]) if mm else 1)
        points = crop.into(in_image)
        found.append(
            (target, Example(partial(limbs.pixels, crop), points, group(image), target.side, to_unit))
        )
    return found


def _joining_look_alikes(targets: Sequence[Target], examples: Sequence[Example]) -> list[Example]:
    """Frames of a burst that name no subject are one person. The search for copies may not have run yet."""
    nameless = [one for target, one in zip(targets, examples, strict=True) if not target.image.subject_id]
    if not nameless:
        return list(examples)
    thumbnails = np.array([similarity.thumbnail(Pillow.fromarray(one.load())) for one in nameless])
    names = [one.group for one in nameless]
    alike = similarity.similar_pairs(thumbnails, judge=similarity.score)
    joined = similarity.groups((names.index(names[a]), names.index(names[b])) for a, b, _score in alike)
    renamed = {names[place]: names[places[0]] for places in joined for place in places}
    return [replace(one, group=renamed.get(one.group, one.group)) for one in examples]


def _with_origins(project: Project, targets: Sequence[Target], examples: Sequence[Example]) -> list[Example]:
    """A point counts as accepted where half of its raters left it as proposed, and as moved if any had it."""
    if not targets:
        return []
    loaded = ratings.load(project, [target.pk for target in targets])
    owners, found = loaded.target_ids[loaded.ratings.target], []
    for target, example in zip(targets, examples, strict=True):
        own = loaded.ratings.origin[owners == target.pk]
        proposed = own.any(axis=0)
        accepted = proposed & (2 * (own == Origin.ACCEPTED).sum(axis=0) >= len(own))
        origins = np.select([accepted, proposed], [Origin.ACCEPTED, Origin.MOVED], Origin.PLACED)
        found.append(replace(example, origins=origins.astype(np.uint8)))
    return found
