import pytest

from acumark.errors import Refusal
from acumark.schemes import describe, from_dict, from_names, match

EAR = ["神门", "交感", "内分泌", "耳尖"]


@pytest.mark.parametrize(
    ("names", "text", "expected"),
    [
        (["a", "A"], "A", "A"),
        (["Wrist"], " ＷＲＩＳＴ ", "Wrist"),
        (["LI4", "TE3"], "合谷", "LI4"),
        (["Hegu", "Quchi"], "LI4", "Hegu"),
        (["SJ5", "own", "other"], "TE5", "SJ5"),
        (["LI4", "TE3"], "Zhongzhu", "TE3"),
        (["LI4_L", "LI4_R"], "左合谷", "LI4_L"),
        (["LI4_L", "LI4_R"], "hegu left", "LI4_L"),
        (["LI4_L", "LI4_R"], "LI4-r", "LI4_R"),
        (["LI4_L", "LI4"], "Hegu", "LI4"),
        (["EX-UE9.1_L", "EX-UE9.2_L"], "Baxie 2 left", "EX-UE9.2_L"),
        (["合谷", "神门"], "HT7", "神门"),
        (["HT7", "神门"], "神门", "神门"),
        (["HT7", "神门"], "he 7", "HT7"),
        (EAR, "神門", "神门"),
    ],
)
def test_match(names, text, expected):
    assert match(from_names(names), text) == expected


@pytest.mark.parametrize(
    ("names", "text", "message"),
    [
        (["ab", "AB"], "Ab", "any of .*ab, AB"),
        (["TE3", "KI15"], "Zhongzhu", "any of .*TE3, KI15"),
        (["TE3", "KI15_L", "KI15_R"], "Zhongzhu", "any of"),
        (["LI4_L", "LI4_R"], "LI4", "any of .*LI4_L, LI4_R"),
        (["HT7", "神门"], "Shenmen", "any of"),
        (["LI4_L"], "LI4_R", "another side"),
        (["LI4"], "LI4_R", "another side"),
        (["LI4"], "足三里", "ST36 Zusanli 足三里, which is not in the scheme"),
        (["LI4"], "L4", "not a point of the scheme. It has: LI4"),
        (["Zhongzhu", "Hegu"], "TE3", "may be a different point"),
        (EAR, "HT7", "神门 may be a different point"),
        (["神门"], "HT7", "may be a different point"),
        (["LI4", "神门"], "HT7", "may be a different point"),
        (["灵骨", "大白", "通天"], "BL7", "may be a different point"),
    ],
)
def test_match_refuses_with_the_cause(names, text, message):
    with pytest.raises(Refusal, match=message):
        match(from_names(names), text)


def test_an_ear_point_borrows_nothing_from_the_wrist():
    view = describe(from_names(EAR), "zh")[0]
    assert (view.name, view.label, view.meridian, view.hint) == ("神门", "", "", "")


def test_hints_fall_back_to_the_other_language_and_then_to_the_built_in_one():
    both = {"name": "TE5", "hint": {"en": "Here", "zh": "这里"}}
    scheme = from_dict({"points": [both, {"name": "TE3", "hint": "Only English"}, "LI4_R"]})
    first, second, third = describe(scheme, "zh-hans")
    assert (first.hint, second.hint, second.hint_reviewed) == ("这里", "Only English", True)
    assert (third.label, third.meridian, third.side, third.hint_reviewed) == ("Hegu 合谷", "LI", "R", False)
    assert "第2掌骨" in third.hint
    assert "second metacarpal" in describe(scheme, "en")[2].hint
