"""Each reader takes a damaged file or refuses it. It never crashes or hangs."""

import base64
import hashlib
import io
import json
import tempfile
from pathlib import Path

import numpy as np
import pytest

from acumark import images, locators, metrics, regions, rules, schemes
from acumark.client import pulling
from acumark.exports.manifest import MANIFEST, listing
from acumark.formats import masks, registry, video
from acumark.formats.document import Document
from acumark.locators.base import pack
from acumark.metrics import files, origins, segments
from tests import foreign, outlined, samples
from tests.library.labelled import NAMES, drawn, scheme
from tests.mutations import as_json, fuzz, in_bytes, in_members, mutated, zipped
from tests.pictures import encoded, picture, stored_turned
from tests.receivers import HeldArchive

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:PIL", "ignore:overflow encountered")

DOCUMENTS = samples.documents()
RULES = {
    "middle": {"kind": "between", "from": "a", "to": "b", "share": 0.5},
    "LI4": {
        "kind": "offset",
        "from": "middle",
        "along": ["a", "b"],
        "distance": 1,
        "angle": 9,
        "towards": "c",
    },
    "TE3": {"kind": "crossing", "first": ["a", "b"], "second": ["c", "LI4"]},
    "TE5": {"kind": "weights", "weights": {"a": 0.25, "b": 0.75}},
    "LI5": {"kind": "landmark", "at": "c"},
}
SCHEME = {
    "name": "arm",
    "points": [
        *({"name": name, "landmark": True} for name in "abc"),
        {"name": "LI4", "hint": {"en": "here"}, "tolerance_mm": 3, "reference": [0.5, 0.5]},
        *("TE3", "TE5", "LI5", "ST2_L", "ST2_R"),
    ],
    "regions": ["cheek_L", "cheek_R", {"name": "brow", "hint": {"zh": "眉"}}],
    "pairs": [["a", "b"]],
    "lines": [["a", "b", "c"]],
    "normalise": ["a", "b"],
    "picture": "data:image/png;base64," + base64.b64encode(encoded(picture(0, (4, 3)), "PNG")).decode(),
    "rules": RULES,
}


@pytest.mark.parametrize("kind", DOCUMENTS)
def test_annotations_and_tables(kind):
    def read(members):
        described = {}
        for name, data in members.items():
            document = Document(name, data, descriptions=described, beside=members.__getitem__)
            described[name] = document.yaml
            if not masks.is_mask_file(name):
                registry.read(document)

    fuzz(read, DOCUMENTS[kind], 100, in_members)


@pytest.mark.parametrize("name", ["s.json", "s.yaml"])
def test_schemes_with_rules(name):
    def read(data):
        found = schemes.parse(data, name)
        schemes.describe(found, "en")
        schemes.describe_regions(found, "en")
        assert schemes.parse(schemes.dump(found).encode(), "again.yaml") == found
        rules.for_scheme(found)

    text = schemes.dump(schemes.from_dict(SCHEME)).encode()
    fuzz(read, as_json(SCHEME) if name == "s.json" else text, 150)


def test_evaluated_regions():
    def read(data):
        submission = files.read(Document("p", data), schemes.from_names([], regions=outlined.EXPECTED))
        located = [(1, guess) for guess in submission.guesses]
        found = segments.assemble(located, {1: outlined.SIZE}, {}, submission.reading)
        metrics.evaluate_regions(truth, found)

    outlines = {name: regions.trace(pixels) for name, pixels in outlined.EXPECTED.items()}
    truth = metrics.RegionTruth.of([outlines], outlined.SIZE, image=[1])
    fuzz(read, DOCUMENTS["coco regions"]["a.json"], 60)


def test_rules_json(tmp_path):
    def read(data):
        (tmp_path / "rules.json").write_bytes(data)
        rules.apply(tmp_path / "rules.json", [(0, 0), (10, 0), (5, 8)])

    fuzz(read, as_json({"format": 1, "landmarks": list("abc"), "helpers": ["middle"], "rules": RULES}), 300)


@pytest.mark.parametrize("kind", ["results", "coco", "predictions"])
def test_evaluated_files_and_origins(kind):
    def read(members):
        submission = files.read(Document("p", members.get("p", b"")), scheme(*foreign.NAMES))
        origins.map_back(submission, members.get("origins", b""))

    entry = {"image_id": 1, "file_name": "a.jpg", "category_id": 1, "keypoints": [20, 30, 0.5] * 3}
    results = as_json([entry | {"score": 0.5}, entry | {"keypoint_scores": [0.1, 0.2, 0.3], "target": "2"}])
    sent = results if kind == "results" else next(iter(DOCUMENTS[kind].values()))
    record = as_json({"images/a.jpg": {"file_name": "b.jpg", "matrix": [[2, 0, 1], [0, 2, 1]]}})
    fuzz(read, {"p": sent, "origins": record}, 150, in_members)


@pytest.mark.parametrize("image_format", images.FORMATS)
def test_images(image_format):
    def read(data):
        images.decode(data, 8, grey=True)
        images.decode(data)
        images.without_metadata(data)

    small = picture(0, (24, 16))
    fuzz(read, encoded(small, image_format), 60, in_bytes)
    if image_format not in ("BMP", "HEIF"):
        fuzz(read, stored_turned(small, 6, image_format), 100, in_bytes)


@pytest.mark.parametrize(("name", "codec"), [("v.mp4", "mp4v"), ("v.avi", "MJPG"), ("v.mkv", "mp4v")])
def test_videos(name, codec, tmp_path):
    sample = foreign.video(tmp_path / name, 4, codec=codec)
    fuzz(lambda data: list(video.frames(io.BytesIO(data), 5)), sample, 30, in_bytes)


def in_arrays(data, random):
    if random.random() < 0.5:
        return mutated(data, random)
    arrays = dict(np.load(io.BytesIO(data)))
    name = random.choice(sorted(arrays))
    others = [arrays[name].ravel(), arrays[name].ravel()[:1], np.zeros(0), np.array("text"), np.array(np.nan)]
    return pack(**arrays | {name: random.choice(others)})


@pytest.mark.parametrize("name", ["mean-shape", "rules"])
def test_stored_locators(name, monkeypatch):
    monkeypatch.setattr("acumark.weights.path", lambda *given, **options: Path("unused"))
    if name == "rules":
        stored = {"body": "hand", "rules": RULES, "landmarks": list("abc"), "helpers": []}
        sample = pack(names=["LI4"], rule_set=json.dumps(stored))
    else:
        sample = locators.train(name, [drawn(1)], scheme(*NAMES)).locator.to_bytes()
    fuzz(lambda data: locators.load(name, data), sample, 150, in_arrays)


def test_pulled_exports(tmp_path):
    def read(data):
        with tempfile.TemporaryDirectory(dir=tmp_path) as folder:
            pulling.pull(HeldArchive(data), Path(folder, "export"), lambda *given: None, quick=False)
            assert [path.name for path in Path(folder).iterdir()] == ["export"]

    members = {"data.yaml": b"names: [hand]", "labels/a.txt": b"0 0.5 0.5"}
    manifest = listing({name: hashlib.sha256(data).hexdigest() for name, data in members.items()})
    sample = zipped(members | {MANIFEST: manifest})
    for mutate in (mutated, in_bytes):
        fuzz(read, sample, 100, mutate)


def test_the_fuzzer_reports_a_crash_and_a_hang(monkeypatch):
    def spin(data):
        while data != b"[1]":
            pass

    monkeypatch.setattr("tests.mutations.HANG_SECONDS", 0.01)
    monkeypatch.setattr("tests.mutations.LENGTH", 1)
    for read, fault in [(json.loads, "DecodeError"), (spin, "Hang")]:
        with pytest.raises(AssertionError, match=fault):
            fuzz(read, b"[1]", 10, in_bytes)
