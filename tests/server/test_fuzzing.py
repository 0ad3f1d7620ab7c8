"""Damaged files go all the way into the database, or are named as skips."""

import gzip
import io
import json
import shutil

import pytest
from django.apps import apps
from django.db import transaction

from datasets.backups import archive, contents, restoring, tables
from datasets.backups.making import make_backup
from datasets.importing.run import import_files
from projects.jobs.progress import Progress
from projects.models.projects import scheme_of
from tests import foreign, samples
from tests.mutations import fuzz, in_bytes, in_members, mutated, zipped
from tests.pictures import jpeg
from tests.server.test_backups import members

pytestmark = pytest.mark.once("postgresql")


def importer(lab):
    def read(files):
        folder = lab.new_folder(files)
        folder.mkdir(exist_ok=True)
        with transaction.atomic():
            result = import_files(lab.project, Progress(), [str(folder)], rater="someone")
            lab.project.jobs.create(kind="import", result=result)  # as the job's runner stores it
            transaction.set_rollback(True)
        json.dumps(result, ensure_ascii=False, allow_nan=False).encode()
        assert all(skip["file"] and skip["cause"] for skip in result["skipped"])
        lab.project.refresh_from_db()
        scheme_of.cache_clear()
        shutil.rmtree(folder)

    return read


@pytest.mark.parametrize("points", [foreign.NAMES, None], ids=["with a scheme", "defining the scheme"])
def test_annotations_and_tables(new_lab, points):
    lab = new_lab(points)
    lab.add({"a.jpg": jpeg(1)})
    for sample in samples.documents().values():
        fuzz(importer(lab), sample, 6, in_members, allowed=())


def test_zips(lab):
    read = importer(lab)
    sample = zipped({"照片/a.jpg": jpeg(1, (64, 64), quality=5), "points.csv": samples.POINTS})
    fuzz(lambda data: read({"z.zip": data}), sample, 60, in_bytes, allowed=())
    book = samples.workbook(samples.POINTS)
    fuzz(lambda data: read({"p.xlsx": data}), book, 20, in_bytes, allowed=())


def sealed(found):
    """With right checksums, so that the damage gets past them."""
    file = io.BytesIO()
    writer = archive.Writer(file, io.BytesIO())
    for name, data in found.items():
        writer.add_bytes(name, data)
    writer.finish()
    return file.getvalue()


def test_backups(lab, tmp_path, monkeypatch):
    def read(data):
        file.write_bytes(data)
        # The steps of a restore that read the file, without the migrations, which take seconds.
        with contents.opened(file, Progress()) as (reader, manifest), transaction.atomic():
            restoring._Restore(reader, manifest, None, Progress())._load(apps)
            transaction.set_rollback(True)

    def in_backup(data, random):
        if random.random() < 0.2:
            return in_bytes(data, random)
        name = random.choice(["manifest.json", random.choice(sorted(inner))])
        if not name.endswith(".gz"):
            return sealed(inner | in_members({name: inner[name]}, random))
        first, *rest = gzip.decompress(inner[name]).splitlines(keepends=True)
        return sealed(
            inner | {name: gzip.compress(b"".join([mutated(first, random).rstrip(), b"\n", *rest]))}
        )

    monkeypatch.setattr(tables, "set_last_id", lambda *given: None)  # no rollback would set a sequence back
    lab.add_images(1)
    lab.add_points([0], {"a": 0})
    make_backup(file := tmp_path / "b.tar", Progress())
    inner = {name: data for name, data in members(file).items() if name not in (archive.FIRST, archive.LAST)}
    fuzz(read, file.read_bytes(), 20, in_backup)
