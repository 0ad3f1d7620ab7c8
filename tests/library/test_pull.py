"""`pull` against a stand-in server that can lose connections and hold bad exports."""

import hashlib
import io
import itertools
import json
import os
import random
import tempfile
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from acumark.client import Client, ClientError, Unreachable, archive, connection, folder
from acumark.client.folder import STAGE
from acumark.exports.manifest import MANIFEST
from tests.receivers import listening

LARGE = random.Random(0).randbytes(600_000)
FILES = {
    "data.yaml": b"names: [hand]",
    "labels/a.txt": b"",
    "labels/b.txt": b"",
    "points.csv": LARGE[:400_000].hex().encode(),
    "images/train/手 1.jpg": LARGE[:9000],
    "images/train/large.jpg": LARGE,
    "images/val/c.jpg": LARGE[9000:20000],
}


class Exports:
    """It sends `budget` bytes of the zip, and then drops every connection."""

    budget = 10**9

    def publish(self, files, listed=None):
        hashes = {path: hashlib.sha256(content).hexdigest() for path, content in (listed or files).items()}
        self.files, buffer = files | {MANIFEST: json.dumps({"sha256": hashes}).encode()}, io.BytesIO()
        with ZipFile(buffer, "w") as zipped:
            for path, content in self.files.items():
                entry = ZipInfo(path)
                entry.compress_type = ZIP_STORED if path.startswith("images/") else ZIP_DEFLATED
                with zipped.open(entry, "w", force_zip64=path.endswith(".csv")) as file:
                    file.write(content)
        self.zip = buffer.getvalue()

    def __call__(self, request):
        if request.path.endswith("/exports/"):
            job = {"id": 1, "kind": "export", "state": "done", "step": "", "done": 0, "total": 0, "error": ""}
            return request.answer(202, json.dumps(job | {"result": {"url": "/exports/1.zip"}}).encode())
        body = b"".join(self.zip[start:end] for start, end in json.loads(request.body)["spans"])
        sent = self.let_through(body)
        return request.answer(200, sent, {"Content-Length": len(body), "Archive-Size": len(self.zip)})

    def let_through(self, body):
        sent = body[: self.budget]
        self.budget -= len(sent)
        return sent


@pytest.fixture(scope="module")
def server():
    with listening() as server, Client(f"{server.url}/projects/p", "secret") as server.client:
        yield server


@pytest.fixture
def remote(server, monkeypatch):
    monkeypatch.setattr(connection, "PAUSES", (0,))
    server.respond = remote = Exports()
    remote.pull = server.client.pull
    remote.publish(FILES)
    return remote


def tree(place):
    return {
        file.relative_to(place).as_posix(): file.read_bytes() for file in place.rglob("*") if file.is_file()
    }


def test_a_first_pull_writes_the_export_and_a_second_fetches_only_the_list(remote, tmp_path):
    assert remote.pull(tmp_path / "new/data").files == len(FILES)
    assert tree(tmp_path / "new/data") == remote.files
    assert not (tmp_path / "new/data" / STAGE).exists()
    again = remote.pull(tmp_path / "new/data")
    assert (again.downloaded, again.unchanged) == (0, len(FILES))
    assert again.bytes < 2000


@pytest.mark.parametrize("budget", [0, 300, 1400, 200_000, 460_000, 900_000, -1])
def test_it_resumes_at_any_byte_and_never_looks_complete_before(remote, tmp_path, budget):
    remote.budget = budget = budget % (whole := remote.pull(tmp_path / "whole").bytes)
    with pytest.raises(Unreachable):
        remote.pull(tmp_path / "data")
    assert {path.name for path in tmp_path.glob("data/*")} <= {STAGE}
    remote.budget = 10**9
    assert remote.pull(tmp_path / "data").bytes < whole - budget + 13_000  # the list, and one small file
    assert tree(tmp_path / "data") == remote.files


def test_one_run_outlasts_many_lost_connections(remote, tmp_path):
    remote.let_through = lambda body: body[:70_001]
    assert remote.pull(tmp_path).bytes < len(remote.zip) + 1000
    assert tree(tmp_path) == remote.files


def test_a_damaged_partial_file_is_fetched_anew(remote, tmp_path):
    remote.budget = 900_000
    with pytest.raises(Unreachable):
        remote.pull(tmp_path)
    for file in (tmp_path / STAGE).iterdir():
        file.write_bytes(b"noise")
    remote.budget = 10**9
    remote.pull(tmp_path)
    assert tree(tmp_path) == remote.files


@pytest.mark.parametrize("quick", [False, True])
def test_edited_and_deleted_files_come_back(remote, tmp_path, quick):
    remote.pull(tmp_path)
    edited = tmp_path / "images/val/c.jpg"
    before = edited.stat()
    edited.write_bytes(bytes(before.st_size))
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    (tmp_path / "data.yaml").unlink()
    assert remote.pull(tmp_path, quick=quick).downloaded == 2
    assert tree(tmp_path) == remote.files


def test_the_next_release_moves_what_it_can_and_leaves_the_users_files(remote, tmp_path):
    remote.pull(tmp_path)
    (tmp_path / "labels/train.cache").write_bytes(b"mine")
    first = tree(tmp_path)
    remote.publish({"images/test/large.jpg": LARGE, "images/test/new.jpg": LARGE[:50_000], "data.yaml": b"2"})
    remote.budget = 20_000
    with pytest.raises(Unreachable):
        remote.pull(tmp_path)
    assert first.items() <= tree(tmp_path).items()
    remote.budget = 10**9
    pulled = remote.pull(tmp_path)
    assert tree(tmp_path) == remote.files | {"labels/train.cache": b"mine"}
    assert (pulled.downloaded, pulled.removed, pulled.bytes < 60_000) == (2, 6, True)
    assert not (tmp_path / "images/train").exists()


def test_releases_in_any_order_and_a_stop_at_any_move(remote, monkeypatch):
    paths, contents = (
        st.sampled_from(["a", "b", "d/a", "images/a", "images/e/b"]),
        st.sampled_from([b"", b"1", b"2"]),
    )
    replace = os.replace

    @settings(max_examples=25)
    @given(st.lists(st.tuples(st.dictionaries(paths, contents), st.integers(0, 6)), min_size=2, max_size=3))
    def check(releases):
        with tempfile.TemporaryDirectory() as name:
            for files, stop in releases:
                remote.publish(files)
                calls = itertools.count()

                def moving(source, target, calls=calls, stop=stop):
                    if next(calls) == stop:
                        raise OSError("stopped")
                    replace(source, target)

                with monkeypatch.context() as patch:
                    patch.setattr(os, "replace", moving)
                    try:
                        remote.pull(name)
                    except ClientError as error:
                        assert "stopped" in str(error)
                found = tree(Path(name))
                for path, sha256 in json.loads(found.get(MANIFEST, '{"sha256": {}}'))["sha256"].items():
                    assert hashlib.sha256(found[path]).hexdigest() == sha256
            remote.pull(name)
            assert tree(Path(name)) == remote.files

    check()


@pytest.mark.parametrize("mine", ["data.yaml", "images"])
def test_a_users_file_in_the_way_is_kept(remote, tmp_path, mine):
    (tmp_path / mine).write_bytes(b"mine")
    with pytest.raises(ClientError, match="not part of an earlier export"):
        remote.pull(tmp_path)
    assert tree(tmp_path) == {mine: b"mine"}


def test_a_file_that_fails_its_checksum_is_never_placed(remote, tmp_path):
    remote.publish({"a.txt": b"wrong"}, listed={"a.txt": b"right"})
    with pytest.raises(ClientError, match=r"a\.txt.* is damaged"):
        remote.pull(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == [STAGE]
    remote.zip = b"no zip"
    with pytest.raises(ClientError, match="is damaged"):
        remote.pull(tmp_path)


def test_nothing_outside_the_folder_is_written_or_removed(remote, tmp_path):
    inside, outside = tmp_path / "data", tmp_path / "outside"
    outside.mkdir()
    (outside / "kept").write_bytes(b"kept")
    for path in ("../outside/new", f"{outside}/new", "a/../../outside/new", f"{STAGE}/lock"):
        remote.publish({path: b"x"})
        with pytest.raises(ClientError, match="cannot be written inside"):
            remote.pull(inside)
    assert not inside.exists()
    inside.mkdir()
    (inside / "link").symlink_to(outside)
    remote.publish({"link/new": b"x"})
    with pytest.raises(ClientError, match="cannot be written inside"):
        remote.pull(inside)
    listed = dict.fromkeys(["../outside/kept", "link/kept"], "0" * 64)
    (inside / MANIFEST).write_text(json.dumps({"sha256": listed}))
    remote.publish({"a": b"x"})
    remote.pull(inside)
    assert tree(outside) == {"kept": b"kept"}


def test_names_that_windows_reads_otherwise_are_refused_there():
    for path in ("C:/x", "a.jpg:stream", "images/NUL.jpg", "a./b", "a/b "):
        assert (folder.is_safe(path, windows=False), folder.is_safe(path, windows=True)) == (True, False)
    assert folder.is_safe("images/console..jpg", windows=True)
    assert not folder.is_safe("..\\x", windows=False)


def test_two_pulls_do_not_share_a_folder(remote, tmp_path):
    with folder.Folder(tmp_path).locked():
        with pytest.raises(ClientError, match="Another pull"):
            remote.pull(tmp_path)
        assert (tmp_path / STAGE / "lock").exists()


@given(st.lists(st.integers(0, 60), max_size=20).map(sorted), st.integers(0, 60))
def test_batches_keep_the_bytes_and_the_limits(edges, count):
    def covered(spans):
        return [at for start, end in spans for at in range(start, end)]

    spans = list(zip(edges[::2], edges[1::2], strict=False))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(archive, "MAX_BYTES", 7)
        patch.setattr(archive, "MAX_SPANS", 2)
        batches = list(archive.batches(spans))
    assert [at for batch in batches for at in covered(batch)] == covered(spans)
    assert all(len(batch) <= 2 and 0 < len(covered(batch)) <= 7 for batch in batches)
    assert covered(archive.after(spans, count)) == covered(spans)[count:]
