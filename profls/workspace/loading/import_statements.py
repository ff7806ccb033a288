"""The import statements of a Python file."""

import ast
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from profls.documents.identity import DocumentId
from profls.documents.store import saved_text


class ImportStatement(NamedTuple):
    line: int
    text: str
    """Of that line, without its indentation."""
    modules: list[str]
    """Those that it may import. Only the first is sure to be a module: `from a import b` may not import `a.b`."""
    is_in_function: bool
    is_conditional: bool


class ImportingFile(NamedTuple):
    path: Path
    statements: list[ImportStatement]

    @property
    def certain(self) -> list[ImportStatement]:
        """The statements that run whenever the file does."""
        return [each for each in self.statements if not each.is_in_function and not each.is_conditional]

    def first_to_import(self, module: str) -> ImportStatement | None:
        """None if no statement imports it, or if it depends on the run which of them comes first."""
        naming = [each for each in self.statements if module in each.modules]
        at_top_level = [each for each in naming if not each.is_in_function]
        if at_top_level and not at_top_level[0].is_conditional:
            return at_top_level[0]
        possible = at_top_level or naming
        return possible[0] if len(possible) == 1 else None


class _Nesting(NamedTuple):
    is_in_function: bool = False
    is_conditional: bool = False


def read_imports(path: Path, package: Sequence[str]) -> ImportingFile | None:
    """None if there is no such file, or this Python cannot parse it. Relative imports count from `package`."""
    text = saved_text(DocumentId(path)) if path.is_file() else None
    if text is None:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None
    lines = text.split("\n")
    statements = [
        ImportStatement(node.lineno, lines[node.lineno - 1].strip(), _modules_of(node, package), *nesting)
        for node, nesting in _import_nodes(tree, _Nesting())
    ]
    return ImportingFile(path, statements)


def _import_nodes(node: ast.AST, nesting: _Nesting) -> Iterator[tuple[ast.Import | ast.ImportFrom, _Nesting]]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield node, nesting
        return
    children = list(ast.iter_child_nodes(node))
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        nesting = nesting._replace(is_in_function=True)
    elif isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
        children = list(node.orelse)
    elif not isinstance(node, ast.Module | ast.ClassDef):
        nesting = nesting._replace(is_conditional=True)
    for child in children:
        if not isinstance(child, ast.expr):
            yield from _import_nodes(child, nesting)


def _modules_of(node: ast.Import | ast.ImportFrom, package: Sequence[str]) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    outer = package[: len(package) - node.level + 1] if node.level else []
    module = ".".join([*outer, *([node.module] if node.module else [])])
    return [module, *(f"{module}.{alias.name}" for alias in node.names)]
