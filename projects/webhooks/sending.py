"""One signed request to one receiver."""

import socket
import threading
import time
from concurrent.futures import Future

import httpx
from django.utils.translation import gettext as _

from acumark.client.connection import UNSENT, trust
from acumark.client.webhooks import signed_headers
from acumark.errors import Refusal
from projects.models import Delivery
from projects.webhooks import addresses

SECONDS = 10.0


def resolve(url: str) -> list[str]:
    """The host's addresses, if each is allowed."""
    addresses.check_url(url)
    try:
        found = socket.getaddrinfo(httpx.URL(url).raw_host, None, type=socket.SOCK_STREAM)
    except (OSError, ValueError, httpx.InvalidURL) as error:
        raise Refusal(_("The address's host is not known ({detail}).").format(detail=error)) from error
    resolved = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    addresses.check_resolved(resolved)
    return resolved


def send(delivery: Delivery) -> int:
    """The receiver's status. In a thread, since time-outs bound each read, and not a look-up or a trickle."""
    url, body = delivery.webhook.url, delivery.body.encode()
    headers = signed_headers(
        delivery.webhook.secret, f"msg_{delivery.message_id.hex}", int(time.time()), body
    )
    headers |= {"Content-Type": "application/json", "User-Agent": "Acumark"}
    status: Future[int] = Future()

    def post(client: httpx.Client) -> None:
        try:
            status.set_result(_post(client, url, headers, body))
        except Exception as error:
            status.set_exception(error)

    # No proxy: it would resolve the name again, past the check.
    with httpx.Client(verify=trust(url.lower()), timeout=SECONDS, trust_env=False) as client:
        threading.Thread(target=post, args=[client], daemon=True).start()
        try:
            return status.result(SECONDS)
        except (TimeoutError, httpx.TimeoutException):
            raise Refusal(_("No answer within {seconds:g} seconds.").format(seconds=SECONDS)) from None
        except httpx.HTTPError as error:
            raise Refusal(_("The connection failed ({detail}).").format(detail=error)) from error


def _post(client: httpx.Client, url: str, headers: dict[str, str], body: bytes) -> int:
    """To the very address that was checked. The answer's body is not read, and a redirect is not followed."""
    resolved, target = resolve(url), httpx.URL(url)
    for address in resolved:
        try:
            with client.stream(
                "POST",
                target.copy_with(host=address),
                content=body,
                headers=headers | {"Host": target.netloc.decode()},
                extensions={"sni_hostname": target.raw_host.decode()},
                timeout=httpx.Timeout(SECONDS, connect=SECONDS / min(len(resolved), 3)),
            ) as answer:
                return answer.status_code
        except UNSENT as error:
            failure = error
    raise failure
