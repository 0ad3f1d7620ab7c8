"""Which of an import's pictures are maps, and which photo each belongs to."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from acumark import images
from acumark.errors import Refusal, Skip
from acumark.rasters import names, reading
from datasets.importing.files import File
from datasets.importing.ledger import Ledger, Named
from datasets.importing.maps.statements import Statements
from datasets.models import WaitingMap
from projects.models import Companion

PNG_HEAD = 26


@dataclass(slots=True)
class Map:
    file: File
    mark: names.Mark
    holds_values: bool = True
    """False for a picture of depth, as a camera's viewer saves it."""
    waiting: WaitingMap | None = None
    alone: Companion | None = None
    """What an earlier import made of a thermal file that had no photo."""
    photo: Named | None = None
    is_beside: bool = False
    """Its photo came with it, in the same folders."""

    @property
    def came_before(self) -> bool:
        return bool(self.waiting or self.alone)


def as_map(file: File, statements: Statements) -> Map | None:
    """Only a file that its name or a stated scale singles out is looked into."""
    mark = names.mark(f"{file.root}/{file.name}")
    is_unsure = mark is None or not mark.is_sure
    may_be_thermal = file.suffix in (".tif", ".tiff") or (mark and mark.kind == names.THERMAL)
    if is_unsure and may_be_thermal and statements.says_thermal(file):
        mark = names.Mark(names.THERMAL, True)
    if mark is None or (mark.kind == names.THERMAL and not mark.is_sure):
        return None
    if file.suffix in reading.SUFFIXES and _holds_values(file):
        return Map(file, mark)
    return Map(file, mark, holds_values=False) if mark.kind == names.DEPTH and mark.is_sure else None


def _holds_values(file: File) -> bool:
    try:
        with file.opened(images.MAX_BYTES) as stream:
            head = stream.read(PNG_HEAD)
            return reading.holds_values(
                head if head.startswith(b"\x89PNG") else head + stream.read(file.size)
            )
    except Refusal:
        return True  # reported when it is read


def find_photos(ledger: Ledger, maps: Sequence[Map], skips: list[Skip]) -> list[Map]:
    """Sets each one's photo, and gives all but those that could have several."""
    namesakes: dict[str, list[tuple[names.Place, Named]]] = {names.key(each.file.name): [] for each in maps}
    for photo, full in ledger.every_name() if maps else ():
        if (found := namesakes.get(names.key(photo.name))) is not None:
            found.append((names.Place(photo.name, photo.root, full), photo))
    kept = []
    for each in maps:
        file = each.file
        own = names.Place(file.name, file.root, None if each.came_before else ledger.place_of(file))
        photos = [pair for pair in namesakes[names.key(file.name)] if _may_be(each, pair[1])]
        try:
            match = names.photo_of(own, [(place, photo.sha256) for place, photo in photos])
        except Refusal as refusal:
            skips.append(Skip(file.name, str(refusal)))
            continue
        if match:
            each.photo, each.is_beside = photos[match[0]][1], match[1]
        kept.append(each)
    return kept


def doubts(maps: Iterable[Map]) -> list[dict[str, str]]:
    """One example for each folder whose maps found photos elsewhere, which may be another patient's."""
    examples: dict[str, dict[str, str]] = {}
    for each in maps:
        path = posixpath.join(each.file.root, each.file.name)
        if each.photo and not each.is_beside and names.clash(*map(names.folders_of, (path, each.photo.path))):
            examples.setdefault(posixpath.dirname(path), {"file": path, "image": each.photo.path})
    return list(examples.values())


def _may_be(each: Map, photo: Named) -> bool:
    """A picture is taken for another's depth only if they came together."""
    return photo.is_fresh or (each.holds_values and not each.came_before)


def one_for_each_photo(maps: Iterable[Map], skips: list[Skip]) -> list[Map]:
    """Where several claim a photo, the one beside it has it, and a new one goes before one that waited."""
    claims: dict[tuple[str, str], list[Map]] = defaultdict(list)
    kept: list[Map] = []
    for each in maps:
        (claims[each.photo.sha256, each.mark.kind] if each.photo else kept).append(each)
    cause = _("Another map of this kind also fits the name of “{photo}”. Keep one.")
    for rivals in claims.values():
        new = [each for each in rivals if not each.came_before]
        best = [each for each in new if each.is_beside] or new or rivals
        # Copies of one photo are one image, and each brings a copy of its map.
        if len({each.photo for each in best}) == len(best):
            kept.append(best[0])
            rivals = [each for each in new if each not in best]
        skips += (Skip(each.file.name, cause.format(photo=each.photo and each.photo.name)) for each in rivals)
    return kept
