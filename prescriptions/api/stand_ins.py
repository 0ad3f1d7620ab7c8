"""What the usual endpoints do in a project of prescriptions. They take and give what their schemas say."""

from dataclasses import replace

from django.utils.translation import gettext as _
from rest_framework.request import Request
from rest_framework.response import Response

from acumark.errors import Refusal
from annotate.api.raters import RaterSerializer
from annotate.models import Rater
from datasets import uploads
from datasets.api.evaluations import NewEvaluationSerializer
from datasets.api.exports import NewExportSerializer
from datasets.api.intake import Imports
from datasets.api.releases import NewReleaseSerializer, ReleaseSerializer
from datasets.models import Release
from prescriptions import evaluating, exporting, raters, releases
from projects.access import Can
from projects.api.base import ProjectApi


def start_import(api: Imports, request: Request, slug: str) -> Response:
    api.viewer.require(Can.MANAGE)
    return Imports.post(api, request, slug)


def list_raters(api: ProjectApi, request: Request, slug: str) -> Response:
    return api.page(raters.with_counts(api.viewer.visible(Rater)))


def change_rater(api: ProjectApi, request: Request, slug: str, pk: int) -> Response:
    rater, asked = api.find(Rater, pk=pk), api.valid(RaterSerializer, partial=True)
    if unusable := sorted(asked.keys() - {"excluded"}):
        raise Refusal(_("{option} is only for projects of images.").format(option=unusable[0]))
    raters.set_excluded(rater, asked.get("excluded", rater.excluded))
    return api.show(raters.with_counts(api.viewer.visible(Rater).filter(pk=pk)).get())


def start_release(api: ProjectApi, request: Request, slug: str) -> Response:
    return api.accepted(releases.start_release(api.project, api.user, **api.valid(NewReleaseSerializer)))


def release(api: ProjectApi, request: Request, slug: str, version: int) -> Response:
    found = api.find(Release, version=version)
    return Response(ReleaseSerializer(found).data | {"card": releases.card(found)})


def start_export(api: ProjectApi, request: Request, slug: str) -> Response:
    options = api.valid(NewExportSerializer)["options"]
    options = options if "format" in request.data else replace(options, format="csv")
    return api.accepted(exporting.start_export(api.viewer, options))


def start_evaluation(api: ProjectApi, request: Request, slug: str) -> Response:
    given = api.valid(NewEvaluationSerializer)
    asked = {name: given[name] for name in ("version", "split", "name", "model", "trained_on_split")}
    if ("file" in given) == bool(asked["model"]):
        raise Refusal(_("Give a file or a model, not both."))
    if asked["model"]:
        api.viewer.require(Can.MANAGE)
    evaluating.check(api.project, asked["version"], asked["split"], asked["model"])
    upload = str(uploads.receive(api.viewer, [given["file"]])) if "file" in given else None
    return api.start("evaluate", upload=upload, opaque=not api.viewer.can(Can.MANAGE), **asked)
