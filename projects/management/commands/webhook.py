from typing import Annotated, Any

from django.utils.translation import gettext as _
from typer import Argument, BadParameter, Option

from acumark.errors import Refusal
from projects.actions import webhooks
from projects.management.base import AcumarkCommand, AsJson, find_project
from projects.models import Delivery, Event, Webhook

LOG_LINES = 5


class Command(AcumarkCommand):
    help = "Have an address told of releases and finished jobs. With no address, list the webhooks."

    def handle(
        self,
        url: Annotated[str, Argument(help="Add a webhook with this address.", show_default=False)] = "",
        project: Annotated[str, Option(help="Only for this project. Default: all.")] = "",
        event: Annotated[list[Event] | None, Option(help="Only for this event. Default: both.")] = None,
        test: Annotated[int | None, Option(metavar="ID", help="Send this one a test message.")] = None,
        remove: Annotated[int | None, Option(metavar="ID", help="Remove this one.")] = None,
        as_json: AsJson = False,
    ) -> None:
        if bool(url) + (test is not None) + (remove is not None) > 1 or ((project or event) and not url):
            raise BadParameter("give an address with its options, or --test, or --remove")
        if url:
            added = webhooks.add_webhook(url, find_project(project) if project else None, event or ())
            line = _("Added webhook {id}. Its signing secret, which is shown once:").format(id=added.pk)
            self.finish(_described(added) | {"secret": added.secret}, line, added.secret)
        elif test is not None:
            delivery = webhooks.send_test(_find(test))
            if delivery.state != Delivery.State.DELIVERED:
                raise Refusal(webhooks.outcome(delivery))
            self.finish(_logged(delivery), webhooks.outcome(delivery))
        elif remove is not None:
            webhooks.remove_webhook(_find(remove))
            self.finish({"removed": remove}, _("Removed webhook {id}.").format(id=remove))
        else:
            rows = [_described(webhook) for webhook in Webhook.objects.select_related("project")]
            self.finish({"webhooks": rows}, *map(_lines, rows) if rows else [_("There are no webhooks.")])


def _find(pk: int) -> Webhook:
    if webhook := Webhook.objects.filter(pk=pk).first():
        return webhook
    raise Refusal(_("There is no webhook {id}.").format(id=pk))


def _described(webhook: Webhook) -> dict[str, Any]:
    return {
        "id": webhook.pk,
        "url": webhook.url,
        "project": webhook.project and webhook.project.slug,
        "events": webhook.events,
        "active": webhook.active,
        "deliveries": [_logged(delivery) for delivery in webhook.deliveries.all()[:LOG_LINES]],
    }


def _logged(delivery: Delivery) -> dict[str, Any]:
    facts = {name: getattr(delivery, name) for name in ("event", "state", "attempts", "answer")}
    return {"created": delivery.created.isoformat(timespec="seconds"), **facts}


def _lines(row: dict[str, Any]) -> str:
    events = ",".join(row["events"]) if row["active"] else _("turned off")
    head = f"{row['id']}  {row['url']}  {row['project'] or _('All projects')}  {events}"
    log = ("    {created}  {event}  {state}  {answer}".format_map(each) for each in row["deliveries"])
    return "\n".join([head, *log])
