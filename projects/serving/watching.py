"""The outermost middleware: each request gets an id, a line in the log and a place in the metrics."""

import logging
import os
import re
import time
from importlib import import_module

from django.conf import settings
from django.http import HttpRequest, HttpResponse

from projects.security.headers import Handler
from projects.serving import logs

ID_HEADER = "X-Request-ID"
GIVEN_ID = re.compile(r"[A-Za-z0-9_-]{8,64}")

log = logging.getLogger("projects.serving.requests")


def middleware(get_response: Handler) -> Handler:
    metrics = import_module("projects.serving.metrics") if settings.METRICS_TOKEN else None

    def watch(request: HttpRequest) -> HttpResponse:
        given, began = request.META.get("HTTP_X_REQUEST_ID", ""), time.perf_counter()
        request_id = given if GIVEN_ID.fullmatch(given) else os.urandom(8).hex()
        vars(request)["id"] = request_id
        with logs.context(request=request):
            response = get_response(request)
            seconds = time.perf_counter() - began
            log.info("Request", extra={"status": response.status_code, "seconds": round(seconds, 4)})
        response[ID_HEADER] = request_id
        if metrics:
            metrics.count(request, response.status_code, seconds)
        return response

    return watch
