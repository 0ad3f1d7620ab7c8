from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from acumark.errors import Refusal
from projects import demo
from projects.actions import members
from projects.forms import JoinForm, TokenForm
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
        members.revoke_token(chosen(request, user.tokens.all(), "revoke"))
        return back(request)
    form = TokenForm(request.POST or None)
    if form.is_valid():
        secret, form = members.create_token(user, form.cleaned_data["name"]), TokenForm()
    context = {"form": form, "secret": secret, "tokens": user.tokens.order_by("pk")}
    return render(request, "projects/account.html", context)


@login_not_required
def enter_demo(request: HttpRequest) -> HttpResponse:
    if not demo.entry_is_open(request):
        raise Http404
    if request.method != "POST":
        return render(request, "projects/demo.html")
    login(request, get_object_or_404(User, username=demo.username(request.POST.get("role", ""))))
    return redirect("project", demo.SLUG)
