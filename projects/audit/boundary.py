"""Where requests and commands enter. Each is logged unless it is listed here as quiet."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from allauth.mfa import signals as second_factor
from django.contrib.auth import signals
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse

from projects.audit.actions import Via
from projects.audit.writing import Actor, acting, is_repeat, login_name, record, record_once
from projects.models import Project, Target, User

Handler = Callable[[HttpRequest], HttpResponse]

OWN_ROWS = {
    "api-queue", "api-recent", "api-task-picture", "api-task-draft", "api-task-follow", "api-task-submit",
    "api-task-skip", "api-task-layer", "api-live-frames", "api-uploads",
}  # fmt: skip
"""The hot paths. Tasks, annotations and imports tell of these; the Live page's frames are not stored."""
NO_PATIENT_DATA = {
    "home", "health", "project", "annotate", "live", "scheme", "scheme-file", "rules", "team", "settings",
    "jobs", "job-status", "releases", "release", "release-card", "exports", "leaderboard", "locators", "raters",
    "account", "account_login", "account_logout", "account_change_password", "enter-demo", "new-project",
    "schema", "api-docs", "javascript-catalog", "set_language", "api-projects", "api-project", "api-schemes",
    "api-scheme", "api-scheme-preview", "api-rules", "api-catalogue", "api-catalogue-names", "api-job",
    "api-releases", "api-release",
}  # fmt: skip
"""Reading these is not logged. Changing them is."""
VIEWS = {
    "images": "view.images",
    "api-images": "view.images",
    "duplicates": "view.images",
    "twins": "view.images",
    "api-twins": "view.images",
    "held": "view.images",
    "api-held": "view.images",
    "api-image-picture": "view.pictures",
    "api-image-layer": "view.picture",
    "evaluation-picture": "view.pictures",
    "export-preview": "view.pictures",
    "image": "view.image",
    "api-image": "view.image",
    "compare-copies": "view.image",
    "api-case": "view.points",
    "api-annotations": "view.points",
    "api-consensus": "view.points",
    "subjects": "view.subjects",
    "api-subjects": "view.subjects",
    "subject": "view.subject",
    "api-subject": "view.subject",
    "api-agreement-html": "download.report",
    "api-agreement-csv": "download.report",
    "audit": "view.audit",
    "api-audit": "view.audit",
    "whole-audit": "view.audit",
    "api-whole-audit": "view.audit",
}
QUIET_COMMANDS = {"serve", "demo", "worker", "verify"}
BOOKKEEPING = {"django_session", "cache", "projects_failure", "projects_token", "projects_auditentry"}

_WRITE = re.compile(r'(?:INSERT(?: OR \w+)? INTO|UPDATE|DELETE FROM) "?(\w+)')


def middleware(get_response: Handler) -> Handler:
    def audited(request: HttpRequest) -> HttpResponse:
        written: set[str] = set()

        def watch(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
            if found := _WRITE.match(sql):
                written.add(found[1])
            return execute(sql, *rest)

        with acting(Actor(request=request)) as actor:
            with connection.execute_wrapper(watch):
                response = get_response(request)
            if request.resolver_match and not actor.recorded:
                _log_request(request, response.status_code, sorted(written - BOOKKEEPING))
        return response

    return audited


def _log_request(request: Any, status: int, tables: list[str]) -> None:
    route, asked = request.resolver_match.url_name, request.resolver_match.kwargs
    is_quiet = route in OWN_ROWS or (route in NO_PATIENT_DATA and not tables)
    if (status != 403 and (is_quiet or status >= 400)) or not request.user.is_authenticated:
        return
    slug, ids = asked.get("slug"), {name: value for name, value in asked.items() if isinstance(value, int)}
    if status == 403:
        record_once("denied", _project_id(slug), route=route)
    elif tables:
        record("change", _project_id(slug), route=route, tables=tables, **ids)
    elif status < 300 or status == 304:
        action = VIEWS.get(route, "view")
        if (
            route == "api-image-picture" and asked["size"] != "thumbnail"
        ):  # a page shows thumbnails by the hundred
            action = "view.picture"
        details = {} if action == "view.pictures" else {"route": route} | ids | _page(request)
        if not is_repeat("request", action, slug, details):  # before the project costs a query
            record_once(action, _project_id(slug), **_about_whom(action, details))


def _page(request: HttpRequest) -> dict[str, int]:
    """The rest of the query may hold a name that was searched for."""
    page = request.GET.get("page", "")[:9]
    return {"page": int(page)} if page.isdecimal() else {}


def _about_whom(action: str, details: dict[str, Any]) -> dict[str, Any]:
    if "pk" not in details or action == "view":
        return details
    pk = details.pop("pk")
    if action == "view.points":
        pk = Target.objects.filter(pk=pk).values_list("image", flat=True).first()
    return details | {"subject" if action == "view.subject" else "image": pk}


def _project_id(slug: object) -> int | None:
    if not isinstance(slug, str) or not slug.isprintable():
        return None
    return Project.objects.filter(slug=slug).values_list("pk", flat=True).first()


@contextmanager
def command(name: str, slug: object) -> Iterator[None]:
    """The arguments stay out of the log: paths and codes are often names."""
    with acting(Actor(Via.COMMAND, login_name())) as actor:
        if name == "backup":  # first, so that the backup tells of itself
            with suppress(DatabaseError):
                record("backup")
        try:
            yield
        except SystemExit as ending:
            actor.recorded |= ending.code in (1, 2)  # refused, so nothing was done
            raise
        except BaseException:
            actor.recorded = True
            raise
        finally:
            if not actor.recorded and name not in QUIET_COMMANDS:
                with suppress(DatabaseError):
                    record("command", _project_id(slug), command=name)


def listen() -> None:
    """Logging in has several ways, which all end in these signals."""
    signals.user_logged_in.connect(_logged_in)
    signals.user_logged_out.connect(_logged_out)
    signals.user_login_failed.connect(_wrong_password)
    second_factor.authentication_failed.connect(_wrong_code)


def _logged_in(user: Any, **_signal: Any) -> None:
    record("login", who=user.username)


def _logged_out(user: Any, **_signal: Any) -> None:
    if user:
        record("logout", who=user.username)


def _wrong_password(credentials: dict[str, Any], **_signal: Any) -> None:
    """A name that is no account's stays out: people type passwords into that field."""
    user = User.objects.filter(
        username__iexact=str(credentials.get("username", "")).replace("\0", "")
    ).first()
    record("login.failed", who=user.username if user else "", wrong="password")


def _wrong_code(user: Any, **_signal: Any) -> None:
    record("login.failed", who=user.username, wrong="code")
