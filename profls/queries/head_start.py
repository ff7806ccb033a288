"""What a server can begin before it has imported anything slow."""

from contextlib import suppress

from profls.workspace.loading.head_start import start_a_worker


def prepare_to_load() -> None:
    with suppress(OSError):  # the first load tries again, and reports the failure
        start_a_worker()
