"""Backups, restores and upgrades by the real commands, on generated homes and on those of earlier versions."""

import hashlib
import json
import re
import resource
import shutil
import subprocess
import sys
import tarfile
from collections import Counter
from pathlib import Path

import psycopg
import pytest

from tests import services
from tests.live import Instance
from tests.system.helpers import ROOT, shell, sql

STORED = sorted((ROOT / "tests/homes").glob("*.tar.xz"))
UNUSED = {
    "account.EmailAddress",
    "account.EmailConfirmation",
    "auth.Group",
    "auth.Group_permissions",
    "projects.User_groups",
    "projects.User_user_permissions",
    "socialaccount.SocialApp",
    "socialaccount.SocialToken",
}
"""Libraries' models in which Acumark stores nothing."""
NOT_KEPT = {"datasets.Export", "projects.Checkpoint", "projects.Chunk", "projects.Worker", "sessions.Session"}


class Sample:
    def __init__(self, packed, folder):
        with tarfile.open(packed) as archive:
            archive.extractall(folder, filter="data")
        self.folder, self.backup = folder, folder / "backup.tar"
        self.expected = json.loads((folder / "expected.json").read_text())
        self.rows = json.loads((folder / "rows.json").read_text())

    def copy(self, home):
        return Instance(shutil.copytree(self.folder / "home", home))

    def probe(self, instance):
        command = [sys.executable, "-m", "tests.homes.probe", self.folder / "expected.json"]
        found = json.loads(shell(*command, env=instance.environment, cwd=ROOT))
        assert (found["faults"], found["statuses"]) == ([], [200, 200, 401])
        assert found["totp_secret"] == self.expected["totp_secret"]
        return found


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    shell(sys.executable, "-m", "tests.homes.generate", folder / "sample.tar.xz", cwd=ROOT)
    return Sample(folder / "sample.tar.xz", folder)


@pytest.fixture
def on_postgresql(tmp_path):
    with services.postgresql("acumark") as port:
        yield Instance(tmp_path / "cluster", DATABASE_URL=f"postgres://acumark@127.0.0.1:{port}/acumark")


def later(instance, ending, *arguments, status=0):
    command = [sys.executable, "-m", "tests.homes.later", instance.home.parent, ending, *arguments]
    done = subprocess.run(command, env=instance.environment, cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    return done.stderr


def files(home):
    found = (file for file in (home / "files").rglob("*") if file.is_file())
    return {str(file.relative_to(home)): file.read_bytes() for file in found}


def contents(instance):
    """But for the audit log, to which a backup adds."""
    others = "name NOT IN ('projects_auditentry', 'sqlite_sequence')"
    tables = sql(instance, f"SELECT name, sql FROM sqlite_master WHERE type = 'table' AND {others}")
    rows = {definition: sql(instance, f"SELECT * FROM {name}") for name, definition in tables}
    return rows, files(instance.home), (instance.home / "secret_key").read_text()


def kept_files(sample):
    return {name for name in files(sample.folder / "home") if not re.search("/(exports|checkpoints)/", name)}


def test_a_generated_home_has_a_row_in_every_model_and_its_backup_every_file(sample):
    empty = {model for model, rows in sample.rows.items() if not rows}
    assert empty <= UNUSED | NOT_KEPT, "give each new model a row in tests/homes/generate.py"
    kept = kept_files(sample)
    with tarfile.open(sample.backup) as backup:
        assert {name for name in backup.getnames() if name.startswith("files/")} == kept


def test_an_instance_moves_to_postgresql_and_back_with_every_row_and_byte(sample, on_postgresql, unused):
    instance = unused
    on_postgresql.run("restore", sample.backup)
    there = sample.probe(on_postgresql)
    on_postgresql.run("backup", "back.tar")
    instance.run("restore", "back.tar")
    back = sample.probe(instance)

    log = {"projects.AuditEntry": None}  # backups and restores add to it
    assert back["rows"] | log == there["rows"] | log
    assert back["releases"] == there["releases"] == sample.expected["releases"]
    assert (
        back["next_project"] == there["next_project"] + 1 == len(there["rows"]["projects.Project"]) + 2
    )  # PostgreSQL takes no id back
    assert (instance.home / "secret_key").read_text() == (sample.folder / "home/secret_key").read_text()
    differing = {model for model, rows in sample.rows.items() if back["rows"][model] != rows}
    assert differing - NOT_KEPT == {"projects.AuditEntry", "projects.Job", "projects.Delivery"}
    assert set(back["rows"]["projects.AuditEntry"]) > set(sample.rows["projects.AuditEntry"])
    assert not any(back["rows"][model] for model in NOT_KEPT)
    changed = map(json.loads, set(back["rows"]["projects.Job"]) - set(sample.rows["projects.Job"]))
    assert {job["kind"]: job["state"] for job in changed} == {
        "agreement": "queued",
        "consensus": "cancelled",
        "dedup": "failed",
    }
    assert sql(instance, "SELECT state, due FROM projects_delivery") == [("failed", None)]
    assert sql(instance, "SELECT seq FROM sqlite_sequence WHERE name = 'datasets_export'") == [(1,)]

    # Over what is there, and through a migration that the backup has never heard of.
    later(on_postgresql, "finish", "restore", sample.backup, "--overwrite")
    with psycopg.connect(on_postgresql.environment["DATABASE_URL"]) as database:
        assert database.execute("SELECT DISTINCT later FROM projects_subject").fetchall() == [(7,)]


@pytest.mark.parametrize("way", ["home", "backup"])
@pytest.mark.parametrize("packed", STORED, ids=lambda file: file.name)
def test_what_an_earlier_version_left_still_opens(packed, way, tmp_path):
    old = Sample(packed, tmp_path)
    instance = Instance(tmp_path / ("home" if way == "home" else "restored"))
    if way == "backup":
        instance.run("restore", old.backup)
    found = old.probe(instance)

    def data(releases):
        """Formats may gain files and notes. The points and pictures must stay."""
        return {
            name: (
                release["checksum"],
                {path: digest for path, digest in release["files"].items() if is_data(path)},
            )
            for name, release in releases.items()
        }

    def is_data(path):
        return path == "csv/points.csv" or path.startswith(("coco/images/", "yolo/labels/"))

    assert data(found["releases"]) == data(old.expected["releases"])
    counts = [
        Counter({model: len(each) for model, each in rows.items()}) for rows in (old.rows, found["rows"])
    ]
    assert (counts[0] - counts[1]).keys() <= NOT_KEPT


def test_the_home_of_some_version_is_stored():
    assert STORED


def test_an_upgrade_keeps_a_copy_and_happens_wholly_or_not_at_all(sample, tmp_path):
    instance = sample.copy(tmp_path / "home")
    before, kept = contents(instance), instance.home / "kept"
    assert "changed nothing" in later(instance, "fail", "verify", status=1)
    assert not any(kept.iterdir())
    later(instance, "die", "verify", status=-9)
    assert contents(instance) == before

    for year in range(2000, 2004):
        (kept / f"before-upgrade-{year}.sqlite3").touch()
    said = later(instance, "finish", "backup", tmp_path / "old.tar")
    assert "Upgraded" not in said
    said = later(instance, "finish", "verify")
    oldest, _by_the_death, copy = sorted(kept.iterdir())
    assert (oldest.name, copy.stat().st_mode & 0o777) == ("before-upgrade-2003.sqlite3", 0o600)
    assert str(copy) in said
    assert sql(instance, "SELECT DISTINCT later FROM projects_subject") == [(7,)]
    assert "newer version" in instance.run("create", "p", status=1).stderr

    shutil.rmtree(instance.home / "database")
    (instance.home / "database").mkdir()
    shutil.copy(copy, instance.home / "database/acumark.sqlite3")
    assert contents(instance) == before


def test_a_killed_restore_blocks_the_home_until_it_is_run_again(sample, unused):
    instance = unused
    later(instance, "die", "restore", sample.backup, status=-9)
    assert "interrupted" in instance.run("create", "p", status=1).stderr
    later(instance, "finish", "restore", sample.backup)
    assert sql(instance, "SELECT DISTINCT name FROM projects_project") == [("Migrated",)]
    assert sql(instance, "SELECT DISTINCT later FROM projects_subject") == [(7,)]


def test_a_home_is_replaced_only_when_asked_and_is_kept_first(sample, tmp_path):
    instance = sample.copy(tmp_path / "home")
    next(instance.home.glob("files/*/*/uploads/*")).rename(instance.home / "files/mine")
    sql(instance, "UPDATE datasets_uploadedfile SET path = 'mine'")
    (instance.home / "secret_key").write_text("my own key")
    before = contents(instance)
    assert "--overwrite" in instance.run("restore", sample.backup, status=1).stderr
    assert "this migration is broken" in later(
        instance, "fail", "restore", sample.backup, "--overwrite", status=1
    )

    def fill_disk():
        resource.setrlimit(
            resource.RLIMIT_FSIZE, [sample.backup.stat().st_size + 50_000] * 2
        )  # room for the copy

    command = [instance.command, "restore", sample.backup, "--overwrite"]
    full = subprocess.run(
        command, env=instance.environment, preexec_fn=fill_disk, capture_output=True, text=True
    )
    assert (full.returncode, "Nothing was restored" in full.stderr) == (1, True), full.stderr
    assert contents(instance) == before
    assert not (instance.home / "unfinished-restore").exists()

    with tarfile.open(instance.json("restore", sample.backup, "--overwrite")["kept"]) as kept:
        assert kept.extractfile("files/mine").read() == before[1]["files/mine"]
        assert json.load(kept.extractfile("manifest.json"))["secret_key"] == "my own key"
    assert files(instance.home).keys() == kept_files(sample)


def test_a_restore_undoes_no_withdrawal_refusal_or_revocation_in_silence(sample, tmp_path):
    instance = sample.copy(tmp_path / "home")
    willing = "SELECT slug, code FROM projects_subject s JOIN projects_project p ON p.id = project_id"
    willing += " WHERE consent != 'refused' ORDER BY s.id"
    (slug, gone), (its_slug, refusing), *others = sql(instance, willing)
    [(owner, token)] = sql(
        instance, "SELECT username, t.id FROM projects_token t, projects_user u WHERE u.id = user_id"
    )
    # Or the withdrawal would wait until the sample's running jobs have been silent for long enough.
    sql(instance, "UPDATE projects_job SET heartbeat = '2000-01-01 00:00:00' WHERE state = 'running'")
    instance.run("withdraw", slug, gone, "--yes")
    instance.run("consent", its_slug, refusing, "--set", "refused")
    instance.run("token", slug, "--revoke", str(token))
    skipped = instance.json("restore", sample.backup, "--overwrite", status=3)["skipped"]
    causes = {skip["file"]: skip["cause"] for skip in skipped}
    assert causes.keys() == {f"{slug}: {gone}", f"{its_slug}: {refusing}", owner}
    assert "Withdraw them again" in causes[f"{slug}: {gone}"]
    assert sql(instance, willing) == others


def test_a_ruined_home_is_reported_and_can_be_restored_over(sample, tmp_path):
    instance = sample.copy(tmp_path / "home")
    database, photo = (
        instance.home / "database/acumark.sqlite3",
        next(instance.home.glob("files/*/1/images/*/*")),
    )
    photo.write_bytes(b"rot")
    [(page,)] = sql(instance, "SELECT rootpage FROM sqlite_master WHERE name = 'annotate_note'")
    [(size,)] = sql(instance, "PRAGMA page_size")
    with database.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)
    ruined = database.read_bytes()
    assert {fault["kind"] for fault in instance.json("verify", status=1)["faults"]} == {"database", "file"}

    kept = Path(instance.json("restore", sample.backup, "--overwrite")["kept"])
    assert (kept / database.name).read_bytes() == ruined
    assert sql(instance, "PRAGMA integrity_check") == [("ok",)]
    assert hashlib.sha256(photo.read_bytes()).hexdigest() == photo.name


def test_a_running_server_can_be_backed_up_but_not_restored_over_or_upgraded(live, tmp_path):
    assert "Stop the server" in later(live.instance, "finish", "verify", status=1)
    live.instance.run("backup", file := tmp_path / "live.tar")
    assert "is running on this home" in live.instance.run("restore", file, "--overwrite", status=1).stderr
