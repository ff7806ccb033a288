"""Carries out the requests for pins and for recordings, without ever waiting for a file."""

from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, NamedTuple

from profls.errors import ProflsError
from profls.workspace.background import Alarm
from profls.workspace.choosing import RecordingPlan
from profls.workspace.loading.store import ProfileStore
from profls.workspace.pinning import PinnedFolders, PinRequest, RecordingRequest
from profls.workspace.preparing import Preparer
from profls.workspace.recording import Recording
from profls.workspace.snapshot import Pins, Snapshot


class _PinChange(NamedTuple):
    future: Future[Snapshot]
    pins_before: Pins
    baseline_before: Recording | None


class Requests:
    """Whoever made a request may cancel its future, from any thread, until it takes effect."""

    def __init__(self, store: ProfileStore, preparer: Preparer, alarm: Alarm) -> None:
        self.pins = Pins()
        self.pinned_baseline: Recording | None = None
        """As it was when it was pinned, since the next run may overwrite its file."""
        self.folders = PinnedFolders()
        self._store = store
        self._preparer = preparer
        self._alarm = alarm
        self._for_recordings: list[RecordingRequest] = []
        self._for_pins: deque[PinRequest] = deque()
        self._unanswered: Future[Snapshot] | None = None
        """The future of the pins that have taken effect, until a snapshot shows them."""
        self._last_change: _PinChange | None = None
        self._last_plans: deque[RecordingPlan] = deque(maxlen=2)
        """Of the latest answers. Their recordings are kept, because the same question tends to be asked again."""

    @property
    def paths(self) -> list[Path]:
        """The files that the requests need."""
        paths = [path for request in self._for_recordings for path in request.paths]
        return [*paths, *self._for_pins[0].files] if self._for_pins else paths

    @property
    def unread_paths(self) -> list[Path]:
        return [path for request in self._for_recordings if not request.plan for path in request.paths]

    @property
    def plans(self) -> list[RecordingPlan]:
        return [*self._last_plans, *(request.plan for request in self._for_recordings if request.plan)]

    def ask_for_pins(self, pins: Pins, future: Future[Snapshot], baseline: Future[Recording] | None = None) -> None:
        """If `baseline` is given, it stands for the files that the pins name as the baseline."""
        self._for_pins.append(PinRequest(pins, future, baseline=baseline))

    def ask_to_undo(self, change: Future[Snapshot], future: Future[Snapshot]) -> None:
        self._for_pins.append(PinRequest(Pins(), future, undoes=change))

    def ask_for_recording(self, pins: Sequence[Path], future: Future[Recording]) -> list[Path]:
        """Returns the files that will be read."""
        try:
            paths = self.folders.files_in(pins)
        except (ProflsError, OSError) as error:
            _fail(future, error)
            return []
        self._for_recordings.append(RecordingRequest(paths, self._alarm.now(), future))
        return paths

    def advance(self) -> bool:
        """Returns whether anything happened that changes which files are needed."""
        has_moved = self._advance_recordings()
        return self._advance_pins() or has_moved

    def answer_pins(self, snapshot: Snapshot) -> bool:
        """The listener has been told of this snapshot. Returns whether further pins may now take effect."""
        if self._unanswered is None:
            return False
        self._unanswered.set_result(snapshot)
        self._unanswered = None
        return bool(self._for_pins)

    def keep_pins(self) -> None:
        """The last change will not be undone, so the baseline that it replaced may go."""
        self._last_change = None

    def forget_answers(self) -> None:
        self._last_plans.clear()

    def _advance_recordings(self) -> bool:
        waiting = [request for request in self._for_recordings if not self._try_to_answer(request)]
        has_moved = len(waiting) < len(self._for_recordings)
        self._for_recordings = waiting
        return has_moved

    def _try_to_answer(self, request: RecordingRequest) -> bool:
        """Returns whether the request is over."""
        if request.future.cancelled():
            return True
        try:
            recording = request.advance(self._store, self._preparer)
        except ProflsError as error:
            _fail(request.future, error)
            return True
        if recording is None:
            return False
        assert request.plan
        self._last_plans.append(request.plan)
        if request.future.set_running_or_notify_cancel():
            request.future.set_result(recording)
        return True

    def _advance_pins(self) -> bool:
        """Pins take effect one at a time, in the order in which they were asked for."""
        if self._unanswered or not self._for_pins:
            return False
        request = self._for_pins[0]
        if not request.has_begun:
            self._begin(request)
            return True
        try:
            if not request.future.cancelled() and not request.is_ready():
                return False
            if request.future.set_running_or_notify_cancel():
                self._apply(request)
        except (ProflsError, OSError) as error:
            _fail(request.future, error)
        for part in request.parts:
            part.cancel()
        self._for_pins.popleft()
        return True

    def _begin(self, request: PinRequest) -> None:
        request.has_begun = True
        if request.pins.profiles:
            request.profiles = Future()
            request.files = self.ask_for_recording(request.pins.profiles, request.profiles)
        if request.baseline is None and request.pins.baseline and request.pins.baseline != self.pins.baseline:
            request.baseline = Future()
            self.ask_for_recording(request.pins.baseline, request.baseline)

    def _apply(self, request: PinRequest) -> None:
        if request.undoes is None:
            self._last_change = _PinChange(request.future, self.pins, self.pinned_baseline)
            if request.pins.baseline != self.pins.baseline:
                self.pinned_baseline = request.baseline.result() if request.baseline else None
            self.pins = request.pins
        elif self._last_change and self._last_change.future is request.undoes:
            self.pins = self._last_change.pins_before
            self.pinned_baseline = self._last_change.baseline_before
        self._unanswered = request.future


def _fail(future: Future[Any], error: Exception) -> None:
    if future.set_running_or_notify_cancel():
        future.set_exception(error)
