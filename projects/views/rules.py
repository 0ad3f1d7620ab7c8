from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from acumark.rules import sets
from acumark.rules.geometry import named_spans
from acumark.rules.syntax import KEYS
from acumark.schemes.values import MAX_NAME
from projects.access import Viewer
from projects.language import current_language
from projects.views.base import project_page, show


@project_page()
def rules(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    project = viewer.project
    scheme = project.scheme
    config = {
        "urls": {
            "rules": reverse("api-rules", args=[project.slug]),
            "preview": reverse("api-rules-preview", args=[project.slug]),
        },
        "version": project.scheme_version and project.scheme_version.number,
        "detector": sets.body_of(scheme),
        "rules": scheme.rules,
        "keys": KEYS,
    }
    spans = [(name, span.label(current_language())) for name, span in named_spans().items()]
    return show(
        request, viewer, "projects/rules.html", "scheme", config=config, spans=spans, longest=MAX_NAME
    )
