"""Under `sudo`, profls works as the user who typed it, and lends root's rights to the profiler alone.

So every file that it writes is the user's, and the recorded program never runs as root.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from profls.errors import ProflsError

ROOT = 0
_VARIABLES = ("SUDO_UID", "SUDO_GID", "SUDO_USER", "SUDO_COMMAND", "SUDO_HOME")
AS_ROOT_ADVICE = "to run it all as root, use `sudo env -u SUDO_UID profls ...`"

_user_id: int | None = None


def user_behind_sudo() -> int | None:
    """The user's id, once `become_the_user` has given up root."""
    return _user_id


def is_root() -> bool:
    """Under `sudo` it is not, once `become_the_user` has given up root."""
    return sys.platform != "win32" and os.geteuid() == ROOT


def become_the_user() -> bool:
    """Returns whether this process was started through `sudo`. If not, it does nothing."""
    global _user_id
    given_id = os.environ.get("SUDO_UID", "")
    if sys.platform == "win32" or os.geteuid() != ROOT or not given_id.isdecimal() or int(given_id) == ROOT:
        return False
    user_id = int(given_id)
    _take_groups_and_home(user_id)
    _hand_over_bytecode(user_id)
    # This leaves root as the saved id. The process can return to that, but no program that it starts can.
    os.setreuid(user_id, ROOT)
    os.seteuid(user_id)
    _user_id = user_id
    for name in _VARIABLES:
        os.environ.pop(name, None)
    for needed in (Path(__file__), Path(os.__file__)):
        if not os.access(needed, os.R_OK):
            raise ProflsError(f"{needed} is closed to the user who ran sudo; {AS_ROOT_ADVICE}")
    return True


@contextmanager
def as_root() -> Iterator[None]:
    """For starting or signalling a profiler. Without `sudo`, it does nothing."""
    if sys.platform == "win32" or _user_id is None:
        yield
        return
    # A signal handler may use this while the main code is doing so.
    previous = os.geteuid()
    os.seteuid(ROOT)
    try:
        yield
    finally:
        os.seteuid(previous)


def _hand_over_bytecode(user_id: int) -> None:
    """Python has just compiled the modules that it loaded, as root, and perhaps into folders of the user's."""
    assert sys.platform != "win32"
    for module in list(sys.modules.values()):
        if compiled := getattr(getattr(module, "__spec__", None), "cached", None):
            cache_folder = Path(compiled).parent
            with suppress(OSError):
                if cache_folder.parent.stat().st_uid == user_id:
                    os.lchown(cache_folder, user_id, os.getgid())
                    os.lchown(compiled, user_id, os.getgid())


def _take_groups_and_home(user_id: int) -> None:
    assert sys.platform != "win32"
    import pwd

    given_group = os.environ.get("SUDO_GID", "")
    try:
        account = pwd.getpwuid(user_id)
    except KeyError:  # A container may run as a user who has no account.
        os.setgroups([])
        os.setgid(int(given_group) if given_group.isdecimal() else user_id)
        return
    group_id = int(given_group) if given_group.isdecimal() else account.pw_gid
    os.initgroups(account.pw_name, group_id)
    os.setgid(group_id)
    os.environ.update(HOME=account.pw_dir, USER=account.pw_name, LOGNAME=account.pw_name)
