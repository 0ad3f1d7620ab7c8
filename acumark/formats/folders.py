"""What the folders in a path say about whose photo it is. Cameras give many patients' photos one file name."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import filterfalse

_GENERAL = (
    "image img photo picture pic jpg jpeg png raw original label labeled labelme annotation json txt yolo coco "
    "data dataset default upload export output media file folder new desktop download document tmp "
    "图片 图像 照片 原图 标注 标签 数据 数据集 新建文件夹 桌面 下载"
)
_NUMBERED = "rater expert annotator doctor round 专家 医生 标注者"
_IS_GENERAL = re.compile(f"({'|'.join(_GENERAL.split())})s?", re.IGNORECASE)
_IS_NEUTRAL = re.compile(rf"({'|'.join(f'{_GENERAL} {_NUMBERED}'.split())})s?\d*")
_SPLIT = re.compile(r"(train|val|valid|test|all)\d*")
_NO_NAME = re.compile(r"^[a-z]:|(?<=upload/)\d+(?=/|$)|\(\d+\)")
"""A drive, Label Studio's project number, and the number of a copy."""


@lru_cache(maxsize=4096)
def telling(folder: str) -> tuple[str, ...]:
    """The parts of a folder's path without neutral words: `D:/data/P01_photos/images` gives `p01`."""
    found = []
    for part in _NO_NAME.sub("", folder.casefold()).split("/"):
        words = re.findall(r"[^\W_]+", part)
        kept = [word for word in words if not _IS_NEUTRAL.fullmatch(word)]
        if kept and not (len(kept) < len(words) and "".join(kept).isdecimal()):  # `rater_2`, `photos 2024`
            found.append(" ".join(kept))
    return tuple(found)


def is_general(name: str) -> bool:
    """Whether a folder's name can be no person's."""
    return bool(_IS_GENERAL.fullmatch(name))


def clash(first: Sequence[str], second: Sequence[str]) -> tuple[str, str] | None:
    """The innermost folders in which two paths differ, unless one path only has further ones."""
    only_first = [folder for folder in first if folder not in second]
    only_second = [folder for folder in second if folder not in first]
    if not all(any(map(_SPLIT.fullmatch, each)) for each in (only_first, only_second)):
        # An export sorts images into splits, whatever folder they came from.
        only_first, only_second = (
            list(filterfalse(_SPLIT.fullmatch, each)) for each in (only_first, only_second)
        )
    return (only_first[-1], only_second[-1]) if only_first and only_second else None


def in_one_series(first: str, second: str) -> bool:
    """Like `p01` and `p02`, or `train` and `val`."""
    return (
        len({re.sub(r"\d+", "0", "0" if _SPLIT.fullmatch(name) else name) for name in (first, second)}) == 1
    )
