from django.urls import include, path

from annotate.api import results, tasks

in_project = [
    path("queue/", tasks.Queue.as_view(), name="api-queue"),
    path("recent/", tasks.Recent.as_view(), name="api-recent"),
    path("agreement/", results.Agreement.as_view(), name="api-agreement"),
    path("consensus/", results.ConsensusList.as_view(), name="api-consensus"),
    path("annotations/", results.Annotations.as_view(), name="api-annotations"),
    path("unblind/", results.Unblind.as_view(), name="api-unblind"),
    path("locators/", results.Locators.as_view(), name="api-locators"),
    path("preannotate/", results.Preannotate.as_view(), name="api-preannotate"),
]
in_task = [
    path("<size:size>.jpg", tasks.TaskPicture.as_view(), name="api-task-picture"),
    path("draft/", tasks.TaskDraft.as_view(), name="api-task-draft"),
    path("submit/", tasks.TaskSubmit.as_view(), name="api-task-submit"),
    path("skip/", tasks.TaskSkip.as_view(), name="api-task-skip"),
    path("scale/", tasks.TaskScale.as_view(), name="api-task-scale"),
]

urlpatterns = [
    path("projects/<str:slug>/", include(in_project)),
    path("tasks/<uuid:pk>/", include(in_task)),
]
