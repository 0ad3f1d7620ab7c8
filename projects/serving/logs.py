"""Log lines that say which request or job they belong to, and hold no address, name or secret."""

import json
import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

FIELDS = (
    *("request_id", "method", "route", "status", "user_id"),
    *("job_id", "chunk_id", "kind", "project_id", "state", "items", "seconds"),
)

_context: ContextVar[dict[str, object] | None] = ContextVar("log_context", default=None)


@contextmanager
def context(**fields: object) -> Iterator[None]:
    token = _context.set(fields)
    try:
        yield
    finally:
        _context.reset(token)


def route_of(request: Any) -> str:
    """The pattern, since the path itself can hold an invitation's secret or a project's name."""
    if match := getattr(request, "resolver_match", None):
        return f"/{match.route}"
    return "/static/" if request.path.startswith("/static/") else "(none)"


def about(request: Any) -> dict[str, object]:
    # Never `request.user` itself, which would ask a database that may be the trouble.
    user = vars(request).get("user")
    user = getattr(user, "_wrapped", user)
    return {
        "request_id": getattr(request, "id", None),
        "method": request.method,
        "route": route_of(request),
        "user_id": getattr(user, "pk", None),
    }


def discreet(record: logging.LogRecord) -> bool:
    """A filter for every line."""
    fields = dict(_context.get() or {})
    request = getattr(record, "request", None) or fields.get("request")
    if request is not None and hasattr(request, "path"):
        fields |= about(request)
        if isinstance(record.args, tuple):  # Django passes the path as one of them, escaped
            paths = (request.path, request.path.encode("unicode_escape").decode())
            record.args = tuple(fields["route"] if arg in paths else arg for arg in record.args)
    for name in fields.keys() & FIELDS:
        vars(record).setdefault(name, fields[name])
    if record.exc_info and _is_outage(error := record.exc_info[1]):  # no fault of ours: no traceback
        cause = getattr(error, "strerror", None) or str(error).strip().partition("\n")[0]
        record.msg, record.args, record.exc_info = f"{record.getMessage()}: {cause}", (), None
    return True


def _is_outage(error: BaseException | None) -> bool:
    from projects import outages  # late: the settings load this module, and so does Granian's master

    return outages.is_one(error)


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
        }
        line |= {name: value for name in FIELDS if (value := getattr(record, name, None)) is not None}
        if record.exc_info and (error := record.exc_info[1]):
            # Not its text, which can quote a file's name or a row.
            line["error"] = type(error).__name__
            line["trace"] = [
                f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno} {frame.name}"
                for frame in traceback.extract_tb(error.__traceback__)
            ]
        return json.dumps(line, default=str)


def configuration(style: str) -> dict[str, Any]:
    plain = {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}
    level = "INFO" if style == "json" else "WARNING"
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"chosen": {"()": JsonFormatter} if style == "json" else plain},
        "handlers": {
            "console": {"class": "logging.StreamHandler", "formatter": "chosen", "filters": [discreet]}
        },
        "root": {"handlers": ["console"], "level": "WARNING"},
        "loggers": {
            "django.request": {"level": "ERROR"},  # refused requests are not faults
            "projects.jobs": {"level": level},
            "projects.serving": {"level": level},
        },
    }
