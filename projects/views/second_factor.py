"""allauth's pages for a second factor. Loaded on first use, by `security.extra`."""

from typing import Any

from allauth.mfa.base import views as base
from allauth.mfa.recovery_codes import views as codes
from allauth.mfa.totp import views as totp
from django.http import HttpRequest, HttpResponse
from django.urls import reverse_lazy

from projects.actions.accounts import end_sessions
from projects.views.base import back


class Activate(totp.ActivateTOTPView):
    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        # The others began without a code.
        end_sessions(self.request.user, keep=self.request.session.session_key)
        return response


def authenticate(request: HttpRequest) -> HttpResponse:
    if request.method == "POST" and "code" not in request.POST:  # allauth would take it for a security key's
        return back(request)
    return base.authenticate(request)


activate = Activate.as_view()
deactivate = totp.DeactivateTOTPView.as_view(success_url=reverse_lazy("account"))
reauthenticate = base.reauthenticate
recovery_codes = codes.view_recovery_codes
new_recovery_codes = codes.generate_recovery_codes
