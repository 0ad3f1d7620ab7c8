from django.contrib.auth.decorators import login_not_required
from django.urls import include, path
from django.views.decorators.cache import cache_control
from django.views.i18n import JavaScriptCatalog, set_language
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView

catalogue = cache_control(private=True, max_age=3600)(JavaScriptCatalog.as_view(packages=["projects"]))

handler404 = "projects.views.site.not_found"
handler500 = "projects.views.operating.server_error"
urlpatterns = [
    path("", include("projects.urls")),
    path("", include("annotate.urls")),
    path("", include("datasets.urls")),
    path("", include("prescriptions.urls")),
    path("api/", include("projects.api.urls")),
    path("api/", include("annotate.api.urls")),
    path("api/", include("datasets.api.urls")),
    path("api/", include("prescriptions.api.urls")),
    path("api/schema/", SpectacularJSONAPIView.as_view(), name="schema"),
    path("api/docs/", SpectacularSwaggerSplitView.as_view(template_name="api.html"), name="api-docs"),
    path("language/", login_not_required(set_language), name="set_language"),
    path("language/catalogue.js", login_not_required(catalogue), name="javascript-catalog"),
]
