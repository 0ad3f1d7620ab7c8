"""A project's address, in any form that people paste."""

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import quote, unquote, urlsplit

from acumark.client.errors import ClientError
from acumark.i18n import gettext as _

PATH = re.compile(r"(?P<prefix>.*?)(/api)?/projects/(?P<slug>[^/]+)(/.*)?")


@dataclass(frozen=True)
class Address:
    server: str
    slug: str

    @classmethod
    def parse(cls, url: str) -> "Address":
        """No message repeats the text, which may be a token pasted in the wrong place."""
        url = url.strip().strip("<>\"'")
        try:
            parts = urlsplit(url if "://" in url else f"//{url}")
            is_sound = bool(parts.hostname) and parts.port != 0 and parts.scheme in ("", "http", "https")
        except ValueError:
            is_sound = False
        if not is_sound or not (path := PATH.fullmatch(re.sub("/+", "/", parts.path))):
            example = "https://SERVER/api/projects/NAME/"
            raise ClientError(_("The URL must name a server and a project, like {url}").format(url=example))
        if "@" in parts.netloc:
            raise ClientError(_("The URL must hold no name or password. Put the token in ACUMARK_TOKEN."))
        scheme = parts.scheme or ("http" if _is_loopback(parts.hostname or "") else "https")
        return cls(f"{scheme}://{parts.netloc}{path['prefix']}", unquote(path["slug"]))

    @property
    def api(self) -> str:
        return f"{self.server}/api/projects/{quote(self.slug, safe='')}/"

    @property
    def is_local(self) -> bool:
        return _is_loopback(urlsplit(self.server).hostname or "")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
