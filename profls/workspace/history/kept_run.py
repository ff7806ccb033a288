"""What is remembered of a run: enough to tell whether a later one is of the same program and the same source."""

from contextlib import suppress
from typing import NamedTuple

import msgspec
import numpy as np

from profls.analysis.aggregator import Keys, Measure
from profls.analysis.stages import unfiltered
from profls.errors import ProflsError
from profls.placement.profiled_text import Seen
from profls.workspace.recording import Recording

_MOST_MEMORY_BYTES = 32 << 20
_HOT_PERCENT = 1
"""A function is hot if its total is at least this share of the run."""
_SHARED_ONE_IN = 3
"""Two runs of one program share at least one in three of their hot functions."""


class KeptFile(NamedTuple):
    path: bytes
    modified: float
    digest: str


class KeptRun(msgspec.Struct, frozen=True):
    """It is stored in the cache, so a new field needs a default, and any other change a new `cache.VERSION`."""

    files: tuple[KeptFile, ...]
    modified: float
    kind: str
    """Its format and its metric."""
    entries: frozenset[bytes]
    """The workspace files in which its stacks begin."""
    functions: frozenset[str]
    """The names of its hot functions in the workspace."""
    sources: dict[bytes, Seen]
    has_facts: bool = False

    @property
    def digests(self) -> set[str]:
        return {file.digest for file in self.files}

    @property
    def is_source_certain(self) -> bool:
        """A run that was first seen after its source was written may be of other text."""
        return all(seen.predates for seen in self.sources.values())

    def is_same_program(self, other: "KeptRun") -> bool:
        if self.kind != other.kind or self.entries.isdisjoint(other.entries):
            return False
        shared = len(self.functions & other.functions)
        return shared * _SHARED_ONE_IN >= min(len(self.functions), len(other.functions))

    def is_same_source(self, other: "KeptRun") -> bool:
        """Only the files that both runs reach are compared."""
        both = self.sources.keys() & other.sources.keys()
        return all(self.sources[path].digest == other.sources[path].digest for path in both)


def is_too_large_to_compare(recording: Recording) -> bool:
    """A default baseline loads several more runs of this size without being asked to."""
    return any(sum(file.memory for file in run) > _MOST_MEMORY_BYTES for run in recording.runs)


def describe_run(recording: Recording) -> KeptRun | None:
    """None for a recording that has no part in comparisons: too large to keep, or not of this workspace."""
    placer = recording.placer
    profile = recording.profile
    if not placer.my_documents or is_too_large_to_compare(recording):
        return None
    aggregator = unfiltered(profile)
    measure = Measure(profile.default_metric)
    function_of = profile.frames.function
    totals = aggregator.totals(Keys(function_of, len(profile.functions)), measure)
    # A total may be NaN, which means unknown and counts as hot.
    is_cold_function = np.abs(totals) < aggregator.whole(measure).base * _HOT_PERCENT / 100
    is_hot_frame = placer.mine & ~is_cold_function[function_of]
    is_called_function = np.zeros(len(profile.functions), np.bool_)
    with suppress(ProflsError):  # some formats record no calls
        calls = aggregator.calls([placer.mine], "callees")
        callees = function_of[calls.callees]
        is_called_function[callees[callees != function_of[calls.callers]]] = True
    entries = np.unique(placer.document_keys[is_hot_frame & ~is_called_function[function_of]])
    if not len(entries):  # the hot functions all call each other
        entries = np.unique(placer.document_keys[is_hot_frame])
    sources = {}
    for document in placer.my_documents:
        if seen := placer.profiled_text.seen(document):
            sources[bytes(document.path)] = seen
    return KeptRun(
        files=tuple(KeptFile(bytes(file.path), file.modified, file.digest) for file in recording.files),
        modified=recording.modified,
        kind=f"{profile.formats[0]} {profile.default_metric}",
        entries=frozenset(bytes(placer.documents[key].path) for key in entries),
        functions=frozenset(profile.functions[index].name for index in np.unique(function_of[is_hot_frame])),
        sources=sources,
        has_facts=bool(recording.recorded_facts),
    )
