"""Python imports this as it starts, from a folder on PYTHONPATH. It installs the hooks that hooks.txt lists."""

import importlib
import os
import sys

SITE = os.path.dirname(__file__)
PACKAGE = "_profls_hooks"
# These helper processes of multiprocessing only wait, so they are not profiled. Their forks are.
HOUSEKEEPERS = ("multiprocessing.resource_tracker import main", "multiprocessing.forkserver import main")


def is_housekeeper() -> bool:
    command = getattr(sys, "orig_argv", ())
    return any(name in word for name in HOUSEKEEPERS for word in command)


def run_hidden_sitecustomize() -> None:
    """Runs the user's own `sitecustomize`, which this file hides by coming first on the path."""
    sys.path[:] = [entry for entry in sys.path if entry != SITE]
    this = sys.modules.pop(__name__)
    try:
        importlib.import_module(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


with open(os.path.join(SITE, "hooks.txt"), "rb") as listing:
    hooks = [importlib.import_module(f"{PACKAGE}.{name}") for name in listing.read().decode().split()]
run_hidden_sitecustomize()
for hook in hooks:
    hook.install(os.path.dirname(SITE), is_housekeeper())
