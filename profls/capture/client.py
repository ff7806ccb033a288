"""HTTP for `pull`: credentials, redirects, limits, and failures in words."""

import base64
import html
import ipaddress
import json
import os
import re
import time
from typing import NamedTuple

import httpx

from profls import __version__
from profls.errors import ProflsError
from profls.system import limits

_MOST_REDIRECTS, _MOST_ERROR_BYTES = 5, 1 << 16


class Unexpected(ProflsError):
    """The server answered, but not with what was asked for."""


class LoginRefused(ProflsError):
    pass


class _Credentials(NamedTuple):
    headers: dict[str, str]
    secrets: list[str]


def parse_url(text: str) -> httpx.URL:
    """Its messages do not quote the text, which may hold a password."""
    try:
        url = httpx.URL(text if "://" in text else f"http://{text}")
    except (httpx.InvalidURL, UnicodeError):
        raise ProflsError("that is not a valid URL") from None
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 1 << 16:
        raise ProflsError("the URL must be http://HOST[:PORT] or https://HOST[:PORT], with or without a path")
    if url.userinfo:
        raise ProflsError("leave the login out of the URL; set PROFLS_USER and PROFLS_PASSWORD instead")
    return url


def shown(url: httpx.URL) -> str:
    """Without the parts that may be secret."""
    return f"{url.scheme}://{url.netloc.decode()}{url.path}".rstrip("/")


class Client:
    def __init__(self, url: httpx.URL, timeout: float) -> None:
        self.url, self._timeout = url, timeout
        self._credentials = _credentials()

    @property
    def exposes_login(self) -> bool:
        return bool(self._credentials.secrets) and self.url.scheme == "http" and not _is_loopback(self.url.host)

    def below(self, path: str, params: dict[str, str] | None = None) -> httpx.URL:
        return self.url.copy_with(path=f"{self.url.path.rstrip('/')}/{path}").copy_merge_params(params or {})

    def fetch(self, url: httpx.URL, body: bytes | None = None, kind: str = "", delay: float = 0) -> bytes:
        """GET, or POST a body of this content type. `delay` is how long the server was asked to take."""
        seconds = self._timeout + delay
        deadline = time.monotonic() + seconds
        headers = {"User-Agent": f"profls/{__version__}", "Accept-Encoding": "gzip"}
        headers |= {"Content-Type": kind} if kind else {}
        try:
            with httpx.Client(headers=headers, timeout=httpx.Timeout(seconds, connect=self._timeout)) as http:
                for _ in range(_MOST_REDIRECTS + 1):
                    login = self._credentials.headers if self._is_trusted(url) else {}
                    with http.stream("GET" if body is None else "POST", url, content=body, headers=login) as reply:
                        if not reply.next_request:
                            return self._body(reply, deadline)
                        url = reply.next_request.url.copy_with(userinfo=b"")
                    http.cookies.clear()  # they do not tell one port from another
        except httpx.TimeoutException:
            raise ProflsError(f"{shown(url)}: no whole reply within {seconds:g} s; --timeout allows more") from None
        except httpx.ConnectError as error:
            raise ProflsError(f"{shown(url)}: could not connect ({error})") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError) as error:
            # The last three come from the environment's proxy and certificate settings.
            raise ProflsError(f"{shown(url)}: the request failed ({self.redacted(str(error))})") from None
        raise ProflsError(f"{shown(self.url)}: it redirects more than {_MOST_REDIRECTS} times")

    def explain(self, body: bytes) -> str:
        """The server's own words, from JSON, HTML or plain text."""
        text = body[:_MOST_ERROR_BYTES].decode(errors="replace")
        try:
            text = str(json.loads(text)["message"])
        except (ValueError, LookupError, TypeError, RecursionError):
            if is_html(body):
                text = html.unescape(re.sub(r"(?is)<(script|style)\b.*?(</\1>|$)|<[^<>]*>", " ", text))
        return " ".join(self.redacted(text).split())[:400]

    def redacted(self, text: str) -> str:
        for secret in self._credentials.secrets:
            text = text.replace(secret, "***")
        return text

    def _is_trusted(self, url: httpx.URL) -> bool:
        # A default port is None, so this allows the usual move from http to https and nothing else.
        is_upgrade = url.scheme == "https" and url.port is None
        return (url.host, url.port) == (self.url.host, self.url.port) and (url.scheme == self.url.scheme or is_upgrade)

    def _body(self, reply: httpx.Response, deadline: float) -> bytes:
        body, where = bytearray(), shown(reply.url)
        for chunk in reply.iter_bytes():
            body += chunk
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("the reply only trickles")
            if not reply.is_success and len(body) > _MOST_ERROR_BYTES:
                break
            try:
                limits.SIZE.check(len(body))
            except ProflsError as error:
                raise ProflsError(f"{where}: the reply is {error}") from None
        if reply.is_success:
            return bytes(body)
        status = f"{reply.status_code} {httpx.codes.get_reason_phrase(reply.status_code)}".strip()
        said = ": ".join(filter(None, (status, self.explain(bytes(body)))))
        if reply.status_code in (401, 403):
            raise LoginRefused(f"{where}: the login was refused ({said}); {self._login_advice(reply.url)}")
        raise Unexpected(f"{where}: {said}")

    def _login_advice(self, url: httpx.URL) -> str:
        if self._credentials.headers and not self._is_trusted(url):
            return "credentials do not follow a redirect to another host, so give that URL if you trust it"
        verb = "check" if self._credentials.secrets else "set"
        return f"{verb} PROFLS_TOKEN, or PROFLS_USER and PROFLS_PASSWORD, and PROFLS_TENANT if the server has tenants"


def is_html(body: bytes) -> bool:
    return re.match(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|body|title|h1|meta)", body) is not None


def _credentials() -> _Credentials:
    token, tenant = _header_value("PROFLS_TOKEN"), _header_value("PROFLS_TENANT")
    user, password = os.environ.get("PROFLS_USER", ""), os.environ.get("PROFLS_PASSWORD", "")
    headers = {"X-Scope-OrgID": tenant} if tenant else {}
    if token and (user or password):
        raise ProflsError("set either PROFLS_TOKEN or PROFLS_USER and PROFLS_PASSWORD, not both")
    if token:
        return _Credentials({**headers, "Authorization": f"Bearer {token}"}, [token])
    if user or password:
        pair = base64.b64encode(os.fsencode(f"{user}:{password}")).decode()
        return _Credentials({**headers, "Authorization": f"Basic {pair}"}, [pair, password or user])
    return _Credentials(headers, [])


def _header_value(variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise ProflsError(f"{variable} holds a character that cannot be sent in a header")
    return value


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
