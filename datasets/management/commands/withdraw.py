import sys
from typing import Annotated

from django.utils.translation import gettext as _
from typer import Argument, Option

from acumark.errors import Refusal
from datasets.withdrawing import hiding, reach, run
from projects import consent
from projects.jobs.kinds import kind
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project, run_here
from projects.models import Job, Project, Subject


class Command(AcumarkCommand):
    help = "Erase a subject for good, and revoke the releases that hold them. If interrupted, run it again."

    def handle(
        self,
        project: ProjectSlug,
        subject: Annotated[str, Argument(help="Their code.", show_default=False)],
        yes: Annotated[bool, Option("--yes", help="Do not ask for confirmation.")] = False,
        dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
        as_json: AsJson = False,
    ) -> None:
        found = find_project(project)
        person, outline, stays = _present(found, subject), {}, []
        if person:
            outline = reach.outline(person)
            stays = _listed(_("What you must see to yourself"), reach.what_stays(outline))
            lines = [*_listed(_("What is erased"), reach.what_goes(outline)), *stays]
            if dry_run:
                self.finish(outline | {"dry_run": True}, *lines)
                return
            hiding.withdraw(person, person.code if yes else _ask(lines))
        elif dry_run:
            raise Refusal(_("This subject has been withdrawn."))
        run_here(found, "withdraw")
        if not found.withdrawals.filter(finished=None).exists():  # it was left in case this process died
            found.jobs.filter(kind="withdraw", state=Job.State.QUEUED, user=None, inline=False).delete()
        receipt = run.receipt(list(filter(None, [consent.withdrawal_of(found, subject)])))
        outcome = str(kind("withdraw").outcome).format(**receipt)
        self.finish(receipt | {"outline": outline or None}, outcome, *stays)


def _present(project: Project, code: str) -> Subject | None:
    """None for someone whose withdrawal has begun."""
    number = consent.number_of(project, code)
    return project.subjects.filter(pk=number, withdrawal=None).first()


def _listed(title: str, lines: list[str]) -> list[str]:
    return [title, *(f"- {line}" for line in lines)]


def _ask(lines: list[str]) -> str:
    print(*lines, sep="\n", file=sys.stderr)
    if not sys.stdin.isatty():
        raise Refusal(_("Nothing was withdrawn. This cannot be undone, so confirm it with --yes."))
    print(_("Type the subject's code to confirm"), end=": ", file=sys.stderr, flush=True)
    return sys.stdin.readline()
