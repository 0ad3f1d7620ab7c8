import csv
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from skimage import data as samples

from acumark import images, landmarks, synthetic, weights
from acumark.landmarks import BODIES, Detection, detect
from acumark.schemes import files

# What MediaPipe 0.10.21 itself gives for scikit-image's photo of an astronaut.
MEDIAPIPE = {
    "face": {
        "mesh_1": (224.1, 131.2),
        "mesh_10": (227.5, 72.4),
        "mesh_33": (194.6, 100.9),
        "mesh_61": (201.8, 139.5),
        "mesh_152": (221.3, 175.5),
        "mesh_263": (256.7, 104.1),
    },
    "body": {
        "nose": (222.7, 128.0),
        "left_eye": (248.9, 112.5),
        "right_eye": (205.0, 103.3),
        "left_shoulder": (306.2, 256.6),
        "right_shoulder": (112.7, 240.0),
    },
}


@pytest.fixture
def models(need_models):
    need_models(*(name for body in BODIES.values() for name in body.weights))


def drawn(person):
    return np.asarray(synthetic.hand(person, size=(480, 360)).image)


def test_importing_loads_no_runtime():
    script = "import sys, acumark.landmarks; sys.exit(bool({'cv2', 'ai_edge_litert'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_a_machine_without_the_runtime_gets_a_refusal(monkeypatch):
    monkeypatch.setitem(sys.modules, landmarks.RUNTIME, None)
    assert not landmarks.at_hand("hand")
    with pytest.raises(weights.Unavailable, match="ai-edge-litert"):
        detect("hand", samples.coffee())


@pytest.mark.parametrize("body", ["hand", "body"])
def test_the_usual_landmarks_have_their_schemes_names(body):
    found = BODIES[body]
    assert tuple(found.names[row] for row in found.usual_index) == files.load(found.usual).names


def test_the_usual_face_landmarks_lie_as_on_their_schemes_picture(models):
    scheme = files.load("face68")
    [face] = detect("face", samples.astronaut())
    design = np.column_stack([face.xy[list(BODIES["face"].usual_index)], np.ones(68)])
    reference = np.array([point.reference for point in scheme.points])
    affine = np.linalg.lstsq(design, reference)[0]
    assert affine[0, 0] > 0 and np.linalg.norm(design @ affine - reference, axis=1).max() < 0.06


@pytest.mark.parametrize(("body", "pixels"), [("face", 2), ("body", 16)])
def test_landmarks_agree_with_mediapipe(models, body, pixels):
    [found] = detect(body, samples.astronaut())
    rows = [BODIES[body].names.index(name) for name in MEDIAPIPE[body]]
    assert np.linalg.norm(found.xy[rows] - list(MEDIAPIPE[body].values()), axis=1).mean() < pixels
    assert found.posture == "front"


@pytest.mark.parametrize("body", ["hand", "face"])
@pytest.mark.parametrize("degrees", [50, 180, 260])
def test_landmarks_turn_with_the_image(models, body, degrees):
    image = drawn(0) if body == "hand" else samples.astronaut()[:300, 80:380]
    matrix = cv2.getRotationMatrix2D(tuple(np.array(image.shape[1::-1]) / 2 - 0.5), degrees, 0.8)
    [upright], [turned] = detect(body, image), detect(body, cv2.warpAffine(image, matrix, image.shape[1::-1]))
    expected = (upright.xy - 0.5) @ matrix[:, :2].T + matrix[:, 2] + 0.5
    assert np.linalg.norm(turned.xy - expected, axis=1).mean() < 0.025 * max(upright.box[2:])
    assert (turned.side, turned.posture) == (upright.side, upright.posture)


def test_several_hands_come_with_their_sides_and_the_larger_first(models):
    small = np.pad(cv2.resize(drawn(0), (320, 240)), ((60, 60), (0, 0), (0, 0)), mode="edge")
    image = np.hstack([small, drawn(2)])
    found = detect("hand", image)
    assert [(one.side, one.posture, one.box[0] > 320) for one in found] == [
        ("left", "back", True),
        ("right", "back", False),
    ]
    assert len(detect("hand", image, most=1)) == 1


def test_a_small_face_is_found(models):
    image = np.full((900, 1200, 3), 128, np.uint8)
    image[600:792, 900:1092] = cv2.resize(samples.astronaut(), (192, 192), interpolation=cv2.INTER_AREA)
    [face] = detect("face", image)
    assert face.xy[1] == pytest.approx(
        np.multiply(MEDIAPIPE["face"]["mesh_1"], 0.375) + np.array([900, 600]), abs=3
    )


@pytest.mark.parametrize("body", BODIES)
def test_nothing_is_found_where_there_is_nothing(models, body):
    for image in (samples.coffee(), np.zeros((1, 1, 3), np.uint8), np.full((2, 700, 3), 255, np.uint8)):
        assert detect(body, image) == []


def test_tracking_follows_a_hand_and_hints_fall_back_on_a_search(models):
    image = drawn(0)
    before, moved = detect("hand", image), np.roll(image, 15, axis=1)
    for [after] in (landmarks.track(before, moved), detect("hand", moved, hints=before)):
        assert (after.xy - before[0].xy).mean(axis=0) == pytest.approx([15, 0], abs=2)
    elsewhere = np.hstack([np.zeros_like(image), image])
    assert landmarks.track(before, elsewhere) == []
    assert detect("hand", elsewhere, hints=before)[0].box[0] > 480


def test_threads_get_what_one_thread_gets(models):
    pictures = [drawn(person) for person in range(2)]
    alone = [detect("hand", image)[0].xy for image in pictures]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda image: detect("hand", image)[0].xy, pictures * 4))
    np.testing.assert_allclose(together, alone * 4)


def turned(body, marks, degrees, roll, side=""):
    """Landmarks seen from the front, turned so that what was on the image's right comes nearer, then rolled."""
    xyz = np.zeros((len(BODIES[body].names), 3))
    xyz[list(marks), :2] = list(marks.values())
    xyz = Rotation.from_euler("yz", [degrees, roll], degrees=True).apply(xyz)
    if side == "right":
        xyz[:, 0] *= -1
    return Detection(body, xyz[:, :2], xyz[:, 2], 1, side)


@given(st.floats(0, 360), st.sampled_from(["left", "right"]), st.floats(-20, 20))
def test_a_hands_posture_is_the_surface_that_faces_the_camera(roll, side, tilt):
    back_of_left = {5: (3, -9), 9: (1, -9), 13: (-1, -9), 17: (-3, -9)}
    for degrees, posture in ((0, "back"), (90, "radial"), (180, "palm"), (-90, "ulnar")):
        hand = turned("hand", back_of_left, degrees + tilt, roll, side)
        assert hand.posture == posture
        assert hand.facing == pytest.approx(np.cos(np.radians(degrees + tilt)), abs=1e-6)


@given(st.floats(0, 360))
def test_a_face_or_body_is_named_by_the_side_that_it_shows(roll):
    face = {454: (7, 0), 234: (-7, 0), 10: (0, -9), 152: (0, 9)}
    body = {11: (2, -5), 12: (-2, -5), 23: (1, 0), 24: (-1, 0)}
    assert [turned("face", face, turn, roll).posture for turn in (15, 40, -40)] == ["front", "left", "right"]
    assert [turned("body", body, turn, roll).posture for turn in (0, 90, 180, -90)] == [
        *BODIES["body"].postures
    ]


def test_real_hands_have_their_recorded_side_and_surface(models, shared_data):
    with (shared_data / "hands" / "subjects.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))[::12]
    for row in rows:
        picture = images.decode((shared_data / "hands" / "images" / row["image"]).read_bytes(), 640).picture
        [hand] = detect("hand", np.asarray(picture))
        assert f"{hand.posture} {hand.side}" == row["view"].replace("dorsal", "back").replace(
            "palmar", "palm"
        )


def test_the_runtime_starts_in_silence_and_standard_error_works_afterwards(need_models):
    need_models(*BODIES["hand"].weights)
    script = (
        "import os, numpy; from acumark import landmarks;"
        "landmarks.detect('hand', numpy.zeros((9, 9, 3), 'uint8')); os.write(2, b'after')"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stderr == b"after"
