from django.urls import include, path

from annotate.views import editor, results

in_project = [
    path("annotate/", editor.editor, name="annotate"),
    path("agreement/", results.agreement, name="agreement"),
    path("consensus/", results.consensus, name="consensus"),
    path("locators/", results.locators, name="locators"),
]

urlpatterns = [path("projects/<str:slug>/", include(in_project))]
