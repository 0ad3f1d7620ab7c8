from typing import Annotated, Any

from django.utils.translation import gettext as _
from typer import Argument, BadParameter, Option

from acumark.errors import Refusal
from projects.jobs import queueing
from projects.jobs.kinds import outcome
from projects.management.base import AcumarkCommand, AsJson, find_project, run_row
from projects.models import Job


class Command(AcumarkCommand):
    help = "List the newest jobs, cancel one, or try one again."

    def handle(
        self,
        project: Annotated[str, Argument(help="Default: all projects.", show_default=False)] = "",
        cancel: Annotated[int | None, Option(metavar="ID", help="Stop this one, waiting or running.")] = None,
        retry: Annotated[int | None, Option(metavar="ID", help="Run this one again, here and now.")] = None,
        state: Annotated[Job.State | None, Option(help="List only these.")] = None,
        limit: Annotated[int, Option(min=1, max=10_000)] = 20,
        as_json: AsJson = False,
    ) -> None:
        if cancel is not None and retry is not None:
            raise BadParameter("give --cancel or --retry")
        queueing.bury_the_silent()
        jobs = find_project(project).jobs.all() if project else Job.objects.all()
        jobs = jobs.select_related("project")
        if (pk := cancel if retry is None else retry) is None:
            listed = (jobs.filter(state=state) if state else jobs).defer("result")[:limit]
            rows = [_described(job) for job in listed]
            self.finish({"jobs": rows}, *map(_line, rows) if rows else [_("There are no jobs.")])
            return
        if (job := jobs.filter(pk=pk).first()) is None:
            raise Refusal(_("There is no job {id}.").format(id=pk))
        if retry is None:
            queueing.cancel(job)
        else:
            job = self._retry(job)
        row = _described(job)
        self.finish(row | {"result": job.result}, _line(row))

    def _retry(self, job: Job) -> Job:
        was_inline = job.inline
        queueing.retry(job, inline=True)
        try:
            return run_row(job)
        finally:  # so that the page can still try it again
            Job.objects.filter(pk=job.pk).update(inline=was_inline)


def _described(job: Job) -> dict[str, Any]:
    names = ("id", "kind", "state", "cancelling", "attempts", "step", "done", "total", "error")
    return {name: getattr(job, name) for name in names} | {
        "project": job.project.slug,
        "outcome": outcome(job),
        "created": job.created.isoformat(timespec="seconds"),
    }


def _line(row: dict[str, Any]) -> str:
    detail = row["error"] or row["outcome"]
    if row["state"] == Job.State.RUNNING:
        counted = f"{row['step']} {row['done']} / {row['total']}" if row["total"] else row["step"]
        detail = _("Stopping…") if row["cancelling"] else counted
    return "{id:>5}  {created}  {project}  {kind:<12}{state:<10} ".format_map(row) + detail
