"""Reads and shows the URLs of `pull`, without ever repeating a secret that one may hold."""

import ipaddress

import httpx

from profls.errors import ProflsError

_MAX_PORT = 65535


def parse_url(text: str) -> httpx.URL:
    """The messages do not quote the text, which may hold a password."""
    try:
        url = httpx.URL(text if "://" in text else f"http://{text}")
    except (httpx.InvalidURL, UnicodeError):
        raise ProflsError("that is not a valid URL") from None
    has_valid_port = url.port is None or 0 <= url.port <= _MAX_PORT
    if url.scheme not in ("http", "https") or not url.host or not has_valid_port:
        raise ProflsError("the URL must be http://HOST[:PORT] or https://HOST[:PORT], with or without a path")
    if url.userinfo:
        raise ProflsError("leave the login out of the URL; set PROFLS_USER and PROFLS_PASSWORD instead")
    return url


def shown(url: httpx.URL) -> str:
    """The URL without the parts that may be secret."""
    return f"{url.scheme}://{url.netloc.decode()}{url.path}".rstrip("/")


def is_loopback(url: httpx.URL) -> bool:
    try:
        return ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"
