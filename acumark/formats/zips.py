import io
import zipfile
import zlib
from typing import IO
from zipfile import ZIP_BZIP2, ZIP_LZMA, BadZipFile, ZipFile

from acumark.errors import Refusal
from acumark.i18n import gettext as _

MAX_ENTRIES = 500_000
MAX_DIRECTORY_BYTES = 2**28
SMALLEST_ENTRY = 46

# zipfile raises RuntimeError for a password, and for a version or method of compression that it lacks,
# and ValueError or OverflowError for a member's name or place that cannot be.
FAULTS = (OSError, BadZipFile, RuntimeError, EOFError, ValueError, OverflowError, zlib.error)
"""What reading a damaged zip or one of its members can raise."""


def open_zip(stream: IO[bytes]) -> ZipFile:
    try:
        _check_directory(stream)
        archive = ZipFile(stream)
    except FAULTS as error:
        raise Refusal(_("The file is corrupt ({detail}).").format(detail=error)) from error
    # zipfile unpacks these with no bound, so that a few kilobytes could fill the memory.
    if any(entry.compress_type in (ZIP_BZIP2, ZIP_LZMA) for entry in archive.infolist()):
        raise Refusal(
            _("A zip packed with bzip2 or LZMA is not read. Pack it with Deflate, the usual method.")
        )
    return archive


def _check_directory(stream: IO[bytes]) -> None:
    """Before zipfile makes an object of each entry. It goes by the directory's size, not by the stated count."""
    end = zipfile._EndRecData(stream)  # type: ignore[attr-defined]
    if not end or (size := end[zipfile._ECD_SIZE]) <= MAX_ENTRIES * SMALLEST_ENTRY:  # type: ignore[attr-defined]
        return
    # With room for the end records and the longest comment, which follow it.
    stream.seek(max(stream.seek(0, io.SEEK_END) - size - 2**17, 0))
    if size > MAX_DIRECTORY_BYTES or stream.read().count(b"PK\x01\x02") > MAX_ENTRIES:
        raise Refusal(_("The zip file holds more than {limit} files.").format(limit=f"{MAX_ENTRIES:,}"))
