"""Keeps a URL that a wallet announced, and that the owner never approved, from leading into a private network."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit

_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")


def is_public(address: str) -> bool:
    """An IPv6 address that stands for an IPv4 one is judged as that one."""
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        inner = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if inner is None and ip not in _UNICAST:
            return False
        ip = inner or ip
    return ip.is_global and not ip.is_multicast


def looks_public(url: str) -> bool:
    """Good only for choosing a route, since a name can lead elsewhere at its next look-up."""
    try:
        found = socket.getaddrinfo(urlsplit(url).hostname, None)
    except (OSError, UnicodeError):
        return False
    return all(is_public(str(each[4][0])) for each in found)


def open_socket(found: tuple[Any, ...]) -> socket.socket:
    """aiohttp's `socket_factory`, which is given the very address that is then dialled."""
    family, kind, protocol, _, (address, *_) = found
    if not is_public(address):
        raise OSError(0, f"the URL that it announced leads to {address}, which only `follow --url` approves")
    return socket.socket(family, kind, protocol)
