"""Which of an import's calibration files holds for which map."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Any

from django.utils.translation import gettext as _

from acumark.errors import Refusal
from acumark.rasters import calibration_files, names
from acumark.rasters.calibration import Calibration
from datasets.importing.files import File

Scope = tuple[tuple[str, ...], str | None]
"""Folders, and the key of one image in them or None for all."""


@dataclass(frozen=True)
class Statement:
    file: File
    image: str
    """As a table's row names it."""
    calibration: Calibration

    @property
    def path(self) -> str:
        """Of the image that it would be about."""
        own = posixpath.splitext(self.file.name)[0]
        return (
            f"{self.file.origin}/{posixpath.join(posixpath.dirname(own), self.image) if self.image else own}"
        )


class Statements:
    """A file named after an image goes first, then the nearest folder's, then the import's options."""

    def __init__(self, options: Calibration) -> None:
        self.options = options
        self.found: list[Statement] = []
        self._by_scope: dict[Scope, list[Statement]] = defaultdict(list)

    def claim(self, file: File) -> bool:
        """Whether a document is a calibration, and so is not to be read for points."""
        if file.suffix not in calibration_files.SUFFIXES or not 0 < file.size <= calibration_files.MAX_BYTES:
            return False
        stated = calibration_files.read(file.name, file.read(calibration_files.MAX_BYTES))
        self.found += (Statement(file, image, each) for image, each in stated.items())
        return bool(stated)

    def place(self, pictures: Callable[[], Iterable[File]]) -> None:
        """A file with no picture in or below its folder holds for the whole import."""
        if not self.found:
            return
        keys = {_scope(each.path)[1] for each in self.found} - {""}
        folders: set[tuple[str, ...]] = set()
        named = set()
        for file in pictures():
            own, key = _scope(f"{file.origin}/{file.name}")
            folders.update(own[:end] for end in range(len(own) + 1))
            named.update([key] if key in keys else [])
        for each in self.found:
            own, key = _scope(each.path)
            scope = own if own in folders else (), key if each.image or key in named else None
            self._by_scope[scope].append(each)

    def for_map(self, file: File, *wanted: str) -> Calibration:
        scopes = list(_scopes(f"{file.origin}/{file.name}"))
        return Calibration(**{name: self._nearest(name, scopes) for name in wanted})

    def says_thermal(self, file: File) -> bool:
        """For a file whose name does not say so. A scale in a folder of thermal maps is for those alone."""
        is_marked = names.mark(f"{file.root}/{file.name}") is not None
        return self.options.temperatures is not None or any(
            each.calibration.temperatures
            and (is_marked or not names.mark(f"{posixpath.dirname(each.file.name)}/"))
            for scope in _scopes(f"{file.origin}/{file.name}")
            for each in self._by_scope.get(scope, ())
        )

    def for_project(self) -> tuple[Calibration, list[Statement]]:
        """In an import with no depth map: what is stated for everything, and the files that say less."""
        general = [
            each
            for (folders, key), found in self._by_scope.items()
            for each in found
            if key is None and (not folders or "/" not in each.file.name)
        ]
        chosen = {
            name: _agreed(name, general) or getattr(self.options, name) for name in ("camera", "depth_unit")
        }
        ids = set(map(id, general))
        return Calibration(**chosen), [each for each in self.found if id(each) not in ids]

    def _nearest(self, name: str, scopes: Iterable[Scope]) -> Any:
        found = (_agreed(name, self._by_scope.get(scope, [])) for scope in scopes)
        return next(filter(None, found), getattr(self.options, name))


def with_defaults(own: Calibration, defaults: Calibration) -> Calibration:
    return Calibration(*(getattr(own, each.name) or getattr(defaults, each.name) for each in fields(own)))


def _scope(path: str) -> tuple[tuple[str, ...], str]:
    return names.folders_of(path, of_calibration=True), names.key(path, of_calibration=True)


def _scopes(path: str) -> Iterator[Scope]:
    folders, key = _scope(path)
    return ((folders[:end], each) for each in (key, None) for end in range(len(folders), -1, -1))


def _agreed(name: str, statements: list[Statement]) -> Any:
    """Maps are aligned to the photo, so the depth camera's own file counts only where there is no other."""
    saying = [each for each in statements if getattr(each.calibration, name)]
    saying = [each for each in saying if names.DEPTH not in names.meanings(each.path)] or saying
    if name == "camera":  # nor does one in a folder `depth`, or a thermal camera's
        saying = [each for each in saying if not names.mark(each.file.name)] or saying
    files = {getattr(each.calibration, name): each.file.name for each in saying}
    if len(files) > 1:
        first, second = sorted(files.values())[:2]
        message = _("“{first}” and “{second}” both describe this map, and they differ. Keep one.")
        raise Refusal(message.format(first=first, second=second))
    return next(iter(files), None)
