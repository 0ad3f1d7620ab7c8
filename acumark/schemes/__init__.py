"""Schemes: their files, the built-in ones, and the matching and display of their names."""

from acumark.schemes.display import PointView, RegionView, describe, describe_regions
from acumark.schemes.fields import from_dict, from_names, to_dict
from acumark.schemes.files import builtin_names, dump, load, parse
from acumark.schemes.matching import match, match_region
from acumark.schemes.model import Point, Region, Scheme
from acumark.schemes.picture import picture_names, picture_size, picture_url

__all__ = [
    "Point",
    "PointView",
    "Region",
    "RegionView",
    "Scheme",
    "builtin_names",
    "describe",
    "describe_regions",
    "dump",
    "from_dict",
    "from_names",
    "load",
    "match",
    "match_region",
    "parse",
    "picture_names",
    "picture_size",
    "picture_url",
    "to_dict",
]
