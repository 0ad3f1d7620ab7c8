from allauth.account import views as allauth
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.urls import include, path

from projects.security import extra
from projects.views import accounts, audit, operating, people, project, rules, scheme, site, webhooks

in_project = [
    path("scheme/", scheme.scheme, name="scheme"),
    path("scheme/<int:number>.yaml", scheme.scheme_file, name="scheme-file"),
    path("rules/", rules.rules, name="rules"),
    path("team/", project.team, name="team"),
    path("settings/", project.settings, name="settings"),
    path("audit/", audit.audit, name="audit"),
    path("jobs/", project.jobs, name="jobs"),
    path("jobs/<int:pk>/status/", project.job_status, name="job-status"),
    path("jobs/<int:pk>/change/", project.change_job, name="job-change"),
    path("jobs/<int:pk>/skipped/", project.skipped, name="job-skipped"),
]

provider = {"provider_id": settings.OIDC_ID}
# allauth finds its pages by these names.
account = [
    path("", accounts.account, name="account"),
    path("login/", allauth.login, name="account_login"),
    path("logout/", login_not_required(allauth.logout), name="account_logout"),
    path("inactive/", allauth.account_inactive, name="account_inactive"),
    path("confirm/", allauth.reauthenticate, name="account_reauthenticate"),
    path("password/", accounts.change_password, name="account_change_password"),
    path("reset/<str:secret>/", accounts.reset_password, name="reset-password"),
    path("code/", login_not_required(extra.view("second_factor.authenticate")), name="mfa_authenticate"),
    path("code/confirm/", extra.view("second_factor.reauthenticate"), name="mfa_reauthenticate"),
    path("code/on/", extra.view("second_factor.activate"), name="mfa_activate_totp"),
    path("code/off/", extra.view("second_factor.deactivate"), name="mfa_deactivate_totp"),
    path("recovery/", extra.view("second_factor.recovery_codes"), name="mfa_view_recovery_codes"),
    path("recovery/new/", extra.view("second_factor.new_recovery_codes"), name="mfa_generate_recovery_codes"),
    path("sso/", login_not_required(extra.view("single_sign_on.start")), provider, "openid_connect_login"),
    path(
        "sso/callback/",
        login_not_required(extra.view("single_sign_on.finish")),
        provider,
        "openid_connect_callback",
    ),
]

urlpatterns = [
    path("", site.home, name="home"),
    path("healthz", site.health, name="health"),
    path("readyz", operating.ready, name="ready"),
    path("metrics", operating.metrics, name="metrics"),
    path("new/", site.new_project, name="new-project"),
    path("join/<str:secret>/", accounts.join, name="join"),
    path("account/", include(account)),
    path("accounts/", people.people, name="people"),
    path("audit/", audit.whole_audit, name="whole-audit"),
    path("webhooks/", webhooks.webhooks, name="webhooks"),
    path("demo/enter/", accounts.enter_demo, name="enter-demo"),
    path("projects/<str:slug>/", include(in_project)),
]
