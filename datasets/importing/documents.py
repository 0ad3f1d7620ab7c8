"""The step of an import that reads annotation files and tables."""

import posixpath
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from django.utils.translation import gettext as _

from acumark.errors import Refusal, Skip
from acumark.formats import deeplabcut, fields, folders, masks, registry, sheets
from acumark.formats.document import MAX_YAML_BYTES, YAML_SUFFIXES, Document
from acumark.formats.model import Reading
from acumark.formats.naming import Choices, Namer
from acumark.schemes import Scheme
from datasets.importing.files import File, clean_name
from datasets.importing.options import FROM_FOLDERS
from projects.jobs.progress import Progress

Readings = list[tuple[File, Reading]]


def read_all(
    files: Sequence[File], scheme: Scheme | None, choices: Choices, progress: Progress, skips: list[Skip]
) -> Readings:
    """A rectangle is a region if the scheme says so, or with none, if its label is drawn as one elsewhere."""
    if scheme:
        namer = Namer(scheme, choices)
        is_region = (lambda label: bool(namer.region(label).points)) if scheme.regions else None
        return _read_all(files, is_region, progress, skips)
    earlier = len(skips)
    readings = _read_all(files, lambda label: False, progress, skips)
    labels = {part.name for _file, each in readings for record in each.records for part in record.parts}
    drawn = {choices.renamed(label).casefold() for label in labels} - {""}

    def is_drawn(label: str) -> bool:
        return choices.renamed(label).casefold() in drawn

    if not any(is_drawn(label) for _file, reading in readings for label in reading.box_labels):
        return readings
    del skips[earlier:]
    return _read_all(files, is_drawn, progress, skips)


def _read_all(
    files: Sequence[File], is_region: Callable[[str], bool] | None, progress: Progress, skips: list[Skip]
) -> Readings:
    descriptions, readings = _descriptions(files), Readings()
    pictures = {(file.origin, file.name): file for file in files if masks.is_mask_file(file.name)}
    files = [file for file in files if (file.origin, file.name) not in pictures]
    tables = {(file.origin, file.name.lower()) for file in files if file.suffix == ".csv"}
    for file in progress.track(files, _("Reading annotations and tables"), len(files)):
        if deeplabcut.is_twin(file.name) and (file.origin, file.name.lower()[:-2] + "csv") in tables:
            continue
        try:
            document = _document(file, descriptions)
            document.takes_regions, document.beside = bool(is_region), partial(_take_mask, pictures, file)
            document.is_region = is_region or document.is_region
            found = registry.read(document)
        except Refusal as refusal:
            skips.append(Skip(file.name, str(refusal)))
            continue
        for reading in found:
            skips += reading.skips
            reading.embedded = b"" if reading.embedded else None  # read again if it is needed
            readings.append((file, reading))
    if not any(reading.format == masks.TITLE for _file, reading in readings):
        cause = _("This mask needs the {index} of its export.").format(index=masks.INDEX)
        skips += (Skip(file.name, cause) for file in pictures.values())
    if not readings:
        cause = _("This file only describes a dataset. Import the folder that holds it and the labels.")
        failed = {skip.file for skip in skips}
        skips += (
            Skip(file.name, cause)
            for file in files
            if file.suffix in YAML_SUFFIXES and file.name not in failed
        )
    return readings


def _take_mask(pictures: dict[tuple[str, str], File], index: File, path: str) -> bytes:
    """Each is given once, so that a short index cannot have one large file decoded over and over."""
    name = clean_name(posixpath.join(posixpath.dirname(index.name), path))
    if file := pictures.pop((index.origin, name), None):
        return file.read(sheets.MAX_BYTES)
    raise Refusal(_("The file did not come with this import."))


def name_raters(readings: Readings, rater: str) -> None:
    """The user's word goes before a file's guess, and after a rater that the file names."""
    for file, reading in readings:
        if rater == FROM_FOLDERS:
            names = (name for name in (*file.name.split("/")[:-1], file.root) if not folders.is_general(name))
            reading.rater = next(names, "")[: fields.MAX_NAME_LENGTH] or reading.rater
        elif rater:
            reading.rater = rater


def _descriptions(files: Sequence[File]) -> dict[str, Any]:
    found = {}
    for file in files:
        if file.suffix in YAML_SUFFIXES:
            with suppress(Refusal):  # reported when its turn comes
                found[f"{file.origin}/{file.name}"] = Document(file.name, file.read(MAX_YAML_BYTES)).yaml
    return found


def _document(file: File, descriptions: Mapping[str, Any]) -> Document:
    data = file.read(sheets.MAX_BYTES) if file.size else b""
    return Document(file.name, data, posixpath.dirname(f"{file.origin}/{file.name}"), descriptions)


def embedded_image(file: File) -> bytes:
    return registry.read(_document(file, {}))[0].embedded or b""
