from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.csrf import ensure_csrf_cookie

from acumark import catalogue
from acumark.errors import Refusal
from annotate.queue import refresh_unstarted
from projects.access import Can, Viewer
from projects.language import current_language
from projects.views.base import project_page, show


@ensure_csrf_cookie
@project_page(Can.ANNOTATE, Can.ANNOTATE)
def editor(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if viewer.sees_all_marks():
        raise Refusal(_("You can see everyone's points in this project, so you cannot annotate in it."))
    refresh_unstarted(viewer)
    language = current_language()
    spans = [
        {
            "label": span.label(language),
            "region": span.wording(language)[0],
            "cun": span.cun,
            "direction": span.direction,
        }
        for span in catalogue.spans()
    ]
    config = {
        "user": viewer.user.pk,
        "project": viewer.project.slug,
        "manager": viewer.can(Can.MANAGE),
        "login_url": reverse("account_login"),
        "spans": spans,
    }
    return show(request, viewer, "annotate/editor.html", "annotate", config=config)
