"""How producers spell a file, reduced to path components."""

import posixpath
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from profls.languages import LANGUAGES

DEPENDENCY_FOLDERS = frozenset(folder for language in LANGUAGES for folder in language.dependency_folders)

_LIBRARY_FOLDER = "|".join(pattern for language in LANGUAGES for pattern in language.library_paths)
_LIBRARY = re.compile(rf".*(?:^|/)(?:{_LIBRARY_FOLDER})/(?P<in_library>.+)", re.IGNORECASE)
_PART_OF_RUNTIME = re.compile("|".join(pattern for language in LANGUAGES for pattern in language.built_in_paths))
_PSEUDO_FILE = re.compile(r"<.*>|\[.*\]|~|\?+|(node|ext|bun|php|wasm|native|internal|data|blob|eval|evalmachine)[:.].*")
# `data.py` and `node.js` are files, although they start as pseudo-files do.
_PLAIN_FILE_NAME = re.compile(r"\w+\.\w{1,4}")
# The Firefox formats tag a file with its origin: `git:HOST/REPO:PATH:COMMIT`, `cargo:REGISTRY:CRATE:PATH`.
_TAGGED = re.compile(r"(?:hg|git):[^:]+:(?P<in_repository>.+):\w+|(?:cargo:[^:]+|gem|rubylib):[^:]+:(?P<in_library>.+)")
_URL = re.compile(r"(?P<scheme>[a-z][\w+.-]+)://(?P<host>[^/]*)(?P<path>[^?#]*).*", re.IGNORECASE)
# A bundler may put the name of a layer before the path: `/(app-pages)/src/a.ts`.
_SERVER_PREFIX = re.compile(r"^/+(\([\w-]+\)/)?")
_BEFORE_DRIVE = re.compile(r"^(/|//\?/)(?=[A-Za-z]:/)")
_DRIVE = re.compile(r"[A-Za-z]:/")
# Bazel's compilers record this for the folder of the build. Here it would lead to the folder of profls itself.
_WORKING_FOLDER = "/proc/self/cwd/"


class RecordedPath(NamedTuple):
    parts: tuple[str, ...]
    absolute: str | None
    """The path on the machine that recorded it, if it is a whole one."""
    in_library: tuple[str, ...] | None
    """For a file of a dependency or a runtime, its path below the folder that holds those."""
    ignores_case: bool

    def local(self) -> Path | None:
        """The same path on this machine, if it could be one."""
        path = Path(self.absolute) if self.absolute else None
        return path if path and path.is_absolute() else None


def parse_path(recorded: str) -> RecordedPath | None:
    """None for what is no file, such as `<frozen os>` or `node:fs`."""
    text = recorded.replace("\\", "/")
    is_tagged_library = False
    if tagged := _TAGGED.fullmatch(text):
        text = tagged["in_repository"] or tagged["in_library"]
        is_tagged_library = bool(tagged["in_library"])
    elif _is_no_file(text):
        return None
    elif url := _URL.fullmatch(text):
        text = _path_of_url(url)

    text = _BEFORE_DRIVE.sub("", text).removeprefix(_WORKING_FOLDER)
    is_on_drive = _DRIVE.match(text) is not None
    is_on_share = text.startswith("//")
    text = posixpath.normpath(text)
    parts = tuple(part for part in text.split("/") if part not in ("", ".", ".."))
    if not parts:
        return None
    # A path on a network share does not count as whole, because looking at it would touch the network.
    is_whole = (is_on_drive or text.startswith("/")) and not is_on_share
    return RecordedPath(
        parts=parts,
        absolute=text if is_whole else None,
        in_library=parts if is_tagged_library else _in_library(text, parts),
        ignores_case=is_on_drive or "\\" in recorded,
    )


def _is_no_file(text: str) -> bool:
    if "\0" in text or _PART_OF_RUNTIME.fullmatch(text):
        return True
    return bool(_PSEUDO_FILE.fullmatch(text)) and not _PLAIN_FILE_NAME.fullmatch(text)


def _path_of_url(url: re.Match[str]) -> str:
    path = unquote(url["path"])
    if url["scheme"] == "file" and url["host"] in ("", "localhost"):
        return path
    if path.startswith("/@fs/"):  # Vite serves a file under its absolute path.
        return path.removeprefix("/@fs")
    # A server's path is relative to a folder that the profile does not name.
    return _SERVER_PREFIX.sub("", path)


def _in_library(text: str, parts: tuple[str, ...]) -> tuple[str, ...] | None:
    if library := _LIBRARY.fullmatch(text):
        return tuple(library["in_library"].split("/"))
    if any(language.is_library_path(parts) for language in LANGUAGES):
        return parts
    return None


def local_path(recorded: str) -> Path | None:
    """The same path on this machine, for a recorded path or URL that can have one."""
    path = parse_path(recorded)
    return path.local() if path else None
