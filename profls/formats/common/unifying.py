"""Makes one function of the several that a producer recorded for it. That is known only once all is read."""

from collections import defaultdict
from collections.abc import Mapping

from msgspec.structs import replace

from profls.formats.common.frame_names import without_tier
from profls.model import Function, Profile, Samples, Stacks, SymbolTable


def across_tiers(profile: Profile) -> Profile:
    """V8 names a function once for each compiler that it went through. A function with one name keeps it."""
    spellings = defaultdict(list)
    for function in profile.functions:
        if function.line and (name := without_tier(function.name)):
            spellings[name, function.binary].append(function)
    replacements = {
        function: replace(functions[0], name=name)
        for (name, _binary), functions in spellings.items()
        if len(functions) > 1
        for function in functions
    }
    return _with_functions(profile, replacements)


def with_only_binary(profile: Profile) -> Profile:
    """A function without a binary is the function of its name that has one, if there is just one such."""
    with_binary = defaultdict(list)
    for function in profile.functions:
        if function.binary and function.address is None:
            with_binary[function.name].append(function)
    replacements = {
        function: with_binary[function.name][0]
        for function in profile.functions
        if not function.binary and function.address is None and len(with_binary[function.name]) == 1
    }
    return _with_functions(profile, replacements)


def _with_functions(profile: Profile, replacements: Mapping[Function, Function]) -> Profile:
    data = profile.data
    if not replacements or not isinstance(data, Samples):
        return profile
    table = SymbolTable()
    ids = table.add_all(tuple(replacements.get(function, function) for function in profile.functions), profile.frames)
    old = data.stacks
    stacks = Stacks(frames=ids.frames[old.frames], offsets=old.offsets, parents=old.parents, ends=old.ends)
    return replace(profile, functions=tuple(table.functions), frames=table.frames(), data=replace(data, stacks=stacks))
