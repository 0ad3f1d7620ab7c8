"""YAML and JSON as plain data in which every scalar is still the text that was written.

YAML's own typing would turn the point names `010` and `no` into 8 and False.
"""

import json
import re
from typing import Any

import yaml

from acumark.errors import Refusal
from acumark.i18n import gettext as _
from acumark.schemes.values import Place, shown

MAX_DEPTH = 8
MAX_VALUES = 50_000

_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_CHINESE_COMMA = re.compile("[，、]")


class Malformed(Refusal):
    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


def read_json(text: str) -> Any:
    try:
        return json.loads(text, parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=_unique)
    except json.JSONDecodeError as error:
        raise Malformed(
            _("This is not valid JSON ({cause}).").format(cause=error.msg), error.lineno
        ) from error
    except RecursionError as error:
        raise _too_deep(None) from error


def read_yaml(text: str) -> Any:
    return _Document(text).data


def line_of(text: str, place: Place) -> int | None:
    """The line of a value, or of the nearest thing around it. JSON is YAML too, but for its tabs."""
    try:
        lines = _Document(text.replace("\t", " ")).lines
    except Malformed:
        return None
    return next((lines[place[:end]] for end in range(len(place), 0, -1) if place[:end] in lines), None)


def write_yaml(data: object) -> str:
    return yaml.dump(
        data, Dumper=_Dumper, allow_unicode=True, sort_keys=False, default_flow_style=None, width=110
    )


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.ScalarNode:
        # Quotes tell the reader that a Chinese comma belongs to the name.
        return self.represent_scalar(
            "tag:yaml.org,2002:str", text, '"' if _CHINESE_COMMA.search(text) else None
        )


_Dumper.add_representer(str, _Dumper.represent_text)


class _Document:
    def __init__(self, text: str) -> None:
        self.lines: dict[Place, int] = {}
        root = _compose(text)
        self.data = None if root is None else self._value(root, (), root.start_mark.line + 1)

    def _value(self, node: yaml.Node, place: Place, line: int) -> Any:
        # An alias is counted and measured at each use, which stops both bombs and cycles.
        self.lines[place] = line
        _check_extent(len(place), len(self.lines), line)
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        if isinstance(node, yaml.SequenceNode):
            return self._sequence(node, place)
        return node.value

    def _sequence(self, node: yaml.SequenceNode, place: Place) -> list[Any]:
        result: list[Any] = []
        for item in node.value:
            line = item.start_mark.line + 1
            if node.flow_style and _CHINESE_COMMA.search(_unquoted(item) or ""):
                message = _("“{text}” holds a Chinese comma. Separate names with “,”, or quote the name.")
                raise Malformed(message.format(text=shown(item.value)), line)
            result.append(self._value(item, (*place, len(result)), line))
        return result

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for key, item in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise Malformed(_("A key must be a plain word."), line)
            if key.value in result:
                raise _repeated(key.value, line)
            value = self._value(item, (*place, key.value), line)
            nulls = ("",) if key.value == "name" else ("", "~", "null", "Null", "NULL")
            result[key.value] = None if _unquoted(item) in nulls else value
        return result


def _compose(text: str) -> yaml.Node | None:
    try:
        # The composer recurses, in C, so the depth is measured on the flat stream of events first.
        depth = 0
        for count, event in enumerate(yaml.parse(text, _LOADER)):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            _check_extent(depth, count, event.start_mark.line + 1 if event.start_mark else None)
        return yaml.compose(text, _LOADER)
    except (yaml.YAMLError, UnicodeError) as error:
        if "nesting depth" in str(
            getattr(error, "problem", "")
        ):  # libyaml reads ahead, to a limit of its own
            raise _too_deep(None) from error
        mark = getattr(error, "problem_mark", None)
        parts = (getattr(error, part, None) for part in ("context", "problem", "reason"))
        message = _("This is not valid YAML ({cause}).").format(cause=", ".join(filter(None, parts)))
        if re.search("[\xa0\u3000]|^[ -]*[a-z_]+：", text, re.MULTILINE):
            message += " " + _("The file holds no-break spaces or full-width punctuation: retype them plain.")
        raise Malformed(message, mark.line + 1 if mark else None) from error


def _unquoted(node: yaml.Node) -> str | None:
    return node.value if isinstance(node, yaml.ScalarNode) and not node.style else None


def _check_extent(depth: int, count: int, line: int | None) -> None:
    if depth > MAX_DEPTH:
        raise _too_deep(line)
    if count > MAX_VALUES:
        raise Malformed(_("The file expands to more than {limit} values.").format(limit=MAX_VALUES), line)


def _unique(entries: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for key, value in entries:
        if key in result:
            raise _repeated(key, None)
        result[key] = value
    return result


def _too_deep(line: int | None) -> Malformed:
    return Malformed(_("The file is nested more than {limit} levels deep.").format(limit=MAX_DEPTH), line)


def _repeated(key: str, line: int | None) -> Malformed:
    return Malformed(_("The key “{key}” is given twice.").format(key=shown(key)), line)
