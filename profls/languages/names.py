"""Takes a producer's spelling of a function apart, into what can be found in source.

A recorded name does not tell its language. So each language's patterns for top-level code and closures are tried,
and one sequence of steps removes the punctuation of all languages.
"""

import re
import sys
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from profls.languages import LANGUAGES
from profls.model import Function, Traits

_NAMES_REMEMBERED = 1 << 15
# These two bound the work on C++ names, which can run to many thousands of characters.
_MOST_CHARACTERS = 2000
_MOST_NESTING = 40

_STANDARD_NAMESPACES = frozenset(name for language in LANGUAGES for name in language.standard_namespaces)


class Name(NamedTuple):
    simple: str
    qualifiers: tuple[str, ...] = ()
    kind: Literal["named", "closure", "top level", "any", "nameless"] = "named"
    """`any` is for generated code, whose names say nothing about the source. `nameless` is known by its line alone."""

    @property
    def is_standard(self) -> bool:
        """Whether it is of a standard library that the compiler inlines, as those of C++ and Rust are."""
        return bool(self.qualifiers) and self.qualifiers[0] in _STANDARD_NAMESPACES


def _any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_TOP_LEVEL = _any_of(pattern for language in LANGUAGES for pattern in language.top_level_names)
_NAMELESS = _any_of(pattern for language in LANGUAGES for pattern in language.nameless_names)
_CLOSURE = _any_of(pattern for language in LANGUAGES for pattern in language.closure_names)
_CLOSURE_START = _any_of(pattern for language in LANGUAGES for pattern in language.closure_starts)

# What producers and compilers add to a name. They are removed in this order, and group 1 is the bare name.
_DECORATIONS = [
    re.compile(pattern)
    for pattern in (
        r"(?:LazyCompile|Function|JS|Script|InterpretedFunction):[*~^+]?'?(\S*) .*",  # JS:*run app.js:3:14
        r"(.+?) ?\(\S+:\d+(?::\d+)?\)",  # run (app.py:3)
        r".+\(\d+\): (.+)",  # app.py(3): run
        r"py::([^:]+):.*",  # py::run:app.py
        r"\S*:-?\d+ - (.*)",  # app.py:3 - run
        r"([\w.<>]+) .+\.pyw?:\d+",  # run app.py:3
        r"[\w.-]+!([\w<][^(]*(?:\.|::).+)",  # Assembly!Shop.Cart.Run()
        r"(.+>d__\d+)(?:`\d+)?(?:\[.*\])?\.MoveNext(?:\(\))?",  # Cart+<Run>d__3.MoveNext(), the body of an async method
        r"(.+)\((?:[\[BCDFIJSZ]|L[\w/$]+[;|])*+\)\[*(?:[BCDFIJSZV]|L[\w/$]+[;|]?)",  # Cart.run(I)J
        r"(.+)\$suspendImpl",  # Kotlin's body of an open suspending function
        r"(?:get|set|async|new|bound) (\S+)",  # async run
        # run.isra.0, run [clone .cold], memcpy@@GLIBC_2.14, run-fm
        r"(.*?)(?: \[clone [^\]]*\]|\.(?:isra|part|constprop|cold|llvm|lto_priv)\b[.\w]*|@.*GLIBC.*|-fm|\.abi0)+",
    )
]
# After a recorded module, as in Haskell, a name may be an operator with dots in it. Only a dot after a word parts it.
_DOT_AFTER_WORD = re.compile(r"(?<=[\w'\\)])\.(?=.)")
_CONSTRUCTORS = ("<init>", "ctor", "cctor")

_PLAIN = re.compile(r"\w+(?:[./]\w+)*")
_OPERATOR = re.compile(r"\boperator(\(\)|\[\]|\s*[-+*/%^&|~!=<>,]+|\s+\w+(\[\])?)")
_SPACE_BEFORE_SYMBOL = re.compile(r"\s+(?=\W)")
_CLOSURE_COMPONENT = re.compile(r"\{(\{closure\}|(closure|async_\w+)#\d+)\}$|(\w+\$)?lambda\$[\w$]+")
_NO_COMPONENT = re.compile(r"\(anonymous namespace\)::|<locals>\.|\[abi:\w+\]|\[go\.shape\..*\]|^L(?=[\w/$]+;)|`\d+")
# C# names the state machine of an async method `<Run>d__3`, and a local function `<Run>g__Inner|0_0`.
_MADE_FROM_METHOD = re.compile(r"<(?P<method>\w+)>[dg]__(?P<inner>\w*).*")
_BRACKETS = re.compile(r"(?<=[\w>\]])(<[^<>]*>|\[[^\[\]]*\]|\([^()]*\))|::<[^<>]*>")
# Rust names a trait's method `<Type as Trait>::run` or `<impl Trait for Type>::run`.
_TYPE_AS_TRAIT = re.compile(r"^<(?:impl .* for )?([^<>]*?)(?: as [^<>]*)?>(?=::)")
_METHOD_QUALIFIERS = re.compile(r"( const| volatile| &+| noexcept)+(?=$|::)")
_POINTER_MARKS = re.compile(r"[(*&]+(?=\w)|(?<=\w)\)")
# A `$` parts the JVM's nested classes, and may be in a function's own name. A leading `#` is JavaScript's.
_SEPARATOR = re.compile(r"::|->|[./!\\+;]|(?<=\w)#|(?<=\w)\$(?=[\w$]+[.;])")


@lru_cache(maxsize=_NAMES_REMEMBERED)
def parse_name(recorded: str, module: str | None = None) -> Name:
    text = _undecorated(recorded[:_MOST_CHARACTERS])
    if _TOP_LEVEL.fullmatch(recorded) or _TOP_LEVEL.fullmatch(text):
        return Name(recorded, kind="top level")
    if _NAMELESS.fullmatch(recorded):
        return Name(recorded, kind="nameless")
    if module and text.startswith(f"{module}."):
        parts = [*module.split("."), *_DOT_AFTER_WORD.split(text.removeprefix(f"{module}."))]
    elif _CLOSURE_START.match(text):
        return Name("closure", kind="closure")
    else:
        parts = split_name(text) or [""]

    qualifiers = tuple(map(sys.intern, parts[:-1]))  # thousands of names share them
    simple = parts[-1]
    if simple in _CONSTRUCTORS and qualifiers:
        simple = qualifiers[-1]
    if simple and not _CLOSURE.fullmatch(simple):
        return Name(simple, qualifiers)
    if simple.isdecimal() and qualifiers:  # Go calls a closure within a closure `func1.2`.
        simple = f"{qualifiers[-1]}.{simple}"
    return Name(simple, qualifiers, kind="closure")


def name_of(function: Function, traits: Traits) -> Name:
    """Of a function in a profile with these traits."""
    if traits.lacks_function_names:
        return Name(function.name, kind="nameless")
    name = parse_name(function.name, function.module)
    return Name(function.name) if traits.has_plain_names and name.kind == "named" else name


def split_name(text: str) -> list[str]:
    """The components of a qualified name, without generic arguments, parameters and return type."""
    if _PLAIN.fullmatch(text):
        return re.split("[./]", text)

    # The punctuation of an operator or a closure is part of its name, so that component is set aside first.
    last: list[str] = []
    if operators := list(_OPERATOR.finditer(text)):
        last = [_SPACE_BEFORE_SYMBOL.sub("", operators[-1][0])]
        text = text[: operators[-1].start()]
    elif closure := _CLOSURE_COMPONENT.search(text):
        last = [closure[0]]
        text = text[: closure.start()].removesuffix("::_")  # Some demanglers keep Rust's padding before a `{`.

    text = _NO_COMPONENT.sub("", text)
    text = _MADE_FROM_METHOD.sub(_name_in_source, text)
    text = _without_brackets(text)
    text = _TYPE_AS_TRAIT.sub(r"\1", text)
    text = _METHOD_QUALIFIERS.sub("", text)
    text = _POINTER_MARKS.sub("", text)
    after_return_type = text.split(" ")[-1]
    return [part for part in _SEPARATOR.split(after_return_type) if part] + last


def _undecorated(text: str) -> str:
    for decoration in _DECORATIONS:
        if found := decoration.fullmatch(text):
            text = found[1]
    return text


def _name_in_source(made: re.Match[str]) -> str:
    return made["inner"] if made["inner"].isalpha() else made["method"]


def _without_brackets(text: str) -> str:
    """Each pass removes the innermost pairs."""
    for _ in range(_MOST_NESTING):
        text, removed = _BRACKETS.subn("", text)
        if not removed:
            break
    return text
