"""What every response tells the browser not to do."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

Handler = Callable[[HttpRequest], HttpResponse]

CONTENT_POLICY = [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data: blob:",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
]
UNUSED_FEATURES = ["microphone", "geolocation", "display-capture", "payment", "usb", "serial", "hid", "midi"]
HEADERS = {
    "Content-Security-Policy": "; ".join(CONTENT_POLICY),
    "Permissions-Policy": ", ".join(["camera=(self)", *(f"{name}=()" for name in UNUSED_FEATURES)]),
    "Cross-Origin-Resource-Policy": "same-origin",
    # Pictures and static files, which gain from a cache, say so themselves.
    "Cache-Control": "no-store",
}


def middleware(get_response: Handler) -> Handler:
    def add_headers(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        for name, value in HEADERS.items():
            response.setdefault(name, value)
        return response

    return add_headers
