from django.contrib import messages
from django.db.models import Max, Prefetch
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _

from datasets.duplicates import best_first, keep_one_of_each
from datasets.models import SimilarPair
from projects.access import Can, Viewer
from projects.actions.images import set_excluded
from projects.jobs import queueing
from projects.models import CopyGroup, Image
from projects.views.base import back, chosen, page_of, project_page, show


@project_page(Can.REVIEW)
def duplicates(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    groups = viewer.visible(CopyGroup).order_by("pk")
    if request.method == "POST":
        if field := next((name for name in ("exclude", "include") if name in request.POST), None):
            one = chosen(request, viewer.visible(Image), field)
            set_excluded(Image.objects.filter(pk=one.pk), field == "exclude")
        elif "keep_one" in request.POST:
            messages.success(request, _("Images excluded: {count}.").format(count=keep_one_of_each(groups)))
        else:
            queueing.start(viewer.project, "dedup", viewer.user)
        return back(request)
    in_order = Prefetch("images", best_first(Image.objects.select_related("subject"))[:24], to_attr="shown")
    page = page_of(request, groups.prefetch_related(in_order), 15)
    pairs = SimilarPair.objects.filter(first__copy_group__in=[group.pk for group in page])
    scores = dict(pairs.values_list("first__copy_group").annotate(Max("score")))
    return show(
        request,
        viewer,
        "datasets/duplicates.html",
        "duplicates",
        page=page,
        groups=[(group, scores.get(group.pk)) for group in page],
    )
