"""Finding twins by their files' names, and by a column of a subject table."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from operator import or_
from pathlib import PurePosixPath

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from acumark.errors import Refusal, Skip
from acumark.formats.model import Reading
from datasets.twins.pairing import named, pair, share_subjects
from projects.consent import present
from projects.models import Image, Project

COLUMN = "clean_twin"
STICKERED = ("stickered", "stickers", "sticker", "贴纸", "贴点")
CLEAN = ("no stickers", "no sticker", "without stickers", "clean", "无贴纸", "无贴点")
MAX_WORD = 40
GAP = r"[\s_\-./()]"


def after_import(project: Project, readings: Sequence[Reading], last_image: int, skips: list[Skip]) -> int:
    """Only the images after `last_image` are new, so a pair that was undone stays so."""
    count = 0
    share_subjects(project)
    if any(_column_in(facts.attributes) for reading in readings for facts in reading.facts):
        count += _by_column(project, skips)
    new = project.images.filter(pk__gt=last_image)
    if _mentioning(new, STICKERED + CLEAN).exists() or (new.exists() and _may_wait(project)):
        count += by_name(project, skips, last_image=last_image)
    return count


def _may_wait(project: Project) -> bool:
    """Whether a stickered photo may have come before its twin. In a large project, only a marked one is seen."""
    recent = project.images.order_by("-pk").values("pk")[:10_000]
    unpaired = Image.objects.filter(pk__in=recent, as_stickered=None)
    return project.twins.filter(clean_photo=None).exists() or _mentioning(unpaired, STICKERED).exists()


def by_words(project: Project, skips: list[Skip], stickered: str, clean: str = "") -> int:
    if not all(len(word) <= MAX_WORD and _key(word) for word in (stickered, clean or stickered)):
        message = _("Give the word that stickered photos have in their names, in at most {limit} characters.")
        raise Refusal(message.format(limit=MAX_WORD))
    return by_name(project, skips, [stickered], [clean] if clean else CLEAN)


def by_name(
    project: Project,
    skips: list[Skip],
    stickered: Sequence[str] = STICKERED,
    clean: Sequence[str] = CLEAN,
    last_image: int = 0,
) -> int:
    """Pair names that differ only by these words. It gives the number of new pairs.

    In a project with twins, a stickered photo that has none is marked, so that it is not released.
    """
    marked, unmarked = _pattern(stickered), _pattern(clean)
    free = present(project).filter(as_clean=None, as_stickered__clean_photo=None)
    wanted: dict[int, str] = {}
    for pk, name in _mentioning(free, stickered).order_by("pk").values_list("pk", "name"):
        if marked.search(stem := _stem(name)) and not unmarked.search(stem):
            wanted[pk] = _key(marked.sub(" ", stem))
    found: dict[str, list[int]] = {key: [] for key in wanted.values()}
    for pk, name in free.filter(as_stickered=None).values_list("pk", "name").iterator(5000) if found else ():
        if pk not in wanted:
            found.get(_key(unmarked.sub(" ", _stem(name))), []).append(pk)
    count, single = 0, []
    for pk, key in wanted.items():
        if max(pk, *found[key], 0) > last_image:
            image = Image.objects.get(pk=pk)
            single.append(image)
            with _noting(skips, image):
                if len(found[key]) > 1:
                    raise Refusal(_("Several images could be its clean twin. Pair it on its page."))
                count += any(pair(project, image, other) for other in Image.objects.filter(pk__in=found[key]))
    for image in single if project.twins.exists() else ():
        pair(project, image, None)
    return count


def _by_column(project: Project, skips: list[Skip]) -> int:
    """The column is used up, so that it is in no export and does not pair again what a manager has parted."""
    count = 0
    rows = present(project).exclude(attributes={}).values_list("pk", "attributes").iterator(5000)
    for pk in [pk for pk, attributes in rows if _column_in(attributes)]:
        image = Image.objects.get(pk=pk)
        with transaction.atomic():
            name = image.attributes.pop(_column_in(image.attributes))
            image.save(update_fields=["attributes"])
            with _noting(skips, image):
                if name.strip():
                    pair(project, image, None)  # it has stickers, even if its twin is not found
                    count += pair(project, image, named(project, name))
    return count


@contextmanager
def _noting(skips: list[Skip], image: Image) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        skips.append(Skip(image.name, _("Not paired with a clean twin: {cause}").format(cause=refusal)))


def _column_in(attributes: Mapping[str, str]) -> str:
    return next((name for name in attributes if _key(name) == _key(COLUMN)), "")


def _mentioning(images: QuerySet[Image], words: Sequence[str]) -> QuerySet[Image]:
    longest = {max(_key(word).split(), key=len) for word in words}
    return images.filter(reduce(or_, (Q(name__icontains=part) for part in sorted(longest))))


def _pattern(words: Sequence[str]) -> re.Pattern[str]:
    """A word stands apart from Latin letters: `stickers2` has one, and `unclean` has none."""
    options = (f"{GAP}?".join(map(re.escape, _key(word).split())) for word in sorted(words, key=len)[::-1])
    return re.compile(f"(?<![a-z])(?:{'|'.join(options)})(?![a-z])")


def _stem(name: str) -> str:
    return name.removesuffix(PurePosixPath(name).suffix).casefold()


def _key(text: str) -> str:
    return " ".join(re.sub(GAP, " ", text.casefold()).split())
