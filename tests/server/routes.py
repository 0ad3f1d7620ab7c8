"""Every route of the site, and the words in which `route_table.py` says who may use it."""

import re
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from django.urls import URLResolver, get_resolver

from annotate.models import Rater, Task
from datasets.models import Export


class File(NamedTuple):
    name: str
    content: bytes


@dataclass
class Use:
    """One request. `records` marks a GET that may write, and `given` names a method of the World to run first."""

    method: str
    changes: bool
    who: set
    fields: dict
    query: str = ""
    content: bytes = b""
    given: str = ""
    records: bool = False


def _use(method, changes, who, /, **fields):
    options = {name: fields.pop(name) for name in ("query", "content", "given", "records") if name in fields}
    return Use(method, changes, who, fields, **options)


get, ask = partial(_use, "GET", False), partial(_use, "POST", False)
post, put, patch, delete = (partial(_use, method, True) for method in ("POST", "PUT", "PATCH", "DELETE"))


def patterns(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        if isinstance(entry, URLResolver):
            yield from patterns(entry, prefix + str(entry.pattern))
        else:
            yield entry.name, "/" + prefix + str(entry.pattern)


def urls(lab, task=None):
    """By route name. Ids are those of the project's first image, job, member, export and so on."""
    project = lab.project
    task = task or Task.objects.filter(target__project=project).first()
    ids = {
        "images": project.images.earliest("pk").pk,
        "jobs": project.jobs.earliest("pk").pk,
        "members": project.memberships.earliest("pk").pk,
        "exports": Export.objects.filter(project=project).earliest("pk").pk,
        "review": project.targets.earliest("pk").pk,
        "raters": Rater.objects.filter(project=project).earliest("pk").pk,
        "tasks": task.pk,
        "subjects": project.subjects.values_list("pk", flat=True).first() or 1,
    }
    values = {"slug": project.slug, "number": 1, "version": 1, "size": "preview", "secret": "wrong"}
    values["upload"] = "00000000-0000-0000-0000-000000000000"
    found = {}
    for name, pattern in patterns():
        pattern = re.sub(r"(\w+)/<\w+:pk>", lambda match: f"{match[1]}/{ids.get(match[1], 1)}", pattern)
        found[name] = re.sub(r"<\w+:(\w+)>", lambda match: str(values.get(match[1], 1)), pattern)
    return found
