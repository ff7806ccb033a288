"""The login for `pull`, which comes from the environment and from nowhere else."""

import base64
import os
from dataclasses import dataclass

from profls.errors import ProflsError


@dataclass(frozen=True, kw_only=True)
class Credentials:
    headers: dict[str, str]
    secrets: list[str]
    """The texts that no message may show."""

    def redact(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "***")
        return text


def read_credentials() -> Credentials:
    token = _header_value("PROFLS_TOKEN")
    tenant = _header_value("PROFLS_TENANT")
    user = os.environ.get("PROFLS_USER", "")
    password = os.environ.get("PROFLS_PASSWORD", "")
    if token and (user or password):
        raise ProflsError("set either PROFLS_TOKEN or PROFLS_USER and PROFLS_PASSWORD, not both")

    headers = {}
    secrets = []
    if tenant:
        headers["X-Scope-OrgID"] = tenant
    if token:
        headers["Authorization"] = f"Bearer {token}"
        secrets = [token]
    elif user or password:
        encoded = base64.b64encode(os.fsencode(f"{user}:{password}")).decode()
        headers["Authorization"] = f"Basic {encoded}"
        secrets = [encoded, password or user]
    return Credentials(headers=headers, secrets=secrets)


def _header_value(variable: str) -> str:
    value = os.environ.get(variable, "").strip()
    if not (value.isascii() and value.isprintable()):
        raise ProflsError(f"{variable} holds a character that cannot be sent in a header")
    return value
