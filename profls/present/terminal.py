"""Tables and annotated source for a terminal."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from rich.cells import cell_len

from profls.present import changes, labels, places, second_metrics, summaries
from profls.present.escaping import plain
from profls.present.numbers import amount, bar, counted, percent
from profls.queries.annotations import Annotations
from profls.queries.overview import Info
from profls.queries.replies import DocumentId, Figures, Heading, Lead, PlaceInNotebook, Row, SecondMetric, Table

_BAR_WIDTH = 10
_WIDEST_PADDING = 60
_WIDEST_SHARE = len("<0.1%")
_WIDEST_AMOUNT = len("99.9 MiB")
_LONGEST_TEXT = 100
_LONGEST_LIST_OF_THREADS = 2000
_LINES_OF_CONTEXT = 2
_TAB_WIDTH = 4
_GUTTER = " " * 7


def heading_lines(heading: Heading) -> list[str]:
    lines = []
    if comparison := heading.comparison:
        lines.append(f"Against {comparison.recording.name}, the {changes.whole_change(heading, comparison)}")
    lines.append(f"{heading.recording.name} · {summaries.recorded(heading.recording)} · {summaries.summary(heading)}")
    lines += summaries.notes(heading)
    return [*map(plain, lines), ""]


def table_lines(
    heading: Heading, rows: Sequence[Row], lead: Lead, with_self: bool, if_empty: str = "No rows."
) -> Iterator[str]:
    yield from heading_lines(heading)
    if not rows:
        yield if_empty
        return
    is_compared = any(row.figures.self_change for row in rows)
    seconds = second_metrics.shown(heading) if any(row.figures.also for row in rows) else []
    layout = _Layout(heading, lead, with_self, is_compared, seconds)
    body = [layout.titles()]
    for row in rows:
        body += layout.cells(row, depth=0)
    widths = [min(max(map(cell_len, column)), _WIDEST_PADDING) for column in zip(*body, strict=True)]
    number_columns = layout.number_columns()
    for cells in body:
        padded = [
            cell.rjust(width) if column in number_columns else _pad(cell, width)
            for column, (cell, width) in enumerate(zip(cells, widths, strict=True))
        ]
        yield "  ".join(padded).rstrip()


class _Layout:
    """The columns: a share and an amount for each weight, a bar, the change, second metrics, the name and the place."""

    def __init__(
        self, heading: Heading, lead: Lead, with_self: bool, is_compared: bool, seconds: list[SecondMetric]
    ) -> None:
        self._seconds = seconds
        self._heading = heading
        self._lead = lead
        self._with_self = with_self
        self._is_compared = is_compared
        self._current_folder = os.path.join(os.getcwd(), "")

    def titles(self) -> list[str]:
        return [*self._titles_of_weights(), *self._titles_of_bar_and_change(), *self._titles_of_seconds(), "name", ""]

    def number_columns(self) -> set[int]:
        weights = len(self._titles_of_weights())
        first_of_seconds = weights + len(self._titles_of_bar_and_change())
        return {*range(weights), *range(first_of_seconds, first_of_seconds + len(self._titles_of_seconds()))}

    def _titles_of_weights(self) -> list[str]:
        return ["self", "", "total", ""] if self._with_self else ["total", ""]

    def _titles_of_bar_and_change(self) -> list[str]:
        return ["", "change"] if self._is_compared else [""]

    def _titles_of_seconds(self) -> list[str]:
        return [title for second in self._seconds for title in (f"{plain(second.metric.name)} self", "total")]

    def cells(self, row: Row, depth: int) -> list[list[str]]:
        """The lines of a row and of the rows below it."""
        figures = row.figures
        weight = figures.self if self._lead == "self" else figures.total or 0
        cells = self._share_and_amount(row, figures.self) if self._with_self else []
        cells += self._share_and_amount(row, figures.total)
        cells.append(bar(0 if row.is_idle else self._heading.whole.share(weight), _BAR_WIDTH))
        if self._is_compared:
            cells.append(changes.difference(self._heading, figures, self._lead))
        for second in self._seconds:
            cells += _cells_of_second(second, (figures.also or {}).get(second.metric.name))
        folded = f"⋯ {counted(row.calls_folded, 'call')} ⋯ " if row.calls_folded else ""
        cells.append("  " * depth + folded + plain(self._name(row), _LONGEST_TEXT))
        cells.append(self._place(row))
        lines = [cells, *self._cells_of_call_sites(row, depth + 1)]
        for child in row.children or ():
            lines += self.cells(child, depth + 1)
        return lines

    def _cells_of_call_sites(self, row: Row, depth: int) -> Iterator[list[str]]:
        """A line for each of several calls. A single call is named in its row."""
        if not row.call_lines or not row.shown_call_lines or len(row.call_lines) == 1:
            return
        for call, line in zip(row.call_lines, _lines_of_calls(row), strict=True):
            weights = self._share_and_amount(row, call.weight)
            name_and_place = ["  " * depth + f"↳ called on line {line}", ""]
            gap = [""] * (len(self.titles()) - len(weights) - len(name_and_place))
            yield [*weights, *gap, *name_and_place]

    def _share_and_amount(self, row: Row, weight: float | None) -> list[str]:
        if weight is None:
            return ["–", ""]
        share = "" if row.is_idle else percent(self._heading.whole.share(weight))
        return [share, amount(weight, self._heading.metric, named=False)]

    def _name(self, row: Row) -> str:
        if row.in_notebook and row.is_of_whole_file:
            return self._place_in_notebook(row.in_notebook)
        return places.name_of(row)

    def _place_in_notebook(self, place: PlaceInNotebook) -> str:
        return labels.place_in_notebook(place, str(place.notebook).removeprefix(self._current_folder))

    def _place(self, row: Row) -> str:
        text = ""
        if row.in_notebook:
            text = "" if row.is_of_whole_file else plain(self._place_in_notebook(row.in_notebook))
        elif row.file != row.name and (own := places.own_place(row)):
            text = plain(own) + (" (stale)" if row.is_stale else "")
        elif row.file != row.name:
            file = row.library_path or (row.file or "").removeprefix(self._current_folder)
            text = plain(":".join(str(part) for part in (file, row.line) if part))
        if row.shown_call_lines and len(row.shown_call_lines) == 1:
            text += f" (called on line {_lines_of_calls(row)[0]})"
        return text


def _lines_of_calls(row: Row) -> list[int]:
    """In today's text, where the row was placed in that."""
    recorded = row.shown_call_lines or []
    if not row.placed_calls:
        return recorded
    return [call.place.line or line for call, line in zip(row.placed_calls, recorded, strict=True)]


def folding_lines(table: Table) -> Iterator[str]:
    """What a tree leaves out, to print below it."""
    if table.folded is None:
        return
    left_out = f"rows of {percent(table.folded.heaviest_share)} or less may be left out"
    if _has_folded_calls(table.rows):
        left_out += ", and ⋯ stands for calls that pass nearly all their weight on"
    yield ""
    yield f"Folded: {left_out}. Give --depth N for every row of N levels, or --focus REGEX."


def _has_folded_calls(rows: Sequence[Row]) -> bool:
    return any(row.calls_folded or _has_folded_calls(row.children or ()) for row in rows)


def _cells_of_second(second: SecondMetric, figures: Figures | None) -> list[str]:
    def cell(weight: float | None) -> str:
        if weight is None or second.whole is None:
            return "–"
        share = percent(second.whole.share(weight))
        return f"{share} {amount(weight, second.metric, named=False).rjust(_WIDEST_AMOUNT)}"

    return [cell(figures.self), cell(figures.total)] if figures else [cell(None), cell(None)]


def hot_line_lines(table: Table, here: DocumentId) -> Iterator[str]:
    """The rows of `hot_lines` with their text, for the output of the cell `here`."""
    heading = table.heading
    assert heading
    yield from heading_lines(heading)
    body = []
    for row in table.rows:
        assert row.location
        document = row.location.document
        place = labels.file_and_line(document.path.name, document.cell, row.location.line)
        share = heading.whole.share(row.figures.self)
        body.append(
            [
                percent(share).rjust(_WIDEST_SHARE),
                amount(row.figures.self, heading.metric, named=False).rjust(_WIDEST_AMOUNT),
                bar(share, _BAR_WIDTH),
                f"line {row.location.line}" if document == here else plain(place),
                plain(row.location.line_text.strip(), _LONGEST_TEXT),
            ]
        )
    widths = [max(map(cell_len, column)) for column in zip(*body, strict=True)]
    for cells in body:
        yield "  ".join(map(_pad, cells, widths)).rstrip()


def info_lines(info: Info) -> Iterator[str]:
    yield from heading_lines(info.heading)
    yield f"format   {info.format}"
    title = "metrics"
    for metric, total, _busy in info.metrics:
        default = " (default)" if metric.name == info.default_metric else ""
        yield plain(f"{title:9}{metric.name}: {amount(total, metric)}{default}")
        title = ""
    if info.threads:
        yield plain(f"threads  {', '.join(info.threads)}", _LONGEST_LIST_OF_THREADS)


def annotated_lines(found: Annotations) -> Iterator[str]:
    yield from heading_lines(found.heading)
    yield from annotated_source_lines(found)


def annotated_source_lines(found: Annotations) -> Iterator[str]:
    hot_cells = sorted({each.place.cell for each in found.functions + found.lines if each.is_hot and each.place.cell})
    if not hot_cells:
        yield from _annotated_source(found, found.source or [], cell=None)
    for cell in hot_cells:
        if cell != hot_cells[0]:
            yield ""
        yield f"Cell {cell}"
        yield from _annotated_source(found, found.cells[cell], cell)


def _annotated_source(found: Annotations, lines: Sequence[str], cell: int | None) -> Iterator[str]:
    lenses = defaultdict(list)
    for function in found.functions:
        if function.is_hot and function.place.cell == cell:
            lenses[function.place.line].append(labels.lens(found.heading, function, named=True))
    hints = {
        line.place.line: labels.hint(found.heading, line, found.threshold)
        for line in found.lines
        if line.is_hot and line.place.cell == cell
    }
    return source(lines, lenses, hints)


def source(lines: Sequence[str], lenses: Mapping[int, list[str]], hints: Mapping[int, str]) -> Iterator[str]:
    """The lines that have a lens or a hint, among their neighbours."""
    shown: set[int] = set()
    for line in (*lenses, *hints):
        shown.update(range(max(line - _LINES_OF_CONTEXT, 1), min(line + _LINES_OF_CONTEXT, len(lines)) + 1))
    if not shown:
        yield "Nothing in this file reaches the threshold."
        return
    texts = {line: plain(lines[line - 1].expandtabs(_TAB_WIDTH).rstrip(), _LONGEST_TEXT) for line in sorted(shown)}
    width = max((cell_len(texts[line]) for line in hints), default=0)
    first = min(shown)
    for line, text in texts.items():
        if line > first and line - 1 not in texts:
            yield "    ⋮"
        indentation = text.removesuffix(text.lstrip())
        for lens in lenses.get(line, ()):
            yield f"{_GUTTER}{indentation}┌ {lens}"
        yield f"{line:5}  {_pad(text, width)}  {hints.get(line, '')}".rstrip()


def _pad(text: str, width: int) -> str:
    """To a number of terminal cells. A Chinese character takes two, and a combining accent none."""
    return text + " " * (width - cell_len(text))
