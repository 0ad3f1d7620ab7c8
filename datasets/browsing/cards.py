"""One page of the image browser. Its cost does not grow with the project: it uses no offsets."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from acumark.points import from_bytes, placed
from annotate import predictions
from annotate.models import Annotation, Consensus, Prediction
from annotate.regions import drawing
from annotate.views.overlay import RATER_COLOURS
from datasets.browsing.search import Search
from projects.access import Viewer
from projects.models import Image, Target

PAGE = 100
MARKS = ("target", "points", "regions")
END = 10**17
"""Past every id: the page before it is the last."""


@dataclass
class Card:
    """Numbers are text already: the template would take longer to format them than all the rest."""

    id: str
    name: str
    size: str
    subject: str
    excluded: bool
    attributes: dict[str, str]
    is_clean_twin: bool
    raters: int = 0
    """Of its least annotated target."""
    layers: list[tuple[str, str]] = field(default_factory=list)
    """A style and an SVG path for each set of points."""


@dataclass(frozen=True)
class Page:
    cards: list[Card]
    before: str | None
    after: str | None
    count: int
    """Of all that match, up to one more than `search.COUNTED`."""


def page(viewer: Viewer, search: Search, after: int = 0, before: int | None = None) -> Page:
    """The images that follow one id, or that come just before another."""
    found, count = search.ids_from(after if before is None else before, backwards=before is not None)
    if before is None:
        shown, has_earlier, has_later = found[:PAGE], after > 0, len(found) > PAGE
    else:
        shown, has_earlier, has_later = found[:PAGE][::-1], len(found) > PAGE, before < END
    if not shown and (after or before is not None):  # a bulk action has emptied this page
        return page(viewer, search)
    return Page(
        _cards(viewer, shown),
        str(shown[0]) if has_earlier else None,
        str(shown[-1]) if has_later else None,
        count,
    )


def _cards(viewer: Viewer, ids: Sequence[int]) -> list[Card]:
    rows, needed = Image.objects.filter(pk__in=ids).order_by("pk"), viewer.project.raters
    cards = {
        pk: Card(str(pk), name, f"{width} {height}", subject or "", excluded, attributes, bool(twin), needed)
        for pk, name, width, height, subject, excluded, attributes, twin in rows.values_list(
            "pk", "name", "width", "height", "subject__code", "excluded", "attributes", "as_clean"
        )
    }
    targets = list(Target.objects.filter(image__in=ids).values_list("pk", "image", "rater_count"))
    layers = _layers(viewer, [pk for pk, _image, _raters in targets])
    for pk, image, raters in targets:
        cards[image].raters = min(cards[image].raters, raters)
        cards[image].layers += layers.get(pk, [])
    return list(cards.values())


def _layers(viewer: Viewer, targets: Sequence[int]) -> dict[int, list[tuple[str, str]]]:
    """For each target its consensus, else its raters' first rounds, else the proposal that experts get."""
    layers: dict[int, list[tuple[str, str]]] = defaultdict(list)

    def rows(model: Any, *more: str, **lookup: object) -> Any:
        bare = [pk for pk in targets if pk not in layers]
        return viewer.visible(model).filter(target__in=bare, **lookup).values_list(*MARKS, *more)

    for target, *marks in rows(Consensus):
        layers[target] += _paths("consensus", *marks)
    for target, *marks, rater in rows(Annotation, "rater", current=True, round=1):
        layers[target] += _paths(f"rater-{rater % RATER_COLOURS}", *marks)
    proposals = rows(Prediction) & predictions.shown(viewer.project).values_list(*MARKS)
    for target, marks in {target: marks for target, *marks in reversed(list(proposals))}.items():
        layers[target] += _paths("prediction", *marks)
    return layers


def _paths(style: str, points: bytes, regions: dict[str, Any] | None) -> list[tuple[str, str]]:
    outlines = [(f"{style} region", drawing.thumbnail(regions))] if regions else []
    return [*outlines, (style, _dots(points))]


def _dots(data: bytes) -> str:
    """Lines of no length, which round caps draw as dots."""
    points = from_bytes(data)
    xy = points[placed(points), :2]
    return "M%d %dh0" * len(xy) % tuple(xy.round().ravel().tolist())
