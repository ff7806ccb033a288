"""Short names for rows and their files, which still tell namesakes apart."""

import re
from typing import NamedTuple

import numpy as np

from profls.analysis.sides import Role
from profls.model import Function, Ints
from profls.queries.views.locator import Locator, Spot

_LONGEST_NAME_KEPT_WHOLE = 24
# cProfile's names for functions that are written in C.
_BUILT_IN_FUNCTION = re.compile(r"<built-in method (?:builtins\.)?([\w.]+)>")
_BUILT_IN_METHOD = re.compile(r"<method '(\w+)' of '(?:[\w.]+\.)?(\w+)' objects>")


class DefinitionOfFrame(NamedTuple):
    spot: Spot
    frame: int


def namesakes_in(locator: Locator, frame: int, role: Role, among: Ints | None = None) -> list[DefinitionOfFrame]:
    """The definitions that a frame's recorded function stands for, if its file has several of that name.

    A profiler that records no start lines, such as py-spy, makes one function of `A.render` and `B.render`.
    With `among`, only those frames of the function count.
    """
    profile = locator.view.recordings[role].profile
    function = profile.frames.function.item(frame)
    known = None if profile.functions[function].line else locator.function(frame, role)
    file = known and locator.file(known.document, role)
    if not (known and file and len(file.placement.outline.definitions_named(known.place.name)) > 1):
        return []
    frames = np.flatnonzero(profile.frames.function == function) if among is None else among
    found: dict[Spot, int] = {}
    for each in frames.tolist():
        place = file.function_of(each)
        if place and place.name == known.place.name:
            found.setdefault(Spot(known.document, place), each)
    return [DefinitionOfFrame(spot, each) for spot, each in found.items()]


def name_with_scope(definition: Spot) -> str:
    """Such as `Page.render`. A closure without a name of its own is better known by its line."""
    from profls.languages import language_of  # a plain table needs no language

    place = definition.place
    language = language_of(definition.document.path)
    is_constructor = place.scope == place.name
    if not place.scope.isidentifier() or place.name.startswith(("<", "(")) or is_constructor:
        return place.name
    return f"{place.scope}{language.scope_separator if language else '.'}{place.name}"


def short_recorded_name(function: Function) -> str:
    """For a function without source: a long name loses its package, parameters and generic arguments."""
    from profls.languages.names import parse_name  # a plain table needs no language

    if built_in := _BUILT_IN_FUNCTION.fullmatch(function.name):
        return built_in[1]
    if method := _BUILT_IN_METHOD.fullmatch(function.name):
        return f"{method[2]}.{method[1]}"
    name = parse_name(function.name, function.module)
    is_plain_method = name.simple.removeprefix("~").isidentifier() and name.qualifiers
    if len(function.name) <= _LONGEST_NAME_KEPT_WHOLE or not is_plain_method:
        return function.name
    separator = "::" if "::" in function.name else "."
    return f"{name.qualifiers[-1]}{separator}{name.simple}"
