"""The languages that profls can parse. To add one, write its module and list it in `LANGUAGES`."""

from pathlib import PurePath

from profls.languages.c import CLanguage, CppLanguage
from profls.languages.c_sharp import CSharpLanguage
from profls.languages.go import GoLanguage
from profls.languages.haskell import HaskellLanguage
from profls.languages.java import JavaLanguage
from profls.languages.javascript import JavaScriptLanguage
from profls.languages.julia import JuliaLanguage
from profls.languages.kotlin import KotlinLanguage
from profls.languages.language import Language
from profls.languages.php import PhpLanguage
from profls.languages.python import PythonLanguage
from profls.languages.r import RLanguage
from profls.languages.ruby import RubyLanguage
from profls.languages.rust import RustLanguage
from profls.languages.typescript import TsxLanguage, TypeScriptLanguage

__all__ = ["INCLUDED_SUFFIXES", "LANGUAGES", "SOURCE_SUFFIXES", "Language", "family_of", "language_of", "suffixes_like"]

LANGUAGES: tuple[Language, ...] = (
    JavaScriptLanguage(),
    TypeScriptLanguage(),
    TsxLanguage(),
    GoLanguage(),
    PythonLanguage(),
    RustLanguage(),
    CLanguage(),
    CppLanguage(),
    JavaLanguage(),
    KotlinLanguage(),
    HaskellLanguage(),
    RubyLanguage(),
    PhpLanguage(),
    CSharpLanguage(),
    JuliaLanguage(),
    RLanguage(),
)

_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
_WITHOUT_GRAMMAR = (
    ".asm .bash .clj .coffee .cr .d .dart .el .erl .ex .exs .f .f90 .fs .groovy .hsc .lhs .lisp .lua .m "
    ".ml .mm .nim .pl .pm .pxd .pyi .pyx .s .scala .scm .sh .sql .svelte .swift .tcl .v .vb .vue .zig"
)
SOURCE_SUFFIXES = frozenset([*_BY_SUFFIX, *_WITHOUT_GRAMMAR.split()])
INCLUDED_SUFFIXES = frozenset(suffix for language in LANGUAGES for suffix in language.included_suffixes)


def language_of(path: PurePath) -> Language | None:
    return _BY_SUFFIX.get(path.suffix.lower())


def suffixes_like(path: PurePath) -> set[str]:
    """The suffixes of the file's family of languages."""
    family = family_of(path)
    return {suffix for suffix, language in _BY_SUFFIX.items() if language.family == family} or {family}


def family_of(path: PurePath) -> str:
    """The family of the file's language. A language without a grammar is a family of its own."""
    language = language_of(path)
    return language.family if language else path.suffix.lower()
