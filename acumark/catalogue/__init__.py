"""The 409 WHO acupoints and the proportional bone measurements."""

from acumark.catalogue.cun import Span, spans
from acumark.catalogue.names import Reading, find, lookup, read, search, split_side
from acumark.catalogue.table import Acupoint, acupoints

__all__ = [
    "Acupoint",
    "Reading",
    "Span",
    "acupoints",
    "find",
    "lookup",
    "read",
    "search",
    "spans",
    "split_side",
]
