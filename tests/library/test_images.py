import io

import cv2
import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from acumark import images
from acumark.errors import Refusal
from tests.pictures import encoded, jpeg, picture, stored_turned


def marked():
    image = Image.new("RGB", (96, 64))
    image.paste("white", (16, 8, 24, 16))
    return image


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_upright_for_pillow_and_opencv(orientation, image_format):
    data = stored_turned(marked(), orientation, image_format)
    assert images.decode(data).size == images.decode(data, 24).size == (96, 64)
    assert images.decode(data, 24).picture.size == (24, 16)
    clean = images.without_metadata(data)
    assert b"patient" in data
    assert b"patient" not in clean
    for pixels in (
        np.asarray(Image.open(io.BytesIO(clean))),
        cv2.imdecode(np.frombuffer(clean, np.uint8), 1),
    ):
        rows, columns = np.nonzero(pixels[..., 0] > 128)
        assert pixels.shape == (64, 96, 3)
        assert (columns.mean() + 0.5, rows.mean() + 0.5) == pytest.approx((20, 12), abs=0.1)


@pytest.mark.parametrize("progressive", [False, True])
def test_an_upright_jpeg_loses_its_tags_and_keeps_its_pixels(progressive):
    data = jpeg(1, comment="secret", xmp=b"<secret/>", progressive=progressive) + b"secret trailer"
    clean = images.without_metadata(data)
    assert b"secret" not in clean
    assert Image.open(io.BytesIO(clean)).tobytes() == Image.open(io.BytesIO(data)).tobytes()


def test_a_png_loses_its_text():
    info = PngImagePlugin.PngInfo()
    info.add_text("Author", "secret")
    assert b"secret" not in images.without_metadata(encoded(picture(1), "PNG", pnginfo=info))


@pytest.mark.parametrize("image_format", ["PNG", "WEBP"])
def test_other_upright_files_are_not_encoded_again_either(image_format):
    exif = Image.Exif()
    exif[0x013B] = "secret"
    clean = images.without_metadata(encoded(picture(1), image_format, exif=exif) + b"secret trailer")
    assert b"secret" not in clean
    assert encoded(picture(1), image_format)[-1000:] in clean
    assert cv2.imdecode(np.frombuffer(clean, np.uint8), 1).shape == (150, 200, 3)


def test_a_comment_between_a_jpegs_scans_goes_too():
    data = jpeg(1, progressive=True, restart_marker_rows=1)
    at = data.rindex(b"\xff\xda")
    assert images.without_metadata(data[:at] + b"\xff\xfe\0\x08secret" + data[at:]) == data


def test_sixteen_bit_greys_stay_apart():
    data = encoded(Image.fromarray(np.array([[0, 200, 300, 4095]], np.uint16)), "PNG")
    assert np.asarray(images.decode(data).picture).tolist() == [[0, 12, 19, 255]]


def test_transparency_turns_white():
    data = encoded(Image.new("RGBA", (2, 2), (0, 0, 0, 0)), "PNG")
    assert images.decode(data).picture.getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize("data", [b"text", jpeg(1)[:1500], encoded(picture(1), "PNG")[:5000]], ids=len)
def test_a_corrupt_file_is_refused(data):
    with pytest.raises(Refusal, match="corrupt"):
        images.decode(data, 64)


@pytest.mark.filterwarnings("ignore:Image size")
def test_too_many_pixels_are_refused():
    with pytest.raises(Refusal, match="120 megapixels"):
        images.decode(encoded(Image.new("1", (12000, 11000)), "PNG"))
