import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support.blocking import Gate

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A run in the background ignores Ctrl-C and hands that on, which would hang the tests that interrupt a program.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """Every test starts with an empty cache, and none touches the user's."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("PROFLS_CACHE", str(folder))
    return folder


@pytest.fixture(autouse=True)
def without_sudo(monkeypatch):
    """If the tests were started through sudo, `record` would give up root for the whole test process."""
    monkeypatch.delenv("SUDO_UID", raising=False)


@pytest.fixture
def gate():
    held = Gate()
    yield held
    held.open()
