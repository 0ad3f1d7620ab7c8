"""Whether a file's or folder's name repeats what the file's tags say of the patient."""

import re
from collections.abc import Iterator

from acumark.formats.dicom.tags import Tags

Phrase = list[str]

_NUMBERS = (
    "PatientID",
    "OtherPatientIDs",
    "AccessionNumber",
    "StudyInstanceUID",
    "SeriesInstanceUID",
    "SOPInstanceUID",
)
_DATES = ("PatientBirthDate", "StudyDate")
_SHORTEST = 4
"""In bytes, so that two Chinese characters count. A shorter one would be found in any path."""
_SHORTEST_NAME = 3
_NO_ONES_NAME = re.compile(
    r"anon.*|case|demo|name|none|patient|phantom|sample|subject|test|unknown|volunteer"
)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def telling(tags: Tags) -> list[Phrase]:
    dates = (re.sub(r"^(\d{4})(\d\d)", r"\1 \2 ", tags.text(name)) for name in _DATES)
    found = [_words(text) for text in (*map(tags.text, _NUMBERS), *dates)]
    for written in tags.text("PatientName").split("="):  # one for each script
        found += _of_name(written)
    return [each for each in found if len("".join(each).encode()) >= _SHORTEST or _is_short_name(each)]


def repeats(part: str, phrases: list[Phrase]) -> bool:
    forms = {part.casefold(), _HUMP.sub(" ", part).casefold()}
    return any(_holds(form, phrase) for form in forms for phrase in phrases)


def _of_name(written: str) -> Iterator[Phrase]:
    """In either order, and each word alone unless the name is an anonymiser's code."""
    parts = written.split("^")
    yield from (_words(" ".join(parts[:2][::step])) for step in (1, -1))
    if not re.search(r"\d", written):
        yield from ([word] for word in _words(" ".join(parts[:3])) if not _NO_ONES_NAME.fullmatch(word))


def _is_short_name(phrase: Phrase) -> bool:
    return len(text := "".join(phrase)) >= _SHORTEST_NAME and text.isalpha()


def _words(text: str) -> Phrase:
    return re.findall(r"[^\W_]+", text.casefold())


def _holds(text: str, words: Phrase) -> bool:
    """Whether the words follow each other in it, and are not just part of a longer word or number."""
    if "".join(words) not in re.sub(r"[\W_]", "", text):  # spares compiling a pattern for each file's UID
        return False
    if not words[0].isascii():  # Chinese has no spaces to tell by
        return True
    before, after = (r"\d" if end.isdecimal() else "[a-z]" for end in (words[0][0], words[-1][-1]))
    return bool(re.search(f"(?<!{before})" + r"[\W_]*".join(words) + f"(?!{after})", text))
