"""Tables and annotated source for a terminal."""

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from profls.analysis.tables import Row
from profls.model import IDLE
from profls.present import labels, replies
from profls.present.escaping import plain
from profls.present.numbers import amount, bar, percent
from profls.queries.view import View

if TYPE_CHECKING:
    from profls.queries.annotations import Annotator

_CONTEXT = 2


def heading(view: View) -> list[str]:
    lines = [f"{view.recording.name} · {labels.recorded(view.recording)} · {labels.summary(view)}"]
    if view.baseline:
        lines.insert(0, f"Against {view.baseline.name}, the {labels.whole_change(view)}")
    return [*map(plain, lines + labels.notes(view)), ""]


def table(view: View, rows: Sequence[Row], by_total: bool, with_self: bool = True) -> Iterator[str]:
    share, is_compared = view.sides[0].whole.share, any(row.self_change for row in rows)

    here = os.path.join(os.getcwd(), "")

    def cells(row: Row, depth: int) -> Iterator[list[str]]:
        def figure(weight: float | None) -> list[str]:
            if weight is None:
                return ["–", ""]
            return [
                "" if row.group.name == IDLE else percent(share(weight)),
                amount(weight, view.metric, named=False),
            ]

        weight, change = (row.total, row.total_change) if by_total else (row.self, row.self_change)
        lines = ", ".join(str(line) for line, _, _ in (row.sites or [])[:4])
        place = ":".join(filter(None, [(row.group.file or "").removeprefix(here), str(row.group.line or "")])) * (
            row.group.file != row.group.name
        )
        yield [
            *figure(row.self) * with_self,
            *figure(row.total),
            bar(0 if row.group.name == IDLE else share(weight or 0), 10),
            *[labels.difference(view, weight or 0, change)] * is_compared,
            "  " * depth + plain(row.group.name or "(anonymous)", 100),
            plain(place) + f" (called on line {lines})" * bool(lines),
        ]
        for child in row.children or ():
            yield from cells(child, depth + 1)

    titles = [*["self", ""] * with_self, "total", "", "", *["change"] * is_compared, "name", ""]
    body = [titles, *(line for row in rows for line in cells(row, 0))]
    widths = [min(max(map(len, column)), 60) for column in zip(*body, strict=True)]
    numeric = 4 if with_self else 2
    yield from heading(view)
    for line in body if rows else ():
        padded = [(cell.rjust if n < numeric else cell.ljust)(widths[n]) for n, cell in enumerate(line)]
        yield "  ".join(padded).rstrip()
    if not rows:
        yield "No rows."


def info(view: View) -> Iterator[str]:
    facts = replies.info(view)
    yield from heading(view)
    yield f"format   {facts['format']}"
    for number, metric in enumerate(facts["metrics"]):
        default = " (default)" * (metric["name"] == facts["default_metric"])
        yield plain(f"{'' if number else 'metrics':9}{metric['name']}: {metric['label']}{default}")
    if facts["threads"]:
        yield plain(f"threads  {', '.join(facts['threads'])}", 2000)


def annotated(annotator: "Annotator", threshold: float) -> Iterator[str]:
    view = annotator.view
    lenses: dict[int, list[str]] = {}
    for figure in annotator.functions:
        if labels.is_hot(view, figure, threshold):
            lenses.setdefault(figure.place.line, []).append(labels.lens(annotator, figure, named=True))
    hot = [figure for figure in annotator.lines if labels.is_hot(view, figure, threshold)]
    hints = {figure.place.line: labels.hint(annotator, figure, threshold) for figure in hot}
    yield from heading(view)
    yield from source(annotator.outline.lines, lenses, hints)


def source(lines: Sequence[str], lenses: dict[int, list[str]], hints: dict[int, str]) -> Iterator[str]:
    """The lines that have a lens or a hint, among their neighbours."""
    near = {line + step for line in (*lenses, *hints) for step in range(-_CONTEXT, _CONTEXT + 1)}
    texts = {
        line: plain(lines[line - 1].expandtabs(4).rstrip(), 100) for line in sorted(near) if 0 < line <= len(lines)
    }
    width = max((len(texts[line]) for line in hints), default=0)
    for line, text in texts.items():
        if line > min(texts) and line - 1 not in texts:
            yield "    ⋮"
        yield from (f"{'':7}{text[: len(text) - len(text.lstrip())]}┌ {lens}" for lens in lenses.get(line, ()))
        yield f"{line:5}  {text:{width}}  {hints.get(line, '')}".rstrip()
    if not texts:
        yield "Nothing in this file reaches the threshold."
