from charset_normalizer import from_bytes

from acumark.errors import Refusal
from acumark.i18n import gettext as _

# What editors and spreadsheets write on Western and Chinese systems.
ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]


def decode(data: bytes) -> str:
    match = from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0).best()
    if match is None:
        raise Refusal(_("This is not text in UTF-8, UTF-16, GB18030 or Windows-1252."))
    return str(match)
