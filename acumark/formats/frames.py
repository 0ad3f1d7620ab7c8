"""A table's column `frame`, which picks one picture of a video or of a DICOM file."""

import re
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from acumark import images
from acumark.formats import dicom, sheets, video

_NUMBER = re.compile(r"([0-9]{1,7})([.,]0)?")


def name_frames(header: Sequence[str], rows: Iterable[list[str]]) -> dict[str, str]:
    """Put each frame's name in place of its file's, and give the files by those names: some have one frame."""
    if "frame" not in header:
        return {}
    files, image_at, frame_at = {}, header.index("image"), header.index("frame")
    for cells in rows:
        file, number = sheets.from_text(cells[image_at]), _NUMBER.fullmatch(cells[frame_at].strip())
        suffix = PurePosixPath(file).suffix.lower()
        if file and number and suffix not in images.SUFFIXES:
            cells[image_at] = (video if suffix in video.SUFFIXES else dicom).frame_name(file, int(number[1]))
            files[sheets.from_text(cells[image_at])] = file
    return files
