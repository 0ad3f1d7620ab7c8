"""Reading the log, newest first. A page costs the same however long the log is: nothing is counted or skipped."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime, time
from typing import Any

from django.apps import apps
from django.db.models import F, Q, QuerySet, Value
from django.db.models.functions import Concat

from acumark.formats.table import csv_text
from projects.access import Viewer
from projects.audit.actions import FROM_OWN_ROWS, LABELS, Kind
from projects.models import AuditEntry, Image, Project

PAGE = 50
COLUMNS = ("time", "project", "who", "via", "token", "address", "action", "subject", "image", "details")


@dataclass(frozen=True)
class Query:
    project: Project | None = None
    """None for the whole server."""
    viewer: Viewer | None = None
    """None for an administrator's page of the whole server, and for the command line."""
    kind: str = ""
    who: str = ""
    subject: int | None = None
    image: int | None = None
    since: date | None = None
    until: date | None = None
    before: int = 0
    """Where the last page ended."""


@dataclass(frozen=True)
class Line:
    time: datetime
    project: str | None
    who: str
    action: str
    details: dict[str, Any]
    via: str = ""
    token: int | None = None
    address: str = ""
    subject: int | None = None
    image: int | None = None

    @property
    def label(self) -> str:
        return str(LABELS.get(self.action, self.action))

    @property
    def particulars(self) -> str:
        return ", ".join(f"{name}: {_plain(value)}" for name, value in sorted(self.details.items()))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"time": self.time.isoformat(), "label": self.label}


def page(query: Query, size: int = PAGE) -> tuple[list[Line], int | None]:
    """The lines, and the `before` of the next page if there is one."""
    if query.kind in FROM_OWN_ROWS and not query.project:
        return [], None
    read = {Kind.SUBMIT.value: _annotations, Kind.TASK.value: _tasks}.get(query.kind, _entries)
    found = read(query, size + 1)
    return [line for _place, line in found[:size]], found[size - 1][0] if len(found) > size else None


def everything(query: Query) -> Iterator[list[Line]]:
    while True:
        lines, before = page(query, 1000)
        yield lines
        if before is None:
            return
        query = replace(query, before=before)


def csv_chunks(query: Query) -> Iterator[str]:
    yield csv_text([COLUMNS])
    for lines in everything(query):
        rows = (vars(line) | {"time": line.time.isoformat(), "details": line.particulars} for line in lines)
        yield csv_text([row[name] for name in COLUMNS] for row in rows)


def _plain(value: object) -> str:
    return " ".join(map(str, value)) if isinstance(value, list) else str(value)


def _entries(query: Query, count: int) -> list[tuple[int, Line]]:
    rows = query.viewer.visible(AuditEntry) if query.viewer else AuditEntry.objects.all()
    asked = {"project": query.project, "kind": query.kind, "who": query.who, "pk__lt": query.before}
    rows = rows.filter(_days_as_ids(query), **{name: value for name, value in asked.items() if value})
    if query.subject or query.image:
        rows = rows.filter(pk__in=_about(query))
    slugs = dict(Project.objects.values_list("pk", "slug"))
    fields = ("via", "token", "address", "subject", "image")
    return [
        (pk, Line(at, slugs.get(project), *rest))
        for pk, at, project, *rest in rows.order_by("-pk").values_list(
            "pk", "time", "project", "who", "action", "details", *fields
        )[:count]
    ]


def _about(query: Query) -> QuerySet[Any]:
    """A union, so that each part takes its own index."""
    ids = AuditEntry.objects.values("pk")
    of_images = ids.filter(image__in=[query.image] if query.image else _images(query))
    if query.image:
        return of_images
    own = ids.filter(subject=query.subject)
    return of_images.union(own, ids.filter(image__in=own.filter(action="withdraw.image").values("image")))


def _images(query: Query) -> QuerySet[Any]:
    return Image.objects.filter(**{"pk": query.image} if query.image else {"subject": query.subject}).values(
        "pk"
    )


def _days(query: Query, field: str) -> Q:
    days = {f"{field}__gte": (query.since, time.min), f"{field}__lte": (query.until, time.max)}
    return Q(**{name: datetime.combine(day, end, UTC) for name, (day, end) in days.items() if day})


def _days_as_ids(query: Query) -> Q:
    """Ids rise with the time, and every index ends in the id."""
    if not (query.since or query.until):
        return Q()
    within = AuditEntry.objects.filter(_days(query, "time")).values_list("pk", flat=True)
    return Q(pk__range=(within.order_by("time").first() or 0, within.order_by("-time").first() or 0))


def _work(query: Query, model: str, time_field: str) -> QuerySet[Any]:
    """The images and rounds show where the viewer may see the points. Elsewhere they would betray repeats."""
    raters = apps.get_model("annotate.Rater").objects.filter(project=query.project)
    raters = raters.filter(name=query.who) if query.who else raters
    viewer, rows = query.viewer, apps.get_model(model).objects.filter(_days(query, time_field))
    is_seen = viewer.has_seen("target") if viewer and not viewer.sees_all_marks() else Value(True)
    rows, ids = rows.annotate(is_seen=is_seen), list(raters.values_list("pk", flat=True))
    if query.subject or query.image:
        return rows.filter(
            target__image__in=_images(query), target__project=query.project, is_seen=True
        ).filter(rater__in=ids)
    if model == "annotate.Task":
        return rows.filter(rater__in=ids)
    # Through the raters' index, the database would sort all their rows for one page.
    return rows.alias(by=F("rater_id") + 0).filter(by__in=ids)


def _annotations(query: Query, count: int) -> list[tuple[int, Line]]:
    rows = _work(query, "annotate.Annotation", "created")
    rows = rows.filter(pk__lt=query.before) if query.before else rows
    ids = list(rows.order_by("-pk").values_list("pk", flat=True)[:count])
    chosen = rows.filter(pk__in=ids).annotate(place=F("pk"), at=F("created"), action=Value("annotation"))
    return [(row["place"], _work_line(query, row)) for row in _work_values(chosen.order_by("-pk"), "place")]


def _tasks(query: Query, count: int) -> list[tuple[int, Line]]:
    """Few are open or skipped, and their ids are random, so here `before` counts lines."""
    rows = (
        _work(query, "annotate.Task", "since").filter(state__in=["open", "skipped"]).order_by("-since", "pk")
    )
    rows = _work_values(rows.annotate(at=F("since"), action=Concat(Value("task."), "state")))
    found = rows[query.before : query.before + count]
    return [(place, _work_line(query, row)) for place, row in enumerate(found, query.before + 1)]


def _work_values(rows: QuerySet[Any], *more: str) -> QuerySet[Any]:
    return rows.values("at", "action", "rater__name", "is_seen", "target__image", "round", "revision", *more)


def _work_line(query: Query, row: dict[str, Any]) -> Line:
    line = Line(
        row["at"], query.project.slug if query.project else None, row["rater__name"], row["action"], {}
    )
    if not row["is_seen"]:
        return line
    return replace(line, image=row["target__image"], details={key: row[key] for key in ("round", "revision")})
