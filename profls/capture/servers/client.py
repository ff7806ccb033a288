"""HTTP for `pull`: redirects, limits, and failures put into words."""

import html
import json
import os
import re
import ssl
import time
from http import HTTPStatus

import httpx
import truststore

from profls import __version__
from profls.capture.servers.credentials import read_credentials
from profls.capture.servers.urls import is_loopback, shown
from profls.errors import ProflsError
from profls.system import limits

_MAX_REDIRECTS = 5
_MAX_ERROR_BYTES = 64 * 1024
_MAX_EXPLANATION_CHARACTERS = 400
_HTML_START = re.compile(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|body|title|h1|meta)")
_HTML_MARKUP = re.compile(r"(?is)<(script|style)\b.*?(</\1>|$)|<[^<>]*>")


class UnexpectedReply(ProflsError):
    """The server answered, but not with what was asked for."""


class LoginRefused(ProflsError):
    """The server answered 401 or 403."""


class HttpClient:
    """Talks to the server at `url`. Each request may take `timeout` seconds."""

    def __init__(self, url: httpx.URL, timeout: float) -> None:
        self.url = url
        self.credentials = read_credentials()
        self._timeout = timeout

    @property
    def exposes_login(self) -> bool:
        return bool(self.credentials.secrets) and self.url.scheme == "http" and not is_loopback(self.url)

    def below(self, path: str, params: dict[str, str] | None = None) -> httpx.URL:
        """The URL of a path below the server's own."""
        url = self.url.copy_with(path=f"{self.url.path.rstrip('/')}/{path}")
        return url.copy_merge_params(params or {})

    def get(self, url: httpx.URL, extra_seconds: float = 0) -> bytes:
        """`extra_seconds` is how long the server is asked to measure, which is allowed on top of the time-out."""
        return self._fetch(url, body=None, headers={}, seconds=self._timeout + extra_seconds)

    def post(self, url: httpx.URL, body: bytes, content_type: str) -> bytes:
        return self._fetch(url, body=body, headers={"Content-Type": content_type}, seconds=self._timeout)

    def explain(self, body: bytes) -> str:
        """The server's own words on one line, taken from JSON, HTML or plain text."""
        text = body[:_MAX_ERROR_BYTES].decode(errors="replace")
        try:
            text = str(json.loads(text)["message"])
        except (ValueError, LookupError, TypeError, RecursionError):
            if is_html(body):
                text = html.unescape(_HTML_MARKUP.sub(" ", text))
        words = self.credentials.redact(text).split()
        return " ".join(words)[:_MAX_EXPLANATION_CHARACTERS]

    def _fetch(self, url: httpx.URL, *, body: bytes | None, headers: dict[str, str], seconds: float) -> bytes:
        """Follows redirects itself, to decide at each step whether the login may go along."""
        method = "GET" if body is None else "POST"
        headers = {"User-Agent": f"profls/{__version__}", "Accept-Encoding": "gzip", **headers}
        deadline = time.monotonic() + seconds
        try:
            for _ in range(_MAX_REDIRECTS + 1):
                login = self.credentials.headers if self._is_trusted(url) else {}
                # A client for each step, because cookies do not tell one port from another.
                with (
                    _client_for(url, httpx.Timeout(seconds, connect=self._timeout)) as http,
                    http.stream(method, url, content=body, headers=headers | login) as reply,
                ):
                    if not reply.next_request:
                        return self._successful_body(reply, deadline)
                    url = reply.next_request.url.copy_with(userinfo=b"")
        except httpx.TimeoutException:
            raise ProflsError(f"{shown(url)}: no whole reply within {seconds:g} s; --timeout allows more") from None
        except httpx.ConnectError as error:
            raise ProflsError(f"{shown(url)}: could not connect ({error})") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError) as error:
            # The last three come from the environment's proxy and certificate settings.
            raise ProflsError(f"{shown(url)}: the request failed ({self.credentials.redact(str(error))})") from None
        raise ProflsError(f"{shown(self.url)}: it redirects more than {_MAX_REDIRECTS} times")

    def _is_trusted(self, url: httpx.URL) -> bool:
        """Whether the login may be sent to this URL."""
        if url.host != self.url.host or url.port != self.url.port:
            return False
        # A default port is None, so this allows the usual move from http to https and nothing else.
        is_upgrade = url.scheme == "https" and url.port is None
        return url.scheme == self.url.scheme or is_upgrade

    def _successful_body(self, reply: httpx.Response, deadline: float) -> bytes:
        body = _read_body(reply, deadline)
        if reply.is_success:
            return body
        complaint = f"{reply.status_code} {httpx.codes.get_reason_phrase(reply.status_code)}".strip()
        if explanation := self.explain(body):
            complaint += f": {explanation}"
        where = shown(reply.url)
        if reply.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            raise LoginRefused(f"{where}: the login was refused ({complaint}); {self._login_advice(reply.url)}")
        raise UnexpectedReply(f"{where}: {complaint}")

    def _login_advice(self, url: httpx.URL) -> str:
        if self.credentials.headers and not self._is_trusted(url):
            return "credentials do not follow a redirect to another host, so give that URL if you trust it"
        verb = "check" if self.credentials.secrets else "set"
        return f"{verb} PROFLS_TOKEN, or PROFLS_USER and PROFLS_PASSWORD, and PROFLS_TENANT if the server has tenants"


def is_html(body: bytes) -> bool:
    return _HTML_START.match(body) is not None


def _client_for(url: httpx.URL, timeout: httpx.Timeout) -> httpx.Client:
    """It trusts the system's certificates, among which a company installs its own, unless the user names others."""
    names_certificates = os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")
    certificates = (
        ssl.create_default_context() if names_certificates else truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    )
    # A proxy cannot reach this machine's own ports, and httpx does not read the system's list of exceptions.
    return httpx.Client(verify=certificates, timeout=timeout, trust_env=not is_loopback(url))


def _read_body(reply: httpx.Response, deadline: float) -> bytes:
    """Reads a reply within the deadline and the size limit. Of an error, it reads only the start."""
    body = bytearray()
    for chunk in reply.iter_bytes():
        body += chunk
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("the reply only trickles")
        if not reply.is_success and len(body) > _MAX_ERROR_BYTES:
            break
        try:
            limits.SIZE.check(len(body))
        except ProflsError as error:
            raise ProflsError(f"{shown(reply.url)}: the reply is {error}") from None
    return bytes(body)
