from django.urls import include, path

from prescriptions.views import cases, models

in_project = [
    path("cases/", cases.case_list, name="cases"),
    path("cases/new/", cases.new_case, name="new-case"),
    path("cases/<int:pk>/", cases.one_case, name="case"),
    path("prescribe/", cases.prescribe, name="prescribe"),
    path("symptoms/", cases.symptoms, name="symptoms"),
    path("models/", models.model_list, name="case-models"),
    path("suggestions/", models.suggest, name="suggest"),
]

urlpatterns = [path("projects/<str:slug>/", include(in_project))]
