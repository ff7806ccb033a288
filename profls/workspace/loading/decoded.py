"""Keeps what a reader made of a large file, so that the same bytes are decoded only once.

An entry's key covers all that a reader's result depends on: the file's content, its format, profls's own code, the
limits and the demangler. Whatever comes from other files, such as symbols and import lines, is added afterwards.
"""

import os
import sys
import time
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import profls
from profls.errors import ProflsError
from profls.formats import read_profile, self_contained_format
from profls.model import Profile
from profls.system import cache as store
from profls.system import chores, limits
from profls.system.stamps import Stamp, stamp_of
from profls.workspace.loading.flat_profile import flatten, unflatten

_PACKAGES_THAT_DECODE = ("formats", "model", "system", "workspace/loading")
_COARSEST_TICK_SECONDS = 2
"""Some file systems note the time of a change no more exactly."""


class DecodedFile(NamedTuple):
    profile: Profile
    digest: str | None = None
    """Of the file's content, if that was needed."""


def read_with_cache(path: Path, started: float) -> DecodedFile:
    """As `read_profile`. `started` is when this process began to import its code."""
    stamp = stamp_of(path)
    format = self_contained_format(path)
    code = _code_version(started)
    if stamp is None or format is None or code is None:
        return DecodedFile(read_profile(path))
    may_change_unseen = abs(time.time() - stamp.modified) < _COARSEST_TICK_SECONDS
    digest = _digest_of(path)
    if digest is None:
        return DecodedFile(read_profile(path))

    key = store.digest(repr([digest, format, code, _limits_in_force()]).encode())
    if (profile := _stored(key)) is not None:
        return DecodedFile(profile, digest)
    profile = read_profile(path)
    if not _is_unchanged(path, stamp, digest if may_change_unseen else None):
        return DecodedFile(profile)
    if not profile.cut_short:  # such a file is likely still growing
        chores.start(partial(_keep, store.decoded_path(key), profile))
    return DecodedFile(profile, digest)


def _stored(key: str) -> Profile | None:
    entry = store.decoded_path(key)
    content = store.get_decoded(entry)
    try:
        return None if content is None else unflatten(content)
    except (ValueError, ProflsError):
        store.remove(entry)
        return None


def _keep(entry: Path, profile: Profile) -> None:
    try:
        pieces = flatten(profile)
    except ValueError:
        return
    store.put_decoded(entry, pieces)


def _digest_of(path: Path) -> str | None:
    try:
        return store.file_digest(path)
    except OSError:
        return None


def _is_unchanged(path: Path, stamp: Stamp, digest: str | None) -> bool:
    """Whether the reader saw the content that the key is of. `digest` is given if the stamp cannot tell."""
    return stamp_of(path) == stamp and (digest is None or _digest_of(path) == digest)


def _limits_in_force() -> list[str | None]:
    return [os.environ.get(each.variable) for each in vars(limits).values() if isinstance(each, limits.Limit)]


@cache
def _code_version(started: float) -> str | None:
    """None if the code on disk may not be the code that runs, as after an upgrade beneath a running server."""
    demangler = find_spec("multi_demangle")
    demangler_stamp = stamp_of(demangler.origin) if demangler and demangler.origin else None
    parts = [f"{profls.__version__} {sys.version} {demangler_stamp}".encode()]
    try:
        for source in _sources():
            with open(source, "rb") as file:
                parts.append(file.read())
                if started < os.fstat(file.fileno()).st_mtime <= time.time():
                    return None
    except OSError:
        return None
    return store.digest(b"\0".join(parts))


def _sources() -> list[str]:
    sources = []
    for package in _PACKAGES_THAT_DECODE:
        for folder, subfolders, names in os.walk(Path(profls.__file__).parent / package):
            subfolders[:] = [name for name in subfolders if name != "__pycache__"]
            sources += [os.path.join(folder, name) for name in names if name.endswith(".py")]
    return sorted(sources)
