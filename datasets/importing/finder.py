"""Which image a name in a file means. Such a name is only ever compared, never opened."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from acumark import images
from acumark.errors import Refusal
from acumark.formats.model import Reading
from datasets.importing.files import File, clean_name
from datasets.importing.ledger import Ledger, Named, folded

_FROM_ELSEWHERE = re.compile(r"/|\.\./|\w+:/")


@dataclass(frozen=True)
class Match:
    image: Named
    is_exact: bool
    """The image is just where the file says."""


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
                (reading.format, file.name) if reading.sidecar else (id(reading), clean_name(written))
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
                matches[written] = Refusal(message.format(name=claim, other=other, image=match.image.name))


def find(ledger: Ledger, file: File, reading: Reading, written: str, other_name: str = "") -> Match:
    for name in filter(None, (written, other_name)):
        for candidates, is_exact in _candidates(ledger, file, reading.folders, name, name != written):
            best = [each for each in candidates if each.is_fresh] or candidates
            if (count := len({each.sha256 for each in best})) > 1:
                message = _("{count} images are called “{name}”. Give its path, with the folder.")
                raise Refusal(message.format(count=count, name=written))
            if best:
                return Match(best[0], is_exact and (name == written or reading.sidecar))
    raise Refusal(_("The project has no image called “{name}”.").format(name=written))


def frames_of(ledger: Ledger, written: str) -> list[str]:
    """The hashes of the frames, if the name is that of one video."""
    name = clean_name(written)
    videos = [v for v in ledger.videos if _ends_alike(v, name) or _ends_alike(posixpath.splitext(v)[0], name)]
    return ledger.frames_of(videos[0]) if len(videos) == 1 else []


def _candidates(
    ledger: Ledger, file: File, folders: Sequence[str], written: str, is_loose: bool
) -> Iterator[tuple[list[Named], bool]]:
    """Ever wider circles of images, and whether each is exact."""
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

    for folder in folders:
        yield in_place(ledger.at_place(below(file.origin, folder))), True
    # A table gives paths within the project. Other tools mean the images that came with their files.
    if folders[0] != "/":
        yield [each for each in fitting(ledger.ending_alike(name)) if each.is_fresh], False
    for folder in folders:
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
