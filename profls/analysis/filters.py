"""Which samples count: by thread, time, label and the functions in their stacks."""

import math

import numpy as np
from msgspec import Struct

from profls.analysis.patterns import frames_matching
from profls.analysis.thread_names import is_thread_named
from profls.errors import ProflsError, listed
from profls.model import Bools, Ints, Profile, Samples
from profls.model.paths import base_name

_NANOSECONDS_IN_A_SECOND = 1e9
_KEYS_FOR_FRAME_TYPE = ("type", "frame.type", "frame_type", "profile.frame.type")


class TimeRange(Struct, frozen=True):
    """In whole nanoseconds from the first sample. The end is excluded."""

    start: float
    end: float

    @staticmethod
    def parse(text: str) -> "TimeRange":
        """From START:END in seconds, where either may be left out."""
        try:
            start_text, end_text = text.split(":")
            start = float(start_text or 0)
            end = float(end_text or math.inf)
            if start < end:
                return TimeRange(round(start * _NANOSECONDS_IN_A_SECOND, 0), round(end * _NANOSECONDS_IN_A_SECOND, 0))
        except ValueError:
            pass
        raise ProflsError(f"a time range is START:END in seconds, with START before END, not {text!r}")


class SampleFilter(Struct, frozen=True):
    """A sample counts if it meets every condition that is set."""

    thread: str | None = None
    time: TimeRange | None = None
    labels: tuple[str, ...] = ()
    focus: str | None = None
    ignore: str | None = None


class FilteredSamples(Struct, frozen=True, eq=False, weakref=True):
    """A sample counts if both its row and its stack are kept."""

    samples: Samples
    kept_rows: Bools
    kept_stacks: Bools


def filter_samples(
    profile: Profile, samples: Samples, wanted: SampleFilter, call_site: Bools | None
) -> FilteredSamples:
    """With `call_site`, a sample counts only if one of those frames makes a call in its stack."""
    stacks = samples.stacks
    kept_rows = np.ones(len(samples.stack), np.bool_)
    kept_stacks = np.ones(len(stacks), np.bool_)

    def stacks_with(frames: Bools) -> Bools:
        return stacks.having(stacks.find(frames))

    if wanted.thread:
        kept_rows &= _rows_of_thread(samples, wanted.thread)
    if wanted.time:
        kept_rows &= _rows_in_time(samples, wanted.time)
    for label in wanted.labels:
        key, _, value = label.partition("=")
        is_in_set = [(key, value) in pairs for pairs in samples.label_sets]
        if any(is_in_set):
            kept_rows &= _rows_with(is_in_set, samples.labels)
            continue
        frames = _frames_labelled(profile, key, value)
        if not frames.any():
            raise ProflsError(f"there is no label {label!r}; the labels are: {_known_labels(profile, samples, key)}")
        kept_stacks &= stacks_with(frames)
    if wanted.focus:
        kept_stacks &= stacks_with(frames_matching(profile, wanted.focus))
    if wanted.ignore:
        kept_stacks &= ~stacks_with(frames_matching(profile, wanted.ignore))
    if call_site is not None:
        called, _ = stacks.callees(stacks.find(call_site))
        kept_stacks &= stacks.having(called)
    return FilteredSamples(samples, kept_rows, kept_stacks)


def _rows_with(is_wanted: list[bool], column: Ints) -> Bools:
    """The rows whose index into a table is wanted. NONE indexes the False that is added at the end."""
    rows: Bools = np.array([*is_wanted, False])[column]
    return rows


def _rows_of_thread(samples: Samples, spelling: str) -> Bools:
    is_wanted = [is_thread_named(thread, spelling) for thread in samples.threads]
    if not any(is_wanted):
        known = listed(thread.name or thread.id for thread in samples.threads)
        raise ProflsError(f"there is no thread {spelling!r}; the threads are: {known}")
    return _rows_with(is_wanted, samples.thread)


def _rows_in_time(samples: Samples, wanted: TimeRange) -> Bools:
    if samples.time is None:
        raise ProflsError(
            "the profile has no timestamps, so it has no time range; "
            "it can be filtered by thread, label, focus, ignore and hide"
        )
    time = np.round(samples.time)  # so that 0.1 s is the same instant however the producer spelled it
    return (time >= wanted.start) & (time < wanted.end)


def _frames_labelled(profile: Profile, key: str, value: str) -> Bools:
    """A label that no sample has may name a type of frame, or a binary."""
    frames = profile.frames
    if key in _KEYS_FOR_FRAME_TYPE:
        return _rows_with([name == value for name in frames.types], frames.type)
    if key == "binary":
        binaries = [function.binary for function in profile.functions]
        return _rows_with([bool(each and value in (each, base_name(each))) for each in binaries], frames.function)
    return np.zeros(len(frames), np.bool_)


def _known_labels(profile: Profile, samples: Samples, wanted_key: str) -> str:
    """Those with this key, if there are any."""
    known = [f"{key}={value}" for pairs in samples.label_sets for key, value in pairs]
    known += [f"type={name}" for name in profile.frames.types]
    known += [f"binary={base_name(function.binary)}" for function in profile.functions if function.binary]
    return listed([label for label in known if label.startswith(f"{wanted_key}=")] or known)
