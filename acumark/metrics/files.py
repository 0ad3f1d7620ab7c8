"""Reading predictions from a points table or a COCO file, into the columns of a scheme."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from acumark.errors import Refusal
from acumark.formats import fields, segmentation, sides, table
from acumark.formats.document import Document
from acumark.formats.model import Reading, Record
from acumark.formats.naming import Choices, Meaning, Namer, by_position
from acumark.i18n import gettext as _
from acumark.metrics import positions, segments
from acumark.points import Array, placed
from acumark.ratings import Index
from acumark.regions import Outline
from acumark.schemes import Scheme

FARTHEST = 1e6
"""In pixels. A place outside the image is scored like any other, but beyond this it is no coordinate."""
UNKNOWN = -1

_ID = re.compile(r"(0|[1-9][0-9]{0,8})(\.0)?")


@dataclass(slots=True)
class Guess:
    """Points that a file gives together. Those that it leaves out or marks as absent are not listed."""

    image: str | int
    """A name, or an id of the COCO export."""
    columns: Index
    xy: Array
    rows: Index
    """Each point's row in the table, or its entry's number in the COCO list."""
    row: int
    target: str = ""
    side: str = ""
    model: str = ""
    score: float = 1.0
    size: tuple[int, int] = (0, 0)
    """The image's, if the file declares it."""
    region: str = ""
    parts: Sequence[Outline] = ()
    """A guess at a region has these, and no points."""
    xyz: Array | None = None
    """The file's own positions, with NaN where it gives none. Where it gives nothing else, `xy` is NaN."""

    def keep(self, wanted: np.ndarray) -> None:
        self.columns, self.xy, self.rows = self.columns[wanted], self.xy[wanted], self.rows[wanted]
        self.xyz = None if self.xyz is None else self.xyz[wanted]


@dataclass
class Submission:
    reading: Reading
    """Holds the file's name and the skips."""
    guesses: list[Guess] = field(default_factory=list)
    is_coco: bool = False
    """Each guess is a detection of its own. In a table, those about one target belong together."""
    credited: str = ""
    """The model that a pre-labelled export names as its maker."""
    known_points: bool = False
    in_3d: bool = False
    """Whether positions are read. With no depth to score them by, they are any other column."""


def read(document: Document, scheme: Scheme, in_3d: bool = False) -> Submission:
    if not document.data.strip():
        raise Refusal(_("The file is empty."))
    namer, content = Namer(scheme, Choices()), document.json
    submission = Submission(Reading(document.name, folders=table.FOLDERS), is_coco=content is not None)
    submission.in_3d = in_3d
    try:
        if isinstance(content, list) or (isinstance(content, dict) and "annotations" in content):
            _read_coco(content, namer, submission)
        elif content is None and table.recognises(document):
            _read_tables(document, namer, submission)
        else:
            raise Refusal(_("This is neither a points table nor a COCO results file."))
    except fields.MALFORMED as error:
        raise Refusal(fields.cause_of(error)) from error
    return submission


def _read_tables(document: Document, namer: Namer, submission: Submission) -> None:
    def is_paired(group: Sequence[Record]) -> bool:
        meanings = (namer.meaning(name) for record in group for name in record.names)
        return any(each.state == "pair" and not each.by_position for each in meanings)

    layouts: dict[tuple[str, ...], Index] = {}
    for sheet, file in table.named_sheets(document.text or document.data, document.name):
        own = positions.Table()
        reading = table.read_sheet(own.take_from(sheet, file) if submission.in_3d else sheet, file)
        submission.reading.skips += own.skips + reading.skips
        for record in (
            sides.onto_points(reading.records, is_paired) if reading.sided_rows else reading.records
        ):
            if (names := tuple(record.names)) not in layouts:
                layouts[names] = _columns(namer, names)
            columns = layouts[names]
            if (columns == UNKNOWN).any():
                columns = _with_pairs(record, columns.copy(), namer, submission.reading)
            submission.known_points |= bool((columns != UNKNOWN).any())
            guess = Guess(record.image, columns, record.points[:, :2], np.array(record.rows), record.rows[0])
            guess.target, guess.side, guess.model = record.target, record.side, record.model
            if own.positions:
                guess.xy, guess.xyz = own.of(list(record.rows), guess.xy)
            given = placed(record.points) & (columns != UNKNOWN)
            if record.confidence is not None and not np.isnan(record.confidence[given]).all():
                guess.score = float(np.nanmean(record.confidence[given]))
            _add(guess, given, namer.scheme, submission)


def _columns(namer: Namer, names: Sequence[str]) -> Index:
    meanings = map(namer.meaning, names)
    return np.array([namer.scheme.index[m.points[0]] if len(m.points) == 1 else UNKNOWN for m in meanings])


def _with_pairs(record: Record, columns: Index, namer: Namer, reading: Reading) -> Index:
    """Settle the names that stand for two points, where their places can, and skip what is left."""
    for name in dict.fromkeys(record.names[at] for at in np.flatnonzero(columns == UNKNOWN).tolist()):
        meaning = namer.meaning(name)
        places = [at for at, own in enumerate(record.names) if own == name and placed(record.points[at])]
        if meaning.by_position and len(places) == 2:
            in_order = places if by_position(record.points[places, :2]) else places[::-1]
            columns[in_order] = [namer.scheme.index[point] for point in meaning.points]
        else:
            for at in places:
                reading.skip(_why_unknown(name, meaning), record.rows[at])
    return columns


def _why_unknown(name: str, meaning: Meaning) -> str:
    message = _("“{name}” has no side. It could be {points}.")
    return meaning.cause or message.format(name=name, points=" / ".join(meaning.points))


def _add(guess: Guess, given: np.ndarray, scheme: Scheme, submission: Submission) -> None:
    usable = given & (np.abs(guess.xy) <= FARTHEST).all(axis=1)
    if guess.xyz is not None:
        usable |= given & np.isnan(guess.xy).all(axis=1) & ~np.isnan(guess.xyz[:, 0])
    for at in np.flatnonzero(given & ~usable):
        message = _("The point {name} has no usable place ({x:g}, {y:g}), and counts as missing.")
        name, (x, y) = scheme.names[guess.columns[at]], guess.xy[at]
        submission.reading.skip(message.format(name=name, x=x, y=y), int(guess.rows[at]))
    if not usable.all():
        guess.keep(usable)
    submission.guesses.append(guess)


def _read_coco(content: Any, namer: Namer, submission: Submission) -> None:
    """A results list, or a dataset file, whose own images and categories then say what the numbers mean."""
    head, entries = ({}, content) if isinstance(content, list) else (content, content["annotations"])
    if not isinstance(entries, list):
        raise TypeError
    submission.credited = fields.name((head.get("info") or {}).get("model_labelled_by"))
    images = {fields.name(image["id"]): image for image in head.get("images") or []}
    layouts = {
        fields.name(category.get("id")): _category(category["keypoints"], namer, submission.reading)
        for category in head.get("categories") or []
        if category.get("keypoints")
    }
    # pycocotools passes over other categories. A file that has only another one is still meant for ours.
    is_mixed = not layouts and any(
        isinstance(each, dict) and each.get("category_id") == 1 for each in entries
    )
    usual = next(iter(layouts.values())) if len(layouts) == 1 else np.arange(len(namer.scheme.names))
    regions = segments.categories(head.get("categories") or [], namer) if namer.scheme.regions else {}
    for number, entry in enumerate(entries, 1):
        with fields.entry(submission.reading, row=number):
            category = fields.name(entry.get("category_id", 1))
            if regions and entry.get("segmentation") and (category in regions or not entry.get("keypoints")):
                submission.guesses.append(
                    _segment(entry, number, segments.region_of(category, regions), images)
                )
                submission.known_points = True
                continue
            if is_mixed and category not in ("1", "1.0"):
                raise Refusal(_("The release has no category {id}.").format(id=category))
            read_entry = _detection_in_3d if submission.in_3d and entry.get("keypoints_3d") else _detection
            guess, given = read_entry(entry, number, layouts.get(category, usual), images)
            submission.known_points |= bool((guess.columns != UNKNOWN).any())
            _add(guess, given, namer.scheme, submission)


def _category(written: Sequence[object], namer: Namer, reading: Reading) -> Index:
    names = [fields.point_name(name) for name in written]
    columns, seen = _columns(namer, names), set()
    for at, name in enumerate(names):
        if columns[at] == UNKNOWN:
            reading.skip(_why_unknown(name, namer.meaning(name)))
        elif columns[at] in seen:
            reading.skip(_("The point {name} is given twice.").format(name=name))
            columns[at] = UNKNOWN
        seen.add(columns[at])
    return columns


def _detection(
    entry: dict[str, Any], number: int, columns: Index, images: dict[str, Any]
) -> tuple[Guess, np.ndarray]:
    values = np.array(entry["keypoints"], float).ravel()
    if len(values) != 3 * len(columns):
        message = _(
            "“keypoints” holds {count} numbers, where {points} points need {expected}. "
            "For only some of the points, send a points table, which names them."
        )
        raise Refusal(message.format(count=len(values), points=len(columns), expected=3 * len(columns)))
    points = values.reshape(-1, 3)
    guess = _guess(entry, number, columns, points[:, :2], images)
    # The third number is a flag or a confidence, which COCO's scoring does not read.
    given = ((points[:, :2] != 0).any(axis=1) | (points[:, 2] >= 1)) & (columns != UNKNOWN)
    if entry.get("score") is None and entry.get("keypoint_scores") and given.any():
        guess.score = fields.number(float(np.array(entry["keypoint_scores"], float)[given].mean()))
    return guess, given


def _detection_in_3d(
    entry: dict[str, Any], number: int, columns: Index, images: dict[str, Any]
) -> tuple[Guess, np.ndarray]:
    flat = entry.get("keypoints") or [0] * 3 * len(columns)
    guess, given = _detection({**entry, "keypoints": flat}, number, columns, images)
    guess.xyz = positions.from_coco(entry["keypoints_3d"], len(columns))
    guess.xy[~given] = np.nan
    return guess, given | (~np.isnan(guess.xyz[:, 0]) & (columns != UNKNOWN))


def _segment(entry: dict[str, Any], number: int, region: str, images: dict[str, Any]) -> Guess:
    guess = _guess(entry, number, np.empty(0, np.intp), np.empty((0, 2)), images)
    guess.parts, size = segmentation.read(entry["segmentation"])
    guess.region, guess.size = region, size if any(size) else guess.size
    return guess


def _guess(entry: dict[str, Any], number: int, columns: Index, xy: Array, images: dict[str, Any]) -> Guess:
    guess = Guess(_image(entry, images), columns, xy, np.full(len(columns), number), number)
    guess.target, guess.model = fields.name(entry.get("target")), fields.name(entry.get("model"))
    if described := images.get(fields.name(entry.get("image_id"))):
        guess.size = fields.size(described.get("width"), described.get("height"))
    if entry.get("score") is not None:
        guess.score = fields.number(entry["score"])
    return guess


def _image(entry: dict[str, Any], images: dict[str, Any]) -> str | int:
    if entry.get("file_name"):
        return fields.path(entry["file_name"])
    key = fields.path(entry["image_id"])
    if not images:
        return int(float(key)) if _ID.fullmatch(key) else key
    if key not in images:
        raise Refusal(_("The file lists no image with the id {id}.").format(id=fields.shown(key)))
    return fields.path(images[key].get("file_name"))
