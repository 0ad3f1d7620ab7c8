"""Backups while people work, damaged backups, and what `verify` finds."""

import errno
import gzip
import io
import json
import os
import random
import shutil
import subprocess
import tarfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from django.conf import settings
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from acumark.errors import Refusal
from annotate.models import Annotation, Report
from datasets.backups import archive, tables
from datasets.backups.making import make_backup
from datasets.backups.verifying import verify, verify_backup
from datasets.models import Release, ReleaseItem
from datasets.withdrawing.hiding import withdraw
from projects import storage
from projects.actions.images import set_subject
from projects.jobs.progress import Progress
from projects.models import Job, Target


@pytest.fixture
def study(new_lab):
    lab = new_lab(raters=2)
    lab.add_images(4)
    lab.add_points(range(3), {"a": 0, "b": 1})
    lab.run("agreement")
    return lab


@pytest.fixture
def backup(study, tmp_path):
    make_backup(tmp_path / "b.tar", Progress())
    return tmp_path / "b.tar"


def members(file):
    with tarfile.open(file) as packed:
        return {member.name: packed.extractfile(member).read() for member in packed}


def rows_in(found, table):
    return gzip.decompress(found[f"tables/{table}/000000.jsonl.gz"]).splitlines()


def resealed(file, changes):
    """With right checksums, as one who means harm would make it."""
    found = members(file) | changes
    with file.open("wb") as output:
        writer = archive.Writer(output, io.BytesIO())
        for name, data in found.items():
            if name not in (archive.FIRST, archive.LAST) and data is not None:
                writer.add_bytes(name, data)
        writer.finish()


def complaint(file):
    try:
        return "".join(fault["cause"] for fault in verify_backup(file, Progress())["faults"])
    except Refusal as refusal:
        return str(refusal)


def test_a_backup_is_private_and_tar_and_sha256sum_can_check_it(backup, tmp_path):
    assert backup.stat().st_mode & 0o777 == 0o600
    assert verify_backup(backup, Progress())["files"] == 5
    (folder := tmp_path / "unpacked").mkdir()
    subprocess.run(["tar", "xf", backup], cwd=folder, check=True)
    tool = ["sha256sum"] if shutil.which("sha256sum") else ["shasum", "-a", "256"]
    subprocess.run([*tool, "-c", "SHA256SUMS"], cwd=folder, check=True, capture_output=True)
    with pytest.raises(Refusal, match="exists already"):
        make_backup(backup, Progress())


@pytest.mark.django_db(transaction=True)
def test_people_work_and_jobs_replace_files_during_a_backup(study, tmp_path, monkeypatch):
    expert, real_open, replaced = study.member(), default_storage.open, []

    def elsewhere(work):
        with ThreadPoolExecutor(1) as pool:
            pool.submit(lambda: (work(), connection.close())).result()

    def replace_report():
        storage.write(new := f"projects/{study.project.pk}/agreement/{len(replaced)}.npz", b"new")
        Report.objects.update(file=new)
        default_storage.delete(replaced[-1])

    def open_too_late(path):
        if "/agreement/" in path and len(replaced) < 3:
            replaced.append(path)
            elsewhere(replace_report)
        return real_open(path)

    progress = Progress()
    progress.on_step = lambda step: "database" in step and elsewhere(lambda: expert.submit(*expert.tasks()))
    monkeypatch.setattr(default_storage, "open", open_too_late)
    assert make_backup(tmp_path / "b.tar", progress)["skipped"] == []

    found, report = members(tmp_path / "b.tar"), Report.objects.get().file
    assert report.endswith("/3.npz")
    assert report in json.loads(rows_in(found, "annotate_report")[0])
    assert found[f"files/{report}"] == b"new"
    assert (len(rows_in(found, "annotate_annotation")), Annotation.objects.count()) == (6, 7)


def test_lost_and_altered_files_are_named_and_stop_no_backup(study, tmp_path):
    lost, altered = study.project.images.order_by("name")[:2]
    default_storage.delete(lost.path)
    storage.write(altered.path, b"rot")
    skipped = make_backup(tmp_path / "b.tar", Progress())["skipped"]
    assert sorted((skip["file"].split()[1], "missing" in skip["cause"]) for skip in skipped) == [
        ("0.jpg", True),
        ("1.jpg", False),
    ]
    assert len(verify_backup(tmp_path / "b.tar", Progress())["faults"]) == 2


def test_a_full_disk_leaves_the_earlier_backup_and_nothing_else(backup, monkeypatch):
    def full(_handle):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = backup.read_bytes(), set(backup.parent.iterdir())
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(Refusal, match=r"The disk is full\. No backup was made"):
        make_backup(backup, Progress(), overwrite=True)
    assert (backup.read_bytes(), set(backup.parent.iterdir())) == before


def test_a_saved_file_and_each_new_folder_above_it_are_synced(tmp_path, monkeypatch):
    synced, file = [], tmp_path / "a/b/c"
    monkeypatch.setattr(os, "fsync", lambda handle: synced.append((os.fstat(handle).st_ino, file.exists())))
    storage.AtomicStorage(tmp_path).save("a/b/c", io.BytesIO(b"data"))
    order = [(tmp_path, False), (tmp_path / "a", False), (file, False), (file.parent, True)]
    assert synced == [(path.stat().st_ino, named) for path, named in order]


def test_any_cut_and_any_changed_byte_is_noticed(backup):
    whole, chance = backup.read_bytes(), random.Random(0)
    with tarfile.open(backup) as packed:
        spans = [(member.offset, member.offset_data + member.size) for member in packed]
    for length in [0, 512, spans[-1][0], len(whole) - 512, *chance.sample(range(len(whole)), 30)]:
        backup.write_bytes(whole[:length])
        assert ("ends too early" if length > 512 else "not a backup") in complaint(backup)
    for start, end in spans:
        at = chance.randrange(start, end)
        backup.write_bytes(whole[:at] + bytes([whole[at] ^ 0x41]) + whole[at + 1 :])
        assert complaint(backup), at


def test_hostile_and_newer_backups_are_refused(backup, monkeypatch):
    whole, manifest = backup.read_bytes(), json.loads(members(backup)["manifest.json"])
    part = "tables/projects_image/000000.jsonl.gz"

    def with_manifest(**changes):
        return {"manifest.json": json.dumps(manifest | changes).encode()}

    for changes, cause in [
        ({"files/../secret_key": b""}, "safe name"),
        ({"/files/x": b""}, "safe name"),
        ({part: gzip.compress(bytes(2**20), 1)}, "wrong number of rows"),
        ({part: gzip.compress(bytes(2**22), 1)}, "too large"),
        ({part: b"not gzip"}, "cannot be read"),
        ({part: None}, "missing"),
        ({"manifest.json": b"[" * 10**5}, "cannot be read"),
        (with_manifest(tables=[{"name": 1}]), "cannot be read"),
        (with_manifest(migrations=manifest["migrations"][1:]), "gaps"),
        (with_manifest(migrations=[*manifest["migrations"], ["projects", "9999_x"]]), "newer version"),
    ]:
        monkeypatch.setattr("datasets.backups.contents.MAX_PART_BYTES", 2**21)
        backup.write_bytes(whole)
        resealed(backup, changes)
        assert cause in complaint(backup)

    link = tarfile.TarInfo("files/link")
    link.type, link.linkname = tarfile.SYMTYPE, "../secret_key"
    for data, cause in [
        (whole[:1024] + link.tobuf() + whole[1024:], "plain file"),
        (whole[:1024] + whole, "twice"),
        (whole + b"more", "follows"),
        (whole[:512] + b"2" + whole[513:], "newer version"),
        (gzip.compress(whole), "not a backup"),
    ]:
        backup.write_bytes(data)
        assert cause in complaint(backup)


def test_json_and_text_survive_loading_but_for_what_postgresql_cannot_hold(lab):
    lab.project.jobs.create(kind="dedup")
    columns, (line,) = list(tables.columns_of(Job)), tables.dump(Job)

    def loaded(**values):
        changed = Counter()
        row = dict(zip(columns, json.loads(line), strict=True)) | values
        tables.load(Job, columns, [list(row.values())], changed)
        return Job.objects.get(), changed

    text = st.text(st.characters(exclude_characters="\0", codec="utf-8")) | st.sampled_from(
        ["-0.0 1e+22", "\\u0000"]
    )
    numbers = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from(
        [-0.0, 1e16, -1.5e300, 5e-324]
    )

    @given(st.lists(numbers | st.integers() | text | st.booleans() | st.none()), text)
    def survives(values, error):
        job, changed = loaded(params=json.dumps(values), error=error)
        assert (json.dumps(job.params), job.error, changed) == (json.dumps(values), error, {})

    survives()
    job, changed = loaded(params=json.dumps({"a\0": "\ud800"}), error="a\0b")
    if connection.vendor == "postgresql":
        assert (job.params, job.error) == ({"a\ufffd": "\ufffd"}, "a\ufffdb")
        assert changed == {"projects.Job.params": 2, "projects.Job.error": 1}
    else:
        assert (job.params, job.error, changed) == ({"a\0": "\ud800"}, "a\0b", {})


def test_verify_names_each_fault(study):
    study.run("release")
    assert verify(Progress()) == {"ok": True, "faults": [], "files": 5, "releases": 1}

    images, report = list(study.project.images.order_by("name")), Report.objects.get()
    default_storage.delete(images[0].path)
    storage.write(images[1].path, storage.read(images[2].path))
    storage.write(report.file, (data := storage.read(report.file))[:80] + b"rot" + data[83:])
    Target.objects.filter(image=images[2]).update(rater_count=1)
    Annotation.objects.filter(target__image=images[1], rater__name="a").update(current=False)
    ReleaseItem.objects.filter(image=images[0]).delete()
    job = study.project.jobs.create(kind="dedup", user_id=12345)  # keys are checked only on commit
    faults = verify(Progress())["faults"]
    job.delete()
    default_storage.delete(report.file)  # the tests share a home, and others open every zip in it

    slug = study.project.slug
    assert [(fault["kind"], fault["what"].partition(" (")[0]) for fault in faults] == [
        ("database", faults[0]["what"]),
        ("counter", f"{slug}: 2.jpg, target 1"),
        ("counter", f"{slug}: 1.jpg, target 1"),
        ("release", f"{slug}: release 1"),
        ("file", f"annotate.Report {report.pk}"),
        ("file", f"{slug}: 0.jpg"),
        ("file", f"{slug}: 1.jpg"),
    ]
    assert "12345" in faults[0]["cause"] and "revision 1 by “a”" in faults[2]["cause"]

    Release.objects.update(revoked=timezone.now())
    assert "release" not in {fault["kind"] for fault in verify(Progress())["faults"]}


def test_stored_files_beside_an_empty_database_are_a_fault():
    storage.write("projects/0/images/orphan", b"photo")
    (fault,) = verify(Progress())["faults"]
    assert "no project" in fault["cause"]


def test_a_file_that_goes_with_its_row_during_a_check_is_no_fault(study):
    def delete_report(step):
        if "files" in step:
            Path(default_storage.path(Report.objects.get().file)).unlink()
            Report.objects.all().delete()

    progress = Progress()
    progress.on_step = delete_report
    assert verify(progress)["faults"] == []


def test_a_damaged_zip_is_a_fault_and_a_deleted_one_is_made_again(study):
    study.run("release")
    study.run("export", format="coco")
    path = study.project.exports.get().path
    data = storage.read(path)
    at = data.index(storage.read(study.project.images.get(name="0.jpg").path)) + 500
    storage.write(path, data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])
    (fault,) = verify(Progress())["faults"]
    assert path in fault["what"]
    default_storage.delete(path)
    assert verify(Progress())["ok"]
    study.run("export", format="coco")
    assert default_storage.exists(study.project.exports.get().path)


def test_a_backup_never_replaces_or_joins_the_homes_own_files(tmp_path):
    (tmp_path / "link").symlink_to(settings.HOME / "files")
    for place in (settings.HOME / "database/other.sqlite3", settings.HOME / "tmp/b.tar", tmp_path / "link/b"):
        with pytest.raises(Refusal, match="own files"):
            make_backup(place, Progress(), overwrite=True)
        assert not place.exists()


def test_a_backup_holds_no_photo_that_was_erased_while_it_ran(study, tmp_path, monkeypatch):
    image, real_open = study.project.images.get(name="0.jpg"), default_storage.open
    set_subject(image, "P0")
    last, waiting = study.project.images.latest("pk").path, [image.subject]

    def open_and_withdraw(path):
        if path == last and waiting:
            withdraw(waiting.pop(), "P0")
            study.work_off()
        return real_open(path)

    monkeypatch.setattr(default_storage, "open", open_and_withdraw)
    assert make_backup(tmp_path / "b.tar", Progress())["skipped"] == []
    assert image.sha256.encode() not in (tmp_path / "b.tar").read_bytes() and not waiting
    assert verify_backup(tmp_path / "b.tar", Progress())["files"] == 3


def test_backing_up_a_home_with_no_images_asks_whether_it_is_the_right_one(tmp_path, capsys):
    call_command("backup", str(tmp_path / "b.tar"))
    assert "set ACUMARK_HOME" in capsys.readouterr().err


def test_an_altered_image_is_not_exported_under_the_releases_checksum(study):
    study.run("release")
    first, second = study.project.images.order_by("name")[:2]
    storage.write(first.path, storage.read(second.path))
    with pytest.raises(Refusal, match=f"{first.sha256} is damaged"):
        study.export()
