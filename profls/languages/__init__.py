"""What a function looks like in each language.

A query captures a `@function`, a `@closure` (a function without a name of its own) or a `@scope` (what qualifies
the names in it), with its `@name`. `@qualifier` is a scope that stands beside the name, as Go's receiver does.
"""

from dataclasses import dataclass
from pathlib import PurePath


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: str
    query: str
    comment: tuple[str, ...] = ("//",)
    exact: bool = True
    """Frames name functions that stand in the source and execute only their own lines: no macros, no inlining."""
    native: bool = False
    loader: str = "language"


_PYTHON = """
(function_definition name: (_) @name) @function
(class_definition name: (_) @name) @scope
[(lambda) (list_comprehension) (set_comprehension) (dictionary_comprehension) (generator_expression)] @closure
"""
_JAVASCRIPT = """
(function_declaration name: (_) @name) @function
(generator_function_declaration name: (_) @name) @function
(method_definition name: (_) @name) @function
(class_declaration name: (_) @name) @scope
(class) @scope
[(function_expression) (generator_function) (arrow_function)] @closure
"""
_TYPESCRIPT = _JAVASCRIPT + "(abstract_class_declaration name: (_) @name) @scope"
_GO = """
(function_declaration name: (_) @name) @function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @qualifier)) name: (_) @name) @function
(func_literal) @closure
"""
_RUST = """
(function_item name: (_) @name) @function
(impl_item type: (_) @name) @scope
(trait_item name: (_) @name) @scope
(mod_item name: (_) @name body: (_)) @scope
[(closure_expression) (async_block)] @closure
"""
_C = "(function_definition declarator: (_) @name) @function"
_CPP = f"""{_C}
(namespace_definition name: (_) @name) @scope
(class_specifier name: (_) @name body: (_)) @scope
(struct_specifier name: (_) @name body: (_)) @scope
(lambda_expression) @closure
"""
_JAVA = """
(method_declaration name: (_) @name body: (_)) @function
(constructor_declaration name: (_) @name) @function
(compact_constructor_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @scope
(interface_declaration name: (_) @name) @scope
(enum_declaration name: (_) @name) @scope
(record_declaration name: (_) @name) @scope
(lambda_expression) @closure
"""
_HASKELL = """
(function name: (_) @name (match)) @function
(function . (infix operator: (_) @name) (match)) @function
(bind name: (_) @name) @function
[(lambda) (lambda_case)] @closure
"""
_RUBY = """
(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(class name: (_) @name) @scope
(module name: (_) @name) @scope
[(do_block) (block)] @closure
"""
_PHP = """
(function_definition name: (_) @name) @function
(method_declaration name: (_) @name body: (_)) @function
(class_declaration name: (_) @name) @scope
(trait_declaration name: (_) @name) @scope
(enum_declaration name: (_) @name) @scope
[(anonymous_function) (arrow_function)] @closure
"""
_C_SHARP = """
(method_declaration name: (_) @name body: (_)) @function
(constructor_declaration name: (_) @name) @function
(local_function_statement name: (_) @name) @function
(property_declaration name: (_) @name) @function
(class_declaration name: (_) @name) @scope
(struct_declaration name: (_) @name) @scope
(record_declaration name: (_) @name) @scope
(interface_declaration name: (_) @name) @scope
(namespace_declaration name: (_) @name) @scope
[(lambda_expression) (anonymous_method_expression)] @closure
"""

_LANGUAGES = (
    Language("python", ".py .pyw", _PYTHON, ("#",)),
    Language("javascript", ".js .mjs .cjs .jsx", _JAVASCRIPT),
    Language("typescript", ".ts .mts .cts", _TYPESCRIPT, loader="language_typescript"),
    Language("typescript", ".tsx", _TYPESCRIPT, loader="language_tsx"),
    Language("go", ".go", _GO, native=True),
    Language("rust", ".rs", _RUST, exact=False, native=True),
    Language("c", ".c", _C, exact=False, native=True),
    Language("cpp", ".h .cc .cpp .cxx .c++ .hh .hpp .hxx .ipp .inl .cu", _CPP, exact=False, native=True),
    Language("java", ".java", _JAVA, exact=False),
    Language("haskell", ".hs", _HASKELL, ("--",), exact=False),
    Language("ruby", ".rb .rake", _RUBY, ("#",), exact=False),
    Language("php", ".php", _PHP, loader="language_php"),
    Language("c_sharp", ".cs", _C_SHARP, exact=False),
)
_BY_SUFFIX = {suffix: language for language in _LANGUAGES for suffix in language.suffixes.split()}
_FAMILIES = {"typescript": "javascript", "cpp": "c"}
_WITHOUT_GRAMMAR = (
    ".asm .bash .clj .coffee .cr .d .dart .el .erl .ex .exs .f .f90 .fs .groovy .hsc .jl .kt .kts .lhs .lisp .lua .m "
    ".ml .mm .nim .pl .pm .pxd .pyi .pyx .r .s .scala .scm .sh .sql .svelte .swift .tcl .v .vb .vue .zig"
)
SOURCE_SUFFIXES = frozenset([*_BY_SUFFIX, *_WITHOUT_GRAMMAR.split()])


def language_of(path: PurePath) -> Language | None:
    return _BY_SUFFIX.get(path.suffix.lower())


def family_of(path: PurePath) -> str:
    """The languages that one profiler sees together share a family."""
    language = language_of(path)
    return _FAMILIES.get(language.name, language.name) if language else path.suffix.lower()
