"""Schemes: their files, the built-in ones, and the matching and display of their names."""

from acumark.schemes.display import PointView, describe
from acumark.schemes.fields import from_dict, from_names, to_dict
from acumark.schemes.files import builtin_names, dump, load, parse
from acumark.schemes.matching import match
from acumark.schemes.model import Point, Scheme
from acumark.schemes.picture import picture_names, picture_size, picture_url

__all__ = [
    "Point",
    "PointView",
    "Scheme",
    "builtin_names",
    "describe",
    "dump",
    "from_dict",
    "from_names",
    "load",
    "match",
    "parse",
    "picture_names",
    "picture_size",
    "picture_url",
    "to_dict",
]
