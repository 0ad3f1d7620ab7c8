from django.urls import include, path

from prescriptions.api import cases, models

in_project = [
    path("cases/", cases.Cases.as_view(), name="api-cases"),
    path("cases/next/", cases.NextCase.as_view(), name="api-next-case"),
    path("cases/<int:pk>/", cases.OneCase.as_view(), name="api-one-case"),
    path("cases/<int:pk>/prescription/", cases.OwnPrescription.as_view(), name="api-prescription"),
    path("cases/<int:pk>/decision/", cases.Decision.as_view(), name="api-case-decision"),
    path("symptoms/", cases.Symptoms.as_view(), name="api-symptoms"),
    path("models/", models.Models.as_view(), name="api-case-models"),
    path("models/cross-validation/", models.CrossValidation.as_view(), name="api-cross-validation"),
    path("suggestions/", models.Suggestions.as_view(), name="api-suggestions"),
    path("suggestions/project/", models.ProjectFrom.as_view(), name="api-case-scheme"),
]

urlpatterns = [path("projects/<str:slug>/", include(in_project))]
