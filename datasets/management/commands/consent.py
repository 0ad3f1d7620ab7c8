from datetime import datetime
from typing import Annotated, Any

from django.utils.translation import gettext as _
from typer import Argument, BadParameter, Option

from datasets.api.subjects import SubjectSerializer
from projects import consent
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project


class Command(AcumarkCommand):
    help = "List subjects with their consent, or record it. `import` reads it from a table."

    def handle(
        self,
        project: ProjectSlug,
        subjects: Annotated[list[str] | None, Argument(help="Their codes. Default: list everyone.")] = None,
        state: Annotated[consent.State | None, Option("--set", help="Record this.")] = None,
        scope: Annotated[consent.Scope | None, Option(help="What the consent allows.")] = None,
        date: Annotated[datetime | None, Option(formats=["%Y-%m-%d"], help="When they said so.")] = None,
        note: Annotated[str | None, Option(help="Such as the number of the form.")] = None,
        as_json: AsJson = False,
    ) -> None:
        given = (state and str(state), scope and str(scope), date and date.date(), note)
        values = {name: value for name, value in zip(consent.FIELDS, given, strict=True) if value is not None}
        if values and not subjects:
            raise BadParameter("name the subjects whose consent it is")
        if scope and state != consent.State.GIVEN:
            raise BadParameter("a scope goes with --set given", param_hint="--scope")
        found = find_project(project)
        everyone = found.subjects.filter(withdrawal=None)
        ids = [consent.find(found, code).pk for code in subjects or ()]
        if values:
            consent.record_consent(found, [(pk, values) for pk in ids])
        shown = consent.with_image_counts(everyone.filter(pk__in=ids) if ids else everyone).order_by("code")
        rows, counts = SubjectSerializer(shown, many=True).data, consent.tally(everyone)
        total = _(
            "May be shared: {shared}. In-house only: {internal}. Refused: {refused}. Not recorded: {unknown}."
        )
        self.finish({"subjects": rows, "counts": counts}, *map(_line, rows), total.format(**counts))


def _line(row: dict[str, Any]) -> str:
    return "  ".join(filter(None, (row[name] for name in ("code", *consent.FIELDS))))
