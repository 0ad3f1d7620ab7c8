"""The step of an import that reads annotation files and tables."""

import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from django.utils.translation import gettext as _

from acumark.errors import Refusal, Skip
from acumark.formats import deeplabcut, fields, folders, registry, sheets
from acumark.formats.document import MAX_YAML_BYTES, YAML_SUFFIXES, Document
from acumark.formats.model import Reading
from datasets.importing.files import File
from datasets.importing.options import FROM_FOLDERS
from projects.jobs.progress import Progress

Readings = list[tuple[File, Reading]]


def read_all(files: Sequence[File], progress: Progress, skips: list[Skip]) -> Readings:
    descriptions, readings = _descriptions(files), Readings()
    tables = {(file.origin, file.name.lower()) for file in files if file.suffix == ".csv"}
    for file in progress.track(files, _("Reading annotations and tables"), len(files)):
        if deeplabcut.is_twin(file.name) and (file.origin, file.name.lower()[:-2] + "csv") in tables:
            continue
        try:
            found = registry.read(_document(file, descriptions))
        except Refusal as refusal:
            skips.append(Skip(file.name, str(refusal)))
            continue
        for reading in found:
            skips += reading.skips
            reading.embedded = b"" if reading.embedded else None  # read again if it is needed
            readings.append((file, reading))
    if not readings:
        cause = _("This file only describes a dataset. Import the folder that holds it and the labels.")
        failed = {skip.file for skip in skips}
        skips += (
            Skip(file.name, cause)
            for file in files
            if file.suffix in YAML_SUFFIXES and file.name not in failed
        )
    return readings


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
