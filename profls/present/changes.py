"""Verdicts in words. Every place that shows a change takes its words from here."""

import math

from profls.present.escaping import plain
from profls.present.numbers import amount, counted, duration, percent
from profls.queries.replies import SAMPLES, Change, Comparison, Figures, Heading, Lead, Verdict, WorkKnowledge

CANNOT_TELL = "too few runs to tell"
_CLOCKS = {"cpu": "CPU time", "elapsed": "elapsed time"}
_ONE_RUN_A_SIDE = 2
_MOST_BENCHMARKS = 5
_ROUNDING_OF_A_RATIO = 0.005
_LONGEST_BENCHMARK = 60
_ELAPSED_TIME_DISAGREES = 1.25
"""A note gives the elapsed time if it changed by this factor more, or less, than the CPU time."""


def verdict_of(figures: Figures, lead: Lead) -> Verdict | None:
    """In a list of callers, `self` is the function's own in the whole profile, and says nothing of the pair."""
    if lead == "pair":
        return figures.total_change.verdict if figures.total_change else None
    return figures.verdict


def difference(heading: Heading, figures: Figures, lead: Lead, brief: bool = False) -> str:
    """A row's one verdict. It gives the amount of the weight that leads, unless only the other has that verdict."""
    verdict = verdict_of(figures, lead)
    leading = figures.self_change if lead == "self" else figures.weight_change
    if heading.comparison is None or leading is None or math.isnan(leading.baseline):
        return ""
    if verdict == "same":
        return "≈" if brief else "≈ as before"

    is_about_self = lead == "self"
    has_no_weight = leading.baseline == 0 and (figures.self if is_about_self else figures.weight) == 0
    which = ""
    if (
        lead != "pair"
        and figures.total is not None
        and (has_no_weight or (verdict != "unknown" and leading.verdict != verdict))
    ):
        is_about_self = not is_about_self
        which = " self" if is_about_self else " total"
    weight = figures.self if is_about_self else figures.weight
    change = figures.self_change if is_about_self else figures.weight_change
    assert change
    if verdict == "unknown":
        before = f"was {amount(change.baseline, heading.metric, named=False)}{which}"
        return before if brief else f"{before}, {_why_unknown(heading.comparison)}"
    # The arrow follows the weight and never the share, which rises for untouched code when a program gets faster.
    arrow = "▲" if verdict == "more" else "▼"
    size = amount(abs(weight - change.baseline), heading.metric, named=False)
    return f"{arrow} {size}{which}, was {percent(heading.comparison.share_before(change))}"


def before_and_after(heading: Heading, comparison: Comparison, weight: float, change: Change) -> str:
    amounts = f"{amount(change.baseline, heading.metric)} → {amount(weight, heading.metric)}"
    shares = f"{percent(comparison.share_before(change))} → {percent(heading.whole.share(weight))}"
    return f"{amounts} ({shares}, {_in_words(change.verdict, comparison)})"


def whole_change(heading: Heading, comparison: Comparison) -> str:
    change = comparison.change
    remarks = []
    if change.ratio is not None:
        remarks.append(_ratio(change.ratio, comparison))
    if change.low is not None and change.high is not None and not comparison.is_exact:
        remarks.append(f"between {change.low - 1:+.0%} and {change.high - 1:+.0%}")
    if change.verdict in ("same", "unknown"):
        remarks.append(_in_words(change.verdict, comparison))

    if change.is_process_time and comparison.clock:
        unit = "an iteration" if comparison.work is WorkKnowledge.COUNTED else "a run"
        amounts = f"{duration(change.before)} → {duration(change.after)} of {_CLOCKS[comparison.clock]} {unit}"
        is_scaled = comparison.work is WorkKnowledge.GIVEN
    else:
        amounts = f"{amount(change.before, heading.metric)} → {amount(change.after, heading.metric)}"
        is_scaled = comparison.scale != 1 or comparison.work in (WorkKnowledge.GIVEN, WorkKnowledge.COUNTED)
    if is_scaled:
        amounts += " for as many runs" if comparison.work is WorkKnowledge.ASSUMED else " for the same work"
    text = f"{_what_is_compared(heading)}: {amounts}"
    return f"{text} ({', '.join(remarks)})" if remarks else text


def headline(heading: Heading, comparison: Comparison) -> str:
    """The verdict on the whole run, as a sentence."""
    verdict = comparison.change.verdict
    if verdict == "unknown":
        return "No verdict."
    if verdict == "same":
        return "About the same."
    is_time = heading.metric.unit == "nanoseconds" or (heading.metric == SAMPLES and comparison.change.is_process_time)
    return {"more": "Slower.", "less": "Faster."}[verdict] if is_time else f"{verdict.capitalize()}."


def brief_whole_change(heading: Heading, comparison: Comparison) -> str:
    """For a status bar. It has no room for the amounts, but a ratio must never stand without its verdict."""
    change = comparison.change
    if change.ratio is None:
        return whole_change(heading, comparison)
    ratio = f"{_what_is_compared(heading)} {_ratio(change.ratio, comparison)}"
    return ratio if change.verdict in ("less", "more") else f"{ratio}, {_in_words(change.verdict, comparison)}"


def _what_is_compared(heading: Heading) -> str:
    return "selected part" if heading.filters else "whole run"


def _ratio(ratio: float, comparison: Comparison) -> str:
    """Under a filter the amounts are as recorded, but their ratio is corrected by the time the system measured."""
    change = comparison.change
    text = f"{ratio - 1:+.1%}"
    fits_amounts = math.isclose(change.before * ratio, change.after, rel_tol=_ROUNDING_OF_A_RATIO)
    if fits_amounts or change.is_process_time or comparison.clock is None:
        return text
    return f"{text} in {_CLOCKS[comparison.clock]}"


def comparison_notes(comparison: Comparison) -> list[str]:
    notes = [_evidence(comparison)]
    if comparison.change.verdict == "unknown" and comparison.work is not WorkKnowledge.LACKING:
        notes.append(f"To tell, record more runs a side: profls compare --repeat {max(5, comparison.runs)} -- COMMAND.")
    if comparison.by_benchmark:
        notes.append("The baseline is scaled to as many iterations of each benchmark.")
    if len(comparison.by_benchmark) > 1:
        notes.append(_benchmarks(comparison))
    if comparison.commands_differ:
        notes.append("The runs are of different commands, so they may not have done the same work.")
    if elapsed := _elapsed_time(comparison):
        notes.append(elapsed)
    if comparison.lacking_facts:
        name = plain(comparison.lacking_facts[0])
        notes.append(f"{name} has no facts beside it, so the runs are judged by their profiles and not by CPU time.")
    return notes


def _in_words(verdict: Verdict, comparison: Comparison) -> str:
    if verdict == "unknown":
        return _why_unknown(comparison)
    return "about the same" if verdict == "same" else verdict


def _why_unknown(comparison: Comparison) -> str:
    return "for an unknown amount of work" if comparison.work is WorkKnowledge.LACKING else CANNOT_TELL


def _evidence(comparison: Comparison) -> str:
    if comparison.work is WorkKnowledge.LACKING:
        return (
            "A benchmark, or a process recorded with --pid, runs for a fixed time, so its profile cannot show whether "
            "it got faster. Record both sides' commands with profls record, or give their iterations or requests "
            "with --work and --baseline-work. "
            "For the memory or the waits of Go's benchmarks, fix their iterations, as with -benchtime=1000x."
        )
    if comparison.is_exact:
        return "This metric is counted and not sampled, so one run a side is enough."
    if comparison.runs == _ONE_RUN_A_SIDE:
        return "With one run a side, how much runs vary is unknown, so only a change of over a third is shown."
    return f"Changes are judged against the spread of {counted(comparison.runs, 'run')}."


def _benchmarks(comparison: Comparison) -> str:
    ranked = sorted(comparison.by_benchmark.items(), key=lambda each: -abs(math.log(each[1].after / each[1].before)))
    listed = "; ".join(
        f"{plain(name, _LONGEST_BENCHMARK)} {duration(times.before)} → {duration(times.after)}"
        for name, times in ranked[:_MOST_BENCHMARKS]
    )
    return f"The whole run is the geometric mean of {len(ranked)} benchmarks. Those that differ most: {listed}."


def _elapsed_time(comparison: Comparison) -> str | None:
    elapsed = comparison.elapsed
    ratio = comparison.change.ratio
    if elapsed is None or not ratio or not comparison.change.is_process_time or comparison.work is WorkKnowledge.GIVEN:
        return None
    if abs(math.log(elapsed.after / elapsed.before / ratio)) < math.log(_ELAPSED_TIME_DISAGREES):
        return None
    return (
        f"Elapsed time went from {duration(elapsed.before)} to {duration(elapsed.after)}. "
        "The verdicts are on CPU time, which leaves out waiting, also for a busy computer."
    )
