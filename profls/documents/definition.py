"""What a parse tells of a text. This file needs no parser."""

from typing import NamedTuple


class Definition(NamedTuple):
    """A function in a text. Lines count from 1, and columns count bytes of UTF-8 from 0."""

    name: str
    """Empty for a closure that nothing names."""
    scope: tuple[str, ...]
    is_closure: bool
    start: int
    """Its first line, decorators included."""
    line: int
    """The line of its name. If it has none, the line on which it starts."""
    parameters: int
    """The line on which its parameters start."""
    end: int
    start_column: int
    parameters_column: int
    name_column: int
    name_end_column: int

    def holds(self, line: int) -> bool:
        return self.start <= line <= self.end

    def starts_on(self, line: int) -> bool:
        """Producers differ in what they call the start: the first decorator, the name or the parameters."""
        return line in (self.start, self.line, self.parameters)

    def moved(self, by: int) -> "Definition":
        # `_replace` takes three times as long, and this runs twice for each function that is parsed.
        return Definition(
            self.name,
            self.scope,
            self.is_closure,
            self.start + by,
            self.line + by,
            self.parameters + by,
            self.end + by,
            self.start_column,
            self.parameters_column,
            self.name_column,
            self.name_end_column,
        )


class TreePoint(NamedTuple):
    """A row and a byte column, both from 0.

    tree-sitter's own `Point` is only ever unpacked, because reading its fields corrupts memory in version 0.26.0.
    """

    row: int
    column: int
