from django import forms
from django.db.models import Avg, Count, Q
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from annotate import gold
from annotate.models import Rater
from annotate.raters import change_rater, with_counts
from projects.access import Can, Viewer
from projects.templatetags.ui import GROUP_TITLES
from projects.views.base import back, chosen, posted, project_page, show


class RaterForm(forms.Form):
    group = forms.CharField(label=_("Group"), max_length=50)
    excluded = forms.NullBooleanField()
    qualified = forms.BooleanField(required=False)

    def clean_group(self) -> str:
        typed = self.cleaned_data["group"]
        return next((group for group, title in GROUP_TITLES.items() if title == typed), typed)


@project_page(Can.REVIEW)
def raters(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    rows = viewer.visible(Rater)
    if request.method == "POST":
        change_rater(chosen(request, rows, "rater"), **posted(request, RaterForm))
        return back(request)
    practice = rows.filter(tasks__practice=True, tasks__trial__isnull=False).values("pk")
    trials = practice.annotate(
        tried=Count("tasks"),
        passed=Count("tasks", filter=Q(tasks__trial__passed=True)),
        error=Avg("tasks__trial__error"),
    )
    by_rater = {row["pk"]: row for row in trials}
    return show(
        request,
        viewer,
        "annotate/raters.html",
        "raters",
        raters=[
            (rater, by_rater.get(rater.pk)) for rater in with_counts(viewer.project, rows).order_by("name")
        ],
        gold=gold.targets(viewer.project).select_related("image")[:60],
    )
