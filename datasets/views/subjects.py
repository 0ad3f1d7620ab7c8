from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.translation import gettext_lazy as _

from datasets.api.subjects import SubjectFilters
from datasets.withdrawing import hiding, reach
from projects import consent
from projects.access import Viewer
from projects.models import Job, Subject, Withdrawal
from projects.views.base import back, page_of, project_page, show

PICTURES = 12


class ConsentForm(forms.ModelForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["consent_scope"].widget.choices = [("", _("Not recorded")), *Subject.Scope.choices]

    class Meta:
        model = Subject
        fields = consent.FIELDS
        widgets = {"consent_date": forms.DateInput({"type": "date"}, "%Y-%m-%d")}


@project_page()
def subjects(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    if request.method == "POST":
        hiding.resume(viewer.project, viewer.user)
        return back(request)
    filters, everyone = SubjectFilters(data=request.GET), viewer.visible(Subject)
    chosen = filters.validated_data if filters.is_valid() else {}
    page = page_of(
        request, consent.listed(everyone, **chosen).order_by("code").values_list("pk", flat=True), 50
    )
    erasing = viewer.visible(Job).filter(kind="withdraw", state__in=[Job.State.QUEUED, Job.State.RUNNING])
    return show(
        request,
        viewer,
        "datasets/subjects.html",
        "subjects",
        page=page,
        subjects=consent.with_image_counts(everyone.filter(pk__in=list(page))).order_by("code"),
        chosen=chosen,
        states=Subject.Consent.choices,
        counts=consent.tally(everyone),
        stalled=viewer.visible(Withdrawal).filter(finished=None).exists() and not erasing.exists(),
    )


@project_page()
def subject(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    found = get_object_or_404(viewer.visible(Subject), pk=pk)
    form = ConsentForm(request.POST or None, instance=found)
    if form.is_valid():
        consent.record_consent(viewer.project, [(pk, form.cleaned_data)])
        messages.success(request, _("Saved."))
        return back(request)
    images = found.images.order_by("pk")
    context = {"subject": found, "form": form, "images": images[:PICTURES], "image_count": images.count()}
    return show(request, viewer, "datasets/subject.html", "subjects", **context)


@project_page()
def withdraw(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    found = get_object_or_404(viewer.visible(Subject), pk=pk)
    if request.method == "POST":
        hiding.withdraw(found, request.POST.get("confirm", ""), viewer.user)
        return redirect("subjects", viewer.project.slug)
    outline = reach.outline(found, viewer)
    context = {"subject": found, "goes": reach.what_goes(outline), "stays": reach.what_stays(outline)}
    return show(request, viewer, "datasets/withdraw.html", "subjects", **context)
