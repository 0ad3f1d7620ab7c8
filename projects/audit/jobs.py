"""Jobs in the log: who asked for one, and how it ended."""

from projects.audit.actions import Via
from projects.audit.writing import Actor, acting, current, harmless, login_name, record
from projects.models import Job

SHOWN = ("format", "source", "version", "opaque", "scope", "resplit", "automatic")
MOST_COUNTS = 8


def actor_of(job: Job) -> Actor:
    if job.inline:
        return current() if current().via == Via.COMMAND else Actor(Via.COMMAND, login_name())
    return Actor(Via.WORKER, job.user.username if job.user else "")


def started(job: Job) -> None:
    record("export.start" if job.kind == "export" else "job.start", job.project_id, **_about(job))


def ended(job: Job) -> None:
    # Of a table in the result, the summary holds the number of its keys, which would pass for a count.
    tables = {name for name, value in (job.result or {}).items() if isinstance(value, dict)}
    figures = ((name, value) for name, value in (job.summary or {}).items() if name not in tables)
    counts = [(name, value) for name, value in figures if type(value) is int and value]
    details = dict(counts[:MOST_COUNTS]) | _about(job) | {"state": job.state}
    with acting(actor_of(job)):
        record("export.end" if job.kind == "export" else "job.end", job.project_id, **details)


def _about(job: Job) -> dict[str, object]:
    asked = {name: value for name, value in harmless(job.params).items() if name in SHOWN and value}
    return asked | {"job": job.pk, "kind": job.kind}
