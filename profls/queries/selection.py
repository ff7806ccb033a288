"""What the user chose to see: the metric, the filters, and how much work each side did."""

import os
import re
from collections.abc import Collection
from typing import Any

from msgspec import UNSET, Struct, UnsetType, field
from msgspec.structs import asdict, replace

from profls.analysis.filters import SampleFilter, TimeRange
from profls.analysis.frame_paths import FramePath
from profls.analysis.stages import StackTransform
from profls.documents.identity import DocumentId
from profls.documents.store import Documents
from profls.errors import ProflsError
from profls.model.paths import base_name
from profls.system.names import real_path

_FILE_AND_LINE = re.compile(r"(?P<file>.+?)(?: cell (?P<cell>\d{1,9}))?:(?P<line>\d+)")
METRIC_KEYS = ("metric", "also")
"""The keys of `Filters` that choose what is measured, and leave out no samples."""
_ONE_EXACT_NAME = re.compile(r"\^((?:[^\\.*+?()\[\]{}|^$]|\\\W)*)\$")


class CommonFilters(Struct, frozen=True, kw_only=True):
    """Valued as the command line's flags are. As a change, UNSET leaves a filter as it is and None clears it."""

    metric: str | UnsetType | None = UNSET
    also: str | tuple[str, ...] | UnsetType | None = UNSET
    thread: str | UnsetType | None = UNSET
    label: str | tuple[str, ...] | UnsetType | None = UNSET
    time: str | UnsetType | None = UNSET
    focus: str | UnsetType | None = UNSET
    focus_path: FramePath | tuple[FramePath, ...] | UnsetType | None = UNSET
    """Frames of flame graphs, which no flag takes. As a change, a single one narrows those that are set."""
    ignore: str | UnsetType | None = UNSET
    hide: str | UnsetType | None = UNSET
    only_my_code: bool | UnsetType | None = UNSET


class Filters(CommonFilters, frozen=True, kw_only=True):
    called_from: str | UnsetType | None = UNSET
    """A function's name, FILE:LINE, or `NOTEBOOK cell N:LINE`."""

    def mentioned(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not UNSET}


class CallSite(Struct, frozen=True):
    """Where calls are made from: a function with the name `spelling` if there is one, and otherwise a line."""

    spelling: str
    file: str | None = None
    line: int = 0
    document: DocumentId | None = None
    text: str = ""
    """The document's text when the site was chosen. `line` counts in this text, so later edits do not move it."""

    @staticmethod
    def file_in(spelling: str) -> str | None:
        found = _FILE_AND_LINE.fullmatch(spelling)
        return found["file"] if found else None

    @staticmethod
    def parse(spelling: str, documents: Documents) -> "CallSite":
        found = _FILE_AND_LINE.fullmatch(spelling)
        if found is None:
            return CallSite(spelling)
        file = found["file"]
        line = int(found["line"])
        if not os.path.isfile(file):
            return CallSite(spelling, file, line)
        document = DocumentId(real_path(file))
        reader = documents.reader()
        if document.is_whole_notebook:
            if not found["cell"]:
                raise ProflsError(f"{spelling} names no cell; write it as '{file} cell N:{line}'")
            cell = int(found["cell"])
            if not 0 < line <= len(reader.script(document).lines_of(cell)):
                raise ProflsError(f"{file} has no line {line} in cell {cell}")
            line += reader.script(document).lines_above(cell)
        return CallSite(spelling, file, line, document, text=reader.text(document))

    @property
    def in_words(self) -> str:
        return self.spelling if self.file is None else base_name(self.spelling)


class Selection(Struct, frozen=True):
    """The filters that are set, parsed once."""

    filters: Filters = field(default_factory=Filters)
    time: TimeRange | None = None
    call_site: CallSite | None = None

    def changed(self, changes: Filters, documents: Documents) -> "Selection":
        values = self.filters.mentioned() | changes.mentioned()
        if changes.focus_path:
            values["focus_path"] = self._paths_after(changes.focus_path, Filters(**values))
        filters = Filters(**{name: value for name, value in values.items() if value not in (None, False, ())})
        call_site = self.call_site
        if changes.called_from is not UNSET:
            call_site = CallSite.parse(changes.called_from, documents) if changes.called_from else None
        return Selection(filters, TimeRange.parse(filters.time) if filters.time else None, call_site)

    def _paths_after(self, change: FramePath | tuple[FramePath, ...], filters: Filters) -> tuple[FramePath, ...]:
        if not isinstance(change, FramePath):
            return tuple(_as_seen_under(filters, path) for path in change)
        added = _as_seen_under(filters, change)
        if any(added.leads_to(path) for path in self.focus_paths):
            return self.focus_paths
        return (*(path for path in self.focus_paths if not path.leads_to(added)), added)

    def keeping(self, names: Collection[str]) -> "Selection":
        """With only the filters that have these names."""
        return Selection(
            Filters(**{name: value for name, value in self.filters.mentioned().items() if name in names}),
            time=self.time if "time" in names else None,
            call_site=self.call_site if "called_from" in names else None,
        )

    @property
    def metric(self) -> str | None:
        return self.filters.metric or None

    @property
    def second_metrics(self) -> tuple[str, ...]:
        """Those that are shown beside the metric."""
        also = self.filters.also or ()
        return (also,) if isinstance(also, str) else tuple(dict.fromkeys(also))

    def in_metric(self, name: str) -> "Selection":
        """The same samples, in this metric alone."""
        return replace(self, filters=replace(self.filters, metric=name, also=UNSET))

    @property
    def focus_paths(self) -> tuple[FramePath, ...]:
        paths = self.filters.focus_path or ()
        return (paths,) if isinstance(paths, FramePath) else paths

    @property
    def stack_transform(self) -> StackTransform:
        return StackTransform(hide=self.filters.hide or None, only_my_code=bool(self.filters.only_my_code))

    @property
    def sample_filter(self) -> SampleFilter:
        label = self.filters.label
        return SampleFilter(
            thread=self.filters.thread or None,
            time=self.time,
            labels=(label,) if isinstance(label, str) else label or (),
            focus=self.filters.focus or None,
            ignore=self.filters.ignore or None,
        )

    @property
    def in_words(self) -> list[str]:
        """One phrase for each filter. The metric is no filter."""
        filters = self.filters
        values = {
            "thread": filters.thread,
            "time": filters.time,
            "focus": filters.focus,
            "ignore": filters.ignore,
            "hide": filters.hide,
            "called from": self.call_site.in_words if self.call_site else None,
        }
        phrases = [f"{name} {_without_pattern_syntax(value)}" for name, value in values.items() if value]
        phrases += [path.in_words for path in self.focus_paths]
        phrases += self.sample_filter.labels
        if filters.only_my_code:
            phrases.append("only my code")
        return phrases


class Work(Struct, frozen=True):
    """How much each side did, in any one unit, as the user says."""

    current: float | None = None
    baseline: float | None = None

    def __post_init__(self) -> None:
        amounts = [self.current, self.baseline]
        if amounts != [None, None] and not all(amount is not None and amount > 0 for amount in amounts):
            raise ProflsError("the amount of work must be given for both sides, and be above 0")


def _as_seen_under(filters: Filters, path: FramePath) -> FramePath:
    """A path that does not say which frames were dropped is taken to be of the graph that these filters give."""
    return replace(
        path,
        hide=(filters.hide or None) if path.hide is UNSET else path.hide,
        only_my_code=bool(filters.only_my_code) if path.only_my_code is UNSET else path.only_my_code,
    )


def _without_pattern_syntax(pattern: str) -> str:
    """The one name that a pattern such as `^main\\.run$` matches. Any other text stays as it is."""
    exact = _ONE_EXACT_NAME.fullmatch(pattern)
    return re.sub(r"\\(.)", r"\1", exact[1]) if exact else pattern
