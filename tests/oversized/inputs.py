"""Small files that claim or expand to too much. The project is imported late, once Django is set up."""

import base64
import gzip
import struct
import tempfile
import zipfile
import zlib
from pathlib import Path

from tests.mutations import as_json, unzipped, zipped

MB, GB = 2**20, 2**30
HEAD, ROW = b"image,point,x,y\n", b"a.jpg,LI4,1,1\n"


def repeated(unit, count, start=b"", end=b""):
    return lambda: b"".join([start, unit * count, end])


def nested(depth):
    return lambda: b"[" * depth + b"]" * depth


def names(count):
    return [f"p{number}" for number in range(count)]


def aliases():
    levels = [f"l{at}: &l{at} [{', '.join([f'*l{at - 1}' if at else 'x'] * 40)}]" for at in range(6)]
    return "\n".join(levels).encode()


def entities():
    levels = "".join(f'<!ENTITY e{at} "{f"&e{at - 1};" * 10 if at else "x"}">' for at in range(10))
    return f'<?xml version="1.0"?><!DOCTYPE annotations [{levels}]><annotations>&e9;</annotations>'.encode()


def png(width, height, bits=1):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, bits, 0, 0, 0, 0))
    rows = zlib.compress(bytes((width // 8 + 2) * min(height, 100)))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def claiming(data, size):
    """The zip, with another size in its directory for the last member."""
    data, at = bytearray(data), data.rindex(b"PK\x01\x02")
    struct.pack_into("<I", data, at + 24, size)
    return bytes(data)


def bzip2_bomb():
    """Python would unpack all of it at once, whatever size is claimed."""
    return claiming(zipped({"a.csv": bytes(MB)}, zipfile.ZIP_BZIP2), 1000)


def crowded_zip():
    """Its directory names one member again and again, and its end says that there is only one."""
    data = zipped({"a.jpg": b"x"})
    start, end = data.index(b"PK\x01\x02"), data.index(b"PK\x05\x06")
    directory = data[start:end] * 500_001
    return (
        data[:start]
        + directory
        + struct.pack("<4s4H2IH", b"PK\x05\x06", 0, 0, 1, 1, len(directory), start, 0)
    )


def workbook(rows="", part="xl/worksheets/sheet1.xml", before=b"</sheetData>"):
    from tests import samples

    members = unzipped(samples.workbook(samples.POINTS))
    assert before in members[part]
    return zipped(members | {part: members[part].replace(before, rows.encode() + before)})


def long_video(frames):
    from tests import foreign

    data = bytearray(foreign.video(Path(tempfile.mkdtemp(), "v.avi"), 2, codec="MJPG"))
    struct.pack_into("<I", data, data.index(b"strh") + 40, frames)
    return bytes(data)


def foreign_file(kind, targets=1, points=3, boxes=0):
    from tests import foreign

    own = names(points) if points > 3 else foreign.NAMES
    found = [{name: (10 + at * 3, 10 + row / 10) for row, name in enumerate(own)} for at in range(targets)]
    if kind == "labelme":
        return foreign.labelme(*found, shapes=[foreign.rectangle(1, 1, 5, 5)] * boxes).encode()
    return foreign.coco(*found, names=own).encode()


def segmented(value, times=1):
    from tests import outlined

    return outlined.coco(*[("lobe", value)] * times).encode()


def chain(count):
    rules = {name: {"kind": "landmark", "at": f"p{at + 1}"} for at, name in enumerate(names(count))}
    return as_json({"points": names(min(count, 900) + 1), "rules": rules})


def scheme(**keys):
    return lambda: as_json({"points": ["a", "b"]} | keys)


def pictured(data):
    return scheme(picture="data:image/png;base64," + base64.b64encode(data).decode())()


def backup(manifest=None, part=b""):
    from datasets.backups import archive, contents
    from datasets.backups.making import make_backup
    from projects.jobs.progress import Progress
    from tests.server.test_backups import resealed

    make_backup(file := Path(tempfile.mkdtemp(), "b.tar"), Progress())
    name = contents.MANIFEST if manifest else "tables/projects_project/000000.jsonl.gz"
    resealed(file, {name: manifest or gzip.compress(part, 1), archive.LAST: None})
    return file
