import io
import json
from itertools import combinations

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import pdist

from acumark import catalogue, schemes
from acumark.errors import Refusal
from acumark.formats.document import Document
from acumark.prescriptions import dealing, lists, tables, votes
from acumark.prescriptions.cases import Case
from acumark.prescriptions.tables import Row
from tests.mutations import fuzz, in_bytes, mutated

HEAD = "case,symptoms,acupoints,disease,rater\n"
CELLS = [
    ["病例", "症状", "取穴", "Notes"],
    ["1", "头痛、发热", "合谷、足三里、阿是穴", "x"],
    ["2", "咳嗽", "列缺", ""],
]
CODES = [point.code for point in catalogue.acupoints()]
quick = settings(max_examples=40, derandomize=True, deadline=None)


def read(data, name="c.csv"):
    table = tables.read(Document(name, data.encode() if isinstance(data, str) else data))
    return tables.sound(table.rows, table.skips), {skip.row: skip.cause for skip in table.skips}


def text(separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in CELLS)


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["Made-up cases"], [], CELLS[0], *([int(first), *rest] for first, *rest in CELLS[1:])]:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


SAVED = {
    "bom": text(end="\r\n").encode("utf-8-sig"),
    "gb18030": text().encode("gb18030"),
    "utf-16 with tabs": text("\t").encode("utf-16"),
    "semicolons and a title": ("A title\n\n" + text(";") + ";;;\n").encode(),
    "xlsx": workbook(),
    "jsonl": "\n".join(json.dumps(dict(zip(CELLS[0], row, strict=True))) for row in CELLS[1:]).encode(),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_a_table_is_saved_it_gives_the_same_cases(way):
    expected = [Row("1", ("头痛", "发热"), ("LI4", "ST36", "Ashi")), Row("2", ("咳嗽",), ("LU7",))]
    assert read(SAVED[way]) == (expected, {})


@pytest.mark.parametrize("way", ["bom", "xlsx", "jsonl"])
def test_a_damaged_table_is_read_or_refused(way):
    fuzz(read, SAVED[way], 60, in_bytes if way == "jsonl" else mutated)


@pytest.mark.parametrize(
    "typed",
    [
        "LI4, ST36; Ashi",
        "合谷，足三里；阿是穴。",
        "li 4\nZusanli\nAh-shi points",
        "LI4 ST36 ashi",
        "合谷（双）、Zusanli (left)、阿是穴(右侧)",
        "LI4_L,LI4_R,ST36,Āshì",
    ],
)
def test_lists_as_people_type_them(typed):
    assert lists.acupoints(typed) == ("LI4", "ST36", "Ashi")


def test_what_the_pages_fill_in_reads_as_that_point_and_makes_a_scheme():
    codes = [*CODES, lists.ASHI]
    assert [lists.acupoints(f"{code} {lists.label(code)}") for code in codes] == [(code,) for code in codes]
    assert schemes.from_dict({"points": codes}).names == tuple(codes)
    assert lists.scheme_points(["LI4", "Ashi", "GV20"]) == ["LI4_L", "LI4_R", "GV20"]


def test_every_doubtful_point_is_named():
    with pytest.raises(Refusal, match=r"“Nowhere” is not .* “Zhongzhu” could be any of: KI15 .* TE3"):
        lists.acupoints("LI4, Nowhere, Zhongzhu")


@pytest.mark.parametrize(
    ("rows", "causes"),
    [
        ("1,fever,LI4;LI99,,\n", {2: "LI99"}),
        ("1,fever,LI4,ST36,\n", {2: "holds the acupoint “ST36”"}),
        ("1,fever,LI4,,,ST36\n", {2: "more cells"}),
        ("1,fever,LI4,,a\n1,fever,ST36,,A\n", {2: "rows for this case that differ", 3: "that differ"}),
        ("1,fever,LI4,,\n1,fever,LI99,,\n", {2: "that differ", 3: "LI99"}),
        ("1,fever,LI4,,\n,,ST36,,\n", {2: "goes on in the next row", 3: "names no case"}),
        ('1,"fever,LI4,,\n2,cough,LU7,,\n', {2: "cut short|quotation mark"}),
        ("1,fever,LI4", {2: "cut short"}),
    ],
)
def test_no_prescription_is_taken_short_of_a_point(rows, causes):
    kept, skips = read(HEAD + rows)
    assert (kept, skips.keys()) == ([], causes.keys())
    assert all(any(part in skips[row] for part in cause.split("|")) for row, cause in causes.items())


words = st.text("ab =-'\"头+", min_size=1, max_size=5).map(lambda text: " ".join(text.split()))
words = words.filter(lambda text: text and text != "-")
rows = st.builds(
    Row,
    case=words,
    symptoms=st.lists(words, min_size=1, max_size=4, unique=True).map(tuple),
    acupoints=st.lists(st.sampled_from([*CODES, "Ashi"]), max_size=4, unique=True).map(tuple),
    disease=words,
    rater=words,
)


@quick
@given(
    st.lists(rows, min_size=1, max_size=4, unique_by=lambda row: row.case), st.sampled_from(["csv", "jsonl"])
)
def test_what_is_written_reads_back(written, name):
    file, lines = tables.WRITERS[name]
    assert read("".join(lines(written)), file) == (written, {})


def test_the_majority_names_its_ties():
    assert votes.majority([("A", "B"), ("B", "C"), ("C", "B", "D")])[:2] == (("B", "C"), ())
    tied = votes.majority([("A", "B"), ("B", "C")])
    assert (tied, tied.unsettled) == ((("B",), ("A", "C"), 1 / 3), True)
    assert votes.majority([("A",), ("B",), ("C",)]).unsettled


def test_agreement_is_scipys_jaccard_similarity():
    random = np.random.default_rng(0)
    chosen = [(random.random((raters, 6)) < 0.5) | np.eye(1, 6, dtype=bool) for raters in [1, 2, 3, 4] * 5]
    report = votes.agreement(
        {str(rater): list(map(str, np.flatnonzero(row))) for rater, row in enumerate(case)} for case in chosen
    )
    similarities = 1 - np.concatenate([pdist(case, "jaccard") for case in chosen])
    low, high = report["inter"]["interval"]
    assert (report["cases"], report["inter"]["count"]) == (15, len(similarities))
    assert low < report["inter"]["mean"] == pytest.approx(similarities.mean()) and similarities.mean() < high
    pairs = np.array([pair for case in chosen for pair in combinations(case[:, 3], 2)])
    assert report["points"]["3"]["inter"]["mean"] == pairs.all(axis=1).sum() / pairs.any(axis=1).sum()


def linked(one, other):
    is_variant = one.disease and (one.disease, one.acupoints) == (other.disease, other.acupoints)
    return is_variant or one.symptoms == other.symptoms


forms = st.tuples(*(st.sampled_from(names) for names in ("abcdefghijkl", "ABC", ["", "x", "y", "z"])))


@quick
@given(st.lists(st.dictionaries(st.integers(0, 15), forms, min_size=1, max_size=10), min_size=2, max_size=3))
def test_linked_cases_share_a_split_and_no_later_release_tests_on_what_an_earlier_one_taught(releases):
    earlier, homes = [], {}
    for seed, release in enumerate(releases):
        cases = [
            Case(str(id), (symptom,), (point,), disease) for id, (symptom, point, disease) in release.items()
        ]
        dealt = dealing.deal(cases, earlier, (0.5, 0.25, 0.25), seed)
        placed = [(case, split) for case, split in zip(cases, dealt, strict=True) if split is not None]
        assert earlier or len(placed) == len(cases)
        for case, split in placed:
            assert homes.setdefault(case.id, split) == split
            assert all(its == split for other, its in placed if linked(case, other))
            assert all(its >= split for other, its in earlier if linked(case, other))
        earlier += placed


def test_a_new_case_that_links_two_splits_is_left_out_and_the_others_stay():
    taught, tested = Case("1", ("a",), ("A",), "x"), Case("2", ("b",), ("B",), "y")
    cases = [taught, tested, Case("bridge", ("a",), ("B",), "y")]
    assert dealing.deal(cases, [(taught, 0), (tested, 2)], (0.8, 0.1, 0.1), 0) == [0, 2, None]
