"""Where a webhook may point. These rules look at text and numbers alone, and connect to nothing."""

from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from django.utils.translation import gettext as _

from acumark.errors import Refusal

LOCAL = tuple(
    map(
        ip_network,
        ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "127.0.0.0/8", "fc00::/7", "::1"],
    )
)
"""A clinic's own network, its VPN, and this machine."""
METADATA = tuple(map(ip_network, ["100.100.100.200", "168.63.129.16", "fd00:ec2::/32", "fd20:ce::254"]))
"""Where clouds hand a machine its credentials, outside the link-local ranges."""
SPECIAL = tuple(map(ip_network, ["192.0.0.0/24", "192.88.99.0/24", "2001::/23", "3fff::/20", "fec0::/10"]))
"""Not routable, though some versions of Python call them global."""
NAT64 = ip_network("64:ff9b::/96")


def check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_sound = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        is_sound = False
    if not is_sound or not url.isprintable() or " " in url or "\\" in url:
        raise Refusal(_("The address must begin with http:// or https://, and name a host."))
    if "@" in parts.netloc:
        raise Refusal(_("The address must hold no name or password. The signature shows who sends."))
    with suppress(ValueError):  # a name, which is checked once it is resolved
        check_resolved([parts.hostname or ""])


def check_resolved(addresses: Iterable[str]) -> None:
    for address in addresses:
        if not _is_allowed(ip_address(address)):
            message = _("{address} is a link-local or other special address. Webhooks are not sent there.")
            raise Refusal(message.format(address=address))


def _is_allowed(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return _is_allowed(inner)
    if any(address in network for network in METADATA + SPECIAL):
        return False
    is_public = address.is_global and not (address.is_multicast or address.is_reserved)
    return is_public or any(address in network for network in LOCAL)
