"""How producers spell a file, reduced to path components."""

import posixpath
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

DEPENDENCY_FOLDERS = frozenset(["node_modules", "site-packages", "dist-packages", "vendor", "bower_components"])

_LIBRARY = re.compile(
    r""".*(?:^|/)(?:
        site-packages | dist-packages | node_modules | vendor | pkg/mod | rustc/[0-9a-f]+ | rustlib/src/rust
        | registry/src/[^/]+ | gems/[^/]+-\d[^/]*
        | lib(?:64)?/(?:python|pypy)[\d.]+t? | (?:python|anaconda|miniconda|miniforge)\d*/lib
        | envs/[^/]+/lib
        | checkouts/[^/]+ | lib/ruby/[\d.]+
        | usr/(?:local/)?include | (?:usr/local|usr/lib|opt|toolchain@[^/]+|libexec)/go(?:-[\d.]+)?/src
    )/(.+)""",
    re.VERBOSE | re.IGNORECASE,
)
_TAGGED = re.compile(r"(?:hg|git):[^:]+:(.+):\w+|(?:cargo:[^:]+|gem|rubylib):[^:]+:(.+)")
_URL = re.compile(r"([a-z][\w+.-]+)://([^/]*)([^?#]*).*", re.IGNORECASE)
_JVM_RUNTIME = re.compile(r"(java|javax|jdk|sun|com/sun)/[\w/$-]+|.*\$\$Lambda.*")
_BUILT_IN = re.compile(r"<.*>|\[.*\]|~|\?+|(node|ext|bun|php|wasm|native|internal|data|blob|eval|evalmachine)[:.].*")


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
    """None for what is no file: `<frozen os>`, `node:fs`."""
    text, is_tagged_library = recorded.replace("\\", "/"), False
    if tagged := _TAGGED.fullmatch(text):
        text, is_tagged_library = tagged[1] or tagged[2], bool(tagged[2])
    elif (
        _JVM_RUNTIME.fullmatch(text)
        or (_BUILT_IN.fullmatch(text) and not re.fullmatch(r"\w+\.\w{1,4}", text))
        or "\0" in text
    ):
        return None
    elif url := _URL.fullmatch(text):
        text = unquote(url[3])
        if url[1] != "file" or url[2] not in ("", "localhost"):
            # A server's path is relative to a folder that we do not know, except for Vite's /@fs/.
            text = text[4:] if text.startswith("/@fs/") else re.sub(r"^/+(\([\w-]+\)/)?", "", text)
    text = re.sub(r"^(/|//\?/)(?=[A-Za-z]:/)", "", text)
    on_drive, on_share = re.match(r"[A-Za-z]:/", text) is not None, text.startswith("//")
    text = posixpath.normpath(text)
    parts = tuple(part for part in text.split("/") if part not in ("", ".", ".."))
    if not parts:
        return None
    library = _LIBRARY.fullmatch(text)
    in_library = tuple(library[1].split("/")) if library else None
    if is_tagged_library or (in_library is None and any("@v" in part for part in parts[:-1])):
        in_library = parts
    # Looking at a network share would touch the network.
    absolute = text if (on_drive or text.startswith("/")) and not on_share else None
    return RecordedPath(parts, absolute, in_library, on_drive or "\\" in recorded)
