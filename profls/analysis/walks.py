"""Walks through all the stacks of one side together, a call at a time. It knows no weights."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from profls.model import Bools, Ints, Stacks
from profls.model.arrays import rows_of
from profls.model.stacks import Cursor
from profls.system.cancellation import check_cancelled

Course: TypeAlias = Literal["top-down", "bottom-up", "callers", "callees"]
"""From the roots inwards, from the leaves outwards, or from the calls of one function outwards or inwards."""


class Front(NamedTuple):
    """Where the stacks stand at one level of a walk."""

    cursor: Cursor
    function: Ints
    """The key of each entry's function."""
    node: Ints
    """A number that a step hands on from each entry to the next, such as the node of a tree that it belongs to."""
    origin: Ints
    """The stack whose samples each entry stands for. Unless the walk is bottom-up, those that extend it count too."""

    def where(self, kept: Bools) -> "Front":
        rows = rows_of(kept)
        return Front(self.cursor.where(rows), self.function[rows], self.node[rows], self.origin[rows])


class Walk:
    """A sample takes at most one way through a walk, so no level holds it twice."""

    def __init__(self, stacks: Stacks, function_of_frame: Ints, course: Course, subject: Sequence[int] = ()) -> None:
        """`subject` has the keys of the function whose callers or callees are walked."""
        self.stacks = stacks
        self.course = course
        self._function_of_frame = function_of_frame
        self._subject = subject

    @property
    def is_outwards(self) -> bool:
        return self.course in ("bottom-up", "callers")

    def first_level(self) -> Front:
        stacks = self.stacks
        if self.course == "top-down":
            return self._starting_at(stacks.roots())
        if self.course == "bottom-up":
            return self._starting_at(Cursor(stacks.offsets[1:] - 1, np.arange(len(stacks))))
        return self.step(self._calls_of_subject())

    def step(self, front: Front) -> Front:
        check_cancelled()
        if self.is_outwards:
            cursor, sources = self.stacks.callers(front.cursor)
            return self._front(cursor, front.node[sources], origin=front.origin[sources])
        cursor, sources = self.stacks.callees(front.cursor)
        return self._front(cursor, front.node[sources], origin=cursor.owners)

    def stacks_along(self, path: Sequence[int]) -> Bools:
        """For each stack, whether its way starts with these functions."""
        if not path:
            return self.stacks_of(self._calls_of_subject().origin) if self._subject else np.ones(len(self.stacks), bool)
        front = self.first_level()
        for function in path[:-1]:
            front = self.step(front.where(front.function == function))
        return self.stacks_of(front.origin[front.function == path[-1]])

    def stacks_of(self, origins: Ints) -> Bools:
        """For each stack, whether an entry with one of these origins stands for it."""
        if self.course != "bottom-up":
            return self.stacks.having(Cursor(self.stacks.offsets[origins], origins))
        is_origin = np.zeros(len(self.stacks), np.bool_)
        is_origin[origins] = True
        return is_origin

    def _calls_of_subject(self) -> Front:
        """Only the outermost call in each stack. Under recursion, a sample would otherwise count once for each call."""
        calls = self.stacks.find(np.isin(self._function_of_frame, self._subject))
        calls = calls.where(np.argsort(calls.entries))
        # Stacks are in preorder, so a call is within an earlier one if it lies in the range that extends that one.
        reach = np.maximum.accumulate(self.stacks.ends[calls.owners])
        is_outermost = np.ones(len(reach), np.bool_)
        is_outermost[1:] = calls.owners[1:] >= reach[:-1]
        return self._starting_at(calls.where(is_outermost))

    def _starting_at(self, cursor: Cursor) -> Front:
        return self._front(cursor, node=np.zeros(len(cursor.owners), np.int64), origin=cursor.owners)

    def _front(self, cursor: Cursor, node: Ints, origin: Ints) -> Front:
        frames = self.stacks.frames.take(cursor.entries)
        return Front(cursor, self._function_of_frame.take(frames), node, origin)
