from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from acumark.catalogue import acupoints, find, lookup, read, search, spans, split_side
from acumark.errors import Refusal


def codes(points):
    return [point.code for point in points]


def test_meridians_have_their_classical_counts():
    counts = {"LU": 11, "LI": 20, "ST": 45, "SP": 21, "HT": 9, "SI": 19, "BL": 67, "KI": 27}
    counts |= {"PC": 9, "TE": 23, "GB": 44, "LR": 14, "GV": 28, "CV": 24, "EX": 48}
    assert Counter(point.meridian_code for point in acupoints()) == counts


def test_every_point_is_found_by_its_code_and_each_of_its_names():
    for point in acupoints():
        for text in (point.code, point.simplified, point.traditional, f"{point.code} ({point.pinyin})"):
            assert lookup(text) == [point]
        assert point in lookup(point.pinyin)


SPELLINGS = {
    "LI4": "合谷|hegu|Hégǔ|li 04|LI-4|LI4 (Hegu)|LI4 合谷|合谷（LI4）|he2 gu3|He Gu|合谷穴|ＬＩ４|LI–4",
    "TE5": "SJ5|tb 5|TW-05|TH5|外關",
    "EX-HN3": "GV29|GV24+|DU29|ex hn 3|EXHN3",
    "GV24": "GV24",
    "GV26": "人中|Renzhong",
    "HT7": "HE7|神門",
    "CV17": "REN17|RN17|Tanzhong|Shanzhong",
    "BL29": "Zhonglüshu|Zhonglvshu|UB29",
    "LR3": "LIV3|LV3|太沖",
    "SI3": "後谿",
    "KI13": "气穴|Qixue|KD13",
    "TE11": "清泠渊",
    "EX-B2": "華佗夾脊",
    "ST35": "du2 bi2",
    "TE3": "Zhongzhu 中渚|TE3 Zhongzhu",
}


@pytest.mark.parametrize(("code", "spellings"), SPELLINGS.items())
def test_spellings(code, spellings):
    assert {find(text).code for text in spellings.split("|")} == {code}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "穴",
        "L4",
        "P6",
        "CO4",
        "LI",
        "LI0",
        "LI21",
        "LI1.1",
        "LI4+",
        "LI4 Quchi",
        "Hegu 曲池",
        "Hegu2",
        "下志室",
    ],
)
def test_nothing_is_guessed(text):
    with pytest.raises(Refusal, match="not a point"):
        find(text)


def test_shared_names_list_their_candidates():
    for name in ("Erjian", "Futu", "Juliao", "Wangu", "Zhongzhu", "Zhongdu", "Yinjiao", "Zigong", "Heliao"):
        assert len(lookup(name)) == 2
    with pytest.raises(Refusal, match="KI15 Zhongzhu 中注, TE3 Zhongzhu 中渚"):
        find("Zhongzhu")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("EX-UE9.2_L", (["EX-UE9"], "L", 2)),
        ("右侧八邪4", (["EX-UE9"], "R", 4)),
        ("Hegu (left)", (["LI4"], "L", None)),
        ("R-LI4", (["LI4"], "R", None)),
        ("LR3L", (["LR3"], "L", None)),
        ("EX-UE11", (["EX-UE11"], "", None)),
    ],
)
def test_sides_and_sites(text, expected):
    reading = read(text)
    assert (codes(reading.candidates), reading.side, reading.site) == expected


@pytest.mark.parametrize("text", ["GV14_L", "EX-UE9.5", "EX-UE1.1", "LI4.1", "EX-HN12_R", "L 4"])
def test_a_side_or_site_that_the_point_lacks_is_not_read(text):
    assert not read(text).candidates


@pytest.mark.parametrize("name", ["L5", "cleft", "upright", "ear", "heel", "LR3"])
def test_letters_of_a_word_are_not_a_side(name):
    assert split_side(name) == (name, "")


def test_search_ranks_exact_hits_first():
    assert codes(search("li1", 3)) == ["LI1", "LI10", "LI11"]
    assert codes(search("sj", 2)) == ["TE1", "TE2"]
    assert codes(search("hegu")) == ["LI4"]
    assert codes(search("三里")) == ["LI10", "ST36"]
    assert codes(search("肺經")) == codes(search("lung")) == [f"LU{number}" for number in range(1, 12)]
    assert search(" ") == []


@given(st.text())
def test_search_takes_any_text_and_repeats_no_point(text):
    hits = search(text, 5)
    assert len(set(hits)) == len(hits) <= 5


def test_spans():
    (forearm,) = (span for span in spans() if span.region == "forearm")
    assert forearm.label("en") == "Forearm: cubital crease to wrist crease, 12 cun"
    assert forearm.label("zh-hans") == "前臂：肘横纹至腕横纹，12 寸"
    assert len({span.label("zh") for span in spans()}) == len(spans()) == 23
    assert [span.standards for span in spans() if span.region == "knee"] == [("GB/T 12346-2021",)]
