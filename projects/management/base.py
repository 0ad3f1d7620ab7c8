"""What Acumark's commands share: the home, exit statuses, progress and `--json`."""

import inspect
import json
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Annotated, Any, NoReturn

from django.db import InterfaceError, OperationalError
from django.utils import timezone
from django.utils.translation import gettext as _
from django_typer.management import TyperCommand
from typer import Argument, Option
from typer.main import get_command

from acumark.errors import Refusal, Skip
from projects import outages
from projects.audit import boundary
from projects.jobs import presence, queueing, runner
from projects.jobs.kinds import kind, outcome
from projects.jobs.progress import Progress
from projects.language import current_language
from projects.models import Job, Project
from projects.project_kinds import dispatch
from projects.serving.schema import migrate_if_needed

ProjectSlug = Annotated[str, Argument(help="The project's short name.", show_default=False)]
AsJson = Annotated[bool, Option("--json", help="Print one JSON document.")]

FAILED, WRONG_USAGE, PARTLY_SKIPPED = 1, 2, 3


class AcumarkCommand(TyperCommand):
    requires_system_checks = []
    suppressed_base_arguments = {
        "verbosity", "version", "settings", "pythonpath", "traceback", "no_color", "force_color", "skip_checks",
        "show_locals", "hide_locals",
    }  # fmt: skip
    as_json = False

    def execute(self, *args: Any, **options: Any) -> Any:
        self.as_json = options.get("as_json", False)
        # Like Ctrl-C, so that the job is marked as interrupted and the next need not wait for it.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            self.open_home()
            name, slug = type(self).__module__.rpartition(".")[2], options.get("project")
            with boundary.command(name, slug):
                project = Project.objects.filter(slug=slug).first() if slug else None
                if project and (stand_in := dispatch(project, f"command {name}")):
                    return stand_in(self, project, **self._taken_by(stand_in, options))
                return super().execute(*args, **options)
        except Refusal as refusal:
            self.fail(str(refusal))
        except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
            self.fail(_("A file could not be read or written: {detail}").format(detail=error))
        except outages.StorageUnavailable as error:
            self.fail(_("The file storage cannot be used: {detail}").format(detail=error))
        except (OperationalError, InterfaceError) as error:
            self.fail(_("The database cannot be used: {detail}").format(detail=error))
        except OSError as error:
            if outage := outages.behind(error):
                self.fail(outage.message)
            raise

    def _taken_by(self, stand_in: Callable[..., Any], options: dict[str, Any]) -> dict[str, Any]:
        """An option that the stand-in does not take must not be passed over in silence."""
        taken = inspect.signature(stand_in).parameters.keys() - {"project"}
        for option in get_command(self.typer_app).params:
            is_set = options.get(str(option.name)) and options[str(option.name)] != option.default
            if is_set and option.name not in {*taken, "project", "as_json"}:
                raise Refusal(_("{option} is only for projects of images.").format(option=option.opts[0]))
        return {name: options[name] for name in taken if name in options}

    def open_home(self) -> None:
        migrate_if_needed()

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> Any:
        # django-typer would print the whole help on standard output, and leave with status 1.
        if getattr(error, "exit_code", None) == WRONG_USAGE and hasattr(error, "show"):
            error.show()
            sys.exit(WRONG_USAGE)
        return super().__exit__(kind, error, traceback)

    def fail(self, cause: str) -> NoReturn:
        print(_("Error: {cause}").format(cause=cause), file=sys.stderr)
        if self.as_json:
            print(json.dumps({"error": cause}))
        sys.exit(FAILED)

    def finish(self, result: dict[str, Any], *lines: str) -> None:
        """Print the result, and leave with status 3 if some input was skipped."""
        for skip in result.get("skipped", []):
            print(_("Skipped {skip}").format(skip=Skip(**skip)), file=sys.stderr)
        print(json.dumps(result, indent=1) if self.as_json else "\n".join(lines))
        if result.get("skipped"):
            sys.exit(PARTLY_SKIPPED)

    def do(self, slug: str, job_kind: str, **params: object) -> None:
        job = run_here(find_project(slug), job_kind, **params)
        self.finish(job.result or {}, outcome(job))


def find_project(slug: str) -> Project:
    if project := Project.objects.filter(slug=slug).first():
        return project
    known = ", ".join(Project.objects.order_by("slug").values_list("slug", flat=True)[:20]) or "-"
    raise Refusal(_("There is no project “{slug}”. Projects here: {known}").format(slug=slug, known=known))


def run_here(project: Project, job_kind: str, **params: object) -> Job:
    """Run a job in this process, so that no server is needed. It shows on the Jobs page like any other."""
    own = {"inline": True, "runner": presence.me(), "language": current_language()}
    return run_row(project.jobs.create(kind=job_kind, params=params, **own))


def run_row(row: Job) -> Job:
    progress, waiting = Progress(row.pk), Job.objects.filter(pk=row.pk, state=Job.State.QUEUED)
    with _showing(str(kind(row.kind).label), progress):
        queueing.bury_the_silent()
        while (job := runner.claim(row.pk)) is None:
            if not waiting.update(heartbeat=timezone.now()):
                raise Refusal(queueing.cancelled())
            progress.begin(_("Waiting for another job of this kind"))
            time.sleep(0.5)
            queueing.bury_the_silent()
        runner.run(job, progress)
    if job.state != Job.State.DONE:
        raise Refusal(job.error or _("The command was interrupted."))
    return job


@contextmanager
def shown_progress(label: str) -> Iterator[Progress]:
    """For work that is no project's job."""
    with _showing(label, progress := Progress()):
        yield progress


def _showing(label: str, progress: Progress) -> AbstractContextManager[object]:
    """On standard error: a bar on a terminal, and elsewhere each step's name."""
    if sys.stderr.isatty():
        from projects.management.bar import Bar  # Rich is slow to load

        return Bar(label, progress)
    progress.on_step = lambda step: print(f"{step}...", file=sys.stderr)
    return nullcontext()
