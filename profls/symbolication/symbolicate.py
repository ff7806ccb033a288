"""Gives names and lines to native frames that were recorded as bare addresses.

A caller's address is usually the one to return to, and the call is just before it. One frame may be both a caller
and a leaf, so it can need two look-ups. A *site* is a frame in one of these two roles.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from profls.errors import ProflsError
from profls.formats.common.demangle import demangle
from profls.model import NONE, Bools, Function, Ints, Profile, Samples, Stacks, SymbolTable
from profls.model.arrays import lookup, offsets_of, ranges
from profls.placement.files.by_name import is_system
from profls.symbolication.binaries import Binary
from profls.symbolication.binary_search import BinarySearch
from profls.symbolication.symbolisers import DebugFrame, InlineChain, look_up
from profls.system import cache

_MOST_EXPLAINED = 3
"""The warning names this many binaries."""
_SITES_PER_FRAME = 2
"""Frame `f` has the site `2 * f` for its own address, and the next one for the call before that address."""
_NOWHERE = 0
"""No code is at this address, so it stands for an offset that is not in the code."""


class _RecordedBinary(NamedTuple):
    path: str
    build_id: str | None


class _LookedUp(NamedTuple):
    chains: list[InlineChain]
    """One for each address, or none at all."""
    problem: str | None = None
    """Why they have no lines, if the user should be told."""


def symbolise(profile: Profile, path: Path, roots: Sequence[Path]) -> Profile:
    """The profile read from `path`, with what its binaries say of its addresses, and a warning for the rest."""
    data = profile.data
    has_addresses = any(function.address is not None and function.binary for function in profile.functions)
    if not isinstance(data, Samples) or not has_addresses:
        return profile
    site_of_entry = _sites_of_entries(profile, data.stacks)
    sites = np.flatnonzero(np.bincount(site_of_entry)).tolist()
    wanted = _addresses_by_binary(profile, sites)

    search = BinarySearch(folders=[*roots, path.parent], recorded=_latest_recording_time(profile, path))
    found: dict[int, InlineChain] = {}
    problems = []
    for binary in sorted(wanted, key=lambda binary: len(wanted[binary]), reverse=True):
        address_of_site = wanted[binary]
        result = _resolve(search, binary, list(address_of_site.values()), profile.traits.addresses_from_image_base)
        found.update((site, chain) for site, chain in zip(address_of_site, result.chains, strict=False) if chain)
        if result.problem:
            problems.append(f"{binary.path}: {result.problem}")
    if problems:
        profile = replace(profile, warnings=(*profile.warnings, _warning(problems)))
    if not found:
        return profile
    return _expanded(profile, data, site_of_entry, sites, found)


def _sites_of_entries(profile: Profile, stacks: Stacks) -> Ints:
    sites = stacks.frames * _SITES_PER_FRAME
    if profile.traits.addresses_from_image_base:  # a caller's address then lies within the call already
        return sites
    return np.where(_is_return(profile, stacks), sites + 1, sites)


def _is_return(profile: Profile, stacks: Stacks) -> Bools:
    """For each entry, whether its address is one to return to. What the kernel interrupted has made no call."""
    types = (*profile.frames.types, None)  # the last is for NONE
    is_kernel = np.array([type == "kernel" for type in types])[profile.frames.type]
    is_return = np.roll(~stacks.mapped(is_kernel), -1)  # within a run, the callee is the next entry
    is_extended = stacks.ends > np.arange(len(stacks)) + 1
    is_return[stacks.offsets[1:] - 1] = is_extended
    return is_return


def _addresses_by_binary(profile: Profile, sites: list[int]) -> dict[_RecordedBinary, dict[int, int]]:
    """For each binary, the address to look up for each of its sites."""
    wanted: dict[_RecordedBinary, dict[int, int]] = defaultdict(dict)
    for site in sites:
        frame, bytes_back = divmod(site, _SITES_PER_FRAME)
        function = profile.functions[profile.frames.function[frame]]
        if function.address is not None and function.binary:
            wanted[_RecordedBinary(function.binary, function.build_id)][site] = function.address - bytes_back
    return wanted


def _latest_recording_time(profile: Profile, path: Path) -> float | None:
    times = []
    if profile.span and profile.span.clock == "epoch":
        times.append(profile.span.start)
    # The cache's copy of an earlier run has the time of its last use, which says nothing.
    if not path.is_relative_to(cache.folder()) and path.exists():
        times.append(path.stat().st_mtime)
    return min(times, default=None)


def _warning(problems: list[str]) -> str:
    listed = problems[:_MOST_EXPLAINED]
    if len(problems) > _MOST_EXPLAINED:
        listed.append(f"and {len(problems) - _MOST_EXPLAINED} more")
    return f"no source lines for {'; '.join(listed)}"


def _resolve(search: BinarySearch, recorded: _RecordedBinary, addresses: list[int], from_base: bool) -> _LookedUp:
    # The answers are kept, because an earlier run is still compared with after its binary has been rebuilt.
    record = f"symbols {recorded.build_id} {from_base} {addresses}"
    if recorded.build_id and (kept := cache.get_record(record, list[InlineChain])):
        return _LookedUp(kept)
    of_system = is_system(Function("", binary=recorded.path, build_id=recorded.build_id))
    if of_system and not recorded.build_id:  # every machine has a different library at this path
        return _LookedUp([])
    try:
        binary = search.find(recorded.path, recorded.build_id)
    except (ProflsError, OSError) as error:
        return _LookedUp([], problem=None if of_system else str(error))

    if from_base:
        own_addresses = [binary.base + address for address in addresses]
    else:
        own_addresses = [binary.address_of(offset) or _NOWHERE for offset in addresses]
    named = [[DebugFrame(symbol)] if symbol else [] for symbol in binary.symbols.at(own_addresses)]
    if of_system:  # its line tables are large, and lead to no source that is here
        return _LookedUp(named)
    result = _with_lines(binary, own_addresses, named)
    if recorded.build_id and not result.problem:
        cache.put_record(record, result.chains)
    return result


def _with_lines(binary: Binary, addresses: list[int], named: list[InlineChain]) -> _LookedUp:
    """`named` has what the symbol table says, which stands wherever the debug information says nothing."""
    try:
        chains = look_up(binary.path, addresses)
    except (ProflsError, OSError) as error:
        return _LookedUp(named, problem=str(error))
    if not any(chains) and not binary.has_lines:
        return _LookedUp(named, problem="it is stripped" if binary.is_stripped else "it has no debug information")
    return _LookedUp([chain or name for chain, name in zip(chains, named, strict=True)])


def _expanded(
    profile: Profile, data: Samples, site_of_entry: Ints, sites: list[int], found: dict[int, InlineChain]
) -> Profile:
    """With each entry replaced by the frames of its site."""
    table = SymbolTable()
    frames_of_sites: list[int] = []  # end to end
    lengths = np.zeros(_SITES_PER_FRAME * len(profile.frames), np.int32)
    for site in sites:
        frames = _add_frames(table, profile, site // _SITES_PER_FRAME, found.get(site))
        frames_of_sites += frames
        lengths[site] = len(frames)
    counts = lengths[site_of_entry]
    stacks, became = Stacks.build(
        frames=np.array(frames_of_sites, np.int32)[ranges(offsets_of(lengths)[site_of_entry], counts)],
        lengths=np.add.reduceat(counts, data.stacks.offsets[:-1]),
        parents=data.stacks.parents,
    )
    split = replace(data.split, source=became[data.split.source], target=became[data.split.target])
    data = replace(data, stacks=stacks, stack=lookup(became, data.stack).astype(np.int32), split=split)
    return replace(profile, functions=tuple(table.functions), frames=table.frames(), data=data)


def _add_frames(table: SymbolTable, profile: Profile, frame: int, chain: InlineChain | None) -> list[int]:
    """The frames that take the place of a recorded one. Without a chain, that is a copy of it."""
    old = profile.frames
    function = profile.functions[old.function[frame]]
    type = None if old.type[frame] == NONE else old.types[old.type[frame]]
    if not chain:
        file = None if old.file[frame] == NONE else old.files[old.file[frame]]
        return [table.frame(table.add_function(function), int(old.line[frame]), file, type)]
    frames = []
    for each in chain:
        named = table.add_function(Function(demangle(each.symbol), binary=function.binary))
        frames.append(table.frame(named, each.line, each.file, type or "native"))
    return frames
