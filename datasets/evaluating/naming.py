"""Which image of the release a file means by a name or an id."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from io import BytesIO
from typing import NamedTuple

from django.utils.translation import gettext as _

from acumark.errors import Refusal
from acumark.formats import yolo
from acumark.formats.model import ImageFacts
from acumark.metrics import origins
from acumark.metrics.assembling import Located
from acumark.metrics.files import Guess, Submission
from acumark.splits import SPLITS
from datasets.evaluating.ground import Ground, coco_ids, split_title
from datasets.importing import finder, ledger
from datasets.importing.files import File
from datasets.models import Release
from projects.bulk import batches
from projects.models.images import opaque_name

_YOLO_FOLDERS = {f"images/{split}" for split in SPLITS}


class Miss(NamedTuple):
    """Why an image is not scored."""

    cause: str
    split: str = ""
    is_known: bool = False
    """The project has it. A file may well cover more than is scored."""


Found = dict[str | int, int | Miss]
"""The export's id for what the file writes."""


def locate(ground: Ground, submission: Submission, opaque: bool) -> tuple[Located, int]:
    """With the number of the project's other images that the file covers.

    With `opaque` the lab's names mean nothing, so that nobody can try them out.
    """
    written = dict.fromkeys(guess.image for guess in submission.guesses)
    found = _by_id(ground, [each for each in written if isinstance(each, int)])
    found |= _by_name(ground, [each for each in written if isinstance(each, str)], submission, opaque)
    sizes = {item.picture.number: item.picture.size for item in ground.items}
    located: list[tuple[int, Guess]] = []
    misses: dict[str | int, Miss] = {}
    for guess in submission.guesses:
        if not isinstance(image := found[guess.image], Miss):
            _check_size(guess, sizes[image])
            located.append((image, guess))
        elif guess.image not in misses:
            if origins.is_changed(str(guess.image)):
                message = _("“{name}” is not one of the release's original images.").format(name=guess.image)
                raise Refusal(f"{message} {origins.advice()}")
            misses[guess.image] = image
            if not image.is_known:
                submission.reading.skip(image.cause, guess.row)
    if not located:
        raise Refusal(_why_nothing(ground, misses, opaque))
    _check_unit(ground, located)
    return located, sum(miss.is_known for miss in misses.values())


def _check_size(guess: Guess, size: tuple[int, int]) -> None:
    if guess.size not in ((0, 0), size):
        message = _("The labels are for {declared} pixels, but “{image}” has {actual} when upright.")
        declared, actual = (f"{width} × {height}" for width, height in (guess.size, size))
        raise Refusal(message.format(declared=declared, image=guess.image, actual=actual))


def _check_unit(ground: Ground, located: Located) -> None:
    largest = (abs(guess.xy).max() for _image, guess in located if len(guess.xy))
    if 0 < next(largest, 0) < 2 and all(each < 2 for each in largest) and (ground.truth.xy > 8).any():
        raise Refusal(_("Every coordinate is below 2. Give pixels, and not shares of the image's size."))


def _by_id(ground: Ground, ids: Collection[int]) -> Found:
    scored, ranges = set(ground.numbers.values()), coco_ids(ground.release)
    if not scored.issuperset(ids):
        _refuse_other_release(ground, min(ids), max(ids))

    def miss(id_: int) -> Miss:
        if split := next((split for split, own in ranges.items() if id_ in own), None):
            return _elsewhere(id_, split)
        message = _("No original image of release {version} has the id {id}.")
        return Miss(message.format(version=ground.release.version, id=id_))

    return {id_: id_ if id_ in scored else miss(id_) for id_ in ids}


def _refuse_other_release(ground: Ground, lowest: int, highest: int) -> None:
    """Ids count a release's images, so those of another release would be scored on the wrong ones."""

    def fits(release: Release) -> bool:
        own = coco_ids(release).get(ground.split, ())
        return lowest in own and highest in own

    others = ground.release.project.releases.exclude(pk=ground.release.pk)
    if other := next(filter(fits, others), None):
        message = _(
            "The image ids fit release {other}, and not release {version}. "
            "Score the file against the release that it was made for."
        )
        raise Refusal(message.format(other=other.version, version=ground.release.version))


def _by_name(ground: Ground, names: Collection[str], submission: Submission, opaque: bool) -> Found:
    exact = {opaque_name(item.picture.key, item.picture.name): item.picture.number for item in ground.items}
    if not opaque:
        exact |= {item.picture.name: item.picture.number for item in ground.items}
        exact |= {item.name: item.picture.number for item in ground.items}
    found: Found = {name: exact[name] for name in names if name in exact}
    if len(found) == len(names):
        return found
    as_yolo = _by_yolo_name(ground, names, opaque)
    if len(as_yolo) == len(names):
        return as_yolo
    # The importer's search, which is slower, knows bare file names, other spellings and the other splits.
    reading = replace(submission.reading, facts=[ImageFacts(name, "") for name in names])
    with ledger.opened(ground.release.project, opaque) as known:
        (matches,) = finder.match_all(known, [(File("", "", 0, BytesIO), reading)])
    scored = {item.picture.key: item.picture.number for item in ground.items}
    hashes = {name: match.image.sha256 for name, match in matches.items() if isinstance(match, finder.Match)}
    splits = _splits_of(ground.release, set(hashes.values()) - set(scored))
    for name in set(names) - set(found):
        if name not in hashes:
            found[name] = as_yolo.get(name, Miss(str(matches[name])))
        elif hashes[name] in scored:
            found[name] = scored[hashes[name]]
        elif split := splits.get(hashes[name]):
            found[name] = _elsewhere(name, split)
        else:
            message = _("The image “{name}” is not in release {version}.")
            found[name] = Miss(message.format(name=name, version=ground.release.version), is_known=True)
    return found


def _by_yolo_name(ground: Ground, names: Collection[str], opaque: bool) -> Found:
    """A YOLO export flattens folders and numbers equal stems. Trainers give its paths, names or stems."""
    known: dict[str, tuple[int, str]] = {}
    for hidden in {True, opaque}:
        taken: set[str] = set()
        for split in SPLITS:
            for image, name in ground.source.image_names(split, hidden).items():
                name = yolo.file_name(name, taken)
                known[name] = known[name.rpartition(".")[0]] = image, split
    found: Found = {}
    for name in names:
        *folders, base = name.replace("\\", "/").split("/")
        # In any other folder, it is a photo that only shares the file name.
        if base in known and (not folders or "/".join(folders[-2:]) in _YOLO_FOLDERS):
            image, split = known[base]
            found[name] = ground.numbers.get(image) or _elsewhere(name, split)
    return found


def _splits_of(release: Release, hashes: Collection[str]) -> dict[str, str]:
    splits: dict[str, str] = {}
    for batch in batches(hashes):
        images = release.project.images.filter(sha256__in=batch).values_list("pk", flat=True)
        items = release.items.filter(split__in=dict(release.splits), image__in=list(images))
        splits |= items.values_list("image__sha256", "split")
    return splits


def _elsewhere(image: str | int, split: str) -> Miss:
    message = _("The image “{name}” is in another split ({split}).")
    return Miss(message.format(name=image, split=split), split, is_known=True)


def _why_nothing(ground: Ground, misses: dict[str | int, Miss], opaque: bool) -> str:
    message = _("No prediction is about an image of release {version} ({split}).")
    sentences = [message.format(version=ground.release.version, split=split_title(ground.split))]
    given, picture = next(iter(misses), ""), ground.items[0].picture
    if splits := Counter(miss.split for miss in misses.values() if miss.split):
        message = _("The file's images are in the split “{split}”. Choose that one, or predict on this one.")
        sentences.append(message.format(split=splits.most_common(1)[0][0]))
    elif isinstance(given, int):
        sentences += [_("“image_id” must be the image's id in this release's COCO export."), origins.advice()]
    elif given:
        example = opaque_name(picture.key, picture.name) if opaque else picture.name
        sentences += [misses[given].cause, _("The export has names like “{name}”.").format(name=example)]
    return " ".join(sentences)
