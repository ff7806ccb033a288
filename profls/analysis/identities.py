"""Says which function is meant, in a way that outlasts the server and holds in the program's next recording."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct

from profls.model import Function
from profls.model.paths import base_name


class FunctionIdentity(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A function as it was recorded. Its namesakes are those with the same name, file and binary, itself included."""

    name: str
    file: str | None = None
    binary: str | None = None
    """Without its folder, which may differ from run to run. Only a function without a file has it."""
    line: int = 0
    column: int = 0
    namesakes: int = 1
    rank: int = 0
    """Its place among its namesakes, from the top of the file."""


class FunctionIdentities:
    """Goes between the functions of one profile and their identities. Threads may share it."""

    def __init__(self, functions: Sequence[Function]) -> None:
        self._functions = functions
        self._namesakes: dict[FunctionIdentity, list[int]] = defaultdict(list)
        for index, function in enumerate(functions):
            self._namesakes[_without_position(function)].append(index)
        for indices in self._namesakes.values():
            if len(indices) > 1:
                indices.sort(key=lambda index: (functions[index].line, functions[index].column))

    def of(self, index: int) -> FunctionIdentity:
        function = self._functions[index]
        shared = _without_position(function)
        namesakes = self._namesakes[shared]
        return FunctionIdentity(
            name=shared.name,
            file=shared.file,
            binary=shared.binary,
            line=function.line,
            column=function.column,
            namesakes=len(namesakes),
            rank=namesakes.index(index),
        )

    def find(self, identity: FunctionIdentity) -> int | None:
        """None if the profile has no such function, or if it is not clear which one it is."""
        shared = FunctionIdentity(name=identity.name, file=identity.file, binary=identity.binary)
        namesakes = self._namesakes.get(shared, [])

        # An edit moves functions up or down. If none has come or gone, they are still in the same order.
        if len(namesakes) == identity.namesakes and 0 <= identity.rank < len(namesakes):
            in_its_place = namesakes[identity.rank]
        else:
            in_its_place = None
        unmoved = [
            index
            for index in namesakes
            if self._functions[index].line == identity.line and self._functions[index].column == identity.column
        ]
        if len(unmoved) == 1:
            return unmoved[0]
        if in_its_place is None:
            return None
        is_credible = len(namesakes) == 1 or self._functions[in_its_place].column == identity.column
        return in_its_place if is_credible else None


def _without_position(function: Function) -> FunctionIdentity:
    binary = base_name(function.binary) if function.binary and not function.file else None
    return FunctionIdentity(name=function.name, file=function.file, binary=binary)
