"""An input past each limit of docs/limits.md."""

import io
from functools import partial

from tests.mutations import zipped
from tests.oversized.inputs import (
    GB,
    HEAD,
    MB,
    ROW,
    aliases,
    backup,
    bzip2_bomb,
    chain,
    claiming,
    crowded_zip,
    entities,
    foreign_file,
    long_video,
    names,
    nested,
    pictured,
    png,
    repeated,
    scheme,
    segmented,
    workbook,
)
from tests.oversized.ways import (
    api,
    case_table,
    copies,
    defining,
    file,
    many_tokens,
    outlined,
    pulled,
    received,
    scheme_file,
    skipped,
    spans,
    stranger,
    verified,
)
from tests.pictures import jpeg
from tests.scans import dicom

CASES = {}
"""By name: the first cell of the limit's row in the docs, its figure there, and what makes the attempt."""


def case(row, figure, send, make, variant=""):
    """`make` gives the input, and is not timed."""
    CASES[f"{row}: {variant or figure}"] = row, figure, send, make


FAR = '<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
MULTIPART = "multipart/form-data; boundary=x"
WEIGHTS = {"a": {"kind": "weights", "weights": dict.fromkeys(names(1001), 0)}}

# fmt: off
case("Image", "120", file("a.png"), lambda: png(11_000, 11_000))
case("Image", "120", file("a.png"), lambda: png(10**6, 10**6), "a million pixels a side")
case("Image", "256", file("a.jpg"), lambda: 256 * MB + 1)
case("Depth or thermal map", "25", file("a_depth.png"), lambda: png(5001, 5000, 16))
case("Video", "20,480", file("v.mp4"), lambda: 20 * GB + 1)
case("Video", "1,000,000", file("v.avi"), lambda: long_video(1_000_001))
case("Video", "10,000", file("v.avi"), lambda: long_video(100_100))
case("DICOM file", "1,024", file("a.dcm"), lambda: GB + 1)
case("DICOM file", "25", file("a.dcm"), lambda: dicom(Rows=5001, Columns=5000))
case("DICOM file", "10,000", file("a.dcm"), lambda: dicom(NumberOfFrames=10_001))
case("DICOM file", "2,000", file("a.dcm"), lambda: dicom(NumberOfFrames=101, Rows=5000, Columns=4000))
case("Frames taken from a video", "1,000", file("v.avi", fps=1001), lambda: 1)
case("Annotation file, table or evaluated file", "256", file("p.csv"), lambda: 256 * MB + 1)
case("Table", "5,000,000", file("p.csv"), repeated(ROW, 5_000_001, HEAD))
case("Table", "1,000,000", file("p.csv"), repeated(b",", 100 * MB, HEAD))
case("Workbook", "15,000,000", file("p.xlsx"), lambda: workbook(FAR))
case("Workbook", "15,000,000", file("p.xlsx"), lambda: workbook(FAR.replace("<c ", "<c" + " " * 900)), "a padded cell")
case("Workbook", "15,000,000", file("p.xlsx"), lambda: workbook(FAR.replace("XFD", "xfd")), "a cell in lower case")
case("Workbook", "15,000,000", file("p.xlsx"), lambda: workbook(f'<row r="1048576">{"<c><v>1</v></c>" * 999}</row>'), "unnamed cells")
case("Workbook", "1,024", file("p.xlsx"), lambda: claiming(workbook(), GB + 1))
case("JSON", "64", file("c.json"), nested(66))
case("JSON", "64", file("c.json"), nested(10**6), "a million levels")
case("JSON", "5,000,000", file("c.json"), repeated(b"[],", 20_000_000, b"[", b"[]]"))
case("JSON", "50,000,000", file("c.json"), repeated(b"0,", 50_000_001, b"[", b"0]"))
case("XML", "64", file("c.xml"), repeated(b"<a>", 10**6))
case("XML", "5,000,000", file("c.xml"), repeated(b"<a/>", 5_000_001, b"<annotations>", b"</annotations>"))
case("XML", "entities", file("c.xml"), entities)
case("YAML in an import", "1 MB", file("d.yaml"), repeated(b"#", MB + 1))
case("Any YAML", "8 levels", file("d.yaml"), repeated(b"[", 10**5, b"names: "))
case("Any YAML", "50,000", file("d.yaml"), aliases)
case("Any YAML", "50,000", partial(scheme_file, name="s.yaml"), aliases, "aliases in a scheme")
case("Zip", "500,000", file("z.zip"), crowded_zip)
case("Zip", "200", file("z.zip"), lambda: claiming(zipped({"a.csv": bytes(MB)}), GB + 1))
case("Zip", "zip within a zip", file("z.zip"), lambda: zipped({"z.zip": zipped({"a.jpg": b"x"})}))
case("Zip", "Deflate", file("z.zip"), bzip2_bomb)
case("Zip", "Deflate", file("p.xlsx"), bzip2_bomb, "bzip2 in a workbook")
case("A file's path", "500", file("z.zip"), lambda: zipped({"a/" * 250 + "a.jpg": b"x"}))
case("A file's path", "230", file("z.zip"), lambda: zipped({"a" * 230 + ".jpg": b"x"}))
case("Name of a point, rater, model or subject", "100", file("p.csv"), repeated(b"x", 101, HEAD + b"a.jpg,", b",1,1\n"))
case("Name of a point, rater, model or subject", "100", scheme_file, scheme(points=["x" * 101]), "in a scheme")
case("In one image", "50", file("c.json", rater="a"), lambda: foreign_file("coco", targets=51))
case("In one image", "50", api("images/{image}/targets/", "PUT"), lambda: {"targets": [{}] * 51}, "by the API")
case("In one image", "1,000", file("a.json"), lambda: foreign_file("labelme", boxes=1001))
case("In one image", "1,000", defining, lambda: segmented([[1, 1, 9, 1, 9, 9]], 1001), "shapes of regions")
case("Imported mask", "500,000", defining, lambda: segmented({"size": [150, 200], "counts": [0] * 500_001}))
case("Renamed points in an import", "2,000", file("p.csv", mapping=dict.fromkeys(names(2001), "")), lambda: 1)
case("Word that marks a sticker twin", "40", api("twins/by-name/"), lambda: {"stickered": "x" * 41})
case("Pattern for subjects", "200", file("p.csv", subjects="{subject}" + "x" * 200), lambda: 1)
case("Symptoms or acupoints of a case", "100", case_table, lambda: f"1,{';'.join(names(101))},LI4,")
case("Symptoms or acupoints of a case", "10,000", case_table, lambda: f"1,fever,{'LI4 ' * 2501},")
case("Source of a case", "500", case_table, lambda: f"1,fever,LI4,{'x' * 501}")
case("Scheme", "5 MB", scheme_file, repeated(b" ", 5 * MB + 1))
case("Scheme", "1,000", scheme_file, scheme(points=names(1001)))
case("Scheme", "1,000", defining, lambda: foreign_file("coco", points=1001), "defined by an import")
case("Scheme", "200", scheme_file, scheme(regions=names(201)))
case("One region of one target", "500", outlined, lambda: [[0, 0, 1, 1, 0, 1]] * 501)
case("One region of one target", "20,000", outlined, lambda: [[1] * 240_000])
case("One region of one target", "500,000", outlined, lambda: [[0, 0, 4000, 3000] * 9000])
case("Scheme", "5,000", scheme_file, scheme(lines=[["a", "b"]] * 5001))
case("Scheme", "500", scheme_file, scheme(points=[{"name": "a", "hint": {"en": "x" * 501}}]))
case("A scheme's picture", "1 MB", scheme_file, lambda: pictured(bytes(MB + 1)))
case("A scheme's picture", "4,096", scheme_file, lambda: pictured(png(4097, 1)))
case("Rules", "2,000", scheme_file, lambda: chain(2001))
case("Rules", "32", scheme_file, lambda: chain(33))
case("Rules", "1,000", scheme_file, scheme(rules=WEIGHTS))
case("Request without files", "32", api("releases/"), repeated(b" ", 32 * MB + 1))
case("Request without files", "32", stranger, lambda: GB, "files from someone who is not logged in")
case("JSON in a request", "32", api("releases/"), nested(33))
case("JSON in a request", "32", api("releases/"), nested(10**5), "deeper than Python's stack")
case("JSON in a request", "250,000", api("releases/"), repeated(b"[],", 10 * MB, b"[", b"[]]"))
case("Whole number in a request", "9,223,372,036,854,775,807", api("releases/"), lambda: {"seed": 2**63})
case("Upload", "21,504", api("uploads/", kind=MULTIPART, CONTENT_LENGTH=str(21 * GB + 1)), lambda: b"x")
case("Upload", "20,480", received, lambda: 20 * GB + 1)
case("Upload", "200", api("uploads/", kind="form"), lambda: {"files": [io.BytesIO(b"x") for _ in range(201)]})
case("Upload", "1,000", api("uploads/", kind="form"), lambda: {"paths": names(1001)})
case("Camera frame", "1 MB", api("live/frames/", kind="image/jpeg"), repeated(b"x", MB + 1))
case("Camera frame", "1,920", api("live/frames/", kind="image/jpeg"), lambda: jpeg(1, (1921, 8)))
case("Comment, reason for a skip, or a reviewer's note", "2,000", skipped, lambda: {"reason": "x" * 2001})
case("Note on a consent", "500", file("s.csv"), repeated(b"x", 501, b"subject,consent,consent note\nS1,given,", b"\n"))
case("Spans of an export", "2,000", spans, lambda: {"spans": [[0, 0]] * 2001})
case("Ids in a bulk change", "1,000", api("images/bulk/"), lambda: {"action": "exclude", "ids": [1] * 200_000})
case("Tasks taken at once", "50", api("queue/"), lambda: {"count": 51})
case("List of names for the catalogue", "1,000", api("/api/catalogue/names/"), lambda: {"text": ",".join(names(1001))})
case("List of names for the catalogue", "20,000", api("/api/catalogue/names/"), lambda: {"text": "x" * 20_001})
case("Folds of a release", "20", api("releases/"), lambda: {"folds": 21})
case("Augmentation", "20", api("exports/"), lambda: {"augment": 21})
case("Augmentation", "100,000", copies, lambda: (5001, 1))
case("Augmentation", "100 gigapixels", copies, lambda: (1, 10**10))
case("Tokens", "100", many_tokens, lambda: 101)
case("Tokens", "3,650", api("tokens/"), lambda: {"days": 3651})
case("Manifest of a pulled export", "1,024", pulled, lambda: claiming(zipped({"acumark-manifest.json": b"{}"}), GB + 1))
case("In a backup", "8 MB", verified, lambda: backup(manifest=bytes(8 * MB + 1)))
case("In a backup", "128", verified, lambda: backup(part=bytes(129 * MB)))
# fmt: on
