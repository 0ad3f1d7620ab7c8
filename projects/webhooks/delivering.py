"""The queue of messages. It is rows in the database, so retries go on after a restart."""

import logging
from datetime import timedelta
from http import HTTPStatus

from django.db import close_old_connections
from django.db.models import F
from django.utils import timezone

from acumark.errors import Refusal
from projects.jobs.progress import stopping
from projects.models import Delivery, Webhook
from projects.webhooks import sending

PAUSES = [timedelta(seconds=seconds) for seconds in (5, 60, 300, 1800, 7200, 18000, 36000)]
LEASE = timedelta(minutes=1)
"""After this, a message whose worker died is sent again."""
KEPT = 100
"""Finished messages in each webhook's log."""
LOOK_SECONDS = 1

log = logging.getLogger(__name__)


def keep_delivering() -> None:
    while not stopping.wait(LOOK_SECONDS):
        try:
            close_old_connections()
            deliver_due()
        except Exception as error:  # whatever it was, this thread must outlive it
            log.warning("Cannot deliver webhooks: %r", error)


def deliver_due() -> None:
    """A receiver that fails is left until the next round, so that its backlog holds up no other."""
    due = Delivery.objects.filter(due__lte=timezone.now()).select_related("webhook").order_by("pk")
    failing: set[int] = set()
    while not stopping.is_set() and (delivery := due.exclude(webhook__in=failing).first()):
        if _claim(delivery) and not attempt(delivery):
            failing.add(delivery.webhook_id)


def attempt(delivery: Delivery, retry: bool = True) -> bool:
    try:
        status = sending.send(delivery)
        delivery.answer = f"HTTP {status}"
    except (Refusal, OSError) as failure:
        status, delivery.answer = 0, str(failure).replace("\0", "")[:300]
    is_delivered = 200 <= status < 300
    if not is_delivered and retry and delivery.attempts <= len(PAUSES):
        delivery.due = timezone.now() + PAUSES[delivery.attempts - 1]
    else:
        delivery.state, delivery.due = (
            Delivery.State.DELIVERED if is_delivered else Delivery.State.FAILED,
            None,
        )
    row = Delivery.objects.filter(pk=delivery.pk)  # gone, if the webhook was removed meanwhile
    row.update(state=delivery.state, due=delivery.due, answer=delivery.answer)
    if status == HTTPStatus.GONE:
        _turn_off(delivery.webhook)
    finished = delivery.webhook.deliveries.filter(due=None)
    if too_old := list(finished.values_list("pk", flat=True)[KEPT : KEPT + 1]):
        finished.filter(pk__lte=too_old[0]).delete()
    return is_delivered


def _claim(delivery: Delivery) -> bool:
    """Of several workers, one gets it."""
    row = Delivery.objects.filter(pk=delivery.pk, attempts=delivery.attempts, due=delivery.due)
    delivery.attempts += 1
    return bool(row.update(attempts=F("attempts") + 1, due=timezone.now() + LEASE))


def _turn_off(webhook: Webhook) -> None:
    Webhook.objects.filter(pk=webhook.pk).update(active=False)
    webhook.deliveries.exclude(due=None).update(state=Delivery.State.FAILED, due=None)
