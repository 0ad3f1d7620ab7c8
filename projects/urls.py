from allauth.account import views as allauth
from django.urls import include, path

from projects.views import accounts, project, rules, scheme, site, webhooks

in_project = [
    path("scheme/", scheme.scheme, name="scheme"),
    path("scheme/<int:number>.yaml", scheme.scheme_file, name="scheme-file"),
    path("rules/", rules.rules, name="rules"),
    path("team/", project.team, name="team"),
    path("settings/", project.settings, name="settings"),
    path("jobs/", project.jobs, name="jobs"),
    path("jobs/<int:pk>/status/", project.job_status, name="job-status"),
    path("jobs/<int:pk>/skipped/", project.skipped, name="job-skipped"),
]

urlpatterns = [
    path("", site.home, name="home"),
    path("healthz", site.health, name="health"),
    path("new/", site.new_project, name="new-project"),
    path("join/<str:secret>/", accounts.join, name="join"),
    path("account/", accounts.account, name="account"),
    path("account/login/", allauth.login, name="account_login"),
    path("account/logout/", allauth.logout, name="account_logout"),
    path("account/inactive/", allauth.account_inactive, name="account_inactive"),
    path("account/password/", allauth.password_change, name="account_change_password"),
    path("account/password/set/", allauth.password_set, name="account_set_password"),
    path("webhooks/", webhooks.webhooks, name="webhooks"),
    path("demo/enter/", accounts.enter_demo, name="enter-demo"),
    path("projects/<str:slug>/", include(in_project)),
]
