from django.urls import include, path

from annotate.api import agreement, carrying, layers, live, locators, raters, results, review, tasks

in_project = [
    path("queue/", tasks.Queue.as_view(), name="api-queue"),
    path("recent/", tasks.Recent.as_view(), name="api-recent"),
    path("agreement/", agreement.Agreement.as_view(), name="api-agreement"),
    path("agreement/report.html", agreement.AgreementHtml.as_view(), name="api-agreement-html"),
    path("agreement/figures.csv", agreement.AgreementCsv.as_view(), name="api-agreement-csv"),
    path("agreement/images/", agreement.AgreementImages.as_view(), name="api-agreement-images"),
    path("review/", review.Disputes.as_view(), name="api-disputes"),
    path("review/<int:pk>/", review.Case.as_view(), name="api-case"),
    path("review/<int:pk>/decisions/", review.Decide.as_view(), name="api-decide"),
    path("review/<int:pk>/send-back/", review.SendBack.as_view(), name="api-send-back"),
    path("raters/", raters.Raters.as_view(), name="api-raters"),
    path("raters/<int:pk>/", raters.RaterDetail.as_view(), name="api-rater"),
    path("images/<int:pk>/gold/", raters.ImageGold.as_view(), name="api-image-gold"),
    path("consensus/", results.ConsensusList.as_view(), name="api-consensus"),
    path("annotations/", results.Annotations.as_view(), name="api-annotations"),
    path("unblind/", results.Unblind.as_view(), name="api-unblind"),
    path("locators/", locators.Locators.as_view(), name="api-locators"),
    path("locators/<int:pk>/weights/", locators.Weights.as_view(), name="api-weights"),
    path("preannotate/", locators.Preannotate.as_view(), name="api-preannotate"),
    path("locators/shown/", locators.Shown.as_view(), name="api-shown"),
    path("assistance/", locators.Assistance.as_view(), name="api-assistance"),
    path("live/frames/", live.Frames.as_view(), name="api-live-frames"),
]
in_task = [
    path("<size:size>.jpg", tasks.TaskPicture.as_view(), name="api-task-picture"),
    path("layers/<slug:kind>/", layers.TaskLayer.as_view(), name="api-task-layer"),
    path("draft/", tasks.TaskDraft.as_view(), name="api-task-draft"),
    path("follow/", tasks.TaskFollow.as_view(), name="api-task-follow"),
    path("carry/", carrying.TaskCarry.as_view(), name="api-task-carry"),
    path("submit/", tasks.TaskSubmit.as_view(), name="api-task-submit"),
    path("skip/", tasks.TaskSkip.as_view(), name="api-task-skip"),
    path("scale/", tasks.TaskScale.as_view(), name="api-task-scale"),
]

urlpatterns = [
    path("projects/<str:slug>/", include(in_project)),
    path("tasks/<uuid:pk>/", include(in_task)),
]
