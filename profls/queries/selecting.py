"""Makes the next context: after the user changed the selection or the current document, or profiles changed on disk."""

from dataclasses import replace
from pathlib import Path

from msgspec import UNSET, Struct, UnsetType, field

from profls.documents.identity import DocumentId
from profls.errors import ProflsError
from profls.queries.context import KEYS_OF_ONE_RECORDING, ChosenFor, Context
from profls.queries.following import recording_to_describe
from profls.queries.selection import Filters, Selection, Work
from profls.workspace.recording import Recording
from profls.workspace.snapshot import Pins, Snapshot, content_of
from profls.workspace.territory import territory_of


class SelectRequest(Struct, frozen=True, kw_only=True):
    """UNSET leaves a choice as it is, and None clears it."""

    filters: Filters = field(default_factory=Filters)
    profiles: tuple[Path, ...] | UnsetType | None = UNSET
    baseline: tuple[Path, ...] | UnsetType | None = UNSET
    """An empty tuple is no baseline. None is the last runs before the source changed."""
    stops_comparing: bool = False
    """Ends the active recording's comparison. Later recordings get their automatic baseline."""
    work: float | UnsetType | None = UNSET
    baseline_work: float | UnsetType | None = UNSET
    is_hidden: bool | UnsetType = UNSET

    @property
    def names_files(self) -> bool:
        return bool(self.profiles or self.baseline)

    @property
    def only_hides_or_shows(self) -> bool:
        return self == SelectRequest(is_hidden=self.is_hidden)

    def pins_after(self, context: Context) -> Pins:
        snapshot = context.snapshot
        pins = snapshot.pins
        if self.profiles is not UNSET:
            newest = max((file.modified for file in snapshot.files), default=0) if self.profiles else 0
            pins = replace(pins, profiles=self.profiles or None, newest_known=newest)
        if self.baseline is not UNSET:
            pins = replace(pins, baseline=self.baseline, uncompared=frozenset())
        if self.stops_comparing and snapshot.recordings:
            active = snapshot.recordings[context.active]
            still_shown = pins.uncompared & {content_of(recording) for recording in snapshot.recordings}
            pins = replace(pins, uncompared=still_shown | {content_of(active)})
            is_of_another = any(
                snapshot.has_chosen_baseline(each) for each in snapshot.recordings if each is not active
            )
            if pins.baseline and not is_of_another:
                pins = replace(pins, baseline=None)
        return pins


def with_snapshot(context: Context, snapshot: Snapshot) -> Context:
    """It keeps its generation, and all that was worked out, if only the list of files differs."""
    if snapshot.shows_the_same_as(context.snapshot):
        return replace(context, snapshot=snapshot)
    following = context.showing(snapshot, context.selection, context.work)
    return replace(following, active=_active_in(snapshot, context), chosen_for=_handed_on(context, snapshot))


def with_current_document(context: Context, document: DocumentId) -> Context:
    """It gets a new generation only if another recording becomes active. No view is worked out again."""
    context = replace(context, current_document=document)
    active = recording_to_describe(document, context.snapshot, context.active)
    if active is None or active == context.active:
        return context
    return replace(context, active=active, generation=context.generation + 1)


def with_selection(context: Context, snapshot: Snapshot, request: SelectRequest, binds_filters: bool) -> Context:
    """`snapshot` has the request's files pinned. Raises `ProflsError` if any part of the request does not apply.

    With `binds_filters`, the request's filters are noted as chosen for one recording.
    """
    before = with_snapshot(context, snapshot)
    number = 0 if request.profiles else before.active
    recording = snapshot.recordings[number] if snapshot.recordings else None
    selection = _still_wanted(before, number, request).changed(request.filters, context.documents)

    chosen_for = dict(before.chosen_for)
    for name in request.filters.mentioned():
        chosen_for.pop(name, None)
        if binds_filters and recording:
            chosen_for[name] = ChosenFor(content_of(recording), recording.name)
    chosen = replace(
        before.showing(snapshot, selection, before.work),
        generation=context.generation + 1,
        chosen_for={name: each for name, each in chosen_for.items() if name in selection.filters.mentioned()},
        is_hidden=before.is_hidden if request.is_hidden is UNSET else request.is_hidden,
    )
    chosen = _with_work(chosen, request, recording)
    if recording:
        _check(chosen, request, recording)
    return chosen


def _active_in(snapshot: Snapshot, before: Context) -> int:
    """The current document decides. If it shows no recording, a new first one takes over, and else nothing changes."""
    if before.current_document is None:
        return 0
    old = [content_of(recording) for recording in before.snapshot.recordings]
    new = [content_of(recording) for recording in snapshot.recordings]
    active = new.index(old[before.active]) if old and old[:1] == new[:1] and old[before.active] in new else 0
    described = recording_to_describe(before.current_document, snapshot, active)
    return active if described is None else described


def _handed_on(before: Context, snapshot: Snapshot) -> dict[str, ChosenFor]:
    """A filter passes to the next recording of its program, unless it means something only in one recording."""
    chosen_for = dict(before.chosen_for)
    for old in set(before.snapshot.recordings) - set(snapshot.recordings):
        successors = [new for new in snapshot.recordings if not territory_of(new).is_apart_from(territory_of(old))]
        for name in before.chosen_for:
            if successors and name not in KEYS_OF_ONE_RECORDING and before.is_chosen_for(name, old):
                chosen_for[name] = ChosenFor(content_of(successors[0]), successors[0].name)
    return chosen_for


def _still_wanted(context: Context, number: int, request: SelectRequest) -> Selection:
    """What was chosen for an earlier recording may not apply to this one, and that is no reason to refuse."""
    if not context.snapshot.recordings:
        return context.selection
    recording = context.snapshot.recordings[number]
    applying = context.view(number).selection.filters.mentioned()
    # Another recording's filter stays, unless the request sets that filter anew.
    untouched = context.selection.filters.mentioned().keys() - request.filters.mentioned().keys()
    of_others = [name for name in untouched if context.is_for_another(name, recording)]
    return context.selection.keeping([*applying, *of_others])


def _with_work(context: Context, request: SelectRequest, recording: Recording | None) -> Context:
    """An amount of work is that of two particular runs."""
    if request.work is UNSET and request.baseline_work is UNSET:
        return context
    before = context.work_of(recording) if recording else Work()
    work = Work(
        current=before.current if request.work is UNSET else request.work,
        baseline=before.baseline if request.baseline_work is UNSET else request.baseline_work,
    )
    return replace(context, work=work, work_is_for=context.snapshot.compared(recording) if recording else ())


def _check(context: Context, request: SelectRequest, recording: Recording) -> None:
    snapshot = context.snapshot
    context.check_for(recording)
    for other in snapshot.recordings:
        if request.baseline and other is not recording and snapshot.has_chosen_baseline(other):
            context.check_for(other)
    if request.filters.called_from and not context.view(snapshot.recordings.index(recording)).current.whole.base:
        raise ProflsError("the recording has no call from there; choose a line or a function that calls another")
