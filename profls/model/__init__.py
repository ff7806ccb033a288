"""The immutable profile, as NumPy columns. It knows no format."""

from profls.model.arrays import NONE, Bools, Floats, Ints
from profls.model.profile import (
    BYTES,
    CALLS,
    CPU,
    IDLE,
    SAMPLES,
    TIME,
    TRACED,
    CallGraph,
    LineCosts,
    Metric,
    MetricKind,
    Profile,
    Samples,
    SelfSplit,
    Span,
    Thread,
    Traits,
    Unit,
)
from profls.model.stacks import Stacks
from profls.model.symbols import Frames, Function, SymbolTable

__all__ = [
    "BYTES",
    "CALLS",
    "CPU",
    "IDLE",
    "NONE",
    "SAMPLES",
    "TIME",
    "TRACED",
    "Bools",
    "CallGraph",
    "Floats",
    "Frames",
    "Function",
    "Ints",
    "LineCosts",
    "Metric",
    "MetricKind",
    "Profile",
    "Samples",
    "SelfSplit",
    "Span",
    "Stacks",
    "SymbolTable",
    "Thread",
    "Traits",
    "Unit",
]
