"""The DICOM reader, against pydicom's own rendering."""

import hashlib
import logging
import traceback
import warnings
import zlib

import numpy as np
import pytest
from pydicom import uid

from acumark.errors import Refusal
from acumark.formats import dicom as package
from acumark.formats.dicom.reader import Scan
from tests.mutations import fuzz, in_bytes
from tests.scans import SAMPLES, anatomy, as_pydicom_renders, axial, dataset, dicom, item, written

NAME = "Qzxvkw"
ROUNDING = 1.0
pytestmark = pytest.mark.filterwarnings("ignore")


def scan(data):
    return Scan(data, lambda text: hashlib.sha256(text.encode()).hexdigest()[:16])


def frames(data):
    return list(scan(data).frames())


def assert_as_pydicom(data):
    for frame in (found := frames(data)):
        assert np.abs(frame.pixels - as_pydicom_renders(data, frame.number)).max() <= ROUNDING
    return found


def test_every_shared_file(shared_data):
    assert (
        len([assert_as_pydicom(path.read_bytes()) for path in shared_data.glob("formats/dicom/*.dcm")]) >= 5
    )


def test_pydicoms_own_samples_are_read_wherever_pydicom_reads_them():
    read = 0
    for path in sorted(SAMPLES.glob("*.dcm")):
        data = path.read_bytes()
        try:
            as_pydicom_renders(data)
            is_anatomy = not path.name.startswith(("rtdose", "liver"))
        except Exception:
            is_anatomy = False
        if is_anatomy:
            read += bool(assert_as_pydicom(data))
        else:
            with pytest.raises(Refusal, match="DICOM"):
                frames(data)
    assert read >= 35


CURVE = (np.sqrt(np.linspace(0, 1, 1500)) * 4095).astype("<u2")
TABLE = [item(LUTDescriptor=[1500, 100, 12], LUTData=CURVE.tobytes())]
RESCALED = {
    "RescaleSlope": 1.5,
    "RescaleIntercept": -1024,
    "WindowCenter": [40, 900],
    "WindowWidth": [400, 50],
}


@pytest.mark.parametrize(
    "tags",
    [
        RESCALED,
        RESCALED | {"shade": "MONOCHROME1", "PresentationLUTShape": "INVERSE"},
        RESCALED | {"VOILUTFunction": "SIGMOID"},
        RESCALED | {"VOILUTFunction": "LINEAR_EXACT", "WindowWidth": 9},
        RESCALED | {"syntax": uid.DeflatedExplicitVRLittleEndian},
        {"shade": "MONOCHROME1"},
        {"VOILUTSequence": TABLE, "WindowCenter": 5, "WindowWidth": 5},
        {"ModalityLUTSequence": [item(LUTDescriptor=[1500, 100, 16], LUTData=CURVE.tobytes())]},
    ],
)
def test_rescales_windows_and_tables(tags):
    (frame,) = assert_as_pydicom(dicom(**tags))
    assert len(np.unique(frame.pixels)) > 5


def test_the_true_values_and_no_overlay():
    stored = anatomy(0)
    found = dataset(
        stored | 0x8000, BitsStored=12, HighBit=11, **RESCALED
    )  # an old overlay, in an unused bit
    assert np.array_equal(frames(written(found))[0].values, stored * 1.5 - 1024)


def test_a_file_with_no_preamble(tmp_path):
    found = dataset()
    del found.file_meta
    found.save_as(tmp_path / "IM1", implicit_vr=True, little_endian=True)
    assert np.array_equal(frames((tmp_path / "IM1").read_bytes())[0].values, anatomy(0))


def region(x, y, kind=1, unit=3):
    units = {"PhysicalUnitsXDirection": unit, "PhysicalUnitsYDirection": unit}
    return item(RegionSpatialFormat=kind, PhysicalDeltaX=x, PhysicalDeltaY=y, **units)


@pytest.mark.parametrize(
    "tags, expected",
    [
        ({"PixelSpacing": [2, 0.5], "ImagerPixelSpacing": [9, 9]}, (0.5, 2)),
        ({"ImagerPixelSpacing": [0.3, 0.6], "EstimatedRadiographicMagnificationFactor": 1.5}, (0.4, 0.2)),
        (
            {"SharedFunctionalGroupsSequence": [item(PixelMeasuresSequence=[item(PixelSpacing=[3, 1])])]},
            (1, 3),
        ),
        ({"SequenceOfUltrasoundRegions": [region(0.5, 0.5, 3, 4), region(0.02, 0.03)]}, (0.2, 0.3)),
        ({"SequenceOfUltrasoundRegions": [region(0.01, 0.01), region(0.02, 0.02)]}, None),
        ({"PixelSpacing": [0, 0]}, None),
        ({"PixelSpacing": 1}, None),
        ({}, None),
    ],
)
def test_millimetres_in_x_and_y(tags, expected):
    assert frames(dicom(**tags))[0].mm_per_px == (expected and pytest.approx(expected))


def test_an_enhanced_file_gives_each_frame_its_own_place_scale_and_window():
    def own(z):
        return item(
            PlanePositionSequence=[item(ImagePositionPatient=[0, 0, z])],
            PixelMeasuresSequence=[item(PixelSpacing=[z, 1])],
            PixelValueTransformationSequence=[item(RescaleSlope=z, RescaleIntercept=-5)],
            FrameVOILUTSequence=[item(WindowCenter=100 * z, WindowWidth=301)],
        )

    stack = np.stack([anatomy(seed) for seed in range(3)])
    shared = item(PlaneOrientationSequence=[item(ImageOrientationPatient=[-1, 0, 0, 0, 1, 0])])
    groups = {"PerFrameFunctionalGroupsSequence": [own(3), own(1), own(2)]}
    found = frames(dicom(stack, SharedFunctionalGroupsSequence=[shared], **groups))
    assert [frame.number for frame in found] == [1, 2, 0]
    for z, frame in enumerate(found, 1):
        assert (frame.mm_per_px, frame.window.level) == ((1, z), 100 * z)
        assert np.array_equal(frame.values, stack[frame.number] * float(z) - 5)


@pytest.mark.parametrize(
    "path, kept",
    [
        ("ct/IM0001", [True, True]),
        ("ZHANG_SAN-2020/1.2.840.99.7.dcm", [False, False]),
        ("sanzhang/张三ct/h20417.dcm", [False, False, False]),
        ("zhangs sanfeng/H204171.dcm", [True, True]),
        ("zhang_knee/San2/ZhangSanCT.dcm", [False, False, False]),
        ("1937-02-19/19370219/1937-02-190", [False, False, True]),
    ],
)
def test_parts_of_a_path_that_repeat_a_tag_are_masked(path, kept):
    numbers = {"PatientID": "H20417", "SOPInstanceUID": "1.2.840.99.7", "PatientBirthDate": "19370219"}
    found = scan(dicom(PatientName="Zhang^San=张^三", **numbers))
    assert [a == b for a, b in zip(found.masked(path).split("/"), path.split("/"), strict=True)] == kept


@pytest.mark.parametrize("name", ["Test^Patient", "Knee 12", "Li^Na"])
def test_a_stand_in_for_a_name_masks_no_common_word(name):
    assert scan(dicom(PatientName=name)).masked("test/patient1/knee/LI4.dcm") == "test/patient1/knee/LI4.dcm"


def test_nothing_that_pydicom_says_gets_out(caplog):
    data = dicom(NumberOfFrames=123456, SpecificCharacterSet="ISO_IR 192", PatientName="A")
    data = data.replace(b"123456", NAME.encode()).replace(b"ISO_IR 192", f"{NAME}    ".encode())
    with warnings.catch_warnings(record=True) as warned, caplog.at_level(logging.DEBUG):
        warnings.simplefilter("always")
        with pytest.raises(Refusal) as refused:
            frames(data)
    said = [*traceback.format_exception(refused.value), caplog.text, *map(str, warned)]
    assert NAME not in "".join(said)


@pytest.mark.parametrize(
    "tags, cause",
    [
        ({"Rows": 5001, "Columns": 5000}, "25 megapixels"),
        ({"NumberOfFrames": 10_001}, "10,000 frames"),
        ({"NumberOfFrames": 101, "Rows": 5000, "Columns": 4000}, "2,000 megapixels"),
        ({"NumberOfFrames": 2}, "corrupt"),
    ],
)
def test_limits(tags, cause):
    with pytest.raises(Refusal, match=cause):
        frames(dicom(**tags))


def test_a_deflated_file_counts_at_its_full_size(monkeypatch):
    data = dicom(np.zeros((2000, 1000), np.uint16), uid.DeflatedExplicitVRLittleEndian)
    monkeypatch.setattr(package, "MAX_BYTES", 2**20)
    monkeypatch.setattr(zlib, "decompress", pytest.fail)
    with pytest.raises(Refusal, match="larger than 1 MB"):
        scan(data)


def test_damaged_files_are_read_or_refused():
    def read(data):
        found = scan(data)
        found.masked("a/b")
        assert all(frame.pixels.dtype == np.uint8 for frame in found.frames())

    small = dicom(anatomy(0, (8, 6)), PixelSpacing=[1, 2], **axial(1), **RESCALED)
    for sample in (
        small,
        *((SAMPLES / f"SC_rgb_{end}.dcm").read_bytes() for end in ("rle_2frame", "jpeg_dcmtk")),
    ):
        fuzz(read, sample, 60, in_bytes)
