"""What an upload would bring, shown before anything is stored."""

from dataclasses import fields, replace
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from acumark.formats import numbers
from datasets import uploads
from datasets.importing.gathering import is_no_name
from datasets.importing.options import OF_MAPS, Options
from projects.access import Can, Viewer
from projects.models import Job
from projects.views.base import project_page, show

MAX_ROWS = 400
"""Two fields for each must fit in one request."""
SKIPS_SHOWN = 8
STATES = ("unknown", "pair", "ignored", "matched")


@project_page(Can.PREDICT, Can.PREDICT)
def preview(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    job = get_object_or_404(viewer.visible(Job), pk=pk, kind="preview")
    upload, result = job.params.get("upload"), job.result or {}
    if "started" in result:
        return _to_uploads(viewer)
    options = Options(
        **{field.name: job.params[field.name] for field in fields(Options) if field.name in job.params}
    )
    if result.get("undeclared") and job.params.get("only_annotations"):  # the sender has not chosen yet
        options = replace(options, hold_undeclared=True)
    rows = sorted(result.get("names", []), key=lambda row: STATES.index(row["state"]))[:MAX_ROWS]
    if request.method == "POST" and upload:
        options = _posted(request.POST, options, rows)
        try:
            return _act(request, viewer, job, options)
        except Refusal as refusal:  # shown with what was typed
            messages.error(request, str(refusal))
    return show(
        request,
        viewer,
        "datasets/preview.html",
        "images" if viewer.can(Can.REVIEW) else "releases",
        job=job,
        result=result,
        options=options,
        rows=[row | {"new": options.mapping.get(row["name"])} for row in rows],
        hidden_rows=len(result.get("names", [])) - len(rows),
        pairs=[row["name"] for row in rows if row["state"] == "pair"],
        has_unknown=any(row["state"] == "unknown" for row in rows),
        has_nameless=any(map(is_no_name, result.get("raters", []))),
        sides_optional=result.get("defines_scheme") or any(row.get("by_position") for row in rows),
        skips=result.get("skipped", [])[:SKIPS_SHOWN],
        waiting=bool(upload) and uploads.is_waiting(viewer, upload),
    )


def _act(request: HttpRequest, viewer: Viewer, job: Job, options: Options) -> HttpResponse:
    upload = job.params["upload"]
    if "discard" in request.POST:
        uploads.withdraw(viewer, upload)
        messages.success(request, _("The upload was discarded. Nothing was stored."))
    elif "import" in request.POST:
        uploads.start_import(viewer, upload, options)
    elif (started := uploads.start_import(viewer, upload, options, uploads.ALWAYS)).kind == "preview":
        return redirect("import-preview", viewer.project.slug, started.pk)
    return _to_uploads(viewer)


def _to_uploads(viewer: Viewer) -> HttpResponse:
    return redirect("images" if viewer.can(Can.REVIEW) else "releases", viewer.project.slug)


def _posted(form: QueryDict, options: Options, rows: list[dict[str, Any]]) -> Options:
    shown = {row["name"] for row in rows}
    mapping = {old: new for old, new in options.mapping.items() if old not in shown}
    for number, row in enumerate(rows):
        new = form.get(f"new-{number}", "").strip()
        if f"ignore-{number}" in form or ("ignore-unknown" in form and row["state"] == "unknown" and not new):
            mapping[row["name"]] = ""
        elif new:
            mapping[row["name"]] = new
    given: dict[str, Any] = {name: form[name] for name in ("rater", "facing", "head") if name in form}
    given = {name: value.strip() for name, value in given.items()} | _about_maps(form)
    if "undeclared" in form:
        given["hold_undeclared"] = form["undeclared"] == "hold"
    return replace(options, mapping=mapping, **given)


def _about_maps(form: QueryDict) -> dict[str, Any]:
    given: dict[str, Any] = {name: str(form[name]).strip() for name in OF_MAPS if name in form}
    for name, empty in (("thermal_scale", None), ("thermal_offset", 0.0)):
        if name in given:
            given[name] = numbers.parse(given[name], ".") if given[name] else empty
    return given
