"""Signatures as in the Standard Webhooks specification: HMAC-SHA256 of `id.timestamp.body`."""

import base64
import hmac
import json
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from acumark.errors import Refusal
from acumark.i18n import gettext as _

PREFIX = "whsec_"
TOLERANCE_SECONDS = 300


class BadSignature(Refusal):
    """The request is not to be believed."""


@dataclass(frozen=True)
class Message:
    id: str
    """The same in each retry, so that a receiver can drop repeats."""
    type: str
    timestamp: datetime
    data: dict[str, Any]


def new_secret() -> str:
    return PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def signed_headers(secret: str, message_id: str, timestamp: int, body: bytes) -> dict[str, str]:
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": _signature(secret, message_id, timestamp, body),
    }


def verify(secret: str, headers: Mapping[str, str], body: bytes) -> Message:
    """The message of a request that the server signed within five minutes. `body` must be as it arrived."""
    given = {name.lower(): value for name, value in headers.items()}
    try:
        message_id, timestamp = given["webhook-id"], int(given["webhook-timestamp"])
        signatures = given["webhook-signature"].split()
    except (KeyError, ValueError):
        raise BadSignature(_("The request lacks a webhook's headers.")) from None
    if abs(int(time.time()) - timestamp) > TOLERANCE_SECONDS:
        raise BadSignature(_("The request is too old, or a clock is wrong."))
    expected = _signature(secret, message_id, timestamp, body)
    if not any(each.isascii() and hmac.compare_digest(expected, each) for each in signatures):
        raise BadSignature(_("The signature does not match."))
    payload = json.loads(body)
    return Message(message_id, payload["type"], datetime.fromisoformat(payload["timestamp"]), payload["data"])


def _signature(secret: str, message_id: str, timestamp: int, body: bytes) -> str:
    try:
        key = base64.b64decode(secret.strip().removeprefix(PREFIX), validate=True)
    except ValueError:
        key = b""
    if not key:  # with an empty key anyone could sign
        raise Refusal(_("The secret is not one that the server gave."))
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode(errors="replace") + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"
