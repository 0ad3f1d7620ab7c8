"""The cases, entering and prescribing for them, and their vocabulary."""

from collections import Counter
from typing import Any

from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _

from acumark.errors import Conflict
from acumark.prescriptions import lists
from prescriptions import cases, consensus, listing, suggesting, vocabulary
from prescriptions.forms import CaseForm, DecisionForm, PrescriptionForm
from prescriptions.models import Case, Prescription, Symptom, unpacked
from projects.access import Can, Viewer
from projects.views.base import back, page_of, project_page, show

STATES = {
    "": _("All"),
    "waiting": _("Short of raters"),
    "unsettled": _("No majority"),
    "disputed": _("Raters differ"),
}
RECENT = 10


def entrance(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    page = "cases" if viewer.can(Can.REVIEW) else "prescribe" if Can.ANNOTATE in viewer.rights else "releases"
    return redirect(page, viewer.project.slug)


def common_action(request: HttpRequest, viewer: Viewer, case: Case | None = None) -> HttpResponse | None:
    """The buttons that several pages have: to see others' prescriptions, and to make a scheme."""
    if "unblind" in request.POST:
        cases.reveal(viewer, case if request.POST["unblind"] == "case" else None)
        return back(request)
    if "scheme" in request.POST:
        viewer.require(Can.MANAGE)
        project = suggesting.project_from(viewer, request.POST["scheme"])
        messages.success(request, _("This project has the prescription's points. Add images, or open Live."))
        if lists.ASHI in lists.acupoints(request.POST["scheme"]):
            messages.warning(request, _("Ashi has no fixed place, so the scheme leaves it out."))
        return redirect("project", project.slug)
    return None


@project_page(Can.REVIEW)
def case_list(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        return common_action(request, viewer) or back(request)
    chosen = {name: text for name in ("q", "symptom", "state") if (text := request.GET.get(name, "")[:100])}
    found, counts = cases.search(viewer, **chosen), consensus.counts(viewer.project)
    known = None if chosen.keys() - {"state"} else counts.get(chosen.get("state", "cases"))
    # Ids first, since the database would carry whole rows through the pages that it passes over.
    order = ("iou", "pk") if chosen.get("state") == "disputed" else ("-pk",)
    page = page_of(request, found.order_by(*order).values_list("pk", flat=True), 50, known)
    rows = listing.described(viewer, viewer.visible(Case).filter(pk__in=list(page)).order_by(*order))
    context = {"page": page, "rows": rows, "counts": counts, "chosen": chosen, "states": STATES}
    return show(
        request, viewer, "prescriptions/cases.html", "cases", blind=not viewer.sees_all_marks(), **context
    )


@project_page(Can.REVIEW, Can.REVIEW)
def one_case(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    case, form = get_object_or_404(viewer.visible(Case), pk=pk), DecisionForm(request.POST or None)
    if answer := common_action(request, viewer, case):
        return answer
    if "remove" in request.POST:
        viewer.require(Can.MANAGE)
        cases.remove_case(case)
        messages.success(request, _("The case was removed."))
        return redirect("cases", viewer.project.slug)
    if form.is_valid():
        consensus.decide(viewer, case, form.cleaned_data["acupoints"], form.cleaned_data["basis"])
        return back(request)
    row = listing.in_full(viewer, case)
    form.initial = {"acupoints": _typed(row["acupoints"] or ()), "basis": row["basis"]}
    context = {"case": row, "form": form, "votes": _votes(row), "is_open": cases.is_open(viewer, case)}
    return show(request, viewer, "prescriptions/case.html", "cases", **context)


@project_page(Can.ANNOTATE, Can.ANNOTATE)
def new_case(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    form = CaseForm(request.POST or None)
    if form.is_valid():
        try:
            case = cases.add_case(viewer, **form.cleaned_data)
        except Conflict as conflict:
            form.add_error("name", str(conflict))
        else:
            messages.success(request, _("Stored the case “{name}”.").format(name=case.name))
            return back(request)
    section = "cases" if viewer.can(Can.REVIEW) else "prescribe"
    return show(request, viewer, "prescriptions/new_case.html", section, form=form)


@project_page(Can.ANNOTATE, Can.ANNOTATE)
def prescribe(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    case, form = None, PrescriptionForm(request.POST or None)
    if request.method == "POST" or "case" in request.GET:
        case = get_object_or_404(
            viewer.visible(Case), pk=_number(request.POST.get("case") or request.GET.get("case"))
        )
        if form.is_valid():
            cases.prescribe(viewer, case, form.cleaned_data["acupoints"])
            messages.success(request, _("Saved."))
            return redirect(f"{request.path}?after={case.pk}")
    case, meanings = (
        case or cases.next_case(viewer, _number(request.GET.get("after"))),
        vocabulary.Meanings(viewer.project),
    )
    own = viewer.visible(Prescription).filter(rater__user=viewer.user, current=True)
    if case and (earlier := own.filter(case=case).first()):
        form.initial = {"acupoints": _typed(unpacked(earlier.acupoints))}
    recent = [
        listing.blind(each.case, meanings) | {"acupoints": unpacked(each.acupoints)}
        for each in own.select_related("case").order_by("-pk")[:RECENT]
    ]
    context = {"case": case and listing.blind(case, meanings), "form": form, "recent": recent}
    is_open = bool(case and cases.is_open(viewer, case))
    return show(request, viewer, "prescriptions/prescribe.html", "prescribe", is_open=is_open, **context)


@project_page(Can.REVIEW)
def symptoms(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if "unmerge" in request.POST:
        vocabulary.unmerge(viewer.project, [request.POST["unmerge"]])
    elif request.method == "POST":
        names = request.POST.getlist("names")
        into = vocabulary.merge(
            viewer.project, names, request.POST.get("into", "").strip() or "".join(names[:1])
        )
        messages.success(request, _("Merged into “{name}”.").format(name=into.name))
    if request.method == "POST":
        return back(request)
    words, text = viewer.visible(Symptom), request.GET.get("q", "")[:100]
    synonyms = Prefetch("synonyms", words.order_by("key"))
    page = page_of(request, vocabulary.search(words, text).order_by("key").prefetch_related(synonyms), 100)
    return show(request, viewer, "prescriptions/symptoms.html", "symptoms", page=page, q=text)


def _number(text: str | None) -> int:
    return int(text[:18]) if text and text.isdecimal() else 0


def _typed(codes: tuple[str, ...]) -> str:
    return ", ".join(f"{code} {lists.label(code)}" for code in codes)


def _votes(case: dict[str, Any]) -> list[dict[str, Any]]:
    """A row for each acupoint, with a tick for each rater."""
    if case["acupoints"] is None:
        return []
    votes = Counter(code for each in case["prescriptions"] for code in each["acupoints"])
    return [
        {"code": code, "ticks": [code in each["acupoints"] for each in case["prescriptions"]]}
        for code in dict.fromkeys([*case["acupoints"], *dict(votes.most_common())])
    ]
