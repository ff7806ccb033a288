"""Turns what is on disk into a snapshot: which profiles there are, and which of them to show."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from profls.errors import ProflsError
from profls.languages import SOURCE_SUFFIXES
from profls.placement.files.index import SourceIndex
from profls.system import programs
from profls.workspace.discovery.scanner import Scanner, may_be_profile, stamp_of
from profls.workspace.history.earlier_runs import History
from profls.workspace.loading.loaded import Load, Loaded, profiles_in
from profls.workspace.loading.runs import group_runs
from profls.workspace.loading.store import ProfileStore
from profls.workspace.read_settings import read_settings
from profls.workspace.recording import Recording
from profls.workspace.settings import FILE_NAME
from profls.workspace.snapshot import FileState, Pins, Snapshot

_PER_FORMAT, _PER_BURST, _MOST_RECORDINGS = 24, 256, 48
"""Of the newest files of a format, or of those written together; and of the runs that they make."""


class Workspace:
    """For one thread. Others read only the snapshots that it returns."""

    def __init__(
        self,
        roots: Sequence[Path],
        load: Callable[[Path, Sequence[Path]], Loaded],
        editor_settings: Mapping[str, Any] | None = None,
        on_loading: Callable[[Path], None] = lambda _: None,
        discover: bool = True,
    ) -> None:
        """Without `discover`, only pinned profiles are read."""
        self._discover = discover
        self._load: Load = lambda path: load(path, self.roots)
        self.library = ProfileStore(self._load, on_loading)
        self.is_behind = True
        self._messages: list[str] = []
        self._pins, self._snapshot = Pins(), Snapshot()
        self._pinned: dict[Path, tuple[object, list[Path]]] = {}
        self._chosen_baseline: Recording | None = None
        self._state: object = None
        self._scanned: object = None
        self._problems: list[str] = []
        self.configure(roots, editor_settings or {})

    def configure(self, roots: Sequence[Path], editor_settings: Mapping[str, Any]) -> None:
        self.roots, self._editor_settings = (
            tuple(Path(os.path.realpath(root)) for root in roots),
            editor_settings,
        )
        programs.distrust(self.roots)
        self._settings_stamps = [stamp_of(root / FILE_NAME) for root in self.roots]
        problems: list[str] = []
        self.settings = read_settings(self.roots, editor_settings, problems)
        self._messages += [problem for problem in problems if problem not in self._problems]
        self._problems = problems
        if self._scanned != (scanned := (self.roots, self.settings.exclude, self.settings.paths)):
            self._scanned = scanned
            self.scanner = Scanner(self.roots, self.settings.exclude)
            self.scanner.take_changes()
            self._history = History(self.roots, self._load, self.sources)
            self._sources: SourceIndex | None = None
            self._recordings: dict[object, Recording] = {}
            self._baselines: dict[Recording, Recording | None] = {}
            self._state = None

    def sources(self) -> SourceIndex:
        if self._sources is None:
            mappings = {prefix: Path(folder) for prefix, folder in self.settings.paths.items()}
            self._sources = SourceIndex(self.roots, self.scanner.files, mappings, self.scanner.linked)
        return self._sources

    def pin(self, pins: Pins) -> Snapshot:
        """Show these, or raise why they cannot be shown and leave all as it was."""
        if pins.profiles:
            self.recording_of(pins.profiles)
        if pins.baseline != self._pins.baseline:
            # As it is now: the next run may overwrite its file.
            self._chosen_baseline = self.recording_of(pins.baseline) if pins.baseline else None
        self._pins = pins
        return self.refresh(0.3 if pins.profiles is None else 0, patient=False)

    def recording_of(self, pins: Sequence[Path]) -> Recording:
        return self._recording(group_runs(self._read(pins)))

    def refresh(self, seconds: float = float("inf"), patient: bool = False) -> Snapshot:
        """Work for about this long; `is_behind` says whether that was enough. A patient one waits for writers."""
        if self._settings_stamps != [stamp_of(root / FILE_NAME) for root in self.roots]:
            self.configure(self.roots, self._editor_settings)
        self._notice_sources(self.scanner.take_changes())
        if self._discover:
            self.scanner.identify(seconds)
        try:
            pinned, problem = self._expand(self._pins.profiles), None
        except ProflsError as error:
            pinned, problem = [], str(error)
        library = self.library
        library.observe({*self.scanner.profiles, *pinned})
        ranked = library.ranked()
        in_use = {
            *pinned,
            *(file.path for each in self._snapshot.recordings for file in each.files),
        }
        unfinished = library.fill(self._newest(ranked), in_use, seconds, patient)
        self.is_behind = unfinished or self.scanner.is_behind
        entries = [library.entries[path] for path in ranked]
        state = (
            [(e.loaded, e.error, e.is_committed, e.stamp is None) for e in entries],
            ranked,
            self._pins,
            self.settings,
        )
        if state != self._state:
            self._state = state
            self._snapshot = self._build(ranked, pinned, problem)
        return self._snapshot

    def last_runs(self, recording: Recording) -> Recording | None:
        self._history.remember(recording)
        return self._history.baseline(recording)

    def take_messages(self) -> list[str]:
        """What the user should be told, each once."""
        errors = self.library.lasting_errors()
        if len(errors) > 3:
            errors = [
                *errors[:2],
                f"{len(errors) - 2} more profiles cannot be read; `profls doctor` lists them",
            ]
        messages, self._messages = self._messages + errors, []
        return messages

    def _read(self, pins: Sequence[Path]) -> list[Loaded]:
        paths = self._expand(pins)
        self.library.observe({*paths, *self.library.entries})
        for path in paths:
            if (entry := self.library.entries.get(path)) is None:
                raise ProflsError(f"{path}: No such file or directory")
            if entry.tried != entry.stamp:
                self.library.read(path)
            if entry.loaded is None:
                raise ProflsError(entry.error)
        return self._loaded(paths)

    def _expand(self, pins: Iterable[Path] | None) -> list[Path]:
        for pin in pins or ():
            if pin not in self._pinned or self._pinned[pin][0] != stamp_of(pin):
                self._pinned[pin] = stamp_of(pin), profiles_in(pin)
        return [path for pin in pins or () for path in self._pinned[pin][1]]

    def _newest(self, ranked: Sequence[Path]) -> list[Path]:
        counts: Counter[str | None] = Counter()
        newest, wanted = dict[str | None, float](), []
        for path in ranked:
            format, stamp = self.scanner.profiles.get(path), self.library.entries[path].stamp
            in_burst = stamp and newest.setdefault(format, stamp.modified) - stamp.modified < 10
            counts[format] += 1
            wanted += [path] * (counts[format] <= (_PER_BURST if in_burst else _PER_FORMAT))
        return wanted

    def _loaded(self, paths: Iterable[Path]) -> list[Loaded]:
        return [entry.loaded for path in paths if (entry := self.library.entries.get(path)) and entry.loaded]

    def _build(self, ranked: list[Path], pinned: list[Path], problem: str | None) -> Snapshot:
        entries, used = self.library.entries, list[Recording]()
        shown: list[Recording] = []
        try:
            if files := self._loaded(pinned):
                shown = [self._recording(group_runs(files))]
        except ProflsError as error:
            problem = str(error)
        # A copy of a profile is not a second worker, and a renamed one is not two runs.
        found = [path for path in ranked if path in self.scanner.profiles or not entries[path].stamp]
        by_digest: dict[str, Loaded] = {}
        for file in self._loaded(sorted(found, key=lambda path: entries[path].stamp is None)):
            by_digest.setdefault(file.digest, file)
        distinct = [file for file in self._loaded(found) if by_digest[file.digest] is file]
        distinct.sort(key=lambda file: (entries[file.path].is_committed, -file.modified))
        for run in group_runs(distinct)[:_MOST_RECORDINGS]:
            try:
                used.append(self._recording([run]))
            except ProflsError:  # one name for metrics in two units
                used.append(self._recording([run[:1]]))
        if not shown and not problem:
            shown = _choose(used)
        baselines = {each: old for each in shown if (old := self._baseline(each, each is shown[0]))}
        kept = {*used, *shown}
        self._recordings = {key: each for key, each in self._recordings.items() if each in kept}
        self._baselines = {each: found for each, found in self._baselines.items() if each in shown}
        states = tuple(map(self._state_of, ranked))
        return Snapshot(tuple(shown), baselines, states, self._pins, self.settings, self.roots, problem)

    def _state_of(self, path: Path) -> FileState:
        entry = self.library.entries[path]
        format = entry.loaded.profile.format if entry.loaded else self.scanner.profiles.get(path)
        modified = entry.stamp.modified if entry.stamp else entry.loaded.modified if entry.loaded else 0
        return FileState(path, format, modified, entry.error)

    def _recording(self, runs: list[list[Loaded]]) -> Recording:
        is_committed = all(self.library.entries[file.path].is_committed for run in runs for file in run)
        key = tuple(map(tuple, runs)), is_committed
        if key not in self._recordings:
            recording = self._recordings[key] = Recording(runs, self.sources, is_committed)
            _ = recording.placer  # now, to keep the source's text before it is edited
            if self.settings.compare:
                self._history.remember(recording)
                self._baselines.clear()
        return self._recordings[key]

    def _baseline(self, recording: Recording, is_active: bool) -> Recording | None:
        if self._pins.baseline is not None:
            chosen = self._chosen_baseline
            is_itself = chosen and chosen.key == recording.key and not self._pins.profiles
            return chosen if is_active and not is_itself else None
        if self.settings.compare and recording not in self._baselines:
            self._baselines[recording] = self._history.baseline(recording)
        return self._baselines.get(recording) if self.settings.compare else None

    def _notice_sources(self, come_or_gone: set[str]) -> None:
        """Place again the recordings that a new or deleted file may concern."""
        names = {os.path.basename(path) for path in come_or_gone if not may_be_profile(path)}
        if come_or_gone:
            self._sources = None
        stems = {name.split(".")[0].casefold() for name in names}
        has_source = any(os.path.splitext(name)[1] in SOURCE_SUFFIXES for name in names)
        for key, recording in list(self._recordings.items()) if names else ():
            if recording.placer.depends_on(stems, has_source):
                del self._recordings[key]
                self._state = None


def _choose(recordings: Sequence[Recording]) -> list[Recording]:
    """The first that reaches the source, and those that reach a language which none before them does."""
    chosen, families = [], set[str]()
    for recording in recordings:
        if recording.placer.families - families:
            chosen.append(recording)
            families |= recording.placer.families
    return chosen or list(recordings[:1])
