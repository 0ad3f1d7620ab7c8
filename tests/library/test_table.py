import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from acumark import schemes
from acumark.errors import Refusal
from acumark.formats import table
from acumark.formats.model import Dataset, Record

CLEAN = "image,rater,point,x,y\n手.jpg,王医生,合谷,1234.5,20.25\n手.jpg,王医生,曲池,30,40\n"
EXPECTED = [("手.jpg", "王医生", ["合谷", "曲池"], [[1234.5, 20.25, 2], [30, 40, 2]])]


def contents(data):
    (reading,) = table.read(data if isinstance(data, bytes) else data.encode(), "t.csv")
    assert reading.skips == []
    return [(record.image, record.rater, record.names, record.points.tolist()) for record in reading.records]


def skips(text):
    return [(skip.row, skip.cause) for skip in table.read(text.encode(), "t.csv")[0].skips]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
def test_encodings(encoding):
    assert contents(CLEAN.encode(encoding)) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n,,,,\n\n"),
        "Points, as of March\n\n" + CLEAN,
        CLEAN.replace("image,rater,point,x,y", "Image,RATER, Point ,X (px),Y (px)"),
        CLEAN.replace("image,rater,point", "图片,标注者,穴位"),
        CLEAN.replace(",", ";").replace("4.5", "4,5").replace("0.25", "0,25"),
        CLEAN.replace(",", ";").replace("1234.5", "1.234,5").replace("0.25", "0,25"),
        CLEAN.replace("1234.5", '"1,234.5"'),
    ],
)
def test_a_table_as_people_save_it(text):
    assert contents(text) == EXPECTED


def test_a_workbook_with_a_title_merged_cells_and_a_sheet_of_notes():
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in [["Our points"], [], ["image", "rater", "point", "x", "y"]]:
        sheet.append(row)
    sheet.append(["手.jpg", "王医生", "合谷", 1234.5, 20.25])
    sheet.append([None, "王医生", "曲池", 30, 40])
    sheet.merge_cells("A4:A5")
    book.save(buffer := io.BytesIO())
    assert contents(buffer.getvalue()) == EXPECTED


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.jpg,LI4,abc,2,", "“abc” is not a number"),
        ("a.jpg,LI4,inf,2,", "not a number"),
        ("a.jpg,LI4,NaN,2,", "not a number"),
        ("a.jpg,LI4,1,,", "both x and y"),
        ("a.jpg,LI4,1,2,3", "visibility"),
        ("a.jpg,,1,2,", "no point"),
        (",LI4,1,2,", "no image"),
        ('a.jpg,LI4,"1,234",2,', "decimals or thousands"),
        ("a.jpg,LI4,1,5,2,5", "more cells"),
    ],
)
def test_a_bad_row_is_named_with_its_cause(row, cause):
    ((number, text),) = skips(f"image,point,x,y,visibility\n\n{row}\na.jpg,LI5,1,2,\n")
    assert number == 3
    assert cause in text


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"image,point,x\na,b,1", "lacks these columns: y"),
        (b"image,file,point,x,y\n", "More than one column"),
        (b"hello", "No header"),
        (b"PK\x03\x04broken", "corrupt"),
    ],
)
def test_a_file_that_is_no_table_is_refused(data, cause):
    with pytest.raises(Refusal, match=cause):
        table.read(data, "t.csv")


def test_a_subject_table_keeps_leading_zeros_and_attributes():
    (facts,) = table.read(b"Image;Subject;view\na.jpg;007;dorsal\n", "s.csv")[0].facts
    assert (facts.image, facts.subject, facts.attributes) == ("a.jpg", "007", {"view": "dorsal"})


names = st.text("ab=+-@'\",;合 ", min_size=1, max_size=8).filter(lambda name: name == name.strip())
marks = st.tuples(st.floats(0, 9000), st.floats(0, 9000), st.sampled_from([1, 2])) | st.just(
    (np.nan, np.nan, 0)
)


@given(names, names, st.lists(marks, min_size=2, max_size=2))
def test_what_is_written_reads_back_and_holds_no_formula(image, rater, points):
    record = Record(image, ("A", "=B"), np.array(points, float), rater=rater)
    dataset = Dataset("d", "", schemes.from_names(record.names), [1, 1], ["all"], lambda split: [record])
    text = "".join(next(table.write(dataset)).chunks)
    (back,) = table.read(text.encode(), "points.csv")[0].records
    assert (back.image, back.rater, tuple(back.names)) == (image, rater, record.names)
    np.testing.assert_array_equal(back.points, record.points)
    assert ",'=B," in text
