from django.urls import include, path

from datasets.views import (
    duplicates,
    evaluations,
    exports,
    gallery,
    image,
    overview,
    preview,
    releases,
    screening,
    subjects,
    twins,
)

in_project = [
    path("", overview.overview, name="project"),
    path("images/", gallery.images, name="images"),
    path("images/held/", screening.held, name="held"),
    path("images/<int:pk>/", image.image, name="image"),
    path("images/<int:pk>/compare/", duplicates.compare, name="compare-copies"),
    path("jobs/<int:pk>/preview/", preview.preview, name="import-preview"),
    path("subjects/", subjects.subjects, name="subjects"),
    path("subjects/<int:pk>/", subjects.subject, name="subject"),
    path("subjects/<int:pk>/withdraw/", subjects.withdraw, name="withdraw"),
    path("twins/", twins.page, name="twins"),
    path("copies/", duplicates.duplicates, name="duplicates"),
    path("releases/", releases.releases, name="releases"),
    path("releases/<int:version>/", releases.release, name="release"),
    path("releases/<int:version>/card.md", releases.card_file, name="release-card"),
    path("releases/changes/", releases.compare, name="release-changes"),
    path("releases/<int:version>/leaderboard/", evaluations.leaderboard, name="leaderboard"),
    path("evaluations/<int:pk>/", evaluations.evaluation, name="evaluation"),
    path("evaluations/<int:pk>/worst/<int:number>.jpg", evaluations.worst_picture, name="evaluation-picture"),
    path("exports/", exports.exports, name="exports"),
    path("exports/preview/", exports.export_preview, name="export-preview"),
]

urlpatterns = [path("projects/<str:slug>/", include(in_project))]
