"""Which image a name in a file means. Such a name is only ever compared, never opened."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from django.utils.translation import gettext as _

from acumark import images
from acumark.errors import Refusal
from acumark.formats import folders
from acumark.formats.model import Reading
from datasets.importing.files import File, clean_name
from datasets.importing.ledger import Ledger, Named, folded, folders_of

_FROM_ELSEWHERE = re.compile(r"/|\.\./|\w+:/")


@dataclass(frozen=True)
class Match:
    image: Named
    is_exact: bool
    """The image is just where the file says."""
    is_doubtful: bool = False
    """It lies in a folder that the file does not speak of, so nothing that it has may be replaced."""


class Fit(IntEnum):
    """How an image's folders agree with what a file says, the best first."""

    NAMED = auto()
    UNOPPOSED = auto()
    DOUBTFUL = auto()
    CONTRADICTED = auto()


Matches = dict[str, Match | Refusal]
"""By the name that the file uses."""


def match_all(ledger: Ledger, readings: Sequence[tuple[File, Reading]]) -> list[Matches]:
    """For each reading, the images that it names. Where two names lead to one file, a loose match is void."""
    found: list[Matches] = []
    claims: dict[tuple[object, ...], list[tuple[str, Matches, str]]] = defaultdict(list)
    for file, reading in readings:
        matches: Matches = {}
        found.append(matches)
        names = {facts.image: "" for facts in reading.facts} | {
            r.image: r.other_name for r in reading.records
        }
        for written, other_name in names.items():
            try:
                matches[written] = match = find(ledger, file, reading, written, other_name)
            except Refusal as refusal:
                matches[written] = refusal
                continue
            scope, claim = (
                ((reading.format, reading.rater), file.name)
                if reading.sidecar
                else (id(reading), clean_name(written))
            )
            claims[scope, match.image.sha256, match.image.name].append((claim, matches, written))
    for rivals in claims.values():
        _void_loose_matches(rivals)
    return found


def _void_loose_matches(rivals: list[tuple[str, Matches, str]]) -> None:
    for claim, matches, written in rivals:
        match = matches[written]
        if isinstance(match, Match) and not match.is_exact:
            others = (other for other, *_rest in rivals if not _ends_alike(folded(claim), folded(other)))
            if other := next(others, None):
                message = _(
                    "Both “{name}” and “{other}” could mean the image “{image}”. Is an image missing?"
                )
                if "/" in claim and _same_base(claim, other):
                    message += " " + _("If each rater has a folder, give “folder” as the rater.")
                matches[written] = Refusal(message.format(name=claim, other=other, image=match.image.name))


def find(ledger: Ledger, file: File, reading: Reading, written: str, other_name: str = "") -> Match:
    elsewhere = None
    for name in filter(None, (written, other_name)):
        circles = _candidates(ledger, file, reading.folders, name, name != written)
        for circle, (candidates, is_exact) in enumerate(circles):
            # An embedded image is compared by its pixels.
            is_sure = circle < len(reading.folders) or reading.embedded is not None
            fits = {
                each: Fit.NAMED if is_sure else _fit(ledger, file, reading, written, each)
                for each in candidates
            }
            possible = [each for each in candidates if fits[each] != Fit.CONTRADICTED]
            if not possible:
                elsewhere = elsewhere or next(iter(candidates), None)
                continue
            best = [each for each in possible if each.is_fresh] or possible
            best = [each for each in best if fits[each] == Fit.NAMED] or best
            if (count := len({each.sha256 for each in best})) > 1:
                message = _("{count} images are called “{name}”. Give its path, with the folder.")
                raise Refusal(message.format(count=count, name=written))
            image = min(best, key=fits.__getitem__)
            return Match(
                image, is_exact and (name == written or reading.sidecar), fits[image] == Fit.DOUBTFUL
            )
    if elsewhere:
        message = _(
            "The image “{name}” is missing. “{other}” has that file name, but lies in another folder."
        )
        raise Refusal(message.format(name=written, other=elsewhere.path))
    if frames_of(ledger, other_name or written):
        message = _("“{name}” has several frames. Name one that it has in a column “frame”, counting from 0.")
        raise Refusal(message.format(name=other_name or written))
    raise Refusal(_("The project has no image called “{name}”.").format(name=written))


def _fit(ledger: Ledger, file: File, reading: Reading, written: str, image: Named) -> Fit:
    path = written.replace("\\", "/")
    if image.root and f"/{folded(path)}".endswith(f"/{folded(image.path)}"):
        return Fit.NAMED
    said, own = folders.telling(posixpath.dirname(path)), _own_folders(file, reading, path, image)
    if reading.sidecar and own and own == image.folders:
        return Fit.NAMED
    clash = folders.clash(said or own, image.folders)
    if clash is None:
        return Fit.UNOPPOSED
    if folders.in_one_series(*clash) or ledger.holds_photos(clash[0]):
        return Fit.CONTRADICTED
    if not said:  # the file's own folder may as well be named after a rater or a tool
        return Fit.DOUBTFUL if reading.sidecar else Fit.UNOPPOSED
    # People copy loose photos into a folder of any name to import them with their labels.
    came_loose = image.is_fresh and not folders_of(image.name, "")
    return Fit.DOUBTFUL if came_loose or said[-1] in image.folders else Fit.CONTRADICTED


def _own_folders(file: File, reading: Reading, path: str, image: Named) -> tuple[str, ...]:
    """What the file's own place says about an image's. A table gives paths within the project."""
    if reading.folders[0] == "/":
        return ()
    place = posixpath.join(posixpath.dirname(file.name), path if path.startswith("../") else "image")
    place = posixpath.normpath(place)
    below_root = reading.sidecar and not place.startswith("../")
    is_shared = file.root == image.root and image.folders != folders.telling(image.root)
    found = folders_of(place, file.root if below_root and not is_shared else "")
    return tuple(folder for folder in found if folder not in folders.telling(reading.rater))


def doubts(readings: Sequence[tuple[File, Reading]], found: Sequence[Matches]) -> list[dict[str, str]]:
    """One example for each folder whose files were matched to photos elsewhere by file name alone."""
    examples: dict[tuple[str, str], dict[str, str]] = {}
    for (file, _reading), matches in zip(readings, found, strict=True):
        for match in matches.values():
            if isinstance(match, Match) and match.is_doubtful:
                example = {"file": posixpath.join(file.root, file.name), "image": match.image.path}
                examples.setdefault((file.origin, posixpath.dirname(file.name)), example)
    return list(examples.values())


def frames_of(ledger: Ledger, written: str) -> list[str]:
    """The hashes of the frames, if the name is that of one video."""
    name = clean_name(written)
    videos = [v for v in ledger.videos if _ends_alike(v, name) or _ends_alike(posixpath.splitext(v)[0], name)]
    return ledger.frames_of(videos[0]) if len(videos) == 1 else []


def _candidates(
    ledger: Ledger, file: File, places: Sequence[str], written: str, is_loose: bool
) -> Iterator[tuple[list[Named], bool]]:
    """Ever wider circles of images, and whether each is exact. The first are those for each of `places`."""
    path, name = written.replace("\\", "/"), clean_name(written)

    def below(root: str, folder: str) -> str:
        base = (
            f"{root}{folder}" if folder.startswith("/") else f"{root}/{posixpath.dirname(file.name)}/{folder}"
        )
        return clean_name(posixpath.normpath(posixpath.join(base, path)))

    def fitting(found: list[Named], fits: Callable[[str, str], bool] = _ends_alike) -> list[Named]:
        return [each for each in found if any(fits(form, name) for form in _forms(each))]

    def in_place(found: list[Named]) -> list[Named]:
        return fitting(found, lambda a, b: _base(a) == _base(b)) or fitting(found, _same_base)

    for folder in places:
        yield in_place(ledger.at_place(below(file.origin, folder))), True
    # A table gives paths within the project. Other tools mean the images that came with their files.
    if places[0] != "/":
        yield [each for each in fitting(ledger.ending_alike(name)) if each.is_fresh], False
    for folder in places:
        yield in_place(ledger.at_path(below("", folder))), True
    yield fitting(ledger.ending_alike(name)), False
    if is_loose or _FROM_ELSEWHERE.match(path):
        namesakes = ledger.called(name)
        same = fitting(namesakes, _same_base) or (namesakes if is_loose else [])
        longest = max((_common_end(each.name, name) for each in same), default=0)
        yield [each for each in same if _common_end(each.name, name) == longest], False


def _forms(image: Named) -> set[str]:
    """A file may leave the suffix out, or use the name from an export."""
    return {image.name, posixpath.splitext(image.name)[0], images.export_name(image.name, image.format)}


def _base(path: str) -> str:
    return path.rpartition("/")[2]


def _same_base(first: str, second: str) -> bool:
    return _base(first).casefold() == _base(second).casefold()


def _common_end(first: str, second: str) -> int:
    return len(posixpath.commonprefix([path.casefold().split("/")[-2::-1] for path in (first, second)]))


def _ends_alike(first: str, second: str) -> bool:
    """Whether one path is the end of the other: `a/1.jpg` matches `1.jpg`, and never `b/1.jpg`."""
    first, second = f"/{first.casefold()}", f"/{second.casefold()}"
    return first.endswith(second) or second.endswith(first)
