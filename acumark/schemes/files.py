"""Scheme files: the user's own and the built-in ones."""

from functools import cache
from importlib.resources import files
from pathlib import Path

from acumark.errors import Refusal
from acumark.formats.text import decode
from acumark.i18n import gettext as _
from acumark.schemes import syntax
from acumark.schemes.fields import from_dict, to_dict
from acumark.schemes.model import Scheme
from acumark.schemes.values import Invalid

MAX_FILE_BYTES = 5 * 1024 * 1024

_BUILTIN = files("acumark.schemes") / "builtin"


def parse(data: bytes, file_name: str) -> Scheme:
    """Read a YAML or JSON scheme. A refusal names the file, and the line where there is one."""
    try:
        return _parse(data, file_name.lower().endswith(".json"))
    except Refusal as refusal:
        line = refusal.line if isinstance(refusal, syntax.Malformed) else None
        message = _("{file}, line {line}: {cause}") if line else _("{file}: {cause}")
        raise Refusal(message.format(file=file_name, line=line, cause=refusal)) from refusal


def dump(scheme: Scheme) -> str:
    return syntax.write_yaml(to_dict(scheme))


def load(name_or_path: str | Path) -> Scheme:
    """A built-in scheme by its name, or else the scheme in that file."""
    if name_or_path in builtin_names():
        return _builtin(str(name_or_path))
    try:
        with Path(name_or_path).open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except (FileNotFoundError, IsADirectoryError, ValueError) as error:
        message = _("“{name}” is neither a file nor a built-in scheme. Built in: {names}.")
        raise Refusal(message.format(name=name_or_path, names=", ".join(builtin_names()))) from error
    except OSError as error:
        raise Refusal(_("{file}: {cause}").format(file=name_or_path, cause=error.strerror)) from error
    return parse(data, Path(name_or_path).name)


def builtin_names() -> list[str]:
    return sorted(file.name[:-5] for file in _BUILTIN.iterdir() if file.name.endswith(".yaml"))


@cache
def _builtin(name: str) -> Scheme:
    return from_dict(syntax.read_yaml((_BUILTIN / f"{name}.yaml").read_text(encoding="utf-8")))


def _parse(data: bytes, is_json: bool) -> Scheme:
    if len(data) > MAX_FILE_BYTES:
        raise Refusal(_("A scheme file may be at most {limit} MB.").format(limit=MAX_FILE_BYTES >> 20))
    text = decode(data)
    try:
        return from_dict(syntax.read_json(text) if is_json else syntax.read_yaml(text))
    except Invalid as error:
        raise syntax.Malformed(str(error), syntax.line_of(text, error.place)) from error
