"""Tells apart the notebook cells that ran under `%%time`.

IPython compiles the bodies of all such cells under one name. Only the stack shows which cell a frame belongs to.
"""

import numpy as np
from msgspec.structs import replace

from profls.model import NONE, Bools, Ints, Profile, Samples
from profls.model.arrays import pack_pairs, unpack_pairs
from profls.model.cell_files import TIMED_FILES, TIMED_MARK, cell_file
from profls.model.stacks import Cursor, Stacks
from profls.model.symbols import SymbolTable

_TOP_LEVEL = "<module>"


def with_timed_cells_apart(profile: Profile) -> Profile:
    """Top-level code that was timed, and its closures, get the path of their cell with `TIMED_MARK` after it.

    A named function may have been defined by another cell than the one that calls it, so it keeps its path.
    """
    frames = profile.frames
    if not isinstance(profile.data, Samples) or TIMED_FILES.isdisjoint(frames.files):
        return profile
    stacks = profile.data.stacks
    # NONE indexes the last.
    is_timed = np.array([*(file in TIMED_FILES for file in frames.files), False])[frames.file]
    is_in_cell = np.array([*(cell_file(file) is not None for file in frames.files), False])[frames.file]
    is_unnamed = np.array([function.name.startswith("<") for function in profile.functions])[frames.function]
    is_top_level = np.array([function.name == _TOP_LEVEL for function in profile.functions])[frames.function]

    wanted = stacks.find(is_timed & is_unnamed)
    # A closure is called by the top-level code that made it, perhaps through a library.
    tops = _nearest(stacks, wanted, is_in_cell | (is_timed & (is_top_level | ~is_unnamed)))
    found = np.flatnonzero((tops.entries != NONE) & (is_timed & is_top_level)[stacks.frames[tops.entries]])
    above, has_caller = stacks.callers(tops.where(found))
    cells = _nearest(stacks, above, is_in_cell | is_timed).entries
    has_cell = (cells != NONE) & is_in_cell[stacks.frames[cells]]
    entries = wanted.entries[found[has_caller[has_cell]]]
    return _moved_to_cells(profile, profile.data, entries, frames.file[stacks.frames[cells[has_cell]]])


def _nearest(stacks: Stacks, start: Cursor, is_sought: Bools) -> Cursor:
    """For each entry, itself or its nearest caller whose frame is sought. Where there is none, the entry is NONE."""
    nearest = Cursor(np.full(len(start.entries), NONE), np.full(len(start.entries), NONE))
    cursor = start
    rows = np.arange(len(start.entries))
    while len(rows):
        is_here = is_sought[stacks.frames[cursor.entries]]
        nearest.entries[rows[is_here]] = cursor.entries[is_here]
        nearest.owners[rows[is_here]] = cursor.owners[is_here]
        cursor, sources = stacks.callers(cursor.where(~is_here))
        rows = rows[~is_here][sources]
    return nearest


def _moved_to_cells(profile: Profile, samples: Samples, entries: Ints, cell_of_entry: Ints) -> Profile:
    """`cell_of_entry` has indices into the profile's files."""
    frames = profile.frames
    table = SymbolTable()
    ids = table.add_all(profile.functions, frames)
    distinct, pair_of_entry = np.unique(pack_pairs(samples.stacks.frames[entries], cell_of_entry), return_inverse=True)
    pairs = unpack_pairs(distinct)
    new_frames = []
    for frame, cell in zip(pairs.high.tolist(), pairs.low.tolist(), strict=True):
        function = replace(profile.functions[frames.function[frame]], file=frames.files[cell] + TIMED_MARK)
        type = None if frames.type[frame] == NONE else frames.types[frames.type[frame]]
        new_frames.append(table.frame(table.add_function(function), frames.line.item(frame), type=type))
    stack_frames = ids.frames[samples.stacks.frames]
    stack_frames[entries] = np.array(new_frames, np.int32)[pair_of_entry]
    data = replace(samples, stacks=replace(samples.stacks, frames=stack_frames))
    return replace(profile, functions=tuple(table.functions), frames=table.frames(), data=data)
