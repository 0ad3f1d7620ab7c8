"""Maps are taken out of an import's pictures, and stored once the photos are in."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db import transaction
from django.utils import translation
from django.utils.translation import gettext as _

from acumark import images
from acumark.errors import Refusal, Skip
from acumark.rasters import reading
from acumark.rasters.calibration import Calibration
from acumark.rasters.names import DEPTH, THERMAL, Mark
from datasets.importing import decoding
from datasets.importing.files import File
from datasets.importing.maps import alone, fitting, pairing, waiting
from datasets.importing.maps.pairing import Map
from datasets.importing.maps.statements import Statements
from datasets.importing.pictures import PHOTOS_AT_ONCE, PictureImport
from datasets.importing.sorting import Sorted
from projects import companions, consent, storage
from projects.bulk import batches
from projects.jobs.progress import Progress
from projects.models import BarredFile, Companion, Project
from projects.models.images import stored_path

Held = dict[tuple[str, str], Companion]
"""By the image's hash and the kind."""


@dataclass(frozen=True)
class Made:
    map: Map
    image: str
    """Its hash."""
    row: Companion
    is_new: bool


class MapImport:
    def __init__(self, project: Project, stated: Calibration, skips: list[Skip], progress: Progress) -> None:
        self.project, self.skips, self.progress = project, skips, progress
        self.statements = Statements(stated)
        self.maps: list[Map] = []
        self.counts: Counter[str] = Counter()
        self.doubts: list[dict[str, str]] = []
        self._language = translation.get_language()

    def other_documents(self, files: Sorted) -> list[File]:
        """Takes the calibration files, and gives the rest."""
        others = []
        for file in files.documents:
            try:
                others += [] if self.statements.claim(file) else [file]
            except Refusal as refusal:
                self.skips.append(Skip(file.name, str(refusal)))
            self.progress.advance(0)
        self.statements.place(files.pictures)
        return others

    def without_maps(self, files: Iterable[File]) -> Iterator[File]:
        for file in files:
            if found := pairing.as_map(file, self.statements):
                self.maps.append(found)
                self.progress.advance()
            else:
                yield file

    def finds_any(self, files: Iterable[File]) -> bool:
        return any((found := pairing.as_map(file, self.statements)) and found.holds_values for file in files)

    def run(self, pictures: PictureImport) -> dict[str, Any]:
        """The key `maps` of the result, or nothing if the import has nothing to do with any."""
        self.pictures, self.dry_run = pictures, pictures.dry_run
        self._sort_out_pictures([each for each in self.maps if not each.holds_values])
        maps = [each for each in self.maps if each.holds_values]
        if not any(each.mark.kind == DEPTH for each in maps):
            self._state_for_project(has_thermal=bool(maps))
        rows = list(self.project.waiting_maps.all()) if pictures.added or maps else []
        maps += (Map(waiting.as_file(row), Mark(DEPTH, True), waiting=row) for row in rows)
        maps += alone.as_maps(self.project) if pictures.added else ()
        if maps:
            self._add(pairing.find_photos(pictures.ledger, maps, self.skips))
        if not (self.counts or any(each.holds_values for each in self.maps)):
            return {}
        kinds = sorted({each.mark.kind for each in self.maps if each.holds_values})
        counts = {name: self.counts[name] for name in (DEPTH, THERMAL, "waiting")}
        return {"maps": counts | dict(+self.counts) | {"sent": kinds}}

    def _sort_out_pictures(self, found: list[Map]) -> None:
        """With no photo of its name, a JPEG or a file in a folder called `depth` may well be a photo itself."""
        cause = _(
            "This is named as a depth map, but holds 8-bit colours and no distances. "
            "Export the depth as a 16-bit PNG. If it is a photo, rename it."
        )
        photos = []
        for each in pairing.find_photos(self.pictures.ledger, found, self.skips):
            if each.photo or (each.mark.in_name and each.file.suffix in reading.SUFFIXES):
                self.skips.append(Skip(each.file.name, cause))
            else:
                photos.append(each.file)
        if photos:
            self.pictures.add(photos, advance=partial(self.progress.advance, 0))

    def _state_for_project(self, has_thermal: bool) -> None:
        try:
            stated, others = self.statements.for_project()
        except Refusal as refusal:
            self.skips.append(Skip(self.statements.found[0].file.name, str(refusal)))
            return
        unused = [each for each in others if each.calibration.camera or each.calibration.depth_unit]
        if not has_thermal:
            unused += (each for each in self.statements.found if each.calibration.temperatures)
        cause = _("This describes maps that are not in this import. Import it together with them.")
        self.skips += (Skip(name, cause) for name in {each.file.name for each in unused})
        if stated:
            self.counts[DEPTH] += (
                0 if self.dry_run else fitting.set_project_defaults(self.project, stated, self.skips)
            )

    def _add(self, maps: list[Map]) -> None:
        done_waiting = [each.waiting for each in maps if each.waiting and each.photo]
        self._defaults = fitting.project_defaults(self.project)
        self._barred = set(BarredFile.objects.filter(project=self.project).values_list("digest", flat=True))
        maps = pairing.one_for_each_photo(
            [each for each in maps if each.photo or not each.came_before], self.skips
        )
        self.progress.begin(_("Checking maps") if self.dry_run else _("Storing maps"), len(maps))
        lacking: list[str] = []
        paired_anew: list[Map] = []
        with decoding.pool() as pool:
            for batch in batches(maps, PHOTOS_AT_ONCE):
                self._set_aside([each for each in batch if _has_no_photo(each)])
                paired = [each for each in batch if not _has_no_photo(each)]
                results = list(pool.map(partial(self._examine, self._held(paired)), paired))
                self.skips += (result for result in results if isinstance(result, Skip))
                made = [result for result in results if isinstance(result, Made)]
                self.progress.advance(len(paired))
                self._store(made)
                paired_anew += (one.map for one in made if one.is_new and not one.row.facts.get("alone"))
                lacking += (one.map.file.name for one in made if one.row.facts.get("camera", True) is None)
        self.doubts = pairing.doubts(paired_anew)
        if lacking:
            self.skips.append(fitting.no_intrinsics(lacking[0], len(lacking)))
        if not self.dry_run:
            waiting.drop(done_waiting)

    def _set_aside(self, maps: Sequence[Map]) -> None:
        """Depth maps with no photo wait for one, unless nothing but a folder's name speaks for their being maps."""
        cause = _(
            "No photo has this depth map's name. It is kept for {days} days, and paired when its photo is "
            "imported. If it is an image to annotate, take “depth” out of its path."
        )
        if ordinary := [each.file for each in maps if not each.mark.is_sure]:
            self.pictures.add(ordinary, advance=self.progress.advance)
        for each in (each for each in maps if each.mark.is_sure):
            try:
                (data, sha256), stated = self._read(each.file), self._stated(each)
                reading.read(data)
                if not self.dry_run:
                    waiting.keep(self.project, each.file, data, sha256, stated)
                self.counts["waiting"] += 1
                self.skips.append(Skip(each.file.name, cause.format(days=waiting.KEPT_FOR.days)))
            except Refusal as refusal:
                self.skips.append(Skip(each.file.name, str(refusal)))
            self.progress.advance()

    def _held(self, maps: Sequence[Map]) -> Held:
        hashes = {each.photo.sha256 for each in maps if each.photo}
        rows = Companion.objects.filter(image__project=self.project, image__sha256__in=hashes, current=True)
        return {(row.image.sha256, row.kind): row for row in rows.select_related("image")}

    def _read(self, file: File) -> tuple[bytes, str]:
        data = file.read(images.MAX_BYTES)
        sha256 = hashlib.sha256(data).hexdigest()
        if self._barred and consent.digest(self.project, sha256) in self._barred:
            raise Refusal(_("This image is of a subject who has withdrawn, so it was not imported."))
        return data, sha256

    def _stated(self, each: Map) -> Calibration:
        if each.mark.kind == THERMAL:
            return self.statements.for_map(each.file, "temperatures")
        if each.waiting:
            return Calibration.from_dict(each.waiting.calibration)
        return self.statements.for_map(each.file, "camera", "depth_unit")

    def _examine(self, held: Held, each: Map) -> Made | Skip:
        try:
            with translation.override(self._language):
                return self._made(held, each)
        except Refusal as refusal:
            return Skip(each.file.name, str(refusal))

    def _made(self, held: Held, each: Map) -> Made:
        (data, source), stated, kind = self._read(each.file), self._stated(each), each.mark.kind
        photo = self._photo(each, source)
        image = each.photo.sha256 if each.photo and photo else source
        present = held.get((image, kind))
        if each.alone and (present or not photo):
            return Made(each, image, present or each.alone, is_new=False)
        before = present if present and present.source == source else None
        if present and not before and not (each.photo and each.photo.is_fresh):
            message = _(
                "“{photo}” has another map of this kind. To replace it, import this one with the photo."
            )
            raise Refusal(message.format(photo=present.image.name))
        if photo and kind == DEPTH:
            raster, facts = fitting.depth(data, photo, stated, self._defaults, before)
        elif photo and each.alone:
            raster, facts = fitting.onto_photo(each.alone, data, photo)
        elif before and not stated:
            return Made(each, image, before, is_new=False)
        else:
            raster, facts = fitting.thermal(data, photo, stated)
        if before and (before.scale, before.offset, before.facts) == (raster.scale, raster.offset, facts):
            return Made(each, image, before, is_new=False)
        row = (
            Companion(facts=facts)
            if self.dry_run
            else companions.prepare(self.project.pk, kind, raster, facts)
        )
        row.source = source
        return Made(each, image, row, is_new=True)

    def _photo(self, each: Map, source: str) -> reading.Photo | None:
        """None where a thermal file is the image: it has no photo, or its namesake is such a file too."""
        if each.photo is None or (each.photo.sha256 == source and each.mark.kind == THERMAL):
            return None
        try:
            data = storage.read(stored_path(self.project.pk, each.photo.sha256))
        except FileNotFoundError:
            if not self.dry_run:
                raise
            return reading.Photo(each.photo.size, reading.UNKNOWN_ORIENTATION)
        if each.mark.kind == THERMAL and reading.holds_values(data):
            return None
        return reading.Photo(each.photo.size, images.orientation_of(data))

    def _store(self, made: Sequence[Made]) -> None:
        if own := [one.map.file for one in made if one.row.facts.get("alone") and not one.map.alone]:
            self.pictures.add(own, advance=partial(self.progress.advance, 0))
        new = [one for one in made if one.is_new]
        with transaction.atomic():
            self.counts.update([one.map.mark.kind for one in new] if self.dry_run else self._attach(new))
            if paired := {one.row.source for one in new if one.row.facts.get("alone") is False}:
                self.counts["excluded"] += alone.exclude(self.project, paired, self.skips, self.dry_run)

    def _attach(self, new: Sequence[Made]) -> list[str]:
        """Gives the kind of each that changed something."""
        ids = dict(
            self.project.images.filter(sha256__in={one.image for one in new}).values_list("sha256", "pk")
        )
        stored = [one for one in new if one.image in ids]
        for one in stored:
            one.row.image_id = ids[one.image]
        return [row.kind for row in companions.attach([one.row for one in stored])]


def _has_no_photo(each: Map) -> bool:
    return each.mark.kind == DEPTH and each.photo is None
