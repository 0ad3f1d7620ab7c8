from typing import Annotated

from django.utils.translation import gettext as _
from typer import Option

from acumark.splits import DEFAULT_RATIOS
from datasets import caveats, changelog
from projects.actions.projects import change_settings
from projects.jobs.kinds import outcome
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project, run_here
from projects.models import Subject

SAVED = "For the card; it stays in the project's settings."


class Command(AcumarkCommand):
    help = "Bring the consensus up to date and freeze it. No subject and no group of copies is in two splits."

    def handle(
        self,
        project: ProjectSlug,
        split: Annotated[str, Option(help="The shares of train, val and test.")] = DEFAULT_RATIOS,
        stratify: Annotated[
            str, Option(help="An attribute, such as sex or age, to balance the splits by.")
        ] = "",
        folds: Annotated[
            int | None, Option(help="Also divide train and val together into so many folds.")
        ] = None,
        seed: Annotated[int, Option(help="The same seed deals the same subjects alike.")] = 0,
        resplit: Annotated[bool, Option("--resplit", help="Forget the splits of earlier releases.")] = False,
        scope: Annotated[
            Subject.Scope, Option(help="With shared, only those who have consented to sharing go in.")
        ] = Subject.Scope.INTERNAL,
        dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go in.")] = False,
        licence: Annotated[str | None, Option(help=f"The licence. {SAVED}")] = None,
        credit: Annotated[str | None, Option(help=f"Sources and credit. {SAVED}")] = None,
        description: Annotated[str | None, Option(help=f"What was photographed, and how. {SAVED}")] = None,
        as_json: AsJson = False,
    ) -> None:
        found, about = (
            find_project(project),
            {"licence": licence, "credit": credit, "description": description},
        )
        if not dry_run and (given := {name: text for name, text in about.items() if text is not None}):
            change_settings(found, **given)
        asked = {"split": split, "stratify": stratify, "folds": folds, "seed": seed, "resplit": resplit}
        job = run_here(found, "dry-release" if dry_run else "release", scope=str(scope), **asked)
        facts = job.result or {}
        lines = [outcome(job)]
        if facts["kept"]:
            kept = _(
                "Targets that keep an earlier split, whatever is asked: {kept}. --resplit deals them anew."
            )
            lines.append(kept.format(**facts))
        if folds:
            sizes = " / ".join(str(fold["targets"]) for fold in facts["fold_sizes"])
            lines.append(_("Targets in each fold: {sizes}.").format(sizes=sizes))
        if facts["waiting"]:
            lines.append(_("Targets left out as short of raters: {waiting}.").format(**facts))
        if facts["linking"]:
            lines.append(_("Left out for linking two splits:") + " " + changelog.listed(facts["linking"]))
        self.finish(facts, *lines, *caveats.warnings(facts))
