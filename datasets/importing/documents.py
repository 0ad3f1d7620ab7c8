"""The step of an import that reads annotation files and tables."""

import hashlib
import io
import posixpath
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from django.utils.translation import gettext as _

from acumark import images
from acumark.errors import Refusal, Skip
from acumark.formats import deeplabcut, registry, sheets
from acumark.formats.document import MAX_YAML_BYTES, YAML_SUFFIXES, Document
from acumark.formats.model import Reading
from datasets.importing import finder
from datasets.importing.files import File, clean_name
from datasets.importing.pictures import PictureImport
from projects import storage
from projects.jobs.progress import Progress
from projects.models.images import stored_path

Readings = list[tuple[File, Reading]]

ALIKE_WITHIN = 2
"""Grey levels by which a picture and its re-encoded copy differ, on average, when both are shrunk."""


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


def store_embedded(readings: Readings, pictures: PictureImport, progress: Progress) -> None:
    """Store the image that a file carries, unless it came as a file of its own, now or earlier."""
    carriers = [(file, reading) for file, reading in readings if reading.embedded is not None]
    unpacked: set[str] = set()
    for file, reading in carriers:
        progress.advance(0)
        first, match = reading.records[0], None
        with suppress(Refusal):
            match = finder.find(pictures.ledger, file, reading, first.image, first.other_name)
        if match and match.image.is_fresh and (match.is_exact or match.image.sha256 not in unpacked):
            continue
        data = registry.read(_document(file, {}))[0].embedded or b""
        if (
            match
            and not match.image.is_fresh
            and _look_alike(data, stored_path(pictures.project.pk, match.image.sha256))
        ):
            continue
        name = posixpath.basename(clean_name(first.image)) or first.other_name
        for record in reading.records:
            record.image = name
        name = posixpath.join(posixpath.dirname(file.name), name)
        pictures.add([File(file.origin, name, len(data), partial(io.BytesIO, data))])
        unpacked.add(hashlib.sha256(data).hexdigest())


def _look_alike(data: bytes, stored: str) -> bool:
    """LabelMe encodes the picture anew, so the bytes differ from the original's."""
    try:
        both = [images.decode(each, 256) for each in (data, storage.read(stored))]
    except Refusal:
        return True  # the embedded copy is damaged, so the name must do
    first, second = (np.asarray(each.picture.convert("L").resize((32, 32)), float) for each in both)
    return both[0].size == both[1].size and bool(np.abs(first - second).mean() <= ALIKE_WITHIN)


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
