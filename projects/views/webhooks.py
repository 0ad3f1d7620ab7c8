from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache

from acumark.errors import Refusal
from projects.forms import project_field
from projects.models import Delivery, Event, Project, Webhook
from projects.views.base import back, chosen, page_of, user_of


class WebhookForm(forms.Form):
    url = forms.CharField(label=_("Address"), max_length=2000, widget=forms.URLInput)
    events = forms.MultipleChoiceField(
        label=_("Send when"),
        choices=Event.choices,
        initial=Event.values,
        error_messages={"required": _("Choose at least one.")},
    )

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.fields["project"] = project_field(Project.objects.order_by("name"), _("All projects"))


@never_cache
def webhooks(request: HttpRequest) -> HttpResponse:
    from projects.actions import webhooks as actions  # httpx, which no other page needs

    if not user_of(request).is_superuser:
        raise PermissionDenied(_("Only administrators set webhooks."))
    rows, secret = Webhook.objects.select_related("project"), None
    if "test" in request.POST:
        test = actions.send_test(chosen(request, rows, "test"))
        report = messages.success if test.state == Delivery.State.DELIVERED else messages.error
        report(request, actions.outcome(test))
        return back(request)
    if "remove" in request.POST:
        actions.remove_webhook(chosen(request, rows, "remove"))
        return back(request)
    form = WebhookForm(request.POST or None)
    if form.is_valid():
        try:
            secret, form = actions.add_webhook(**form.cleaned_data).secret, WebhookForm()
        except Refusal as refusal:
            form.add_error("url", str(refusal))
    page = page_of(request, Delivery.objects.select_related("webhook"), 25)
    return render(
        request, "projects/webhooks.html", {"form": form, "secret": secret, "webhooks": rows, "page": page}
    )
