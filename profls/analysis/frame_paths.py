"""A frame of a flame graph as a filter: it keeps the samples that the frame stands for, and no others."""

from collections.abc import Sequence

import numpy as np
from msgspec import UNSET, Struct, UnsetType

from profls.analysis.identities import FunctionIdentities, FunctionIdentity
from profls.analysis.pairing import Pairing
from profls.analysis.sides import Role
from profls.analysis.stages import StackTransform, TransformedStacks
from profls.analysis.walks import Course, Walk
from profls.errors import ProflsError
from profls.model import Bools
from profls.model.paths import base_name


class FramePath(Struct, frozen=True, kw_only=True):
    view: Course = "top-down"
    subject: tuple[FunctionIdentity, ...] = ()
    """Whose callers or callees the view shows. One function of the source may have been recorded as several."""
    functions: tuple[FunctionIdentity, ...] = ()
    """From the first level of the view to the frame."""
    name: str | UnsetType = UNSET
    """What to call the frame, if not by its recorded name."""
    hide: str | UnsetType | None = UNSET
    only_my_code: bool | UnsetType = UNSET
    """The path is among the frames that these two left, so it keeps its samples when the selection's own change."""

    def __post_init__(self) -> None:
        if (self.view in ("callers", "callees")) != bool(self.subject):
            raise ValueError("a path has a subject if, and only if, its view is callers or callees")
        if not self.subject and not self.functions:
            raise ValueError("a path needs at least one function")

    @property
    def stack_transform(self) -> StackTransform:
        return StackTransform(hide=self.hide or None, only_my_code=bool(self.only_my_code))

    @property
    def in_words(self) -> str:
        function = self.functions[-1] if self.functions else self.subject[0]
        words = f"focus {self.name or function.name or '(anonymous)'}"
        if function.file:
            words += f" ({base_name(function.file)})"
        if not self.functions:
            return words
        is_self_weight = self.view == "bottom-up" and len(self.functions) == 1
        return f"{words} without its callees" if is_self_weight else f"{words} on one call path"

    def leads_to(self, other: "FramePath") -> bool:
        """Whether the other frame is this one, or lies beyond it in the same graph."""
        is_same_graph = (
            self.view == other.view and self.subject == other.subject and self.stack_transform == other.stack_transform
        )
        return is_same_graph and other.functions[: len(self.functions)] == self.functions


def stacks_on_path(path: FramePath, transformed: TransformedStacks, pairing: Pairing, role: Role) -> Bools:
    """For each recorded stack of one side, whether the frame stands for it. The path decides `transformed`."""
    subject = subject_keys(path.subject, pairing.identities)
    walk = Walk(transformed.stacks, pairing.function_keys(role), path.view, subject)
    is_on_path = walk.stacks_along([_required_key(function, pairing.identities) for function in path.functions])
    if transformed.became is None:
        return is_on_path
    is_recorded_on_path: Bools = np.append(is_on_path, False)[transformed.became]  # NONE indexes the last
    return is_recorded_on_path


def subject_keys(subject: Sequence[FunctionIdentity], identities: FunctionIdentities) -> tuple[int, ...]:
    """A recording may lack some of the forms in which a function was recorded, but not all."""
    keys = tuple(key for key in map(identities.find, subject) if key is not None)
    if subject and not keys:
        raise _not_found(subject[0])
    return keys


def _required_key(function: FunctionIdentity, identities: FunctionIdentities) -> int:
    key = identities.find(function)
    if key is None:
        raise _not_found(function)
    return key


def _not_found(function: FunctionIdentity) -> ProflsError:
    where = f" of {base_name(function.file)}" if function.file else ""
    return ProflsError(f"the function {function.name or '(anonymous)'!r}{where} is not found in this recording")
