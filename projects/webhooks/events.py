"""What webhooks are told. It is ids and states alone: an error or a result can name a patient's file."""

import json
import logging
from datetime import datetime

from django.db import transaction
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from projects.audit import jobs as audit_jobs
from projects.jobs.kinds import kind
from projects.models import Delivery, Event, Job, Webhook

log = logging.getLogger(__name__)


def announce(job: Job) -> None:
    """Tell the audit log and the webhooks, in the transaction that ends the job. No webhook can fail the job."""
    if not job.active and not kind(job.kind).routine:
        audit_jobs.ended(job)
    try:
        if not job.active and not kind(job.kind).routine:
            with transaction.atomic():
                _leave_messages(job)
    except Exception:
        log.exception("Webhooks were not told of job %s", job.pk)


def message(webhook: Webhook, event: str, data: dict[str, object], due: datetime | None) -> Delivery:
    body = {"type": event, "timestamp": timezone.now().isoformat(), "data": data}
    return Delivery(webhook=webhook, event=event, body=json.dumps(body, separators=(",", ":")), due=due)


def _leave_messages(job: Job) -> None:
    for webhook in Webhook.objects.filter(Q(project=None) | Q(project=job.project_id), active=True):
        for event, data in _events(job).items():
            if event in webhook.events:
                message(webhook, event, data, timezone.now()).save()


def _events(job: Job) -> dict[str, dict[str, object]]:
    slug = job.project.slug
    project: dict[str, object] = {"project": slug, "path": reverse("api-project", args=[slug])}
    events = {Event.JOB_FINISHED.value: project | {"job": job.pk, "kind": job.kind, "state": job.state}}
    if job.kind == "release" and job.result:
        events[Event.RELEASE_READY.value] = project | {
            key: job.result[key] for key in ("version", "checksum")
        }
    return events
