"""Hints, lenses and summaries: short, and the share first."""

import math
from typing import TYPE_CHECKING, Literal, TypeAlias

from profls.analysis.aggregator import has_callees
from profls.analysis.compare import Change, compare_wholes, scale
from profls.analysis.tables import Row
from profls.model import IDLE
from profls.present.escaping import counted, plain
from profls.present.numbers import age, amount, duration, percent
from profls.queries.view import View
from profls.workspace.recording import Recording

if TYPE_CHECKING:
    from profls.queries.annotations import Annotator, Figure

Lead: TypeAlias = Literal["self", "total", "pair"]
_FULL_HEAT = 1 / 3


def is_hot(view: View, figure: "Figure", threshold: float) -> bool:
    """`threshold` is in percent. What was hot in the baseline stays in view, to show that it is gone."""
    change = figure.total_change
    share = max(abs(view.sides[0].whole.share(weight)) for weight in (figure.self, figure.weight))
    before = abs(baseline_share(view, change)) if change and change.beyond_noise is not False else 0
    return max(share, before) * 100 >= threshold


def heat(view: View, figure: "Figure", threshold: float) -> float:
    """By self weight: a dozen lines that pass on 99% would otherwise outshine the one that does the work."""
    share = abs(view.sides[0].whole.share(figure.self))
    return round(min(math.sqrt(share / _FULL_HEAT), 1), 3) if share * 100 >= threshold else 0


def hint(annotator: "Annotator", figure: "Figure", threshold: float) -> str:
    view = annotator.view
    whole, passed_on = view.sides[0].whole, figure.weight - figure.self
    share, change, shown = whole.share(figure.self), figure.self_change, figure.self
    if passed_on and abs(share) * 100 < max(threshold, 1e-9):
        callee, weight = annotator.heaviest_callee(figure) or (amount(figure.weight, view.metric), figure.weight)
        change, shown = figure.total_change, figure.weight
        has_more = percent(whole.share(weight)) != percent(whole.share(shown))
        text = f"→ {percent(whole.share(shown))} {plain(callee, 20)}" + " +…" * has_more
    else:
        mark = "◌" if figure.place.stale else "▁▂▃▄▅▆▇█"[min(int(abs(share) / _FULL_HEAT * 8), 7)]
        parts = [percent(share), amount(figure.self, view.metric)]
        text = " ".join([mark, *(reversed(parts) if _shares_mislead(view) else parts)])
        if passed_on and abs(whole.share(passed_on)) * 100 >= threshold:
            text += f" · {percent(whole.share(figure.weight))} total"
    compared = difference(view, shown, change).removesuffix(" as before")
    return " · ".join([text, *["stale"] * figure.place.stale, *filter(None, [compared])])


def lens(annotator: "Annotator", figure: "Figure", named: bool = False) -> str:
    view = annotator.view
    parts = [plain(figure.place.name, 40)] * named + [weights(view, figure.self, figure.total)]
    other, share = annotator.other_share(figure), view.sides[0].whole.share(figure.weight)
    if other and differ(share, other[1]):
        parts.append(f"{percent(other[1])} of {'traced time' if other[0] == 'traced' else 'samples'}")
    change = difference(view, figure.weight, figure.self_change if figure.total is None else figure.total_change)
    return " · ".join([*parts, *["stale"] * figure.place.stale, *filter(None, [change])])


def row_label(view: View, row: Row, lead: Lead = "total") -> str:
    """`lead` is what the rows are ordered by; a `pair` has no self of its own."""
    share, weight = view.sides[0].whole.share, row.self if lead == "self" or row.total is None else row.total
    if row.group.name == IDLE:
        return f"{amount(weight, view.metric)}, no part of the shares"
    if lead == "pair":
        if row.total is None:
            return "weight not recorded"
        text = f"{percent(share(weight))} · {amount(weight, view.metric)}"
    else:
        text = weights(view, row.self, None if lead == "self" else row.total)
    change = row.self_change if lead == "self" or row.total is None else row.total_change
    total = (
        f"{percent(share(row.total))} total"
        if lead == "self" and row.total and has_callees(row.self, row.total)
        else ""
    )
    return " · ".join(filter(None, [text, difference(view, weight, change), total]))


def badge(view: View, row: Row) -> str | None:
    """A file's self share in the two characters that VS Code's Explorer allows."""
    points = min(round(abs(view.sides[0].whole.share(row.self)) * 100), 99)
    return f"{points}%"[:2] if points else None


def weights(view: View, own: float, total: float | None) -> str:
    share = view.sides[0].whole.share
    if _shares_mislead(view):
        return f"{amount(own, view.metric)} · {percent(share(own))} of all line times"
    if total is None:
        return f"{percent(share(own))} self · {amount(own, view.metric)}"
    return f"{percent(share(total))} total · {percent(share(own))} self · {amount(total, view.metric)}"


def difference(view: View, now: float, change: Change | None) -> str:
    """The arrow follows the weight and never the share, which rises for untouched code when a program gets faster."""
    if change is None or math.isnan(change.baseline):
        return ""
    is_small = abs(now - change.baseline) <= max(0.2 * abs(now), 0.02 * view.sides[0].whole.base)
    if math.isclose(now, change.baseline) or (is_small and change.beyond_noise is False):
        return "≈ as before"
    if change.beyond_noise is False:  # not shown to differ, which is not to say the same
        return f"was {amount(change.baseline, view.metric, False)}, within noise"
    arrow = "▲" if now > change.baseline else "▼"
    return (
        f"{arrow} {amount(abs(now - change.baseline), view.metric, False)}, was {percent(baseline_share(view, change))}"
    )


def baseline_share(view: View, change: Change) -> float:
    return view.sides[1].whole.share(change.baseline / scale(*view.sides))


def differ(one: float, other: float) -> bool:
    """More than twofold, and by enough to matter."""
    low, high = sorted((abs(one), abs(other)))
    return high > 2 * low and high - low > 0.01


def summary(view: View) -> str:
    """What the shares are shares of."""
    whole, metric = view.sides[0].whole, view.metric
    size = amount(whole.total - whole.idle, metric)
    parts = [size if metric.unit == "count" or metric.name in ("time", "bytes") else f"{size} {plain(metric.name, 40)}"]
    # Only the files that have this metric say for how long it was recorded.
    spans = [file.profile.span for file in view.recording.files if metric.name in file.profile.data.weights]
    if len(view.recording.runs) == 1 and None not in spans and not view.selection.time:
        seconds = max(span.end for span in spans if span) - min(span.start for span in spans if span) if spans else 0
        if seconds > 0:
            parts[0] += f" in {duration(seconds * 1e9)}"
            if metric.unit == "bytes" and not any(word in metric.name for word in ("inuse", "live", "retained")):
                parts[0] += f" ({amount(whole.total / seconds, metric)}/s)"
    return " · ".join([*parts, *map(plain, view.selection.filters)])


def recorded(recording: Recording) -> str:
    return f"recorded {age(recording.started)}"


def whole_change(view: View) -> str | None:
    if not view.baseline:
        return None
    change, whole = compare_wholes(*view.sides), view.sides[0].whole
    now = whole.total - whole.idle
    text = f"whole run: {amount(change.baseline, view.metric)} → {amount(now, view.metric)}"
    remarks = [f"{now / change.baseline - 1:+.1%}"] if change.baseline > 0 else []
    remarks += ["within noise"] * (change.beyond_noise is False)
    remarks += ["for the same work"] * (scale(*view.sides) != 1 or view.work.now is not None)
    return f"{text} ({', '.join(remarks)})" if remarks else text


def notes(view: View) -> list[str]:
    """Sentences that qualify the figures."""
    whole, found = view.sides[0].whole, []
    if whole.idle:
        found.append(f"Shares leave out {amount(whole.idle, view.metric)} in which V8 was idle.")
    if whole.is_signed:
        found.append(f"Some weights are negative; shares are of their absolute sum, {amount(whole.base, view.metric)}.")
    elif whole.base > 1.01 * whole.total:
        found.append(
            f"Self weights miss part of the run; shares are of its largest total, {amount(whole.base, view.metric)}."
        )
    if view.baseline:
        runs = sum(side.runs for side in view.sides)
        if not all(side.is_sampled for side in view.sides):
            found.append("These profiles give no sample counts, so how much of a change is noise is unknown.")
        elif runs == 2:
            found.append("With one run a side, only sampling noise is known; how much runs vary is unknown.")
        else:
            found.append(f"Changes are tested against sampling noise and the spread of {counted(runs, 'run')}.")
    profiles = [file.profile for file in view.recording.files if view.metric in file.profile.metrics]
    return [*found, *dict.fromkeys(profile.caveat for profile in profiles if profile.caveat)]


def _shares_mislead(view: View) -> bool:
    """line_profiler's times include callees, so their sum is not the length of the run."""
    return view.recording.profile.format == "line-profiler" and view.metric.unit == "nanoseconds"
