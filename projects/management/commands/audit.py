import sys
from datetime import datetime
from typing import Annotated

from typer import Argument, BadParameter, Option

from projects import audit, consent
from projects.audit import reading
from projects.audit.actions import FROM_OWN_ROWS, Kind
from projects.management.base import AcumarkCommand, AsJson, find_project

DAY = ["%Y-%m-%d"]


class Command(AcumarkCommand):
    help = "Print who changed, viewed or exported what, newest first. Times are in UTC."

    def handle(
        self,
        project: Annotated[str, Argument(help="Default: the whole server.", show_default=False)] = "",
        kind: Annotated[Kind | None, Option(help="Default: all but submit and task.")] = None,
        who: Annotated[str, Option(help="An account's or a rater's name.")] = "",
        subject: Annotated[str, Option(help="A subject's code, also after their withdrawal.")] = "",
        since: Annotated[datetime | None, Option(formats=DAY, help="The first day.")] = None,
        until: Annotated[datetime | None, Option(formats=DAY, help="The last day.")] = None,
        limit: Annotated[int, Option(min=1, max=100_000, help="How many lines, unless --csv.")] = 50,
        as_csv: Annotated[bool, Option("--csv", help="Print every line, as a table.")] = False,
        as_json: AsJson = False,
    ) -> None:
        if not project and (subject or kind in FROM_OWN_ROWS):
            raise BadParameter("--subject, --kind submit and --kind task need a project")
        if as_csv and as_json:
            raise BadParameter("choose --csv or --json")
        found = find_project(project) if project else None
        query = reading.Query(
            project=found,
            kind=kind or "",
            who=who,
            subject=consent.number_of(found, subject) if found and subject else None,
            since=since.date() if since else None,
            until=until.date() if until else None,
        )
        if as_csv:
            audit.record("download.audit", found)
            sys.stdout.writelines(reading.csv_chunks(query))
            return
        lines, before = reading.page(query, limit)
        audit.record_once("view.audit", found)
        self.finish({"entries": [line.to_dict() for line in lines], "more": bool(before)}, *map(_text, lines))


def _text(line: reading.Line) -> str:
    about = [f"{name} #{pk}" for name, pk in (("subject", line.subject), ("image", line.image)) if pk]
    who = " ".join(filter(None, [line.who, line.via and f"({line.via})", line.address]))
    parts = [f"{line.time:%Y-%m-%d %H:%M:%S}", line.project, who, line.label, *about, line.particulars]
    return "  ".join(filter(None, parts))
