from django.urls import include, path

from datasets.api import (
    duplicates,
    evaluations,
    exports,
    images,
    intake,
    releases,
    screening,
    spans,
    subjects,
    twins,
)

in_project = [
    path("uploads/", intake.Uploads.as_view(), name="api-uploads"),
    path("uploads/<uuid:upload>/", intake.OneUpload.as_view(), name="api-upload"),
    path("imports/", intake.Imports.as_view(), name="api-imports"),
    path("images/", images.Images.as_view(), name="api-images"),
    path("images/bulk/", images.BulkChange.as_view(), name="api-images-bulk"),
    path("images/held/", screening.Held.as_view(), name="api-held"),
    path("subjects/", subjects.Subjects.as_view(), name="api-subjects"),
    path("subjects/<int:pk>/", subjects.OneSubject.as_view(), name="api-subject"),
    path("subjects/<int:pk>/withdrawal/", subjects.Withdraw.as_view(), name="api-withdraw"),
    path("withdrawals/", subjects.Withdrawals.as_view(), name="api-withdrawals"),
    path("twins/", twins.Twins.as_view(), name="api-twins"),
    path("twins/by-name/", twins.TwinsByName.as_view(), name="api-twins-by-name"),
    path("twins/carry/", twins.CarryTwins.as_view(), name="api-twins-carry"),
    path("twins/<int:pk>/decision/", twins.TwinDecision.as_view(), name="api-twin-decision"),
    path("duplicates/", duplicates.Duplicates.as_view(), name="api-duplicates"),
    path("duplicates/exclude/", duplicates.ExcludeDuplicates.as_view(), name="api-duplicates-exclude"),
    path("releases/", releases.Releases.as_view(), name="api-releases"),
    path("releases/<int:version>/", releases.OneRelease.as_view(), name="api-release"),
    path("releases/changes/", releases.ReleaseChanges.as_view(), name="api-release-changes"),
    path("evaluations/", evaluations.Evaluations.as_view(), name="api-evaluations"),
    path("evaluations/<int:pk>/", evaluations.OneEvaluation.as_view(), name="api-evaluation"),
    path(
        "evaluations/<int:pk>/against/<int:other>/", evaluations.PairedTest.as_view(), name="api-paired-test"
    ),
    path("comparisons/", evaluations.Comparisons.as_view(), name="api-comparisons"),
    path("exports/", exports.Exports.as_view(), name="api-exports"),
    path("exports/<int:pk>.zip", exports.ExportFile.as_view(), name="api-export-file"),
    path("exports/<int:pk>/spans/", spans.ExportSpans.as_view(), name="api-export-spans"),
]

urlpatterns = [path("projects/<str:slug>/", include(in_project))]
