"""The code actions that are offered at a position: what VS Code's palette does, for editors without an extension."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from profls.present.choices import chosen_parts
from profls.queries.overview import Info, Overview
from profls.queries.selection import METRIC_KEYS, Filters

_MOST_CHOICES = 8
_MOST_OTHER_PROFILES = 3


class Offer(NamedTuple):
    title: str
    command: str
    argument: dict[str, Any]


def offers(overview: Overview, here: dict[str, Any], has_figures_here: bool) -> Iterator[Offer]:
    """`here` is the URI and the position, as params."""
    if overview.is_hidden:
        yield Offer("Show Figures", "select", {"hidden": False})
        return
    if overview.active:
        if has_figures_here:
            yield Offer("Show Callers", "callers", here)
            yield Offer("Show Callees", "callees", here)
            yield Offer("Follow Hot Path", "hotPath", here)
            yield Offer("Only When Called from Here", "select", {"called_from": here})
        yield Offer("Go to Hottest Line", "hottestLine", here)
        yield Offer("Next Hot Line", "nextHotLine", here)
        yield from _filters(overview, overview.active)
        yield from _profiles(overview, overview.active)
        yield Offer("Hide Figures", "select", {"hidden": True})
    if chosen_parts(overview.choices):
        yield Offer("Clear Selection", "select", {"clear": True})
    yield Offer("Doctor", "doctor", {})


def _filters(overview: Overview, active: Info) -> Iterator[Offer]:
    if overview.filters.only_my_code:
        yield Offer("Include Libraries", "select", {"only_my_code": False})
    else:
        yield Offer("Only My Code", "select", {"only_my_code": True})
    if overview.has_filters:
        yield Offer(
            "Clear Filters", "select", {name: None for name in Filters.__struct_fields__ if name not in METRIC_KEYS}
        )
    yield from _metrics(active)
    if len(active.threads) > 1:
        for thread in active.threads[:_MOST_CHOICES]:
            yield Offer(f"Select Thread {thread}", "select", {"thread": thread})


def _metrics(active: Info) -> Iterator[Offer]:
    others = [each.metric.name for each in active.metrics if each.metric != active.heading.metric][:_MOST_CHOICES]
    for name in others:
        yield Offer(f"Select Metric {name}", "select", {"metric": name})
    shown = [second.metric.name for second in active.heading.second_metrics]
    for name in others:
        if name in shown:
            yield Offer(f"Stop Showing {name}", "select", {"also": [each for each in shown if each != name]})
        else:
            yield Offer(f"Also Show {name}", "select", {"also": [*shown, name]})


def _profiles(overview: Overview, active: Info) -> Iterator[Offer]:
    pins = overview.pins
    if overview.passed_over and overview.passed_over.why == "pin":
        yield Offer(f"Unpin and Show {overview.passed_over.name}", "select", {"profiles": None})
    others = [file.path for file in overview.files if not file.is_active and not file.error]
    for path in others[:_MOST_OTHER_PROFILES]:
        yield Offer(f"Open Profile {path.name}", "select", {"profiles": [path.as_uri()]})
        if pins.baseline != (path,):
            yield Offer(f"Compare with {path.name}", "select", {"baseline": [path.as_uri()]})
    if active.heading.comparison:
        yield Offer("Stop Comparing", "select", {"stop_comparing": True})
    if pins.profiles or pins.baseline is not None:
        yield Offer("Follow the Newest Profile", "select", {"profiles": None, "baseline": None})
