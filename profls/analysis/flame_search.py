"""Finds the frames of some functions in a whole flame graph, however narrow or deep they are."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from profls.analysis.flames import FlameGraphs
from profls.analysis.levels import Levels
from profls.analysis.sides import Role
from profls.analysis.tables import Tables
from profls.analysis.walks import Course, Front, Walk
from profls.model import NONE, Bools, Ints
from profls.model.arrays import offsets_of, sum_by

MATCHES_IN_A_BATCH = 100
"""A graph can have millions of matches, so only some are kept with their paths."""


class Match(NamedTuple):
    course: Course
    path: list[int]
    """Function keys. It is empty for the subject of a sandwich."""


class Matches(NamedTuple):
    frame_count: int
    weight: float
    """Each sample counts once, however many matching frames it passes. Idle time does not count."""
    first: int
    batch: list[Match]
    """From the match `first` on, where the heaviest is 0."""


class _Nodes:
    """The nodes that lead to a match in one walk. They are numbered through all levels."""

    def __init__(self, levels: Levels, tables: Tables, is_wanted: Bools) -> None:
        self.course = levels.course
        walk = levels.walks[Role.CURRENT]
        lookahead = _Lookahead(walk, is_wanted)
        measure = tables.sides.current.measure
        nothing = np.zeros(0, np.int32)
        parents, functions, matches, origins = [nothing], [nothing], [nothing], [nothing]
        weights = [np.zeros(0)]

        front = lookahead.promising(levels.first[Role.CURRENT])
        above = np.array([NONE], np.int32)
        node_count = 0
        while len(front.node):
            level = levels.level({Role.CURRENT: front}, len(above))
            front = level.fronts[Role.CURRENT]
            parents.append(above[level.parents])
            functions.append(level.functions.astype(np.int32))
            above = node_count + np.arange(len(level.functions), dtype=np.int32)
            node_count += len(above)

            matching = front.where(is_wanted[walk.stacks.frames[front.cursor.entries]])
            totals = sum_by(matching.node, levels.weights(Role.CURRENT, matching, measure), len(above))
            matches.append(above[totals != 0])
            weights.append(totals[totals != 0])
            origins.append(matching.origin.astype(np.int32))
            front = lookahead.promising(levels.step(Role.CURRENT, front))

        self._parents = np.concatenate(parents)
        self._functions = np.concatenate(functions)
        self._matches = np.concatenate(matches)
        self.weights = np.concatenate(weights)
        """Of each match."""
        self.stacks = walk.stacks_of(np.concatenate(origins))
        """For each stack, whether it passes a match."""

    def match(self, index: int) -> Match:
        path = []
        node = self._matches.item(index)
        while node != NONE:
            path.append(self._functions.item(node))
            node = self._parents.item(node)
        return Match(self.course, path[::-1])


class _Lookahead:
    """Tells which entries still have a wanted frame ahead of them, so that a search walks no others."""

    def __init__(self, walk: Walk, wanted_frames: Bools) -> None:
        stacks = walk.stacks
        found = stacks.find(wanted_frames)
        self._is_outwards = walk.is_outwards
        self._furthest: Ints
        """For each stack, the wanted entry of its own run that the walk meets last."""
        self._has_more: Bools
        """For each stack, whether the walk meets a wanted entry after that run."""
        if walk.is_outwards:
            self._furthest = np.full(len(stacks), len(stacks.frames))
            np.minimum.at(self._furthest, found.owners, found.entries)
            self._has_more = np.append(stacks.having(found), False)[stacks.parents]  # NONE indexes the last
        else:
            self._furthest = np.full(len(stacks), NONE)
            np.maximum.at(self._furthest, found.owners, found.entries)
            found_before = offsets_of(np.bincount(found.owners, minlength=len(stacks)))
            self._has_more = found_before[stacks.ends] > found_before[1:]

    def promising(self, front: Front) -> Front:
        entries, owners = front.cursor
        is_in_run = self._furthest[owners] <= entries if self._is_outwards else self._furthest[owners] >= entries
        return front.where(is_in_run | self._has_more[owners])


def find_matches(
    graphs: FlameGraphs, tables: Tables, courses: Sequence[Course], subject: tuple[int, ...], is_wanted: Bools, at: int
) -> Matches:
    """`is_wanted` is by recorded frame. The batch holds the match `at`, which wraps around."""
    all_levels = [graphs.levels(course, subject) for course in courses]
    parts = [_Nodes(levels, tables, is_wanted) for levels in all_levels]
    weights = np.concatenate([part.weights for part in parts])
    matching_stacks = np.logical_or.reduce([part.stacks for part in parts])

    # Both halves of a sandwich have the subject as their root, and it counts as one frame.
    is_subject_wanted = np.isin(tables.pairing.function_keys(Role.CURRENT)[is_wanted], subject).any()
    subject_weight = graphs.root_figures(subject).weight if is_subject_wanted else 0
    if subject_weight:
        weights = np.append(subject_weight, weights)
        matching_stacks = all_levels[0].walks[Role.CURRENT].stacks_along([])

    def match(index: int) -> Match:
        if subject_weight:
            if index == 0:
                return Match("callees", [])
            index -= 1
        for part in parts[:-1]:
            if index < len(part.weights):
                return part.match(index)
            index -= len(part.weights)
        return parts[-1].match(index)

    at = at % len(weights) if len(weights) else 0
    first = at - at % MATCHES_IN_A_BATCH
    heaviest_first = np.argsort(-np.abs(weights), kind="stable")
    batch = [match(index) for index in heaviest_first[first : first + MATCHES_IN_A_BATCH].tolist()]

    aggregator = all_levels[0].aggregators[Role.CURRENT]
    profile = aggregator.profile
    is_idle = profile.idle_functions[profile.frames.function[aggregator.stacks.leaves]]
    weight = aggregator.stack_weights(tables.sides.current.measure)[matching_stacks & ~is_idle].sum()
    return Matches(len(weights), float(weight), first, batch)
