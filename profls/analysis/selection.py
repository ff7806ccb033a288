"""Which samples and frames count."""

import math
import re
from collections.abc import Iterable

import msgspec
import numpy as np

from profls.analysis.aggregator import Aggregator, CostAggregator, Measure, StackAggregator
from profls.errors import ProflsError
from profls.model import Bools, Floats, Profile, Samples
from profls.model.arrays import sum_by


class Selection(msgspec.Struct, frozen=True, omit_defaults=True):
    """Valued as the command line's flags are."""

    metric: str | None = None
    thread: str | None = None
    label: str | tuple[str, ...] | None = None
    time: str | None = None
    focus: str | None = None
    ignore: str | None = None
    hide: str | None = None
    called_from: str | None = None
    only_my_code: bool = False

    @property
    def labels(self) -> tuple[str, ...]:
        return (self.label,) if isinstance(self.label, str) else self.label or ()

    @property
    def filters(self) -> list[str]:
        """In words, one each."""
        fields = {field: getattr(self, field) for field in ("thread", "time", "focus", "ignore", "hide")}
        if site := re.fullmatch(r".*[/\\]([^/\\]+:\d+)|(.+)", self.called_from or ""):
            fields["called from"] = site[1] or site[2]
        named = [f"{field} {_literal(value)}" for field, value in fields.items() if value]
        return [*named, *self.labels, *["only my code"] * self.only_my_code]


def select(profile: Profile, selection: Selection, mine: Bools | None = None, site: Bools | None = None) -> Aggregator:
    """Apply the filters. Those that need the source come as sets of frames: `mine`, and `site` for `called_from`."""
    data = profile.data
    if not isinstance(data, Samples):
        if selection.filters:
            raise ProflsError(
                f"a {profile.format} profile has no stacks, threads or timestamps, so it cannot be filtered "
                f"({selection.filters[0]}); it offers the metrics {listed(m.name for m in profile.metrics)}"
            )
        return CostAggregator(profile, data)
    rows, kept = _rows(data, selection), np.ones(len(data.stacks), np.bool_)

    def having(frames: Bools) -> Bools:
        return data.stacks.having(data.stacks.find(frames))

    for label in selection.labels:
        if (frames := _frames_labelled(profile, data, label)) is not None:
            kept &= having(frames)
        else:
            rows &= _rows_labelled(profile, data, label)
    if selection.focus:
        kept &= having(_frames_matching(profile, selection.focus))
    if selection.ignore:
        kept &= ~having(_frames_matching(profile, selection.ignore))
    if site is not None:
        kept &= data.stacks.having(data.stacks.callees(data.stacks.find(site))[0])
    shown = mine
    if selection.hide:
        shown = ~_frames_matching(profile, selection.hide) & (True if mine is None else mine)
    stacks, became = (
        (data.stacks, None) if shown is None or shown.all() else data.stacks.keeping(data.stacks.mapped(shown))
    )

    def weights(measure: Measure) -> Floats:
        column = data.weights[measure.metric]
        if measure.counts:  # with two perf events in a file, each has its own samples
            column = data.weights["samples"] * (column != 0)
        part = slice(None) if measure.run is None else slice(*data.runs[measure.run : measure.run + 2])
        by_stack = sum_by(data.stack[part], (column * rows)[part], len(data.stacks))
        moved = by_stack[data.split.source] * data.split.share
        by_stack[data.split.source] = 0
        by_stack = (by_stack + sum_by(data.split.target, moved, len(by_stack))) * kept
        return by_stack if became is None else sum_by(became, by_stack, len(stacks))

    return StackAggregator(profile, stacks, weights)


def _rows(data: Samples, selection: Selection) -> Bools:
    rows = np.ones(len(data.stack), np.bool_)
    if selection.thread:
        wanted = [selection.thread in (name, id, f"{name} ({id})") for name, id in data.threads]
        if not any(wanted):
            known = listed(name or id for name, id in data.threads)
            raise ProflsError(f"there is no thread {selection.thread!r}; the threads are: {known}")
        rows &= np.array([*wanted, False])[data.thread]
    if selection.time:
        start, end = _time_range(selection.time)
        if data.time is None:
            raise ProflsError(
                "the profile has no timestamps, so it has no time range; "
                "it can be filtered by thread, label, focus, ignore and hide"
            )
        time = np.round(data.time)  # so that 0.1 s is the same instant however the producer spelled it
        rows &= (time >= start) & (time < end)
    return rows


def _time_range(text: str) -> tuple[float, float]:
    try:
        start, end = text.split(":")
        bounds = float(start or 0), float(end or math.inf)
        if bounds[0] < bounds[1]:
            return round(bounds[0] * 1e9, 0), round(bounds[1] * 1e9, 0)
    except ValueError:
        pass
    raise ProflsError(f"a time range is START:END in seconds, with START before END, not {text!r}")


def _rows_labelled(profile: Profile, data: Samples, label: str) -> Bools:
    key, _, value = label.partition("=")
    wanted = [(key, value) in pairs for pairs in data.label_sets]
    if not any(wanted):
        known = [pair for pairs in data.label_sets for pair in pairs]
        known += [("type", name) for name in profile.frames.types]
        known += [("binary", _base_name(f.binary)) for f in profile.functions if f.binary]
        known = [pair for pair in known if pair[0] == key] or known
        raise ProflsError(f"there is no label {label!r}; the labels are: {listed(map('='.join, known))}")
    rows: Bools = np.array([*wanted, False])[data.labels]
    return rows


def _frames_labelled(profile: Profile, data: Samples, label: str) -> Bools | None:
    """The frames of a type or a binary, if the label means those and is no label of the samples."""
    key, _, value = label.partition("=")
    if any((key, value) in pairs for pairs in data.label_sets):
        return None
    frames = profile.frames
    if key in ("type", "frame.type", "frame_type", "profile.frame.type"):
        wanted = np.array([name == value for name in (*frames.types, None)])[frames.type]
    elif key == "binary":
        in_binary = [bool(f.binary and value in (f.binary, _base_name(f.binary))) for f in profile.functions]
        wanted = np.array(in_binary, np.bool_)[frames.function]
    else:
        return None
    return wanted if wanted.any() else None


def _frames_matching(profile: Profile, pattern: str) -> Bools:
    try:
        search = re.compile(pattern).search
    except (re.error, OverflowError) as error:
        raise ProflsError(f"{pattern!r} is not a regular expression: {error}") from None
    wanted = [bool(search(f.name) or (f.binary and search(f.binary))) for f in profile.functions]
    return np.array(wanted, np.bool_)[profile.frames.function]


def _literal(pattern: str) -> str:
    """The one name that a pattern matches, if it is of that kind."""
    exact = re.fullmatch(r"\^((?:[^\\.*+?()\[\]{}|^$]|\\\W)*)\$", pattern)
    return re.sub(r"\\(.)", r"\1", exact[1]) if exact else pattern


def _base_name(path: str) -> str:
    return re.split(r"[/\\]", path)[-1]


def listed(names: Iterable[str], most: int = 30) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - most} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + more or "none"
