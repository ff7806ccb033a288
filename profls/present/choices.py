"""The selection in words, part by part. A filter that has no words here is named after its key."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from profls.present.escaping import plain
from profls.present.numbers import counted
from profls.present.timeline import seconds_text
from profls.queries.choices import BaselineChoice, Choices, FilterChoice
from profls.queries.selection import METRIC_KEYS
from profls.queries.timeline import TimeRange

PartKind: TypeAlias = Literal["profiles", "baseline", "metric", "filter", "display"]
AUTOMATIC_BASELINE = "automatic_baseline"
_TITLES = {"also": "Also shown", "time": "Time range", "focus_path": "Focus"}
_MOST_NAMES = 4
_LONGEST_TEXT = 200
_METRIC_NAMES = {"traced": "wall-clock time"}


@dataclass(frozen=True, kw_only=True)
class SelectionPart:
    key: str
    kind: PartKind
    title: str
    text: str
    note: str = ""
    applies: bool = True
    """To the active recording."""
    removal: dict[str, Any] = field(default_factory=dict)
    """The keys of the selection that takes it away."""

    @property
    def in_words(self) -> str:
        return f"{self.title.lower()} {self.text}".strip()


def selection_parts(choices: Choices) -> list[SelectionPart]:
    parts = [_pin(choices)] if choices.pinned else []
    parts += _comparison(choices)
    parts += [filter_part(choice) for choice in choices.filters]
    if choices.is_hidden:
        parts.append(
            SelectionPart(key="hidden", kind="display", title="Annotations", text="hidden", removal={"hidden": None})
        )
    return parts


def chosen_parts(choices: Choices) -> list[SelectionPart]:
    """Those that clearing the selection takes away."""
    return [part for part in selection_parts(choices) if part.key != AUTOMATIC_BASELINE]


def metric_in_words(name: str) -> str:
    """For where the name stands without a figure, whose unit would say what it is."""
    return _METRIC_NAMES.get(name, name)


def filter_part(choice: FilterChoice) -> SelectionPart:
    title = _TITLES.get(choice.name, choice.name.replace("_", " ").capitalize())
    if choice.name == "time":
        text = _time_range(TimeRange.parse(choice.value))
    elif choice.phrases:
        text = ", ".join(phrase.removeprefix(title.lower()).strip() for phrase in choice.phrases)
    else:
        text = ", ".join(map(str, choice.value)) if isinstance(choice.value, tuple) else str(choice.value)
    note = ""
    if choice.has_lapsed:
        note = f"It was chosen for {choice.chosen_for}, whose place another recording has taken."
    elif not choice.applies:
        note = f"It was chosen for {choice.chosen_for}." if choice.chosen_for else "It does not fit this recording."
    return SelectionPart(
        key=choice.name,
        kind="metric" if choice.name in METRIC_KEYS else "filter",
        title=title,
        text=plain(text, _LONGEST_TEXT),
        note=note,
        applies=choice.applies,
        removal={choice.name: None},
    )


def _time_range(selected: TimeRange) -> str:
    start = seconds_text(selected.start)
    return f"from {start} s" if selected.end == math.inf else f"{start}–{seconds_text(selected.end)} s"


def _pin(choices: Choices) -> SelectionPart:
    names = [plain(path.name, _LONGEST_TEXT) for path in choices.pinned]
    if len(names) > _MOST_NAMES:
        names = [names[0], counted(len(names) - 1, "more file")]
    is_for_other_files = choices.pinned_runs > 0 and not choices.is_active_pinned
    return SelectionPart(
        key="profiles",
        kind="profiles",
        title="Merged" if choices.pinned_runs > 1 else "Pinned",
        text=" + ".join(names),
        note="It is of another program than this file." if is_for_other_files else "It stays when a newer one appears.",
        applies=choices.is_active_pinned,
        removal={"profiles": None},
    )


def _comparison(choices: Choices) -> list[SelectionPart]:
    parts = [_chosen_baseline(choices.baseline)] if choices.baseline else []
    if choices.automatic_baseline:
        parts.append(
            SelectionPart(
                key=AUTOMATIC_BASELINE,
                kind="baseline",
                title="Automatic baseline",
                text=plain(choices.automatic_baseline, _LONGEST_TEXT),
                note="These are the last runs before the source changed.",
                removal={"stop_comparing": True},
            )
        )
    if choices.compares_nothing or choices.has_stopped_comparing:
        parts.append(
            SelectionPart(
                key="no_baseline",
                kind="baseline",
                title="Not compared",
                text="any recording" if choices.compares_nothing else "this recording",
                note="Remove this to compare with the last runs before the source changed.",
                removal={"baseline": None},
            )
        )
    if choices.work.current and choices.work.baseline:
        parts.append(
            SelectionPart(
                key="work",
                kind="baseline",
                title="Work",
                text=f"{choices.work.baseline:,.12g} before, {choices.work.current:,.12g} now",
                removal={"work": None, "baseline_work": None},
            )
        )
    return parts


def _chosen_baseline(choice: BaselineChoice) -> SelectionPart:
    text = plain(choice.name, _LONGEST_TEXT)
    note = ""
    if choice.compared_with is None:
        note = "The program's next recording will be compared with it."
    elif not choice.applies:
        note = f"It is the baseline for {choice.compared_with}."
    elif choice.is_overwritten:
        note = "The file has been overwritten. The comparison is with what it held when you chose it."
    return SelectionPart(
        key="baseline",
        kind="baseline",
        title="Baseline",
        text=f"{text}, as it was" if choice.is_overwritten else text,
        note=note,
        applies=choice.applies,
        removal={"stop_comparing": True} if choice.applies else {"baseline": None},
    )
