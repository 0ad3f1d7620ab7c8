"""Numbers as tables spell them."""

import math
import re
import unicodedata

from acumark.errors import Refusal
from acumark.i18n import gettext as _

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")


def decimal_mark(cell: str) -> str | None:
    """The decimal mark that this cell proves its table to use, if it proves one."""
    marks = re.findall(r"[.,]", cell)
    if not marks or _GROUPED.fullmatch(cell.strip()):
        return None
    return marks[-1]


def parse(cell: str, mark: str | None) -> float:
    """Read a number. `mark` is the table's decimal mark, which settles what `1,234` and `1.234` mean."""
    text = re.sub(r"[\s'’]", "", unicodedata.normalize("NFKC", cell)).replace("−", "-").removesuffix("px")
    if _GROUPED.fullmatch(text):
        if mark is None and "," in text:
            message = _(
                "In “{value}” the comma may mark decimals or thousands. Write it with a decimal point."
            )
            raise Refusal(message.format(value=cell))
    else:
        mark = decimal_mark(text)
    plain = text.replace(".", "").replace(",", ".") if mark == "," else text.replace(",", "")
    try:
        value = float(plain)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise Refusal(_("“{value}” is not a number.").format(value=cell))
    return value
