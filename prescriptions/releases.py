"""Freezing the settled cases as a numbered release, and its dataset card."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from acumark import prose, schemes, splits
from acumark.errors import Refusal
from acumark.prescriptions import dealing, lists, tables
from acumark.prescriptions.cases import Case, groups
from acumark.prescriptions.tables import Row
from datasets import changelog
from datasets.models import Release
from datasets.splitting import Options
from prescriptions import consensus, files, vocabulary
from prescriptions.models import Snapshot
from projects import audit
from projects.jobs import queueing
from projects.jobs.progress import Progress
from projects.models import Job, Project, User
from projects.templatetags.ui import percent, split_title

MOST_LISTED = 1000


@dataclass(frozen=True)
class Draft:
    rows: list[Row]
    facts: dict[str, Any]


def start_release(project: Project, user: User, dry_run: bool = False, **asked: Any) -> Job:
    _options(project, asked)  # refuse now what the job would refuse
    return queueing.start(project, "dry-release" if dry_run else "release", user, **asked)


def make_release(project: Project, progress: Progress, **asked: Any) -> dict[str, Any]:
    if progress.job_id and (made := Release.objects.filter(job=progress.job_id).first()):
        return describe(made)  # the job died after the release was stored
    draft = _draft(project, progress, _options(project, asked))
    progress.begin(_("Freezing"))
    stored = files.write(project, ".jsonl", "".join(tables.json_lines(draft.rows)).encode())
    # Its scheme is the list of the acupoints that it holds. It never becomes the project's.
    points = sorted({code for row in draft.rows for code in row.acupoints})
    definition = schemes.to_dict(schemes.from_dict({"points": points}))
    with transaction.atomic():
        project.lock()
        version = max(project.releases.values_list("version", flat=True), default=0) + 1
        release = project.releases.create(
            version=version,
            checksum=stored["sha256"],
            scheme_version=project.scheme_versions.create(number=version, definition=definition),
            sigmas=[],
            facts=draft.facts,
            job_id=progress.job_id,
        )
        Snapshot.objects.create(release=release, **stored)
        audit.record("release", project, version=version)
    return describe(release)


def try_release(project: Project, progress: Progress, **asked: Any) -> dict[str, Any]:
    facts = _draft(project, progress, _options(project, asked)).facts
    return {"dry_run": True} | _reported(facts, _("Nothing was frozen."))


def describe(release: Release) -> dict[str, Any]:
    title = _("Release {version}.").format(version=release.version)
    return {"version": release.version, "checksum": release.checksum} | _reported(release.facts, title)


def rows_of(release: Release) -> list[Row]:
    return _parsed(_lines(release))


def outside_test(project: Project, cases: list[Case]) -> list[Case]:
    """Without those that a release set aside to score models on, and any that are linked to them."""
    held = [case for case, split in _earlier(project) if splits.SPLITS[split] == "test"]
    if not held:
        return cases
    numbers, names = groups([*held, *cases]), {case.id for case in held}
    barred = set(numbers[: len(held)])
    own = zip(cases, numbers[len(held) :], strict=True)
    return [case for case, number in own if number not in barred and case.id not in names]


def warnings(facts: dict[str, Any]) -> list[str]:
    if not facts["empty"]:
        return []
    message = _(
        "These splits are empty: {names}. Groups of linked cases: {groups}, the largest with {largest}."
    )
    return [
        message.format(
            names=", ".join(facts["empty"]), groups=facts["groups"], largest=facts["largest_group"]
        )
    ]


def left_out(facts: dict[str, Any]) -> list[str]:
    """For managers, since it names cases."""
    return [_("Left out for linking two splits:") + " " + changelog.listed(facts["linking"])] * bool(
        facts["linking"]
    )


def card(release: Release) -> str:
    facts = release.facts
    sizes = [
        [split_title(name), str(counts["cases"]), str(counts["groups"])] for name, counts in release.splits
    ]
    made = _(
        "Each prescription is its raters' majority, or a reviewer's decision. Raters needed: {raters_needed}. "
        "Symptoms: {symptoms}. Acupoints: {acupoints}."
    )
    agreed = _("Cases compared: {cases}. Mean IoU: {iou}.")
    rule = _("Cases with the same symptoms, or with the same disease and prescription, are in one split.")
    parts: list[tuple[str, list[Any]]] = [
        ("", [lists.not_advice(), facts["description"], f"SHA-256 {release.checksum}"]),
        (_("Cases"), [made.format(**facts), _left_out_counts(facts)]),
        (_("Splits"), [rule, prose.Table([_("Split"), _("Cases"), _("Groups")], sizes), *warnings(facts)]),
        (
            _("Agreement"),
            [facts["compared"] and agreed.format(cases=facts["compared"], iou=percent(facts["iou"]))],
        ),
        (_("Sources and credit"), [facts["credit"]]),
        (_("Licence"), [facts["licence"]]),
    ]
    sections = [prose.Section(title, list(filter(None, blocks))) for title, blocks in parts if any(blocks)]
    title = _("{project}: release {version}").format(project=facts["title"], version=release.version)
    return prose.markdown(title, sections)


def _options(project: Project, asked: dict[str, Any]) -> Options:
    options = Options(**asked)
    if options != Options(options.split, options.seed, options.resplit):
        raise Refusal(_("A release of cases has no strata, folds or scope."))
    if not consensus.settled(project).exists():
        message = _(
            "There is nothing to release. Cases short of raters: {waiting}. Without a majority: {unsettled}."
        )
        raise Refusal(message.format(**consensus.counts(project)))
    return options


def _draft(project: Project, progress: Progress, options: Options) -> Draft:
    agreement, counts = consensus.measure_agreement(project, progress), consensus.counts(project)
    progress.begin(_("Splitting by case"))
    # By name, so that the same cases give the same splits in whatever order they came.
    ready = consensus.as_rows(consensus.settled(project), vocabulary.Meanings(project))
    ready.sort(key=lambda row: row.case)
    earlier = [] if options.resplit else _earlier(project)
    dealt = dealing.deal([row.as_case() for row in ready], earlier, options.ratios, options.seed)
    rows = [
        replace(row, split=splits.SPLITS[at]) for row, at in zip(ready, dealt, strict=True) if at is not None
    ]
    if not rows:
        raise Refusal(_("There is nothing to release: every case would link two earlier splits. Split anew."))
    linking = [row.case for row, at in zip(ready, dealt, strict=True) if at is None]
    facts = {name: getattr(project, name) for name in ("description", "licence", "credit")} | _sizes(rows)
    shares, known = zip(splits.SPLITS, options.ratios, strict=True), {case.id for case, _split in earlier}
    facts |= {
        **vars(options),
        "title": project.name,
        "raters_needed": project.raters,
        "empty": [name for name, share in shares if share and not facts["splits"][name]["cases"]],
        "kept": sum(row.case in known for row in rows),
        "unsettled": counts["unsettled"],
        "waiting": counts["waiting"],
        "linking": linking[:MOST_LISTED],
        "linking_count": len(linking),
        "compared": agreement["cases"],
        "iou": agreement["inter"]["mean"],
    }
    return Draft(rows, facts)


def _sizes(rows: list[Row]) -> dict[str, Any]:
    """With the keys that every release has in the API. A case is a target, and has no image or subject."""
    numbers = groups([row.as_case() for row in rows])
    cases = Counter(row.split for row in rows)
    grouped = Counter({number: row.split for number, row in zip(numbers, rows, strict=True)}.values())

    def counts(size: int, count: int) -> dict[str, int]:
        return {"cases": size, "groups": count, "targets": size, "images": 0, "subjects": 0}

    return counts(len(rows), grouped.total()) | {
        "splits": {name: counts(cases[name], grouped[name]) for name in splits.SPLITS},
        "fold_sizes": [],
        "largest_group": max(Counter(numbers).values()),
        "symptoms": len({name for row in rows for name in row.symptoms}),
        "acupoints": len({code for row in rows for code in row.acupoints}),
    }


def _earlier(project: Project) -> list[dealing.Placed]:
    """Every form in which a case was released since the last new deal, in today's vocabulary."""
    lines: dict[bytes, None] = {}
    for release in project.releases.order_by("-version"):
        lines |= dict.fromkeys(_lines(release))
        if release.facts["resplit"]:
            break
    rows, meanings = _parsed(lines), vocabulary.Meanings(project)
    spelt = vocabulary.spelling(project, (name for row in rows for name in row.symptoms))
    return [
        (
            replace(row.as_case(), symptoms=meanings(map(spelt.__getitem__, row.symptoms))),
            splits.SPLITS.index(row.split),
        )
        for row in rows
    ]


def _lines(release: Release) -> list[bytes]:
    return files.read(Snapshot.objects.get(release=release)).splitlines()


def _parsed(lines: Iterable[bytes]) -> list[Row]:
    return [
        Row(**row | {"symptoms": tuple(row["symptoms"]), "acupoints": tuple(row["acupoints"])})
        for row in map(json.loads, lines)
    ]


def _reported(facts: dict[str, Any], title: str) -> dict[str, Any]:
    sizes = {name: facts["splits"][name]["cases"] for name in splits.SPLITS}
    dealt = _("Train / val / test: {train} / {val} / {test}.").format(**sizes)
    return facts | sizes | {"outcome": f"{title} {dealt} {_left_out_counts(facts)}"}


def _left_out_counts(facts: dict[str, Any]) -> str:
    message = _(
        "Left out: short of raters {waiting}, without a majority {unsettled}, linking two splits {linking_count}."
    )
    return message.format(**facts)
