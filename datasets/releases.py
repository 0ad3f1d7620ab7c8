"""Freezing the consensus as a numbered release."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from acumark import splits
from acumark.errors import Conflict, Refusal
from acumark.points import from_bytes, placed
from annotate import consensus, ratings, twins
from datasets import candidates, duplicates, freezing, release_facts, splitting
from datasets.evaluating.experts import freeze_bar
from datasets.models import Release
from datasets.release_facts import Entry
from projects import audit, consent
from projects.bulk import batches
from projects.jobs import queueing
from projects.jobs.progress import Progress
from projects.models import Job, Project, Subject, User


@dataclass(frozen=True)
class Draft:
    """A release that is not stored yet."""

    entries: list[Entry]
    members: Mapping[int, splitting.Member]
    facts: dict[str, Any]
    blind: ratings.Loaded
    """The raters' blind work: all of it, or in a large project that on a sample of the targets."""
    withdrawals: int
    """How many the project had had when the work began."""

    @property
    def kept(self) -> int:
        """How many targets stay where an earlier release put their image or subject."""
        homes = ((entry.member.home, entry.member.subject_home) for entry in self.entries)
        return 0 if self.facts["resplit"] else sum(pair != (None, None) for pair in homes)


def start_release(project: Project, user: User, dry_run: bool = False, **asked: Any) -> Job:
    _options(project, asked)  # refuse now what the job would refuse
    return queueing.start(project, "dry-release" if dry_run else "release", user, **asked)


def make_release(project: Project, progress: Progress, **asked: Any) -> dict[str, Any]:
    """`asked` are the fields of `splitting.Options`."""
    if progress.job_id and (made := Release.objects.filter(job=progress.job_id).first()):
        freeze_bar(made)  # the job died after the release was stored
        return describe(made)
    draft = _draft(project, progress, _options(project, asked))
    sigmas = ratings.sigmas(project, draft.blind)
    release = Release(project=project, sigmas=sigmas, facts=draft.facts, job_id=progress.job_id)
    release.scheme_version_id = project.scheme_version_id or 0

    progress.begin(_("Freezing"))
    items, places = freezing.Items(draft.entries), {entry.member.pk: entry.place for entry in draft.entries}
    with transaction.atomic():
        project.lock()
        _check_consent(project, draft)
        release.version = max(project.releases.values_list("version", flat=True), default=0) + 1
        release.save()
        items.store(release)
        splitting.remember(project, draft.members, places, draft.facts["resplit"])
        audit.record("release", project, version=release.version, scope=draft.facts["scope"])
    freeze_bar(release)
    return describe(release) | {"kept": draft.kept}


def try_release(project: Project, progress: Progress, **asked: Any) -> dict[str, Any]:
    """What `make_release` would make. It stores no release, and gives nobody a split."""
    draft = _draft(project, progress, _options(project, asked))
    return {"dry_run": True, **_with_sizes(draft.facts), "kept": draft.kept}


def describe(release: Release) -> dict[str, Any]:
    """For managers: it names the images that were left out."""
    return {"version": release.version, "checksum": release.checksum, **_with_sizes(release.facts)}


def find(project: Project, version: int | None = None) -> Release:
    """The newest by default."""
    releases = project.releases.all() if version is None else project.releases.filter(version=version)
    if release := releases.first():
        return release
    if version is None:
        raise Refusal(_("The project has no release yet."))
    raise Refusal(_("The project has no release {version}.").format(version=version))


def _options(project: Project, asked: Mapping[str, Any]) -> splitting.Options:
    options = splitting.Options(**asked)
    if not project.targets.filter(changes__gt=0).exists():
        raise Refusal(_("There is nothing to release yet. Add images, and have them annotated."))
    name = options.stratify.strip()
    return replace(options, stratify=name and candidates.known_attribute(project, name))


def _draft(project: Project, progress: Progress, options: splitting.Options) -> Draft:
    withdrawals = project.withdrawals.count()
    duplicates.compare_new_images(project, progress)
    blind = ratings.as_blind(project, consensus.merge_afresh(project, progress).loaded)
    twins.catch_up(project, progress)
    unsettled, ready = consensus.counts(project)["unsettled"], candidates.load(project)
    barred, settled = _barred(project, options.scope), len(ready)
    ready = [target for target in ready if target.image not in barred]
    if settled and not ready:
        message = _(
            "There is nothing to release: no finished target has the consent that the scope “{scope}” needs."
        )
        raise Refusal(message.format(scope=options.scope))

    progress.begin(_("Splitting by subject"))
    # Read once, so that the release states the very subjects by which it was split.
    members = splitting.members_of(project.images.all())
    strata = candidates.strata_of(ready, members, options.stratify) if options.stratify else {}
    places = splitting.plan(project, members, Counter(target.image for target in ready), strata, options)
    entries = [Entry(one, members[one.image], places[one.image]) for one in ready if one.image in places]
    if not any(_holds_marks(entry.content) for entry in entries):
        raise Refusal(_why_empty(project, unsettled, len(ready), len(entries)))

    progress.begin(_("Writing the dataset card"))
    facts = _settings(project, options) | release_facts.counts(entries, options.folds)
    shares = zip(splits.SPLITS, options.ratios, strict=True)
    facts |= {
        "empty": [name for name, share in shares if share and not facts["splits"][name]["targets"]],
        "unsettled": unsettled,
        "no_consent": settled - len(ready),
        "consent": _consent_counts(entries),
        "waiting": candidates.waiting(project),
        "linking": sorted({target.name for target in ready if target.image not in places}),
        **release_facts.measure(project, entries, blind, options.stratify),
    }
    if project.twins.exists():
        clean = set(project.twins.values_list("clean_photo", flat=True))
        carried = sum(entry.content.image in clean for entry in entries)
        facts |= {"carried": carried, "held_twins": candidates.held_twins(project)}
    return Draft(entries, members, facts, blind, withdrawals)


def _holds_marks(target: candidates.Candidate) -> bool:
    return bool(placed(from_bytes(target.points)).any()) or any(json.loads(target.regions or "{}").values())


def _barred(project: Project, scope: str) -> set[int]:
    return set(project.images.filter(consent.barred(project, scope)).values_list("pk", flat=True))


def _consent_counts(entries: Sequence[Entry]) -> dict[str, int]:
    """Of the subjects who go in."""
    counts = Counter[str]()
    for ids in batches({entry.member.subject for entry in entries if entry.member.subject}):
        counts.update(consent.tally(Subject.objects.filter(pk__in=ids)))
    return {name: counts[name] for name in ("shared", "internal", "unknown")}


def _check_consent(project: Project, draft: Draft) -> None:
    """Again under the project's lock, which every change of consent takes."""
    is_barred = not _barred(project, draft.facts["scope"]).isdisjoint(
        entry.member.pk for entry in draft.entries
    )
    if not set(project.twins.values_list("pk", flat=True)).isdisjoint(one.member.pk for one in draft.entries):
        raise Conflict(
            _("A photo was marked as stickered while this ran, so nothing was kept. Start it again.")
        )
    if is_barred or project.withdrawals.count() != draft.withdrawals:
        raise consent.changed_meanwhile()


def _settings(project: Project, options: splitting.Options) -> dict[str, Any]:
    return {
        "title": project.name,
        "description": project.description,
        "licence": project.licence,
        "credit": project.credit,
        "method": project.consensus_method,
        "raters_needed": project.raters,
        **vars(options),
        "split": "/".join(f"{100 * share:.4g}" for share in options.ratios),
    }


def _with_sizes(facts: dict[str, Any]) -> dict[str, Any]:
    return facts | {name: facts["splits"][name]["targets"] for name in splits.SPLITS}


def _why_empty(project: Project, unsettled: int, settled: int, kept: int) -> str:
    if kept:
        return _("There is nothing to release: no annotation has any point or region of the current scheme.")
    if settled:
        return _("There is nothing to release: every image would link two earlier splits. Split anew.")
    if held := candidates.held_twins(project):
        message = _(
            "There is nothing to release. Targets on stickered photos with no clean twin ready: {count}."
        )
        return message.format(count=held)
    message = _(
        "There is nothing to release. Targets short of {raters} raters: {waiting}. Unsettled: {unsettled}."
    )
    return message.format(raters=project.raters, waiting=candidates.waiting(project), unsettled=unsettled)
