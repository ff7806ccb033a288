"""Takes a producer's spelling of a function apart, into what can be found in source."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple


class Name(NamedTuple):
    simple: str
    qualifiers: tuple[str, ...] = ()
    kind: Literal["named", "closure", "top level", "any"] = "named"
    """`any` is for generated code, whose names say nothing about the source."""

    @property
    def is_standard(self) -> bool:
        """Of the standard library of C++ or Rust."""
        return self.qualifiers[:1] in (("std",), ("__gnu_cxx",), ("core",), ("alloc",))


_TOP_LEVEL = re.compile(
    r"<module>|\{main\}|<(main|top \(required\))>|<(class|module):.*|\(root scope\).*|(require|include)(_once)?::.*"
    r"|(.*\.)?CAF(:.*)?|.*<clinit>.*"
)
_CLOSURE = re.compile(
    r"|\(?anonymous( function)?\)?|<anonymous>|<?|\{\{closure\}\}|\{(closure|async_\w+|lambda).*|operator\(\)"
    r"|(func|gowrap|deferwrap)?\d+|.*-range\d+|lambda\$.*|\\|\(\.\.\.\)|_FUN"
)
# Decorations that hold a position or a compiler's tier, each with the bare name as group 1.
_DECORATED = [
    re.compile(pattern)
    for pattern in (
        r"(?:LazyCompile|Function|JS|Script|InterpretedFunction):[*~^+]?(\S*) .*",
        r"(.+?) ?\(\S+:\d+(?::\d+)?\)",
        r".+\(\d+\): (.+)",
        r"py::([^:]+):.*",
        r"\S*:-?\d+ - (.*)",
        r"(?:get|set|async|new|bound) (\S+)",
        r"(.*?)(?: \[clone [^\]]*\]|\.(?:isra|part|constprop|cold|llvm|lto_priv)\b[.\w]*|@.*GLIBC.*|-fm|\.abi0)+",
    )
]
_PLAIN = re.compile(r"\w+(?:[./]\w+)*")
_OPERATOR = re.compile(r"\boperator(\(\)|\[\]|\s*[-+*/%^&|~!=<>,]+|\s+\w+(\[\])?)")
_BRACKETS = re.compile(r"(?<=[\w>\]])(<[^<>]*>|\[[^\[\]]*\]|\([^()]*\))|::<[^<>]*>")
# A `$` parts the JVM's nested classes, and may be in a function's own name; a leading `#` is JavaScript's.
_SEPARATOR = re.compile(r"::|->|[./!\\+;]|(?<=\w)#|(?<=\w)\$(?=[\w$]+[.;])")


@lru_cache(maxsize=1 << 15)
def parse_name(recorded: str, module: str | None = None) -> Name:
    if _TOP_LEVEL.fullmatch(recorded):
        return Name(recorded, (), "top level")
    text = recorded[:2000]
    for pattern in _DECORATED:
        if found := pattern.fullmatch(text):
            text = found[1]
    prefix = tuple(module.split(".")) if module and text.startswith(f"{module}.") else ()
    if prefix:  # Haskell, where a label may be an operator
        text = text[len(module or "") + 1 :]
        parts = re.split(r"(?<=[\w'\\)])\.(?=.)", text)
    elif found := re.match(r"block (\(\d+ levels\) )?in |(.*(->|::))?\{closure:|.*<\w+>b__", text):
        return Name("closure", (), "closure")
    else:
        parts = split_name(text)
    *qualifiers, simple = [*prefix, *parts] or [""]
    if simple in ("<init>", "ctor") and qualifiers:
        simple = qualifiers[-1]
    if not _CLOSURE.fullmatch(simple):
        return Name(simple, tuple(qualifiers))
    is_nested = simple.isdecimal() and qualifiers  # Go's func1.2
    return Name(f"{qualifiers[-1]}.{simple}" if is_nested else simple, tuple(qualifiers), "closure")


def split_name(text: str) -> list[str]:
    """The components of a qualified name, without generic arguments, parameters and return type."""
    if _PLAIN.fullmatch(text):
        return re.split("[./]", text)
    last: list[str] = []
    if operators := list(_OPERATOR.finditer(text)):
        last, text = [re.sub(r"\s+(?=\W)", "", operators[-1][0])], text[: operators[-1].start()]
    elif found := re.search(r"\{(\{closure\}|(closure|async_\w+)#\d+)\}$|lambda\$[\w$]+", text):
        last, text = [found[0]], text[: found.start()]
    text = re.sub(r"\(anonymous namespace\)::|<locals>\.|\[abi:\w+\]|^L(?=[\w/$]+;)", "", text)
    text = re.sub(r"<(\w+)>[dg]__(\w*).*", lambda found: found[2] if found[2].isalpha() else found[1], text)  # C#
    for _ in range(40):
        text, count = _BRACKETS.subn("", text)
        if not count:
            break
    text = re.sub(r"^<(?:impl .* for )?([^<>]*?)(?: as [^<>]*)?>(?=::)", r"\1", text)  # Rust's <Type as Trait>::
    text = re.sub(r"( const| volatile| &+| noexcept)+(?=$|::)", "", text)
    text = re.sub(r"[(*&]+(?=\w)|(?<=\w)\)", "", text).split(" ")[-1]
    return [part for part in _SEPARATOR.split(text) if part] + last
