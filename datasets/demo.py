"""The demo project: drawn hands, and simulated raters with planted disagreements and copies."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from django.utils.translation import gettext as _
from PIL import ImageEnhance

from acumark import schemes, synthetic
from acumark.formats.table import csv_text
from annotate.models import Rater
from annotate.raters import change_rater
from projects.actions import members
from projects.actions.projects import create_project
from projects.demo import SLUG, username
from projects.management.base import run_here
from projects.models import Project, Role, User

DESCRIPTION = (
    "A demo. The hands are drawn by a program and the raters are simulated: no photo, patient or expert is in it.\n"
    "演示数据。手部图像由程序绘制，标注者均为模拟，不含任何真实照片、患者或专家。"
)
LOCATORS = ("mean-shape", "sift")
"""Those that need no download."""
PEOPLE, FINISHED, SHOTS = 16, 11, 2
RATERS = {"simulated-A": 4.0, "simulated-B": 5.0, "simulated-C": 8.0}
"""How far each scatters, in pixels."""
VAGUE = {"LI4": 2.2, "TE3": 1.6}
"""Points with no crease or edge to go by scatter this many times more."""
SWAPPED = {(2, 0), (5, 1), (8, 0)}
"""The person and shot on which the last rater swaps two names."""

Row = tuple[object, ...]


def ensure_demo() -> None:
    if User.objects.filter(username=username(Role.MANAGER)).exists():
        return
    print(_("Drawing the demo's pictures..."), file=sys.stderr)
    Project.objects.filter(slug=SLUG).delete()  # what an interrupted first start left
    project = create_project(
        SLUG,
        "Hands 手部 (demo)",
        schemes.load("hand-indirect"),
        mm_per_px=synthetic.MM_PER_PX,
        description=DESCRIPTION,
    )
    with tempfile.TemporaryDirectory() as folder:
        _write_files(Path(folder))
        run_here(project, "import", paths=[folder])
    change_rater(Rater.objects.get(project=project, name="simulated-C"), group="trainees")
    for kind in ("dedup", "agreement", "consensus"):
        run_here(project, kind)
    run_here(project, "release", split="65/15/20")
    for locator in LOCATORS:
        run_here(project, "train", locator=locator)
        run_here(project, "evaluate", model=locator)
    run_here(project, "preannotate")
    for role in Role:  # the manager comes last, and marks the demo as complete
        user = User.objects.filter(username=username(role)).first() or User.objects.create_user(
            username(role)
        )
        members.add_member(project, user, role)


def _write_files(folder: Path) -> None:
    random = np.random.default_rng(0)
    subjects: list[Row] = [("image", "subject")]
    points: list[Row] = [("image", "rater", "round", "point", "x", "y")]
    for person in range(PEOPLE):
        subject = f"S{person + 1:02}"
        for shot in range(SHOTS):
            hand, name = synthetic.hand(person, shot), f"{subject}_{shot + 1}"
            pictures = {f"{name}.jpg": hand.image}
            if shot == 0 and person % 5 == 1:
                pictures[f"{name}_small.jpg"] = hand.image.resize((800, 600))
            if shot == 0 and person % 5 == 1 and person > 1:
                pictures[f"{name}_brighter.jpg"] = ImageEnhance.Brightness(hand.image).enhance(1.08)
            for file, picture in pictures.items():
                picture.save(folder / file, quality=90)
                subjects.append((file, subject))
            points += [(f"{name}.jpg", *row) for row in _simulate(hand, person, shot, random)]
    (folder / "subjects.csv").write_text(csv_text(subjects))
    (folder / "points.csv").write_text(csv_text(points))


def _simulate(
    hand: synthetic.DrawnHand, person: int, shot: int, random: np.random.Generator
) -> Iterator[Row]:
    raters = list(RATERS)[: len(RATERS) if person < FINISHED else (PEOPLE - person) % len(RATERS)]
    for rater in raters:
        truth = {name: np.array(place) for name, place in hand.points.items()}
        if rater == "simulated-C":
            truth["LI4"] += 0.2 * (truth["LI5"] - truth["LI4"])  # a school that puts it nearer the wrist
            if (person, shot) in SWAPPED:
                truth["TE2"], truth["LI2"] = truth["LI2"], truth["TE2"]
        # Part of a rater's error is their reading of the image, which a second round repeats.
        spread = {name: RATERS[rater] * VAGUE.get(name, 1) * 0.7 for name in truth}
        reading = {name: place + random.normal(0, spread[name], 2) for name, place in truth.items()}
        for round_ in (1, 2) if person % 3 == 0 and person < FINISHED else (1,):
            for name, place in reading.items():
                x, y = (
                    np.clip(place + random.normal(0, spread[name], 2), 0, hand.image.size).round(1).tolist()
                )
                yield rater, round_, name, x, y
