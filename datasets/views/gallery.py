from django.db.models import Max, Q
from django.http import HttpRequest, HttpResponse

from projects.access import Can, Viewer
from projects.models import Image
from projects.views.base import page_of, project_page, show


@project_page(Can.REVIEW)
def images(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    rows, search = viewer.visible(Image).order_by("pk"), request.GET.get("q", "").replace("\0", "").strip()
    if search:
        rows = rows.filter(Q(name__icontains=search) | Q(subject__code__icontains=search))
    page = page_of(request, rows.values_list("pk", flat=True), 60)
    shown = (
        Image.objects.filter(pk__in=list(page)).annotate(raters=Max("targets__rater_count")).order_by("pk")
    )
    cards = shown.values("pk", "name", "excluded", "raters", "subject__code")
    return show(request, viewer, "datasets/images.html", "images", page=page, cards=cards, search=search)
