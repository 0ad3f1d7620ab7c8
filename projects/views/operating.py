"""What monitors ask, and what a request gets when the server cannot finish it."""

import sys

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.crypto import constant_time_compare
from django.utils.translation import gettext as _

from projects import outages
from projects.serving import readiness

RETRY_SECONDS = 5


@login_not_required
def ready(request: HttpRequest) -> HttpResponse:
    skipped = request.GET.get("skip", "").split(",")
    checks = {name: readiness.passes(name) for name in readiness.CHECKS if name not in skipped}
    is_ready = all(checks.values())
    answer = {"status": "ok" if is_ready else "not ready", "checks": checks}
    return JsonResponse(answer, status=200 if is_ready else 503)


@login_not_required
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    if not constant_time_compare(
        request.headers.get("Authorization", ""), f"Bearer {settings.METRICS_TOKEN}"
    ):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    from projects.serving.metrics import text

    return HttpResponse(text(), "text/plain; version=0.0.4; charset=utf-8")


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls it while it handles the error. It must not need the database."""
    outage = outages.behind(sys.exception())
    fault = _("The server could not finish this. Its log says why; please tell whoever runs it.")
    status, cause = outage or (500, fault)
    headers = {"Retry-After": RETRY_SECONDS} if outage else {}
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": cause}, status=status, headers=headers)
    return HttpResponse(render_to_string("500.html", {"cause": cause}), status=status, headers=headers)
