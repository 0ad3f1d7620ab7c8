"""Proportional bone measurements. A cun belongs to one body segment and one direction."""

from dataclasses import dataclass
from functools import cache

from acumark.catalogue.table import is_chinese, rows

_STANDARDS = {"in_who_2008": "WHO 2008", "in_gbt_12346_2021": "GB/T 12346-2021"}
_CHINESE = {
    "head": "头部",
    "chest": "胸部",
    "abdomen": "腹部",
    "back": "背部",
    "arm": "上臂",
    "forearm": "前臂",
    "thigh": "大腿",
    "knee": "膝部",
    "leg": "小腿",
    "foot": "足部",
    "anterior hairline midpoint": "前发际中点",
    "posterior hairline midpoint": "后发际中点",
    "glabella": "眉间",
    "left corner of anterior hairline": "左额角发际",
    "right corner of anterior hairline": "右额角发际",
    "left mastoid process": "左乳突",
    "right mastoid process": "右乳突",
    "suprasternal notch": "胸骨上窝",
    "xiphisternal junction": "剑胸结合",
    "tip of xiphoid process": "剑突尖",
    "centre of umbilicus": "脐中",
    "upper border of pubic symphysis": "耻骨联合上缘",
    "left nipple": "左乳头",
    "right nipple": "右乳头",
    "medial border of left coracoid process": "左喙突内侧缘",
    "medial border of right coracoid process": "右喙突内侧缘",
    "medial border of left scapula": "左肩胛骨内侧缘",
    "medial border of right scapula": "右肩胛骨内侧缘",
    "anterior or posterior axillary fold": "腋前或腋后纹头",
    "cubital crease": "肘横纹",
    "wrist crease": "腕横纹",
    "base (upper edge) of patella": "髌底（髌骨上缘）",
    "base of patella": "髌底",
    "apex of patella": "髌尖",
    "apex of patella (level of popliteal crease)": "髌尖（平腘横纹）",
    "greater trochanter": "股骨大转子",
    "gluteal fold": "臀沟",
    "popliteal crease": "腘横纹",
    "prominence of medial malleolus": "内踝尖",
    "prominence of lateral malleolus": "外踝尖",
    "lower border of medial tibial condyle (SP9)": "胫骨内侧髁下缘（阴陵泉）",
    "sole": "足底",
}


@dataclass(frozen=True)
class Span:
    region: str
    start: str
    end: str
    cun: int
    direction: str
    """`longitudinal` or `transverse`."""
    standards: tuple[str, ...]
    """Those that give this span, or one equal to it."""

    def wording(self, language: str) -> tuple[str, str, str]:
        """Region, start and end in that language."""
        if is_chinese(language):
            return _CHINESE[self.region], _CHINESE[self.start], _CHINESE[self.end]
        return self.region.capitalize(), self.start, self.end

    def label(self, language: str) -> str:
        pattern = "{}：{}至{}，{} 寸" if is_chinese(language) else "{}: {} to {}, {} cun"
        return pattern.format(*self.wording(language), self.cun)


def spans() -> list[Span]:
    return list(_spans())


@cache
def _spans() -> tuple[Span, ...]:
    return tuple(
        Span(
            region=row["region"],
            start=row["from_landmark"],
            end=row["to_landmark"],
            cun=int(row["cun"]),
            direction=row["direction"],
            standards=tuple(name for column, name in _STANDARDS.items() if row[column] != "no"),
        )
        for row in rows("cun.csv")
    )
