"""Requests to one project, with retries where they are safe, and every failure as a ClientError."""

import re
import ssl
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx

from acumark.client.address import Address
from acumark.client.errors import ClientError, Denied, NotFound, Unreachable
from acumark.i18n import gettext as _

PAUSES = (0.2, 1.0, 2.0, 4.0, 8.0, 15.0)
"""Seconds before each retry: long enough together for a server to restart."""
BUSY = (429, 502, 503, 504)
UNSENT = (httpx.ConnectError, httpx.ConnectTimeout)
ERRORS = {401: Denied, 403: Denied, 404: NotFound}


def trust(url: str, ca_file: str | Path | None = None) -> ssl.SSLContext:
    """The usual authorities, and the system's, where a hospital puts its own."""
    if not url.startswith("https:"):
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # trusts nobody, and takes no time to load
    context = httpx.create_ssl_context()
    context.load_default_certs()
    if ca_file:
        context.load_verify_locations(ca_file)
    return context


class Connection:
    """Paths are relative to the project. No redirect is followed, so the token goes to this origin alone."""

    def __init__(self, address: Address, token: str, ca_file: str | Path | None, timeout: float) -> None:
        if not token:
            raise Denied(_("There is no token. Set ACUMARK_TOKEN to one from the project's manager."))
        if not re.fullmatch(r"[!-~]+", token):
            raise Denied(_("The token holds spaces or other stray characters. Copy it again."))
        self.address, self._token, self._has_answered = address, token, False
        try:
            self._http = httpx.Client(
                base_url=address.api,
                headers={"Authorization": f"Bearer {token}", "Accept": "application/json"},
                timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
                verify=trust(address.server, ca_file),
                trust_env=not address.is_local,  # a proxy cannot reach this machine's loopback
            )
        except OSError as error:
            raise ClientError(_("The certificates cannot be read: {detail}").format(detail=error)) from None
        except (httpx.InvalidURL, ValueError, ImportError) as error:
            message = _("The URL or the proxy settings cannot be used: {detail}")
            raise ClientError(self._hidden(message.format(detail=error))) from None

    def close(self) -> None:
        self._http.close()

    def json(self, method: str, path: str, *, safe: bool = False, **content: Any) -> dict[str, Any]:
        answer = self.send(method, path, safe=safe, **content)
        try:
            if isinstance(data := answer.json(), dict):
                return data
        except ValueError:
            pass
        raise self.stranger(answer.status_code)

    def pages(self, path: str, **query: Any) -> Iterator[dict[str, Any]]:
        query = {"limit": 1000} | query
        while True:
            page = self.json("GET", path, params=query)
            if not isinstance(page.get("results"), list):
                raise self.stranger(200)
            yield from page["results"]
            if not page.get("next"):
                return
            query = dict(httpx.URL(page["next"]).params)  # not its host, which a proxy may have changed

    def send(
        self, method: str, path: str, *, safe: bool = False, stream: bool = False, **content: Any
    ) -> httpx.Response:
        """`safe` says that doing it twice does no harm. Otherwise only what never left is sent again."""
        safe = safe or method == "GET"
        pauses = iter(PAUSES if self._has_answered else PAUSES[:1])  # a wrong address should fail at once
        while True:
            try:
                answer = self._http.send(self._http.build_request(method, path, **content), stream=stream)
                if answer.is_success:
                    self._has_answered = True
                    return answer
                answer.read()
                failure, may_retry = self._refusal(answer), safe and answer.status_code in BUSY
            except (httpx.RequestError, UnicodeError) as error:
                failure, may_retry = self.lost(error), safe or isinstance(error, UNSENT)
            if not may_retry or (pause := next(pauses, None)) is None:
                raise failure
            time.sleep(pause)

    def lost(self, error: Exception) -> ClientError:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            message = _(
                "The certificate of {server} is not trusted ({detail}). If the server has an authority of "
                "its own, give that certificate with --ca-file or SSL_CERT_FILE."
            )
        elif "SSL" in str(error) and isinstance(error, UNSENT):
            message = _("{server} does not speak TLS ({detail}). Should the URL begin with http://?")
        elif isinstance(error, (*UNSENT, UnicodeError)):
            message = _("{server} cannot be reached ({detail}). Is the URL right, and the server running?")
        elif not self._has_answered and self.address.server.startswith("http:"):
            message = _("{server} gave no answer ({detail}). Should the URL begin with https://?")
        else:
            message = _("The connection to {server} was lost ({detail}).")
        detail = str(error) or type(error).__name__
        return Unreachable(self._hidden(message.format(server=self.address.server, detail=detail)))

    def stranger(self, status: int) -> ClientError:
        message = _("{server} answered with status {status}, and not as Acumark does. Is the URL right?")
        return ClientError(self._hidden(message.format(server=self.address.server, status=status)), status)

    def _refusal(self, answer: httpx.Response) -> ClientError:
        status = answer.status_code
        if answer.is_redirect:
            message = _(
                "The server redirects to {url}. The token is not sent on: if you trust it, use that URL."
            )
            place = answer.headers.get("Location", "").partition("?")[0]
            return ClientError(self._hidden(message.format(url=place)), status)
        try:
            detail = str(answer.json()["detail"])
        except (ValueError, KeyError, TypeError):
            if status < 500:
                return self.stranger(status)
            detail = _("The server failed with status {status}. Its log has the cause.").format(status=status)
        return ERRORS.get(status, ClientError)(self._hidden(detail), status)

    def _hidden(self, text: str) -> str:
        """Without the token, and without what would steer a terminal."""
        return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text.replace(self._token, "…"))[:2000]
