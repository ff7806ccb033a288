"""C++ and Rust symbols as their source spells them."""

import re
from collections.abc import Iterable

from profls.system.libraries import is_installed

_MANGLED = re.compile(r"_?_[ZR][A-Z0-9a-z]|\?[\w?$].*@@")
_RUST_HASH = re.compile(r"::h[0-9a-f]{16}(\.llvm\.\d+)?$")
# A surrogate is no character, and could not be printed.
_RUST_ESCAPE = re.compile(r"\$(u(?!d[89a-f]..\$)[0-9a-f]{2,5}|SP|BP|RF|LT|GT|LP|RP|C)\$")
_RUST_PUNCTUATION = {"SP": "@", "BP": "*", "RF": "&", "LT": "<", "GT": ">", "LP": "(", "RP": ")", "C": ","}


def demangle(name: str) -> str:
    if _MANGLED.match(name) and is_installed("multi_demangle"):
        name = _demangle_symbol(name)
    if "::" not in name:
        return name
    # perf and Valgrind demangle Rust by the rules of C++, which leave its hash and its escapes.
    name = _RUST_HASH.sub("", name)
    if _RUST_ESCAPE.search(name):
        name = re.sub(r"(^|::)_\$", r"\1$", name)  # a part that starts with an escape has an underscore in front
        name = _RUST_ESCAPE.sub(_unescape, name.replace("..", "::"))
    return name


def mangling_warning(names: Iterable[str]) -> str | None:
    if is_installed("multi_demangle") or not any(_MANGLED.match(name) for name in names):
        return None
    return "its C++ or Rust names stay mangled, because the library multi-demangle is not installed"


def _demangle_symbol(name: str) -> str:
    import multi_demangle  # type: ignore[import-untyped]  # most profiles have no mangled name

    # The linker's `@plt` or `@@VERSION` is not part of the symbol. In Microsoft's symbols, every `@` is.
    is_microsofts = name.startswith("?")
    symbol = name if is_microsofts else name.partition("@")[0]
    demangled: str = multi_demangle.demangle_symbol(symbol)
    return demangled + name[len(symbol) :]


def _unescape(escape: re.Match[str]) -> str:
    return _RUST_PUNCTUATION.get(escape[1]) or chr(int(escape[1][1:], 16))
