"""The way to an OpenID Connect provider, and back. Loaded on first use, by `security.extra`."""

from collections.abc import Callable
from functools import wraps

from allauth.account.utils import get_next_redirect_url
from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.providers.openid_connect import views as allauth
from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET, require_POST
from requests import RequestException

from projects.security.adapters import failed

View = Callable[[HttpRequest, str], HttpResponse]


def _with_provider(view: View) -> View:
    @wraps(view)
    def wrapper(request: HttpRequest, provider_id: str) -> HttpResponse:
        if not settings.OIDC_ISSUER:
            raise Http404
        try:
            return view(request, provider_id)
        except (RequestException, KeyError) as error:  # it is down, or the address is not a provider's
            return failed(request, error)

    return wrapper


@_with_provider
@require_POST
def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    """Logs a visitor in, with an invitation if they have one, or links a user's account."""
    process = "connect" if request.user.is_authenticated else "login"
    provider = get_adapter().get_provider(request, provider_id)
    onward = provider.redirect(
        request, process, get_next_redirect_url(request), request.POST.get("invitation")
    )
    if onward.status_code != 302:
        return onward
    # A page between: browsers apply `form-action` to every redirect after a form, the provider's own too.
    response = render(request, "account/onward.html", {"url": onward.url})
    response["Refresh"] = f"0; url={onward.url}"
    return response


finish = _with_provider(require_GET(allauth.callback))
