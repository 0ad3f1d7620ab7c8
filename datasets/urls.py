from django.urls import include, path

from datasets.views import images, overview, releases

in_project = [
    path("", overview.overview, name="project"),
    path("images/", images.images, name="images"),
    path("images/<int:pk>/", images.image, name="image"),
    path("copies/", images.duplicates, name="duplicates"),
    path("releases/", releases.releases, name="releases"),
]

urlpatterns = [path("projects/<str:slug>/", include(in_project))]
