"""Looking for damage: in the database, in releases and in stored files. People may work meanwhile."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from django.apps import apps
from django.db import DatabaseError, connection
from django.db.models import Count, Exists, F, Max, OuterRef, Q
from django.utils.translation import gettext as _

from annotate.models import Annotation
from datasets import freezing
from datasets.backups import contents, stored, tables
from datasets.backups.archive import Damaged
from datasets.backups.stored import Inventory, Reference
from datasets.backups.working import in_parallel, plain_failures, snapshot
from datasets.models import Release
from projects.jobs.progress import Progress
from projects.models import Project, Target
from projects.serving.schema import first_cause


@dataclass(frozen=True)
class Fault:
    kind: str
    """`database`, `counter`, `release`, `file` or `backup`."""
    what: str
    cause: str


def verify(progress: Progress) -> dict[str, Any]:
    faults: list[Fault] = []
    result: dict[str, Any] = {"files": 0, "releases": 0}
    wanted = Inventory()

    def take_stock(_progress: Progress) -> Iterator[Fault]:
        wanted.add(stored.references(apps, with_caches=True))
        result.update(files=len(wanted), releases=len(_checkable_releases()))
        return iter(())

    with plain_failures(_("The check did not finish.")):
        for check in (_page_faults, _link_faults, _counter_faults, release_faults, take_stock):
            _run(check, progress, faults)
        faults += _file_faults(wanted, progress)
    return result | _verdict(faults)


def verify_backup(file: Path, progress: Progress) -> dict[str, Any]:
    try:
        with (
            plain_failures(_("The check did not finish.")),
            contents.opened(file, progress) as (_reader, manifest),
        ):
            faults = [Fault("file", fault["file"], fault["cause"]) for fault in manifest.faults]
            return manifest.summary() | _verdict(faults)
    except Damaged as damage:
        return _verdict([Fault("backup", str(file), str(damage))])


def release_faults(progress: Progress) -> Iterator[Fault]:
    found = _checkable_releases()
    for release in progress.track(found, _("Checking releases"), len(found)):
        try:
            is_whole = freezing.recomputed_checksum(release) == release.checksum
        except (TypeError, ValueError):  # a value is not even of its type any more
            is_whole = False
        if not is_whole:
            what = _("{project}: release {version}").format(
                project=release.project.slug, version=release.version
            )
            yield Fault("release", what, _("Its content no longer gives its checksum."))


def _checkable_releases() -> list[Release]:
    """A revoked release has lost items on purpose. One of prescriptions is a stored file, and checked as that."""
    whole = Release.objects.filter(revoked=None, project__kind=Project.Kind.IMAGES).select_related("project")
    return list(whole.defer("facts", "sigmas").order_by("project", "version"))


def _verdict(faults: list[Fault]) -> dict[str, Any]:
    return {"ok": not faults, "faults": list(map(asdict, faults))}


def _run(check: Callable[[Progress], Iterator[Fault]], progress: Progress, faults: list[Fault]) -> None:
    """Where damage stops one check, the others still run."""
    try:
        with snapshot():
            for fault in check(progress):
                faults.append(fault)  # one by one, so that those before an error are kept
    except DatabaseError as error:
        if (fault := Fault("database", _("The database"), first_cause(error))) not in faults:
            faults.append(fault)


def _page_faults(progress: Progress) -> Iterator[Fault]:
    progress.begin(_("Checking the database"))
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA integrity_check")
            verdicts = iter(cursor.fetchone, None)  # one by one: bad damage ends the list with an error
            yield from (Fault("database", _("The database"), text) for (text,) in verdicts if text != "ok")
        else:  # PostgreSQL has no such check, but it reports the damage that it meets in reading
            for model in tables.models_of(apps):
                cursor.execute(
                    f"SELECT sum(length(t::text)) FROM {connection.ops.quote_name(model._meta.db_table)} t"
                )


def _link_faults(_progress: Progress) -> Iterator[Fault]:
    if not Project.objects.exists() and stored.has_files():  # a lost database is made anew in silence
        yield Fault(
            "database", _("The database"), _("It has no project, yet files are stored. Is it the right one?")
        )
    for model in tables.models_of(apps):
        if tables.highest_id(model) > tables.last_id(model):
            yield Fault("database", model._meta.label, _("Its next id is in use already."))
        for field in tables.columns_of(model).values():
            if not (field.is_relation and field.db_constraint):
                continue
            other = field.related_model._base_manager.filter(
                **{field.target_field.attname: OuterRef(field.attname)}
            )
            dangling = model._base_manager.filter(~Exists(other), **{f"{field.attname}__isnull": False})
            for pk, value in dangling.order_by().values_list("pk", field.attname):
                cause = _("Its {field}, number {value}, does not exist.").format(
                    field=field.name, value=value
                )
                yield Fault("database", f"{model._meta.label} {pk}", cause)


def _counter_faults(progress: Progress) -> Iterator[Fault]:
    progress.begin(_("Checking counts"))
    counted = Q(annotations__rater__excluded=False)
    targets = Target.objects.values("pk", "rater_count").annotate(
        raters=Count("annotations__rater", filter=counted, distinct=True)
    )
    for row in targets.exclude(rater_count=F("raters")):
        yield _about_target(row["pk"], _("It counts {rater_count} raters, but has {raters}.").format(**row))
    for pk in Target.objects.filter(merged__gt=F("changes")).values_list("pk", flat=True):
        cause = _("Its consensus is marked as newer than its annotations, so new work may not update it.")
        yield _about_target(pk, cause)
    rounds = Annotation.objects.values("target", "round", name=F("rater__name")).annotate(
        newest=Max("revision"),
        marked=Max("revision", filter=Q(current=True), default=0),
        count=Count("pk", filter=Q(current=True)),
    )
    for each in rounds.exclude(count=1, marked=F("newest")):
        cause = _(
            "In round {round}, only revision {newest} by “{name}” should be marked as current. "
            "The wrong points may be in use."
        )
        yield _about_target(each["target"], cause.format(**each))


def _about_target(pk: int, cause: str) -> Fault:
    names = Target.objects.filter(pk=pk).values_list("project__slug", "image__name", "label").first()
    what = _("{project}: {image}, target {label}")
    project, image, label = names or ("?", "?", pk)
    return Fault("counter", what.format(project=project, image=image, label=label), cause)


def _file_faults(wanted: Inventory, progress: Progress) -> list[Fault]:
    def examine(reference: Reference) -> tuple[Reference, str] | None:
        return (reference, cause) if (cause := stored.fault_of(reference)) else None

    progress.begin(_("Checking files"), len(wanted))
    if found := in_parallel(examine, wanted, progress):
        with snapshot():  # a job may have deleted a row and its file meanwhile
            wanted = Inventory(stored.references(apps, with_caches=True))
    return [
        Fault("file", stored.named(reference), cause)
        for reference, cause in found
        if reference.path in wanted
    ]
