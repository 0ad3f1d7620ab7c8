"""Invented DICOM files, and what pydicom's own functions make of any file."""

import io
from pathlib import Path

import numpy as np
import pydicom
from pydicom import Dataset, FileMetaDataset, uid
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi_lut, pixel_array

SAMPLES = Path(pydicom.__file__).parent / "data/test_files"
"""Those that come with pydicom. Its `get_testdata_file` would download further ones."""
SIZE = (160, 120)


def item(**tags):
    found = Dataset()
    found.update(tags)
    return found


def anatomy(seed, size=SIZE):
    """Stored values from 0 to 2,000: a ramp, and a disc that moves a little with the seed."""
    y, x = np.mgrid[: size[1], : size[0]]
    disc = np.hypot(x - size[0] / 2 - seed / 4, y - size[1] / 2) < size[1] / 4
    return (x * 1200 // size[0] + y * 200 // size[1] + 500 * disc + seed % 100).astype(np.uint16)


def dataset(pixels=0, syntax=uid.ExplicitVRLittleEndian, shade="MONOCHROME2", **tags):
    """`pixels` is an array, or the seed of one. A tag that is None is left out."""
    pixels = anatomy(pixels) if isinstance(pixels, int) else pixels
    found = item(SOPClassUID=uid.CTImageStorage, SOPInstanceUID="2.25.1", SeriesInstanceUID="2.25.2")
    found.file_meta = FileMetaDataset()
    found.set_pixel_data(pixels, shade, pixels.itemsize * 8, generate_instance_uid=False)
    found.file_meta.TransferSyntaxUID = syntax
    given = {"Modality": "CT", "PatientID": "A", "SpecificCharacterSet": "ISO_IR 192"} | tags
    found.update({name: value for name, value in given.items() if value is not None})
    return found


def written(found):
    found.save_as(file := io.BytesIO(), enforce_file_format=True)
    return file.getvalue()


def dicom(*arguments, **tags):
    return written(dataset(*arguments, **tags))


def axial(z):
    return {"ImagePositionPatient": [0, 0, z], "ImageOrientationPatient": [1, 0, 0, 0, 1, 0]}


def as_pydicom_renders(data, index=0):
    """Grey levels or RGB from 0 to 255. pydicom leaves the last step to a viewer: scaling to the screen."""
    found = pydicom.dcmread(io.BytesIO(data))
    pixels = pixel_array(found, index=index)
    if found.PhotometricInterpretation == "PALETTE COLOR":
        pixels = apply_color_lut(pixels, found)
        return pixels * (255 / np.iinfo(pixels.dtype).max)
    if pixels.ndim == 3:
        return pixels * (255 / (2**found.BitsStored - 1))
    values = apply_modality_lut(pixels, found)
    if "WindowCenter" in found or "VOILUTSequence" in found:
        ends = np.array([-(10**6), 10**6])
        values, (low, high) = apply_voi_lut(values, found), apply_voi_lut(ends, found)
    else:
        low, high = (0, 255) if found.BitsStored == 8 else (values.min(), values.max())
    shares = (values.astype(float) - float(low)) / (float(high) - float(low))
    return 255 * (1 - shares if found.PhotometricInterpretation == "MONOCHROME1" else shares)
