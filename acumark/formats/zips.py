import lzma
import zlib
from typing import IO
from zipfile import BadZipFile, ZipFile

from acumark.errors import Refusal
from acumark.i18n import gettext as _

# zipfile raises RuntimeError for a password, and for a version or method of compression that it lacks.
FAULTS = (OSError, BadZipFile, RuntimeError, EOFError, zlib.error, lzma.LZMAError)
"""What reading a damaged zip or one of its members can raise."""


def open_zip(stream: IO[bytes]) -> ZipFile:
    try:
        return ZipFile(stream)
    except (*FAULTS, ValueError) as error:
        raise Refusal(_("The file is corrupt ({detail}).").format(detail=error)) from error
