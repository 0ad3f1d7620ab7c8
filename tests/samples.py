"""A small valid file of each kind that an import reads, for fuzzing. All are about `a.jpg`."""

import base64
import io

import openpyxl

from tests import foreign, outlined
from tests.foreign import HAND, moved
from tests.mutations import unzipped, zipped
from tests.pictures import jpeg

POINTS = """image,subject,target,rater,round,point,x,y,visibility,side
a.jpg,S1,1,甲,1,LI4,20,30.5,2,left
a.jpg,S1,1,甲,2,TE3,50,60,1,left
a.jpg,S1,1,b,1,合谷,21,31,2,left
a.jpg,S1,1,b,1,TE5,,,0,left
"""
EUROPEAN = "Our points\n\nImage;Point;X (px);Y (px)\na.jpg;LI4;20,5;30\na.jpg;TE3;50;60,25\n"
PREDICTED = "image,model,point,x,y,confidence\na.jpg,m,LI4,20,30,0.9\na.jpg,m,TE3,50,60,0.5\n"
SUBJECTS = "image,subject,age,mm_per_px,consent,consent date,consent note\na.jpg,S1,30,0.25,given,2024-05-01,form 2\n"


def workbook(text):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for line in text.splitlines():
        book.active.append([float(cell) if cell[:1].isdigit() else cell for cell in line.split(",")])
    book.active.merge_cells("A2:A3")
    book.save(file)
    members = unzipped(file.getvalue())
    return zipped(
        {name: data for name, data in members.items() if "theme" not in name and "docProps" not in name}
    )


def documents():
    """By kind, its files by name."""
    both = HAND, moved(HAND, 100)
    embedded = base64.b64encode(jpeg(1, quality=5)).decode()
    predicted = [{"model_version": "m", "score": 0.5, "result": foreign.results(HAND)}]
    found = {kind: foreign.files(kind, *both) for kind in foreign.KINDS} | {
        "coco with more": {"c.json": foreign.coco(HAND, skeleton=[[1, 2]], score=0.5, rater="b", round=1)},
        "labelme with an image": {
            "a.json": foreign.labelme(HAND, shapes=[foreign.rectangle(5, 5, 90, 130)], imageData=embedded)
        },
        "label_studio with predictions": {"l.json": foreign.label_studio(HAND, predictions=predicted)},
        **outlined.documents(),
        "points": {"p.csv": POINTS},
        "points with decimal commas": {"p.csv": EUROPEAN},
        "predictions": {"p.csv": PREDICTED},
        "subjects": {"s.csv": SUBJECTS},
        "workbook": {"p.xlsx": workbook(POINTS)},
    }
    return {
        kind: {name: data.encode() if isinstance(data, str) else data for name, data in files.items()}
        for kind, files in found.items()
    }
