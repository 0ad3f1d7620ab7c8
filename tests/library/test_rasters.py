import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from acumark import schemes
from acumark.errors import Refusal
from acumark.formats.document import Document
from acumark.metrics import files
from acumark.rasters import Raster, calibration_files, names, reading, sampling
from acumark.rasters.calibration import TemperatureScale
from acumark.rasters.camera import Camera
from tests import scenes
from tests.mutations import fuzz, in_bytes
from tests.scenes import CALIBRATIONS, INTRINSICS, SIZE

LENS = (-0.21, 0.09, 0.004, -0.003, 0.01)
CAMERA = Camera(**INTRINSICS, width=200, height=150)
PLACES = np.random.default_rng(0).uniform((-110, -80), (90, 70), (200, 2))


def distances(positions):
    return np.linalg.norm(positions[:, None] - positions[None], axis=-1)


def stated(name, text):
    return calibration_files.read(name, text.encode())[""]


@pytest.mark.parametrize(
    ("size", "lens", "described"), [(SIZE, (), SIZE), ((100, 75), LENS, SIZE), ((400, 300), LENS, (0, 0))]
)
def test_positions_on_a_tilted_plane(size, lens, described):
    truth, photo = scenes.on_plane(PLACES), reading.Photo(SIZE)
    grid = reading.read(scenes.depth_png(scenes.plane(size, lens or [0.0] * 5), unit=0.1))
    camera = reading.camera_for(photo, Camera(*INTRINSICS.values(), *described, lens), size)
    depth = reading.depth(reading.laid_on(photo, grid), 0.1)
    found = sampling.positions(depth, camera, scenes.seen(truth, lens or [0.0] * 5))
    assert np.abs(found - truth).max() < 0.06  # half a pixel would be 0.9 mm


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_turned_photo_takes_its_map_and_its_camera_along(orientation):
    def upright(values):
        image = Image.fromarray(values.astype(np.float32))
        image.getexif()[0x0112] = orientation
        return np.asarray(ImageOps.exif_transpose(image))

    depth, (x, y) = scenes.plane(SIZE, LENS), scenes.centres(SIZE)
    camera = Camera(*INTRINSICS.values(), distortion=LENS)
    stored = sampling.positions(
        Raster.of(depth), Camera(*INTRINSICS.values(), *SIZE, LENS), np.dstack([x, y])
    )
    photo = reading.Photo(upright(depth).shape[::-1], orientation)
    values = reading.laid_on(photo, reading.Grid(depth, is_upright=False))
    assert np.allclose(values, upright(depth))
    rows, columns = np.indices(values.shape)[:, ::19, ::23].reshape(2, -1)
    camera = reading.camera_for(photo, camera, values.shape[::-1])
    found = sampling.positions(Raster.of(values), camera, np.column_stack([columns, rows]) + 0.5)
    expected = np.column_stack([upright(stored[..., axis])[rows, columns] for axis in range(3)])
    assert np.abs(distances(found) - distances(expected)).max() < 0.01
    if orientation > 4:  # its shape shows that it was turned already
        assert reading.laid_on(photo, reading.Grid(values, is_upright=False)) is values


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.floats(0, 200), st.floats(0, 150) | st.floats(49, 51))
def test_depth_is_never_blended_across_a_hole_or_an_edge(x, y):
    values = np.full(SIZE[::-1], 400, np.uint16)
    values[50:], values[:, ::3] = 412, 0
    z = sampling.positions(Raster(values, hole=0), CAMERA, np.array([[x, y]]))[0]
    own = values[min(int(y), 149), min(int(x), 199)]
    assert z[2] == own if own else np.isnan(z).all()


def test_no_value_outside_the_image_or_for_an_unplaced_point():
    xy = np.array([[-1, 5], [5, 151], [np.nan, np.nan]])
    assert np.isnan(sampling.positions(Raster.of(scenes.plane()), CAMERA, xy)).all()


@pytest.mark.parametrize("kind", ["<u2", ">u2", "<i2", ">i2", "<f4", ">f4", "<f8"])
@pytest.mark.parametrize("compression", [None, "zlib"])
def test_temperatures_from_each_kind_of_tiff(kind, compression, tmp_path):
    celsius, is_whole = scenes.temperatures((40, 30)), "f" not in kind
    values = ((celsius - (33 if "i" in kind else 0)) * 1000).round() if is_whole else celsius + 273.15
    tifffile.imwrite(tmp_path / "t.tif", values.astype(kind), byteorder=kind[0], compression=compression)
    scale = TemperatureScale.of("°C", 0.001, 33 * ("i" in kind)) if is_whole else TemperatureScale.of("K")
    raster = reading.thermal(reading.read((tmp_path / "t.tif").read_bytes()).values, scale)
    xy = np.random.default_rng(1).uniform(3, 147, (50, 2))
    assert sampling.temperatures(raster, SIZE, xy) == pytest.approx(scenes.warmth(*xy.T), abs=0.001)


@pytest.mark.parametrize(("kind", "filler"), [("f4", -999_900), ("i2", -32768), ("i4", -(2**31))])
def test_a_filler_is_no_temperature(kind, filler):
    values = np.array([[3100, 3200, filler], [3300, 0, 3400]], kind)
    found = reading.thermal(values, TemperatureScale.of("C", 0.01)).measured()
    assert found == pytest.approx(np.array([[31, 32, np.nan], [33, 0, 34]]), nan_ok=True)


def test_positions_are_projected_as_opencv_does():
    truth = scenes.on_plane(PLACES)
    assert Camera(**INTRINSICS, distortion=LENS).project(truth) == pytest.approx(scenes.seen(truth, LENS))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.csv", "image;point;x;y;x_mm;y_mm;z_mm\na.jpg;A;1;2;3;4;500\na.jpg;B;;;5,5;6;700\n"),
        ("p.json", '[{"image_id": 1, "keypoints": [1,2,1,0,0,0], "keypoints_3d": [3,4,500,5.5,6,700]}]'),
    ],
)
def test_predicted_positions_are_read_and_no_damage_crashes_their_reader(name, text):
    def read(data):
        return files.read(Document(name, data), schemes.from_names(["A", "B"]), in_3d=True)

    (guess,) = read(text.encode()).guesses
    assert guess.xyz.tolist() == [[3, 4, 500], [5.5, 6, 700]]
    assert guess.xy == pytest.approx(np.array([[1, 2], [np.nan] * 2]), nan_ok=True)
    fuzz(read, text.encode(), 100)


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: reading.thermal(np.full((2, 2), 30.0), None), "stated scale"),
        (lambda: reading.thermal(np.full((2, 2), 30), TemperatureScale.of("C")), "stated scale"),
        (lambda: reading.thermal(np.full((2, 2), 30500), TemperatureScale.of("C", 0.01)), "305 °C"),
        (lambda: reading.depth(np.full((2, 2), 0.5), None), "unit stated"),
        (lambda: reading.depth(np.full((2, 2), 0.5), 1), "0.5 mm"),
        (lambda: reading.laid_on(reading.Photo((640, 360)), reading.Grid(np.ones((48, 64)), False)), "Align"),
        (lambda: reading.camera_for(reading.Photo((640, 360)), CAMERA, (640, 360)), "are for 200 × 150"),
        (
            lambda: reading.camera_for(reading.Photo((800, 600)), Camera(**INTRINSICS), (800, 600)),
            "principal",
        ),
        (lambda: stated("c.json", scenes.camera_json(distortion_model="equidistant")), "equidistant"),
        (lambda: stated("c.json", scenes.camera_json(depth_scale=0.1)), "metres or millimetres"),
        (lambda: stated("c.json", scenes.camera_json(fx=3.6)), "in pixels"),
        (lambda: stated("c.json", '{"fx": 600, "fy": 600}'), "all of fx"),
        (lambda: calibration_files.from_text("600, 600, 320"), "four numbers"),
    ],
)
def test_nothing_is_guessed(attempt, cause):
    with pytest.raises(Refusal, match=cause):
        attempt()


@pytest.mark.parametrize("name", CALIBRATIONS)
def test_each_tools_file_gives_the_camera_and_no_damage_crashes_its_reader(name):
    for found in (stated(name, CALIBRATIONS[name]), calibration_files.from_text(CALIBRATIONS[name])):
        assert reading.camera_for(reading.Photo(SIZE), found.camera, SIZE).to_dict() == CAMERA.to_dict()
        assert found.depth_unit in (None, 1)
    fuzz(lambda data: calibration_files.read(name, data), CALIBRATIONS[name].encode(), 30)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("camera_1.txt", "0 0.5 0.5 0.2 0.2 0.4 0.4 2 0.6 0.6 1"),
        ("camera_1.json", '{"shapes": [], "fx": 600, "fy": 600, "cx": 1, "cy": 1}'),
        ("camera_1.csv", "image,point,x,y,fx,fy,cx,cy\na.jpg,LI4,1,2,600,600,320,240"),
    ],
)
def test_files_of_points_are_left_to_their_readers(name, text):
    assert calibration_files.read(name, text.encode()) == {}


@pytest.mark.parametrize("name", ["c.yml", "c.xml", "c.json"])
def test_what_opencv_saves(name, tmp_path):
    storage = cv2.FileStorage(str(tmp_path / name), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 200)
    storage.write("image_height", 150)
    storage.write("camera_matrix", scenes.K)
    storage.write("distortion_coefficients", np.array([LENS]))
    storage.release()
    assert stated(name, (tmp_path / name).read_text()).camera == Camera(*INTRINSICS.values(), *SIZE, LENS)


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_no_damage_crashes_the_reader_of_maps(kind):
    sample = scenes.saved(scenes.plane((8, 6)).astype(np.uint16 if kind == "PNG" else np.float32), kind)
    fuzz(
        lambda data: reading.holds_values(data) and reading.depth(reading.read(data).values, 1),
        sample,
        100,
        in_bytes,
    )


@pytest.mark.parametrize(
    ("own", "photo"),
    [
        ("x_depth.png", "x.jpg"),
        ("X.DEPTH.PNG", "x.color.jpg"),
        ("p1/depth/007.png", "p1/RGB/007.jpg"),
        ("p1_depth/007.png", "p1_color/007.png"),
        ("aligned_depth_to_color/a.png", "images/a.jpg"),
        ("depth0001.png", "color0001.jpg"),
        ("LeftHandDepth.png", "lefthand.jpg"),
        ("s1/depth.png", "s1/color.png"),
        ("手1_深度图.png", "手1.jpg"),
        ("depth/a.jpg.png", "images/a.jpg"),
    ],
)
def test_names_that_pair(own, photo):
    assert names.mark(own)[:2] == ("depth", True) and names.mark(photo) is None
    assert names.key(own) == names.key(photo)
    assert names.photo_of(
        names.Place(own, "d", f"/d/{own}"), [(names.Place(photo, "d", f"/d/{photo}"), "")]
    ) == (0, True)


def test_names_that_do_not():
    assert names.key("1_2_depth.png") != names.key("12.jpg")
    assert names.mark("indepth/first.png") is None
    for own, photo in [
        (("p2/x_depth.png", "d"), ("p1/x.jpg", "d")),
        (("x_depth.png", "P02"), ("x.jpg", "P01")),
    ]:
        assert names.photo_of(names.Place(*own), [(names.Place(*photo), "")]) is None
