"""DICOM files as pictures and numbers. No text from a file leaves this package but to be hashed or compared.

`reader.Scan` reads a file. It loads pydicom, which recognising a file and naming its frames do not need.
"""

import re

SUFFIXES = frozenset({".dcm", ".dicom", ".ima"})
HEAD_BYTES = 132
MAX_BYTES = 2**30
MAX_FRAMES = 10_000
MAX_PIXELS = 25_000_000
"""In one frame."""
MAX_TOTAL_PIXELS = 2_000_000_000

# Old archives leave out the preamble, and begin with one of the first elements of group 2 or 8.
_BARE = re.compile(rb"(\x02\0[\0\1]|\x08\0[\0\1\x05\x08\x12\x16])\0([A-Z]{2}|..\0\0)", re.DOTALL)
_SUFFIX = re.compile(f"({'|'.join(map(re.escape, SUFFIXES))})?$", re.IGNORECASE)


def is_dicom(head: bytes) -> bool:
    """The preamble may be anything, even the head of a TIFF, so ask this first."""
    return head[128:HEAD_BYTES] == b"DICM" or bool(_BARE.match(head))


def frame_name(name: str, number: int) -> str:
    """Only a known suffix counts as one: files are often named with dotted numbers."""
    return _SUFFIX.sub(rf"_frame{number:06d}\1", name, count=1)


def file_name(frame: str) -> str:
    """The inverse of `frame_name`."""
    return re.sub(rf"_frame\d{{6}}{_SUFFIX.pattern}", r"\1", frame, flags=re.IGNORECASE)
