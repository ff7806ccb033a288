"""The tools' arguments. Their schemas are generated from these, so each description is what a model reads."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct

from profls.queries.selection import Filters, Work
from profls.queries.session import Question

MOST_ROWS = 100

_Limit = Annotated[int, Meta(ge=0, description="The most rows in each table. 0 is as many as fit.")]
_Name = Annotated[
    str,
    Meta(description="A function's name as the other tools print it, or PATH:LINE for the function around that line."),
]


class FilterArguments(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    profiles: Annotated[
        list[str] | str,
        Meta(description="Profile files or folders in the workspace. By default, the newest recording."),
    ] = ""
    baseline: Annotated[list[str] | str, Meta(description="Profile files to compare with.")] = ""
    metric: Annotated[str, Meta(description="Such as cpu or peak_bytes. An unknown name lists the metrics.")] = ""
    also: Annotated[list[str] | str, Meta(description="Metrics to show beside it.")] = ""
    thread: Annotated[str, Meta(description="Only this thread, by name or id.")] = ""
    label: Annotated[list[str] | str, Meta(description="Only samples with this KEY=VALUE.")] = ""
    time: Annotated[str, Meta(description="Only START:END, in seconds from the first sample.")] = ""
    focus: Annotated[str, Meta(description="Only stacks with a function that matches this regular expression.")] = ""
    ignore: Annotated[str, Meta(description="Leave out stacks with a function that matches this.")] = ""
    hide: Annotated[str, Meta(description="Charge the functions that match this to their callers.")] = ""
    called_from: Annotated[str, Meta(description="Only what this function, or PATH:LINE, called.")] = ""
    only_my_code: Annotated[bool, Meta(description="Charge libraries to the workspace's code that called them.")] = (
        False
    )
    limit: _Limit = 10

    @property
    def rows(self) -> int:
        return min(self.limit or MOST_ROWS, MOST_ROWS)

    def question(self) -> Question:
        filters = Filters(
            metric=self.metric or UNSET,
            also=_listed(self.also),
            thread=self.thread or UNSET,
            label=_listed(self.label),
            time=self.time or UNSET,
            focus=self.focus or UNSET,
            ignore=self.ignore or UNSET,
            hide=self.hide or UNSET,
            called_from=self.called_from or UNSET,
            only_my_code=self.only_my_code,
        )
        return Question(filters, profiles=_listed(self.profiles), baseline=_listed(self.baseline))


class HotSpotsArguments(FilterArguments, frozen=True, kw_only=True):
    by: Annotated[Literal["function", "line", "file", "module"], Meta(description="What the second table lists.")] = (
        "function"
    )
    sort: Annotated[Literal["self", "total"], Meta(description="total includes what a function calls.")] = "self"


class HotPathArguments(FilterArguments, frozen=True, kw_only=True):
    name: _Name = ""
    limit: _Limit = 20


class CallsArguments(FilterArguments, frozen=True, kw_only=True):
    name: _Name


class AnnotateArguments(FilterArguments, frozen=True, kw_only=True):
    file: Annotated[str, Meta(description="A source file, from the workspace's folder.")]
    limit: Annotated[int, Meta(ge=0, description="The most lines with figures. 0 is as many as fit.")] = 20


class CompareArguments(FilterArguments, frozen=True, kw_only=True):
    work: Annotated[float, Meta(ge=0, description="Iterations or requests of the new run, if the two differ.")] = 0
    baseline_work: Annotated[float, Meta(ge=0, description="The same for the baseline.")] = 0

    def question(self) -> Question:
        return super().question()._replace(compares=True, work=Work(self.work or None, self.baseline_work or None))


def _listed(value: list[str] | str) -> tuple[str, ...]:
    return tuple(filter(None, [value] if isinstance(value, str) else value))
