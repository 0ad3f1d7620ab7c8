"""Every route of the site, with its blanks filled from one project."""

import re

from django.urls import URLResolver, get_resolver

from annotate.models import Rater, Task
from datasets.models import Export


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
        "tokens": 1,
        "evaluations": 1,
    }
    values = {"slug": project.slug, "number": 1, "version": 1, "size": "preview", "secret": "wrong"}
    values["other"] = 1
    values["upload"] = "00000000-0000-0000-0000-000000000000"
    found = {}
    for name, pattern in patterns():
        pattern = re.sub(r"(\w+)/<\w+:pk>", lambda match: f"{match[1]}/{ids[match[1]]}", pattern)
        found[name] = re.sub(r"<\w+:(\w+)>", lambda match: str(values[match[1]]), pattern)
    return found
