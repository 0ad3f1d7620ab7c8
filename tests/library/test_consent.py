from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from acumark.formats import consent, table


def read(text):
    (reading,) = table.read(text + "\n", "t.csv")
    return reading


@pytest.mark.parametrize(
    ("state", "cells"),
    [
        ("given", ["yes", "Y", " Yes. ", "TRUE", "1", "1.0", "是", "同意", "Ｙ", "√"]),
        ("refused", ["no", "N", "false", "0", "否", "不同意", "拒绝", "Not-Given", "withdrawn"]),
        ("unknown", ["", " ", "未知"]),
    ],
)
def test_what_people_type(state, cells):
    assert [consent.read({"consent": cell}) for cell in cells] == [(consent.Statement(state), [])] * len(
        cells
    )


@pytest.mark.parametrize(
    "cell", ["yes?", "x", "×", "-1", "2", "N/A", "pending", "yes, but", "是否", "口头同意", "."]
)
def test_anything_unclear_is_named_and_is_no_consent(cell):
    statement, (fault,) = consent.read({"consent": cell})
    assert statement.state == "unknown" and statement.is_unclear and cell in fault


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.sampled_from(["yes", "1", "同意"]), st.text(st.characters(categories=["L", "N"]), min_size=1))
def test_a_yes_with_more_to_it_is_no_yes(word, more):
    assert consent.read({"consent": f"{word} {more}"})[0].state == "unknown"


def test_dates_need_the_year_first():
    for cell in ("2024-03-04", "2024/3/4", "2024年3月4日", "20240304", "2024-03-04 00:00:00"):
        assert consent.read({"consent_date": cell})[0].day == date(2024, 3, 4)
    for cell in ("03/04/2024", "2024-02-30", "45355"):
        statement, (fault,) = consent.read({"consent": "no", "consent_date": cell})
        assert statement == consent.Statement("refused") and cell in fault


def test_the_columns_are_no_attributes_and_need_no_image():
    reading = read("图片,患者编号,是否同意,范围,性别\n1.jpg,P1,是,可共享,女\n2.jpg,P1,是,可共享,女")
    assert reading.consent == [("P1", 2, consent.Statement("given", "shared"))]
    assert [facts.attributes for facts in reading.facts] == [{"性别": "女"}] * 2
    for text in ("Subject;Consent (Y/N)\nP1;N", "image,subject,consent,point,x,y\n1.jpg,P1,no,LI4,1,2"):
        assert (read(text).consent, read(text).skips) == ([("P1", 2, consent.Statement("refused"))], [])


def test_a_heading_that_could_mean_the_opposite_and_a_row_of_nobody_are_named():
    reading = read("image,subject,consent withdrawn\n1.jpg,P1,yes")
    assert not reading.consent and "consent withdrawn" in reading.skips[0].cause
    assert [skip.row for skip in read("image,subject,consent\n1.jpg,,no").skips] == [2]
    assert read("subject,consent\nP1,yes,not for sharing").consent[0][2].is_unclear
