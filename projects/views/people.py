"""The administrator's page of accounts."""

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from projects.actions import accounts
from projects.serving import addresses
from projects.views.base import back, chosen, page_of, user_of

CHANGES = {
    "off": accounts.switch_off,
    "on": accounts.switch_on,
    "remove_second_factor": accounts.remove_second_factor,
    "unlink": accounts.unlink_single_sign_on,
}


def people(request: HttpRequest) -> HttpResponse:
    if not user_of(request).is_superuser:
        raise PermissionDenied(_("Only administrators manage accounts."))
    rows, context = accounts.people(), dict[str, object]()
    try:
        for button in CHANGES.keys() & request.POST.keys():
            CHANGES[button](chosen(request, rows, button))
            messages.success(request, _("Saved."))
            return back(request)
        if "reset" in request.POST:
            user = chosen(request, rows, "reset")
            context = {
                "link": addresses.link(accounts.start_reset(user, user_of(request)), request),
                "of": user,
            }
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return back(request)
    name = request.GET.get("name", "").replace("\0", "").strip()
    page = page_of(
        request, rows.filter(username__icontains=name).prefetch_related("memberships__project"), 50
    )
    return render(request, "projects/people.html", context | {"page": page, "name": name})
