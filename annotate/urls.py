from django.urls import include, path

from annotate.views import agreement, editor, live, locators, raters, review

in_project = [
    path("annotate/", editor.editor, name="annotate"),
    path("tasks/<uuid:pk>/feedback/", editor.feedback, name="feedback"),
    path("agreement/", agreement.dashboard, name="agreement"),
    path("agreement/images/", agreement.images, name="agreement-images"),
    path("consensus/", review.disputes, name="consensus"),
    path("review/<int:pk>/", review.case, name="review"),
    path("raters/", raters.raters, name="raters"),
    path("live/", live.live, name="live"),
    path("locators/", locators.locators, name="locators"),
]

urlpatterns = [path("projects/<str:slug>/", include(in_project))]
