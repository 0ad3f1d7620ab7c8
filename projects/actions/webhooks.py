"""Adding, testing and removing webhooks. Callers see to it that only administrators do."""

from collections.abc import Collection

from django.db import transaction
from django.utils.translation import gettext as _

from acumark.client.webhooks import new_secret
from acumark.errors import Refusal
from projects import audit
from projects.actions.checks import check
from projects.models import Delivery, Event, Project, Webhook
from projects.webhooks import delivering, sending
from projects.webhooks.events import message

MAX_WEBHOOKS = 50


def add_webhook(url: str, project: Project | None = None, events: Collection[str] = ()) -> Webhook:
    """With no project it hears of all, and with no events of both."""
    if Webhook.objects.count() >= MAX_WEBHOOKS:
        raise Refusal(_("A server has at most {limit} webhooks.").format(limit=MAX_WEBHOOKS))
    chosen = [event for event in Event.values if event in events or not events]
    webhook = Webhook(url=url.strip(), secret=new_secret(), project=project, events=chosen)
    check(webhook)
    sending.resolve(webhook.url)
    with transaction.atomic():
        webhook.save()
        audit.record("webhook", id=webhook.pk)
    return webhook


def send_test(webhook: Webhook) -> Delivery:
    """At once, and only once. A webhook that was turned off is on again if this arrives."""
    delivery = message(webhook, "webhook.test", {}, due=None)
    delivery.attempts = 1
    delivery.save()
    if delivering.attempt(delivery, retry=False):
        Webhook.objects.filter(pk=webhook.pk).update(active=True)
    return delivery


def outcome(test: Delivery) -> str:
    if test.state == Delivery.State.DELIVERED:
        return _("The test message was delivered.")
    return _("The test message was not delivered: {cause}").format(cause=test.answer)


@transaction.atomic
def remove_webhook(webhook: Webhook) -> None:
    """Its waiting messages and its log go with it."""
    audit.record("webhook.remove", id=webhook.pk)
    webhook.delete()
