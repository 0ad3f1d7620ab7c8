"""The job that erases. Each step finds its work in the database, so it can be killed anywhere and run again."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from annotate import locating, predictions
from datasets import duplicates
from datasets.withdrawing import hiding, traces
from projects import audit
from projects.actions.projects import refresh_later
from projects.jobs import queueing
from projects.jobs.progress import Progress
from projects.models import Image, Job, Project, Withdrawal

COUNTS = ("images", "annotations", "releases", "locators")


def erase(project: Project, progress: Progress) -> dict[str, Any]:
    """Finish every withdrawal of the project that is not finished. With none, clear the later jobs."""
    pending = list(project.withdrawals.filter(finished=None).order_by("pk"))
    if pending:
        _erase_rows(project, pending, progress)
        _erase_traces(project, pending, progress)
        _finish(project, pending)
    elif project.withdrawals.exists():  # an import of the old folder has listed their files among its skips
        traces.scrub_jobs(project)
        traces.compact_database(progress)
    return receipt(pending)


def receipt(withdrawals: Sequence[Withdrawal]) -> dict[str, Any]:
    sums = sum((Counter(each.counts) for each in withdrawals), Counter[str]())
    return {"subjects": len(withdrawals), **{name: sums[name] for name in COUNTS}}


def _erase_rows(project: Project, pending: Sequence[Withdrawal], progress: Progress) -> None:
    """Running jobs may still store what they read of them, and new images may be their copies."""
    while any(withdrawal.subject for withdrawal in pending):
        wait_for_other_jobs(project, progress)
        duplicates.compare_new_images(project, progress)
        progress.begin(_("Erasing images"))
        with transaction.atomic():
            project.lock()
            found = sum(hiding.hide(each, each.subject) for each in pending if each.subject)
            hiding.drop_derived(project)
            if found:
                continue
            for withdrawal in pending:
                Image.objects.filter(pk__in=withdrawal.hidden.values("pk")).delete()
                project.subjects.filter(pk=withdrawal.number).delete()
            project.copy_groups.filter(images=None).delete()
            return


def _erase_traces(project: Project, pending: Sequence[Withdrawal], progress: Progress) -> None:
    rows_gone, requested = timezone.now(), pending[-1].requested
    wait_for_other_jobs(project, progress)
    traces.drop_waiting_input(project, requested)
    traces.scrub_jobs(project)
    traces.sweep_files(project, rows_gone, requested, progress)
    traces.sweep_home(requested)
    traces.compact_database(progress)


def _finish(project: Project, pending: Sequence[Withdrawal]) -> None:
    lost_locators = any(withdrawal.counts["locators"] for withdrawal in pending)
    if lost_locators:
        predictions.prioritise_all(project)
    with transaction.atomic():
        for withdrawal in pending:
            Withdrawal.objects.filter(pk=withdrawal.pk).update(finished=timezone.now())
            audit.record("withdraw.end", project, subject=withdrawal.number, **withdrawal.counts)
        refresh_later(project)
        needs_one = lost_locators and project.keep_learning and locating.standing(project).locator is None
        if needs_one and locating.has_labels(project):
            queueing.start(project, "train", automatic=True)


def wait_for_other_jobs(project: Project, progress: Progress) -> None:
    """For those that run now. Later ones never see what is hidden by now."""
    running = (
        project.jobs.filter(state=Job.State.RUNNING).exclude(kind="withdraw").values_list("pk", "attempts")
    )
    earlier = set(running)
    while earlier := earlier.intersection(running.all()):
        progress.begin(_("Waiting for the project's other jobs to end"))
        queueing.bury_the_silent()
        time.sleep(0.5)
