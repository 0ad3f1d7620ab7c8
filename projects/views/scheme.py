from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.http import content_disposition_header
from django.utils.translation import gettext_lazy as _

from acumark import schemes
from acumark.landmarks import BODIES
from acumark.schemes import fields, values
from acumark.schemes.editing import builtin_places
from acumark.schemes.picture import MAX_PICTURE_BYTES
from projects.access import Viewer
from projects.api.schemes import PreviewSerializer
from projects.forms import SCHEME_TITLES
from projects.models import Image, SchemeVersion
from projects.views.base import project_page, show

PICTURE_TITLES = {
    "hand": _("Hand, back and palm"),
    "hand21": _("One hand"),
    "forearm": _("Forearm"),
    "face": _("Face"),
    "back": _("Back of the body"),
    "body": _("Whole body"),
}


@project_page()
def scheme(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    return show(
        request,
        viewer,
        "projects/scheme.html",
        "scheme",
        config=_config(viewer),
        builtins=[(name, title, len(schemes.load(name).points)) for name, title in SCHEME_TITLES.items()],
        pictures=PICTURE_TITLES.items(),
        limits={"name": values.MAX_NAME, "hint": fields.MAX_HINT, "tolerance": fields.TOLERANCE_MM},
    )


@project_page()
def scheme_file(request: HttpRequest, viewer: Viewer, number: int) -> HttpResponse:
    version = get_object_or_404(viewer.visible(SchemeVersion), number=number)
    response = HttpResponse(schemes.dump(version.scheme), "application/yaml; charset=utf-8")
    response["Content-Disposition"] = (
        content_disposition_header(True, f"{viewer.project.slug}-{number}.yaml") or ""
    )
    return response


def _config(viewer: Viewer) -> dict[str, Any]:
    project, version = viewer.project, viewer.project.scheme_version
    return {
        "slug": project.slug,
        "urls": {
            "schemes": reverse("api-schemes", args=[project.slug]),
            "preview": reverse("api-scheme-preview", args=[project.slug]),
            "catalogue": reverse("api-catalogue"),
            "names": reverse("api-catalogue-names"),
        },
        "version": version.number if version else 0,
        "preview": PreviewSerializer(version.scheme).data if version else None,
        # Not a count of annotations: the first may arrive while the page is open.
        "mayHaveAnnotations": viewer.visible(Image).exists(),
        "pictures": {
            name: {
                "url": schemes.picture_url(schemes.Scheme((), picture=name)),
                "places": builtin_places(name),
            }
            for name in schemes.picture_names()
        },
        "detectorLandmarks": {name: body.names for name, body in BODIES.items()},
        "maxPictureBytes": MAX_PICTURE_BYTES,
        "toleranceRange": fields.TOLERANCE_MM,
    }
