"""Prometheus metrics. Requests are counted over one server's processes; jobs are read from the database."""

import os
from collections.abc import Iterator

from django.db import Error
from django.db.models import Count, Min
from django.http import HttpRequest
from django.utils import timezone
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from projects.jobs import kinds, presence
from projects.models import Chunk, Job
from projects.serving.logs import route_of

METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"}
BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)

_own = CollectorRegistry()
_requests = Counter("acumark_requests", "Requests answered.", ["route", "method", "status"], registry=_own)
_seconds = Histogram(
    "acumark_request_seconds", "Time until the answer began.", ["route"], buckets=BUCKETS, registry=_own
)
_submits = Counter("acumark_submits", "Submits acknowledged, with repeats of the same.", registry=_own)


def count(request: HttpRequest, status: int, seconds: float) -> None:
    route = route_of(request)
    _requests.labels(route, request.method if request.method in METHODS else "other", status).inc()
    _seconds.labels(route).observe(seconds)
    if status == 200 and request.method == "POST" and route.endswith("/submit/"):
        _submits.inc()


def text() -> bytes:
    registry = CollectorRegistry()
    registry.register(_Jobs())
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(_own) + generate_latest(registry)
    MultiProcessCollector(registry)
    return generate_latest(registry)


class _Jobs(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            found = list(self._read())
        except Error:  # the requests' figures matter most just then
            found = []
        yield GaugeMetricFamily("acumark_database_up", "Whether the database answered.", int(bool(found)))
        yield from found

    def _read(self) -> Iterator[GaugeMetricFamily]:
        jobs = GaugeMetricFamily("acumark_jobs", "Jobs in the database.", labels=["kind", "state"])
        waited = GaugeMetricFamily(
            "acumark_job_wait_seconds", "How long the oldest queued job has waited.", labels=["kind"]
        )
        grouped = Job.objects.order_by().values_list("kind", "state").annotate(Count("pk"), Min("heartbeat"))
        rows, now = {(kind, state): (number, since) for kind, state, number, since in grouped}, timezone.now()
        for kind in kinds.table():
            for state in Job.State.values:
                jobs.add_metric([kind, state], rows.get((kind, state), (0, now))[0])
            since = rows.get((kind, Job.State.QUEUED.value), (0, now))[1]
            waited.add_metric([kind], max((now - since).total_seconds(), 0))
        yield from (jobs, waited)
        offered = Chunk.objects.filter(state=Chunk.State.OFFERED).count()
        yield GaugeMetricFamily("acumark_chunks_waiting", "Chunks on offer to other workers.", offered)
        yield GaugeMetricFamily("acumark_workers", "Live workers.", presence.workers().count())
