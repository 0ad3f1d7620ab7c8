from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from acumark.errors import Refusal
from projects import access, demo
from projects.actions import members, tokens
from projects.forms import JoinForm, OwnTokenForm
from projects.models import User
from projects.views.base import back, chosen, user_of


@login_not_required
@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST uses the link up: chat programs open links to draw their previews."""
    invitation = members.find_invitation(secret)
    if invitation is None:
        return render(request, "projects/link_spent.html", status=404)
    form = None if request.user.is_authenticated else JoinForm(request.POST or None)
    if request.method == "POST" and (form is None or form.is_valid()):
        user = form.save(commit=False) if form else user_of(request)
        try:
            members.accept_invitation(invitation, user)
        except Refusal as refusal:
            messages.error(request, str(refusal))
            return back(request)
        login(request, user)
        return redirect("project", invitation.project.slug) if invitation.project else redirect("home")
    return render(request, "projects/join.html", {"invitation": invitation, "form": form})


@never_cache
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
    context = {"form": form, "secret": secret, "tokens": access.tokens_of(user)}
    return render(request, "projects/account.html", context)


@login_not_required
def enter_demo(request: HttpRequest) -> HttpResponse:
    if not demo.entry_is_open(request):
        raise Http404
    if request.method != "POST":
        return render(request, "projects/demo.html")
    login(request, get_object_or_404(User, username=demo.username(request.POST.get("role", ""))))
    return redirect("project", demo.SLUG)
