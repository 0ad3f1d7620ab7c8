from acumark.errors import Refusal
from acumark.i18n import gettext as _

# What editors and spreadsheets write on Western and Chinese systems.
ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes  # slow to load, and most commands read no text

    readings = from_bytes(data, cp_isolation=ENCODINGS, threshold=100)
    if not readings:
        raise Refusal(_("This is not text in UTF-8, UTF-16, GB18030 or Windows-1252."))
    # They come likeliest first, but valid UTF-8 is never an accident.
    return str(max(readings, key=lambda reading: "utf_8" in reading.could_be_from_charset))
