"""Scoring predicted prescriptions against a release. The jobs' results are its leaderboard."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import PurePath
from statistics import fmean
from typing import Any

from django.utils.translation import gettext as _

from acumark import splits
from acumark.errors import Refusal, Skip
from acumark.prescriptions import lists, models, tables, votes
from acumark.prescriptions.cases import Case, Overlap, groups, overlap
from datasets import uploads
from datasets.importing.run import listed_skips
from datasets.models import Release
from datasets.releases import find
from prescriptions import importing, releases, training
from projects.jobs.courses import Settings
from projects.jobs.progress import Progress
from projects.models import Job, Project
from projects.templatetags.ui import percent

Predicted = Mapping[str, Sequence[str]]
SHOWN = ("name", "split", "trained_on_split", "cases", "missing", "interval", *Overlap._fields)


def check(project: Project, version: int | None, split: str, model: str = "") -> Release:
    if split not in splits.SPLITS:
        raise Refusal(_("The split must be one of: {names}.").format(names=", ".join(splits.SPLITS)))
    if model:
        models.check_name(model)
    release = find(project, version)
    if not release.facts["splits"][split]["cases"]:
        raise Refusal(
            _("Release {version} has no cases in “{split}”.").format(version=release.version, split=split)
        )
    return release


def evaluate(
    project: Project,
    progress: Progress,
    version: int | None = None,
    split: str = "test",
    name: str = "",
    model: str = "",
    file: str = "",
    upload: str | None = None,
    trained_on_split: bool = False,
    opaque: bool = False,
) -> dict[str, Any]:
    """A `model` is trained anew on the release's training split, since a stored one has seen every case."""
    release, skips = check(project, version, split, model), list[Skip]()
    rows = releases.rows_of(release)
    truth = [row.as_case() for row in rows if row.split == split]
    if model:
        predicted = _of_model(project, progress, model, rows, truth)
    else:
        table = importing.read(project, progress, [file], upload, needed=("case", "acupoints"))
        predicted, skips = _of_table(project, table, rows, opaque), table.skips
        name = name or PurePath(table.rows[0].file if table.rows else file).stem
    if upload:
        uploads.discard(project, upload)
    if not (count := sum(case.id in predicted for case in truth)):
        raise Refusal(
            " ".join([_("The file has no case of “{split}”.").format(split=split), *map(str, skips[:3])])
        )
    result = {"name": name or model, "version": release.version, "split": split, **_scores(predicted, truth)}
    result |= {"cases": len(truth), "missing": len(truth) - count, "notice": lists.not_advice()}
    result |= {"trained_on_split": trained_on_split or (bool(model) and split == "train")}
    message = _("{name}: IoU {share} on {cases} cases of “{split}”, release {version}. Missing: {missing}.")
    outcome = message.format(share=percent(result["iou"]), **result)
    return result | {"skipped": [asdict(skip) for skip in listed_skips(skips)], "outcome": outcome}


def board(release: Release) -> list[dict[str, Any]]:
    """The newest result of each name and split, the best first."""
    jobs = release.project.jobs.filter(
        kind="evaluate", state=Job.State.DONE, summary__version=release.version
    )
    results = jobs.order_by("pk").values_list("result", flat=True)
    newest = {(each["name"], each["split"]): {key: each[key] for key in SHOWN} for each in results if each}
    return sorted(
        newest.values(),
        key=lambda row: (-splits.SPLITS.index(row["split"]), row["trained_on_split"], -row["iou"]),
    )


def _of_model(
    project: Project, progress: Progress, name: str, rows: list[tables.Row], truth: list[Case]
) -> Predicted:
    cases, settings = [row.as_case() for row in rows if row.split == "train"], Settings()
    held_out = [row.as_case() for row in rows if row.split != "train"]
    with training.running(project, progress, settings, ["evaluate", name], cases) as course:
        model = training.taught(name, cases, settings.seed, progress, course, held_out)
    suggested = model.suggest_all(case.symptoms for case in truth)
    return {case.id: one.acupoints for case, one in zip(truth, suggested, strict=True)}


def _of_table(project: Project, table: tables.Table, rows: list[tables.Row], opaque: bool) -> Predicted:
    """A model team's file has the names of their export. A guessed real name must not confirm a patient."""
    names = {project.pseudonym(row.case): row.case for row in rows}
    names |= {} if opaque else {row.case: row.case for row in rows}
    predicted = {}
    for row in tables.sound(table.rows, table.skips):
        if row.case not in names:
            table.skips.append(row.skip(_("The release has no case “{name}”.").format(name=row.case)))
        elif names[row.case] in predicted:
            raise Refusal(
                _("The file has several prescriptions for the case “{name}”.").format(name=row.case)
            )
        else:
            predicted[names[row.case]] = row.acupoints
    return predicted


def _scores(predicted: Predicted, truth: list[Case]) -> dict[str, Any]:
    """Means over all cases, in which a missing one counts as 0."""
    scored, by_group = (
        [overlap(predicted.get(case.id, ()), case.acupoints) for case in truth],
        defaultdict(list),
    )
    for number, one in zip(groups(truth), scored, strict=True):
        by_group[number].append(one.iou)
    means = dict(zip(Overlap._fields, map(fmean, zip(*scored, strict=True)), strict=True))
    return means | {"interval": votes.interval(list(by_group.values()))}
