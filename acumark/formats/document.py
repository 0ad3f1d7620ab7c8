"""A file whose format is still to be recognised. It is parsed once, however many readers look at it."""

import json
import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from xml.etree.ElementTree import Element, ParseError, TreeBuilder

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import XMLParser

from acumark.errors import Refusal, too_large
from acumark.formats.sheets import ZIP_SIGNATURE
from acumark.formats.text import decode
from acumark.i18n import gettext as _
from acumark.schemes.syntax import read_yaml

MAX_DEPTH = 64
MAX_ELEMENTS = 5_000_000
"""Of XML, or lists and objects of JSON."""
MAX_VALUES = 50_000_000
MAX_YAML_BYTES = 2**20
YAML_SUFFIXES = (".yaml", ".yml")


def _nothing_beside(path: str) -> bytes:
    raise Refusal(_("The file did not come with this import."))


@dataclass
class Document:
    name: str
    data: bytes
    folder: str = ""
    """Where it lies, for finding the nearest of the `descriptions`."""
    descriptions: Mapping[str, Any] = field(default_factory=dict)
    """By path, the content of the YAML files that came with it. They describe YOLO and DeepLabCut labels."""
    takes_regions: bool = True
    """False for a scheme that has none."""
    is_region: Callable[[str], bool] = lambda label: False
    """Whether a label is known as a region's, so that a rectangle under it is no target's box."""
    beside: Callable[[str], bytes] = _nothing_beside
    """Gives a mask that came with it, by its path from this file's folder."""

    @property
    def suffix(self) -> str:
        return posixpath.splitext(self.name)[1].lower()

    @property
    def is_binary(self) -> bool:
        # UTF-16 has zeros, but never three in a row.
        return self.data.startswith(ZIP_SIGNATURE) or b"\0\0\0" in self.data[:4096]

    @cached_property
    def text(self) -> str:
        return "" if self.is_binary or not self.data else decode(self.data).lstrip("\ufeff")

    @cached_property
    def json(self) -> Any:
        """None unless the file is JSON. Keys are in lower case."""
        named_so = self.suffix == ".json"
        if not named_so and not self._starts_with("{", "["):
            return None
        # Counted before parsing, which takes up to 25 times the file's size.
        _check_count(self.text.count("[") + self.text.count("{"), MAX_ELEMENTS)
        _check_count(self.text.count(","), MAX_VALUES)
        try:
            content = json.loads(self.text, object_pairs_hook=lambda pairs: {k.lower(): v for k, v in pairs})
        except RecursionError as error:
            raise _too_deep() from error
        except ValueError as error:
            if not named_so:
                return None  # a table whose title is in brackets
            raise Refusal(_("This is not valid JSON ({cause}).").format(cause=error)) from error
        _check_depth(content)
        return content

    @cached_property
    def xml(self) -> Element | None:
        if self.suffix != ".xml" and not self._starts_with("<?xml", "<annotations"):
            return None
        _check_count(self.text.count("<") - self.text.count("</"), MAX_ELEMENTS)
        parser = XMLParser(target=_BoundedTree())
        try:
            parser.feed(self.text.lstrip())
            return parser.close()
        except DefusedXmlException as error:
            raise Refusal(_("XML that declares entities is not read.")) from error
        except (ParseError, ValueError) as error:
            raise Refusal(_("This is not valid XML ({cause}).").format(cause=error)) from error

    @cached_property
    def yaml(self) -> dict[str, Any]:
        """Empty unless the file is a YAML mapping. Keys are in lower case, and every scalar is text."""
        if self.suffix not in YAML_SUFFIXES:
            return {}
        if len(self.data) > MAX_YAML_BYTES:
            raise too_large(MAX_YAML_BYTES)
        content = read_yaml(self.text)
        return {key.lower(): value for key, value in content.items()} if isinstance(content, dict) else {}

    def description(self, fits: Callable[[dict[str, Any]], object]) -> dict[str, Any]:
        """The nearest fitting YAML file, or nothing."""
        fitting = (path for path, content in self.descriptions.items() if fits(content))
        nearest = max(fitting, key=self._nearness, default=None)
        return {} if nearest is None else self.descriptions[nearest]

    def _nearness(self, path: str) -> tuple[int, int]:
        parts = path.split("/")[:-1]
        return len(posixpath.commonprefix([parts, self.folder.split("/")])), -len(parts)

    def _starts_with(self, *starts: str) -> bool:
        return self.text[:4096].lstrip().lower().startswith(starts)


class _BoundedTree(TreeBuilder):
    """Tags and attribute names are in lower case."""

    depth = 0

    def start(self, tag: str, attrs: dict[str, str]) -> Element:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _too_deep()
        return super().start(tag.lower(), {key.lower(): value for key, value in attrs.items()})

    def end(self, tag: str) -> Element:
        self.depth -= 1
        return super().end(tag.lower())


def _check_count(count: int, limit: int) -> None:
    if count > limit:
        raise Refusal(_("The file expands to more than {limit} values.").format(limit=f"{limit:,}"))


def _check_depth(content: Any) -> None:
    level = [[content]]
    for _depth in range(MAX_DEPTH + 1):
        values = (holder.values() if isinstance(holder, dict) else holder for holder in level)
        level = [value for part in values for value in part if type(value) in (dict, list)]
    if level:
        raise _too_deep()


def _too_deep() -> Refusal:
    return Refusal(_("The file is nested more than {limit} levels deep.").format(limit=MAX_DEPTH))
