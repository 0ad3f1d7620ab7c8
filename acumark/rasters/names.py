"""What a file's path says: whether it is a depth or a thermal map, and which photo it belongs to."""

import posixpath
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from acumark import images
from acumark.errors import Refusal
from acumark.formats import folders
from acumark.i18n import gettext as _

DEPTH, THERMAL = "depth", "thermal"

_FILLER = (
    "aligned|registered|transformed|raw|maps?|images?|imgs?|frames?|photos?|data|to|rgbd|图像|图片|照片|图"
)
_WORDS = {
    DEPTH: "depths?|深度",
    THERMAL: "thermal|thermo|thermograms?|temperatures?|radiometric|热成像|热像|温度",
    "infrared": "ir|infrared|lwir|temp|红外",  # or a depth camera's own grey picture, or a temporary folder
    "colour": "colou?rs?|rgb|bgr|visible|vis|彩色|可见光",
    "camera": "intrinsics?|cameras?|calib|calibration|params|parameters|metadata|info|matrix|scale|内参|标定|相机",
}
_CHINESE = "|".join(re.findall(r"[^\x00-\x7f]+", "|".join([*_WORDS.values(), _FILLER])))
_TOKEN = re.compile(rf"{_CHINESE}|[a-z]+|\d+|[^\W_]")
_MEANING = re.compile(
    "|".join(f"(?P<{kind}>(?:{_FILLER})?(?:{words})(?:{_FILLER})?)" for kind, words in _WORDS.items())
    + f"|(?P<filler>{_FILLER})"
)
_SUFFIXES = re.compile(f"({'|'.join(map(re.escape, images.SUFFIXES))}){{1,2}}$", re.IGNORECASE)
_ANY_MARK = re.compile("|".join(_WORDS[kind] for kind in (DEPTH, THERMAL, "infrared")), re.IGNORECASE)


class Mark(NamedTuple):
    kind: str
    is_sure: bool
    """Otherwise the word may be there for another reason, as in a folder `depth study`."""
    in_name: bool = False


class Place(NamedTuple):
    name: str
    root: str = ""
    """The name of the imported folder."""
    full: str | None = None
    """The whole path, for a file of the import at hand."""


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[tuple[str, str | None], ...]:
    return tuple(
        (word, (m := _MEANING.fullmatch(word)) and m.lastgroup) for word in _TOKEN.findall(text.casefold())
    )


def _stem_words(name: str) -> tuple[tuple[str, str | None], ...]:
    stem = _SUFFIXES.sub("", name.rpartition("/")[2])
    return _words(re.sub(r"(?<=[a-z])(?=Depth|Colou?r|Thermal|RGB)", " ", stem))


def _joined(words: Sequence[tuple[str, str | None]], dropping_camera: bool) -> str:
    kept = (
        word for word, meaning in words if meaning is None or (meaning == "camera" and not dropping_camera)
    )
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(kept))


def key(name: str, of_calibration: bool = False) -> str:
    """What a photo's file name and its map's share: `x` for `x_color.jpg`, `X.depth.png` and `depth_x.png`."""
    return _joined(_stem_words(name), of_calibration)


def folders_of(path: str, of_calibration: bool = False) -> tuple[str, ...]:
    """Those above a file, without the ones that only sort files by kind."""
    return tuple(filter(None, (_joined(_words(part), of_calibration) for part in path.split("/")[:-1])))


def meanings(name: str) -> set[str | None]:
    return {meaning for _word, meaning in _stem_words(name)}


def is_about_camera(name: str) -> bool:
    stem = posixpath.splitext(name)[0]
    return "camera" in meanings(stem) or stem.rpartition("/")[2].lower() in ("k", "cam_k", "ost", THERMAL)


def mark(path: str) -> Mark | None:
    """The file's own name decides, or else the innermost folder that says anything."""
    if not _ANY_MARK.search(path):
        return None
    own = meanings(path)
    for kind in (DEPTH, THERMAL):
        if kind in own:
            return Mark(kind, True, True)
    if "infrared" in own:
        return Mark(THERMAL, False, True)
    for folder in path.split("/")[-2::-1]:
        said = [meaning for _word, meaning in _words(folder) if meaning != "filler"]
        for kind in (DEPTH, THERMAL):
            if kind in said:
                return Mark(kind, None not in said[said.index(kind) :])
        if "infrared" in said:
            return Mark(THERMAL, False)
    return None


def photo_of(own: Place, namesakes: Sequence[tuple[Place, str]]) -> tuple[int, bool] | None:
    """Among the photos with the map's `key`, each with its hash: the right one's index, and if it lies beside it."""
    ranked = [(rank, at) for at, (photo, _sha256) in enumerate(namesakes) if (rank := _rank(own, photo))]
    if not ranked:
        return None
    best = max(ranked)[0]
    found = {namesakes[at][1]: at for rank, at in ranked if rank == best}
    if len(found) > 1:
        first, second = sorted(
            posixpath.join(namesakes[at][0].root, namesakes[at][0].name) for at in found.values()
        )[:2]
        message = _(
            "This map could belong to “{first}” or to “{second}”. Import it in one folder with its photo."
        )
        raise Refusal(message.format(first=first, second=second))
    return next(iter(found.values())), best[0] == 4


def _rank(own: Place, photo: Place) -> tuple[int, bool, bool] | None:
    """The higher the better. Cameras give many patients' photos one name, so folders must not disagree."""
    mine, theirs = (folders_of(f"{each.root}/{each.name}") for each in (own, photo))
    shared = min(len(mine), len(theirs))
    if own.full and photo.full and folders_of(own.full) == folders_of(photo.full):
        nearness = 4
    elif mine[len(mine) - shared :] == theirs[len(theirs) - shared :]:
        nearness = 3 if mine == theirs else 2
    elif folders_of(own.name) == folders_of(photo.name) and not _are_rivals(mine, theirs):
        nearness = 1
    else:
        return None
    its_mark = mark(photo.name)
    return nearness, not (its_mark and (its_mark.is_sure or its_mark.in_name)), photo.full is not None


def _are_rivals(first: Sequence[str], second: Sequence[str]) -> bool:
    return (found := clash(first, second)) is not None and folders.in_one_series(*found)


def clash(first: Sequence[str], second: Sequence[str]) -> tuple[str, str] | None:
    """Between two results of `folders_of`."""
    return folders.clash(*(folders.telling("/".join(each)) for each in (first, second)))
