"""Points stay on their pixels through every option and augmentation."""

import io

import cv2
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image

from acumark import schemes
from acumark.augment import FILL, Augmentation
from acumark.errors import Refusal
from acumark.exports import pictures, preparing
from acumark.exports.options import ExportOptions
from acumark.formats.model import Dataset, Picture, Record
from tests.pictures import encoded, stored_turned

SCHEME = schemes.from_names(["mid", "p_L", "p_R"])
STILL = {"rotation": 0, "scale": 0, "shift": 0, "random_crop": 0, "colour": 0, "noise": 0}


def spotted(size, places, spread):
    """A soft spot for each place, in a channel of its own, on the grey that fills a copy's margins."""
    x, y = np.meshgrid(*(np.arange(side) + 0.5 for side in size))
    spots = [np.exp(-((x - a) ** 2 + (y - b) ** 2) / (2 * spread**2)) for a, b in places]
    return (FILL + 130 * np.dstack(spots)).round().astype(np.uint8)


def centre(channel):
    weights = np.maximum(channel - (FILL + 0.3 * (channel.max() - FILL)), 0)
    rows, columns = np.indices(channel.shape) + 0.5
    return np.array([(columns * weights).sum(), (rows * weights).sum()]) / weights.sum()


def dataset(records, scheme=SCHEME, splits=("train",)):
    return Dataset("d", "", scheme, [0.1, 0.2, 0.3][: len(scheme.names)], splits, lambda split: records)


def record(name="a.jpg", key="a", size=(200, 100), points=((100, 50, 2), (20, 30, 1), (150, 70, 2)), **more):
    picture = Picture(key, name, size, more.pop("format", "JPEG"))
    return Record(name, SCHEME.names, np.array(points, float), size=size, picture=picture, **more)


def exported(records, scheme=SCHEME, split="train", **options):
    return list(
        preparing.prepared(dataset(records, scheme, [split]), ExportOptions(**options)).records(split)
    )


shares = st.floats(0.25, 0.75)


@given(
    size=st.sampled_from([(240, 160), (203, 251), (320, 320)]),
    places=st.lists(st.tuples(shares, shares), min_size=3, max_size=3),
    image_format=st.sampled_from(["PNG", "JPEG"]),
    orientation=st.integers(1, 8),
    options=st.fixed_dictionaries(
        {
            "crop": st.booleans(),
            "resize": st.sampled_from([None, 80, 97, 150]),
            "seed": st.integers(0, 10**6),
            "rotation": st.floats(0, 180),
            "scale": st.floats(0, 0.5),
            "shift": st.floats(0, 0.3),
            "random_crop": st.floats(0, 0.5),
        }
    ),
)
def test_a_marked_pixel_stays_under_its_point(size, places, image_format, orientation, options):
    places = np.multiply(places, size)
    image = spotted(size, places, 5)
    if image_format == "JPEG":  # which blurs colours, so one grey spot stands for all three
        places, image = places[[0, 0, 0]], image[..., 0]
    data = stored_turned(Image.fromarray(image), orientation, image_format)
    box = (*(places.min(axis=0) - 20), *(np.ptp(places, axis=0) + 40))
    source = record(size=size, points=np.column_stack([places, [2, 1, 2]]), format=image_format, box=box)
    made = exported([source], augment=3, colour=0, noise=0, **options)
    files = list(pictures.render_all([each.picture for each in made], lambda key: data))
    checked = 0
    for each, file in zip(made, files, strict=True):
        pixels = np.asarray(Image.open(io.BytesIO(file)).convert("RGB"), float)
        assert pixels.shape[1::-1] == each.size
        mirrored = each.picture.change and np.linalg.det(each.picture.change.matrix[:, :2]) < 0
        back = np.array(each.picture.origin()["matrix"])
        reach = 10 / np.sqrt(abs(np.linalg.det(back[:, :2])))
        for (x, y, visibility), was in zip(each.points, [0, 2, 1] if mirrored else [0, 1, 2], strict=True):
            place = np.linalg.solve(back[:, :2], places[was] - back[:, 2])
            is_inside = (place >= 0).all() and (place <= each.size).all()
            assert visibility == (source.points[was, 2] if is_inside else 0)
            if is_inside and (place > reach).all() and (each.size - place > reach).all():
                assert centre(pixels[..., was]) == pytest.approx((x, y), abs=0.15)
                assert (
                    np.abs((x, y) - np.add(each.box[:2], np.divide(each.box[2:], 2)))
                    <= np.divide(each.box[2:], 2)
                ).all()
                checked += 1
    assume(checked > 3)


@pytest.mark.parametrize("grey", [False, True])
def test_colour_and_noise_change_the_picture_and_move_nothing(grey):
    image = spotted((64, 48), [(20.3, 30.8)] * 3, 3)
    image = image[..., 0].copy() if grey else image
    copies = [
        Augmentation(**STILL | {"colour": 0.1, "noise": 0.01})(image, [[20.3, 30.8, 2]], seed=seed)
        for seed in (1, 1, 2)
    ]
    assert copies[0].image.tobytes() == copies[1].image.tobytes() != copies[2].image.tobytes()
    for copy in copies:
        assert copy.points.tolist() == [[20.3, 30.8, 2]]
        assert copy.image[:8].std() > 0.1
        assert centre(np.atleast_3d(copy.image).mean(axis=2)) == pytest.approx((20.3, 30.8), abs=0.15)
    assert (Augmentation(**STILL)(image, [[1, 1, 2]], seed=0).image == image).all()


def test_a_mirror_is_exact_and_swaps_names_and_the_side():
    image = np.random.default_rng(0).integers(0, 256, (10, 20, 3), np.uint8)
    points = np.array([[0, 5, 2], [3.5, 1.5, 1], [np.nan, np.nan, 0]])
    mirror = Augmentation(**STILL, mirror_order=SCHEME.mirror_order)
    copies = [mirror(image, points, [1, 2, 3, 4], "left", seed=seed) for seed in range(40)]
    mirrored = [copy for copy in copies if copy.side == "right"]
    assert 10 < len(mirrored) < 30
    assert (mirrored[0].image == cv2.flip(image, 1)).all()
    np.testing.assert_array_equal(mirrored[0].points, [[20, 5, 2], [np.nan, np.nan, 0], [16.5, 1.5, 1]])
    assert mirrored[0].box == [16, 2, 3, 4]


@pytest.mark.parametrize(
    ("scheme", "points"),
    [
        (schemes.from_names(["mid", "p_L", "q_R"]), ()),
        (SCHEME, ("mid", "p_L")),
        (schemes.from_dict({"points": ["mid", "a", "b"], "pairs": [["a", "b"]]}), ("mid", "a")),
    ],
)
def test_nothing_is_mirrored_where_a_partner_is_missing(scheme, points):
    made = exported([record(side="left")], scheme, augment=20, points=points)
    assert (len(made), {each.side for each in made}) == (21, {"left"})
    assert {each.side for each in exported([record(side="left")], augment=20)} == {"left", "right"}


def test_copies_depend_on_the_image_and_their_number_alone():
    def points(records, **options):
        return {each.image: each.points.tobytes() for each in exported(records, **options)}

    alone, among = points([record()], augment=2), points([record("b.jpg", "b"), record()], augment=3)
    assert alone.items() <= among.items()
    assert len(set(among.values())) == 1 + 6
    assert points([record()], augment=2, seed=1) != alone
    assert len(exported([record()], split="val", augment=2)) == 1


def test_new_names_clash_with_no_original():
    made = exported([record(), record("a__copy1.jpg", "b"), record("a.png", "c")], augment=1)
    assert len({each.image for each in made}) == 6


def test_the_scale_follows_the_picture():
    small, *copies = exported([record(mm_per_px=(0.2, 0.2))], resize=100, augment=4, rotation=10)
    assert (small.size, small.mm_per_px) == ((100, 50), [0.4, 0.4])
    for each in (small, *copies):
        pixels = np.linalg.norm(each.points[0, :2] - each.points[1:, :2], axis=1)
        assert np.nanmin(pixels) * each.mm_per_px[0] == pytest.approx(0.2 * np.hypot(50, 20))
    oblong = exported([record(mm_per_px=(0.2, 0.3))], resize=100, augment=1, rotation=180)
    assert [each.mm_per_px for each in oblong] == [[0.4, 0.6], None]


def test_a_subset_keeps_the_box_and_its_own_pairs_lines_and_sigmas():
    lines = [["mid", "p_L"], ["p_L", "p_R"]]
    scheme = schemes.from_dict({"points": list(SCHEME.names), "lines": lines, "normalise": ["mid", "p_L"]})
    subset = preparing.prepared(dataset([record()], scheme), ExportOptions(points=["p_R", "p_L"]))
    assert (subset.scheme.names, subset.scheme.lines) == (("p_L", "p_R"), (("p_L", "p_R"),))
    assert (subset.mirror_order, subset.sigmas, subset.scheme.normalise) == ((1, 0), [0.2, 0.3], None)
    (alone,) = exported([record()], points=["mid"])
    assert alone.bounding_box() == record().bounding_box()


def test_a_crop_holds_the_originals_pixels_and_every_raters_points():
    image = np.random.default_rng(0).integers(0, 256, (100, 200, 3), np.uint8)
    near = [[[60 + shift, 50, 2]] * 3 for shift in (0, 30)]
    records = [record(points=points, target="1", format="PNG") for points in near]
    first, second, other = exported([*records, record(target="2", format="PNG")], crop=True)
    assert first.image == second.image != other.image
    left, top, right, bottom = first.picture.window
    assert (second.points[0] + (left, top, 0)).tolist() == [90, 50, 2]
    (file,) = pictures.render([first.picture], lambda key: encoded(Image.fromarray(image), "PNG"))
    assert (np.asarray(Image.open(io.BytesIO(file))) == image[top:bottom, left:right]).all()


@pytest.mark.parametrize(
    "given",
    [
        {"augment": 21},
        {"resize": 31},
        {"rotation": float("nan")},
        {"seed": True},
        {"fold": 1.5},
        {"crop": "yes"},
        {"points": "LI4"},
        {"source": "all"},
        {"source": "consensus", "augment": 1},
        {"source": "consensus", "fold": 1},
        {"model": "net"},
        {"resise": 100},
    ],
)
def test_wrong_options_are_refused(given):
    with pytest.raises(Refusal):
        ExportOptions.from_dict(given)


def test_options_that_give_the_same_files_have_one_key():
    options = ExportOptions("YOLO", points=["b", "a"], augment=2, rotation=5, images=False)
    assert ExportOptions.from_dict(options.to_dict()) == options
    assert options.flags() == "--format yolo --no-images --points a,b --augment 2 --rotation 5.0"
    assert ExportOptions(seed=3).key == ExportOptions().key != ExportOptions(crop=True).key
    assert ExportOptions(augment=1, seed=3).key != ExportOptions(augment=1).key
    preparing.check_copies(ExportOptions(augment=10, resize=640), 10_000, 10**11)
    for count, pixels in ((10_001, 10**6), (1000, 12 * 10**9)):
        with pytest.raises(Refusal, match="at most 100,000"):
            preparing.check_copies(ExportOptions(augment=10), count, pixels)
