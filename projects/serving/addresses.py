"""Which address of this server other people's devices can open."""

import ipaddress
import socket
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest

VIRTUAL_INTERFACES = ("docker", "br-", "veth", "virbr", "vmnet", "vboxnet", "utun", "tun", "bridge")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host == "localhost"


def is_local(url: str) -> bool:
    return is_loopback(urlsplit(url).hostname or "")


def names_for(host: str) -> list[str]:
    """The names that a server listening on `host` answers to, the best one for links first."""
    if host not in ("0.0.0.0", "::"):
        names = [f"[{host}]" if ":" in host else host]
    else:
        names = [*_network_addresses(), "127.0.0.1"]
    machine = socket.gethostname().lower().removesuffix(".local")
    return names if is_loopback(host) else [*names, machine, f"{machine}.local"]


def _network_addresses() -> list[str]:
    import psutil  # slow to load, and every export loads this module

    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (
            name.startswith(VIRTUAL_INTERFACES),
            ipaddress.ip_address(entry.address).is_link_local,
            entry.address,
        )
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up and entry.family == socket.AF_INET and not is_loopback(entry.address)
    ]
    return [address for *_rank, address in sorted(found, key=lambda entry: entry[:2])]


def remember(url: str) -> None:
    (settings.HOME / "address").write_text(url)


def link(path: str, request: HttpRequest | None = None) -> str:
    """A link to hand to someone else. A manager at `localhost` still gets the network's address."""
    if settings.PUBLIC_URL:
        return settings.PUBLIC_URL + path
    if request and not is_local(request.build_absolute_uri()):
        return request.build_absolute_uri(path)
    file = settings.HOME / "address"
    if file.exists():
        return file.read_text() + path
    return request.build_absolute_uri(path) if request else f"http://127.0.0.1:8000{path}"
