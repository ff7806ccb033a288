"""Gives names and lines to native frames that were recorded as bare addresses."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from profls.errors import ProflsError
from profls.formats.common.demangle import demangle
from profls.model import NONE, Bools, Function, Ints, Profile, Samples, Stacks, SymbolTable
from profls.model.arrays import lookup, offsets_of, ranges
from profls.symbolication.binary_search import BinarySearch
from profls.symbolication.symbolisers import Call, Calls, look_up
from profls.system import cache

"""See `Function.address`."""
_MOST_EXPLAINED = 3


def symbolise(profile: Profile, path: Path, roots: Sequence[Path]) -> Profile:
    """The profile read from `path`, with what its binaries say of its addresses, and a warning for the rest."""
    data, frames = profile.data, profile.frames
    if not isinstance(data, Samples) or all(f.address is None or not f.binary for f in profile.functions):
        return profile
    from_base = profile.traits.addresses_from_image_base
    # A site is a frame, doubled, plus 1 where its address is one to return to: the call is just before that.
    entries = data.stacks.frames * 2 + (0 if from_base else _is_return(profile, data.stacks))
    sites = np.flatnonzero(np.bincount(entries)).tolist()
    wanted: dict[Function, dict[int, int]] = defaultdict(dict)
    for site in sites:
        function = profile.functions[frames.function[site // 2]]
        if function.address is not None and function.binary:
            wanted[Function("", binary=function.binary, build_id=function.build_id)][site] = function.address - site % 2

    search = BinarySearch([*roots, path.parent], _recorded(profile, path))
    found: dict[int, Calls] = {}
    problems = []
    for code, addresses in sorted(wanted.items(), key=lambda item: -len(item[1])):
        answers, problem = _resolve(search, code, list(addresses.values()), from_base)
        found |= {site: calls for site, calls in zip(addresses, answers, strict=False) if calls}
        if problem:
            problems.append(f"{code.binary}: {problem}")
    if problems:
        more = len(problems) - _MOST_EXPLAINED
        listed = "; ".join(problems[:_MOST_EXPLAINED]) + (f"; and {more} more" if more > 0 else "")
        profile = replace(profile, warnings=(*profile.warnings, f"no source lines for {listed}"))
    return _expanded(profile, data, entries, sites, found) if found else profile


def _is_return(profile: Profile, stacks: Stacks) -> Bools:
    """For each entry. What the kernel interrupted has made no call."""
    is_kernel = np.array([type == "kernel" for type in (*profile.frames.types, None)])[profile.frames.type]
    is_return = np.roll(~stacks.mapped(is_kernel), -1)
    is_return[stacks.offsets[1:] - 1] = stacks.ends > np.arange(len(stacks)) + 1
    return is_return


def _recorded(profile: Profile, path: Path) -> float | None:
    times = [profile.span.start] if profile.span and profile.span.clock == "epoch" else []
    # The cache's copy of an earlier run has the time of its last use.
    if not path.is_relative_to(cache.folder()) and path.exists():
        times.append(path.stat().st_mtime)
    return min(times, default=None)


def _resolve(
    search: BinarySearch, code: Function, addresses: list[int], from_base: bool
) -> tuple[list[Calls], str | None]:
    """The calls at each address (or at none) of the binary that `code` is in, and why they have no lines."""
    from profls.placement.files.by_name import is_system

    # Remembered, because an earlier run is still compared with after its binary has been rebuilt.
    record = f"symbols {code.build_id} {from_base} {addresses}"
    if code.build_id and (remembered := cache.get_record(record, list[Calls])):
        return remembered, None
    is_own = not is_system(code)
    if not is_own and not code.build_id:  # every machine has a different library at this path
        return [], None
    answers: list[Calls] = []
    try:
        binary = search.find(code.binary or "", code.build_id)
        # Nothing is at address 0, so it stands for an offset that is not in the code.
        places = [binary.base + at if from_base else binary.address_of(at) or 0 for at in addresses]
        answers = [[Call(symbol)] if symbol else [] for symbol in binary.symbols.at(places)]
        # The system's line tables are large, and lead to no source that is here.
        if is_own:
            lines = look_up(binary.path, places)
            answers = [calls or named for calls, named in zip(lines, answers, strict=True)]
            if not any(lines) and not binary.has_lines:
                raise ProflsError("it is stripped" if binary.is_stripped else "it has no debug information")
    except (ProflsError, OSError) as error:
        return answers, str(error) if is_own else None
    if code.build_id and is_own:
        cache.put_record(record, answers)
    return answers, None


def _expanded(profile: Profile, data: Samples, entries: Ints, sites: list[int], found: dict[int, Calls]) -> Profile:
    """With each entry replaced by the frames of its site."""
    old, table = profile.frames, SymbolTable()
    chains, lengths = [], np.zeros(2 * len(old), np.int32)
    for site in sites:
        frame = site // 2
        function = profile.functions[old.function[frame]]
        type = None if old.type[frame] == NONE else old.types[old.type[frame]]
        file = None if old.file[frame] == NONE else old.files[old.file[frame]]
        chain = [
            table.frame(
                table.add_function(Function(demangle(call.symbol), binary=function.binary)),
                call.line,
                call.file,
                type or "native",
            )
            for call in found.get(site, ())
        ] or [table.frame(table.add_function(function), int(old.line[frame]), file, type)]
        chains += chain
        lengths[site] = len(chain)
    counts = lengths[entries]
    stacks, became = Stacks.build(
        np.array(chains, np.int32)[ranges(offsets_of(lengths)[entries], counts)],
        np.add.reduceat(counts, data.stacks.offsets[:-1]),
        data.stacks.parents,
    )
    split = replace(data.split, source=became[data.split.source], target=became[data.split.target])
    data = replace(data, stacks=stacks, stack=lookup(became, data.stack).astype(np.int32), split=split)
    return replace(profile, functions=tuple(table.functions), frames=table.frames(), data=data)
