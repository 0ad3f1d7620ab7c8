"""Patterns such as `{subject}_{view}_*` on file names. Matching never backtracks, so none can be slow."""

import re
from pathlib import PurePosixPath

from acumark.errors import Refusal
from acumark.i18n import gettext as _

MAX_LENGTH = 200

_GAP = re.compile(r"(\{\w{1,40}\}|\*+)")


class Pattern:
    """`{name}` captures some text, `*` passes over any, and the rest must match, in any letter case."""

    def __init__(self, text: str) -> None:
        parts = _GAP.split(text.strip().replace("\\", "/"))
        self._gaps = [gap.strip("{}*").lower() for gap in parts[1::2]]
        if len(text) > MAX_LENGTH or self._gaps.count("subject") != 1 or not all(parts[2:-1:2]):
            message = _(
                "A pattern holds {example} once, has fixed text between its gaps, and at most {limit} characters."
            )
            raise Refusal(message.format(example="{subject}", limit=MAX_LENGTH))
        self._on_path = "/" in "".join(parts)
        # Each gap ends at the first place where the next text fits: an atomic group is never tried again.
        fixed = [re.escape(part) for part in parts[::2]]
        gaps = ["(.+?)" if name else "(.*?)" for name in self._gaps]
        inner = "".join(f"(?>{gap}{after})" for gap, after in zip(gaps[:-1], fixed[1:-1], strict=True))
        self._regex = re.compile(fixed[0] + inner + gaps[-1] + fixed[-1], re.IGNORECASE | re.DOTALL)

    def match(self, name: str) -> dict[str, str]:
        """The captured texts, or nothing. A pattern with a slash sees the whole path; the suffix is optional."""
        text = name if self._on_path else name.rpartition("/")[2]
        found = self._regex.fullmatch(text.removesuffix(PurePosixPath(text).suffix)) or self._regex.fullmatch(
            text
        )
        return (
            {gap: value.strip() for gap, value in zip(self._gaps, found.groups(), strict=True) if gap}
            if found
            else {}
        )
