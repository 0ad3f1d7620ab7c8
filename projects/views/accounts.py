from allauth.account import views as allauth
from allauth.account.utils import perform_login
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from projects import access, demo
from projects.actions import accounts, members, tokens
from projects.forms import JoinForm, NewPasswordForm, OwnTokenForm
from projects.models import User
from projects.security import extra, limits
from projects.views.base import back, chosen, user_of


@login_not_required
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST uses the link up: chat programs open links to draw their previews."""
    invitation = members.find_invitation(secret)
    if invitation is None:
        return _spent(request)
    form = None if request.user.is_authenticated else JoinForm(request.POST or None)
    if request.method == "POST" and (form is None or form.is_valid()):
        user = form.save(commit=False) if form else user_of(request)
        try:
            members.accept_invitation(invitation, user)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            return back(request)
        onward = reverse("project", args=[invitation.project.slug]) if invitation.project else reverse("home")
        return perform_login(request, user, redirect_url=onward) if form else redirect(onward)
    return render(request, "projects/join.html", {"invitation": invitation, "form": form, "secret": secret})


@login_not_required
def reset_password(request: HttpRequest, secret: str) -> HttpResponse:
    """It logs nobody in: a second factor is still asked for."""
    reset = accounts.find_reset(secret)
    if reset is None:
        return _spent(request)
    form = NewPasswordForm(reset.user, request.POST or None)
    if not form.is_valid():
        return render(request, "account/password_reset.html", {"reset": reset, "form": form})
    try:
        accounts.finish_reset(reset, form.cleaned_data["new_password1"])
    except Refusal:
        return _spent(request)
    messages.success(request, _("Your password is changed. Log in with it."))
    response = redirect("account_login")
    limits.remember_browser(response, reset.user.username)
    return response


def _spent(request: HttpRequest) -> HttpResponse:
    if limits.too_many_wrong_secrets(request):
        return render(request, "429.html", status=429)
    return render(request, "projects/link_spent.html", status=404)


def change_password(request: HttpRequest) -> HttpResponse:
    if not user_of(request).has_usable_password():  # one would outlast their account at the provider
        raise PermissionDenied(_("This account has no password. An administrator can give it one."))
    return allauth.password_change(request)


def account(request: HttpRequest) -> HttpResponse:
    user, secret = user_of(request), None
    if "revoke" in request.POST:
        tokens.revoke(chosen(request, access.tokens_of(user), "revoke"))
        return back(request)
    form = OwnTokenForm(access.projects_of(user), request.POST or None)
    if form.is_valid():
        try:
            secret = tokens.create_token(user, **form.cleaned_data).secret
            form = OwnTokenForm(access.projects_of(user))
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    context = {
        "form": form,
        "secret": secret,
        "tokens": access.tokens_of(user),
        "person": accounts.people().filter(pk=user.pk).first(),
        "has_extra": extra.is_installed(),
        "is_linked": SocialAccount.objects.filter(user=user, provider=settings.OIDC_ID).exists(),
    }
    return render(request, "projects/account.html", context)


@login_not_required
def enter_demo(request: HttpRequest) -> HttpResponse:
    if not demo.entry_is_open(request):
        raise Http404
    if request.method != "POST":
        return render(request, "projects/demo.html")
    login(request, get_object_or_404(User, username=demo.username(request.POST.get("role", ""))))
    return redirect("project", demo.SLUG)
