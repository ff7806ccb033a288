"""Marks for tests that cannot apply on some system. Each gives its reason, which `pytest -rs` prints."""

import os
import sys

import pytest

IS_WINDOWS = sys.platform == "win32"
IS_WINE = IS_WINDOWS and "WINEPREFIX" in os.environ


def not_on_windows(reason):
    return pytest.mark.skipif(IS_WINDOWS, reason=reason)


def not_under_wine(reason):
    return pytest.mark.skipif(IS_WINE, reason=reason)


def only_on_windows(reason):
    return pytest.mark.skipif(not IS_WINDOWS, reason=reason)


needs_fork = not_on_windows("Windows has no fork")
needs_signals = not_on_windows("Windows cannot send a signal to one process")
needs_shell = not_on_windows("Windows runs no script for sh")
needs_symlinks = not_under_wine("Wine has no symbolic links")
needs_memray = not_on_windows("memray does not exist for Windows")


def skip_without_git():
    if IS_WINE:
        pytest.skip("there is no git under Wine")
