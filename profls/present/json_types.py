"""The JSON that the command line prints and the server sends. A key whose value is UNSET is left out.

The keys are a promise: only ever add to them. The extension's types are generated from these.
"""

from msgspec import UNSET, Struct, UnsetType

from profls.queries.replies import Verdict


class PositionJson(Struct, gc=False):
    line: int
    character: int


class RangeJson(Struct, gc=False):
    start: PositionJson
    end: PositionJson


class LocationJson(Struct, gc=False):
    uri: str
    range: RangeJson
    notebook: str | UnsetType = UNSET
    cell: int | UnsetType = UNSET


class WholeJson(Struct, kw_only=True):
    ratio: float | None
    low: float | None
    high: float | None
    verdict: Verdict


class SecondTotalJson(Struct, kw_only=True):
    unit: str
    total: float | None


class SecondFiguresJson(Struct, gc=False):
    self: float | None
    total: float | None


class HeadingJson(Struct, kw_only=True):
    metric: str | None
    unit: str | None
    total: float | None
    baseline_total: float | UnsetType | None = UNSET
    significant: bool | UnsetType | None = UNSET
    whole: WholeJson | UnsetType = UNSET
    elapsed_seconds: float | UnsetType = UNSET
    cpu_seconds: float | UnsetType | None = UNSET
    gc_seconds: float | UnsetType | None = UNSET
    also: dict[str, SecondTotalJson] | UnsetType = UNSET
    summary: str
    notes: list[str]


class FiguresJson(Struct, kw_only=True, gc=False):
    self: float | None
    total: float | None
    self_share: float | None
    share: float | None
    baseline_self: float | UnsetType | None = UNSET
    baseline_total: float | UnsetType | None = UNSET
    significant: bool | UnsetType | None = UNSET
    verdict: Verdict | UnsetType | None = UNSET
    self_verdict: Verdict | UnsetType = UNSET
    total_verdict: Verdict | UnsetType = UNSET
    change: float | UnsetType | None = UNSET
    also: dict[str, SecondFiguresJson] | UnsetType = UNSET


class SiteJson(Struct, gc=False):
    line: int
    total: float | None


class CallSiteJson(Struct, kw_only=True, gc=False):
    total: float | None
    label: str
    caller: str
    short_place: str
    location: LocationJson | None


class RowJson(FiguresJson, kw_only=True):
    name: str
    file: str | None
    line: int | None
    sites: list[SiteJson] | UnsetType = UNSET
    children: "list[RowJson] | UnsetType" = UNSET
    expandable: bool | UnsetType = UNSET
    id: str | UnsetType | None = UNSET
    source_name: str | UnsetType = UNSET
    location: LocationJson | UnsetType | None = UNSET
    label: str | UnsetType = UNSET
    place: str | UnsetType = UNSET
    badge: str | UnsetType | None = UNSET
    short_name: str | UnsetType = UNSET
    short_place: str | UnsetType = UNSET
    share_label: str | UnsetType = UNSET
    amount_label: str | UnsetType = UNSET
    call_sites: list[CallSiteJson] | UnsetType = UNSET
    definitions: int | UnsetType = UNSET


class TableJson(HeadingJson, kw_only=True):
    rows: list[RowJson]
    subject: RowJson | UnsetType | None = UNSET
    why_empty: str | UnsetType = UNSET


class FunctionAnnotationJson(FiguresJson, kw_only=True):
    name: str
    cell: int | UnsetType = UNSET
    line: int
    stale: bool


class LineAnnotationJson(FiguresJson, kw_only=True):
    cell: int | UnsetType = UNSET
    line: int
    stale: bool
    heat: float
    hint: str | None


class AnnotationsJson(HeadingJson, kw_only=True):
    functions: list[FunctionAnnotationJson]
    lines: list[LineAnnotationJson]


class MetricJson(Struct, kw_only=True):
    name: str
    unit: str
    total: float | None
    label: str


class InfoJson(Struct, kw_only=True):
    format: str
    metrics: list[MetricJson]
    default_metric: str
    threads: list[str]
    warnings: list[str]
    recorded: float | None
    duration: float | None


class FoundProfileJson(Struct, kw_only=True):
    path: str
    format: str | None
    active: bool
    error: str | None
    why_not_shown: str | None


class UnplacedJson(Struct, kw_only=True):
    what: str
    reason: str
    self_share: float
    candidates: list[str]


class DoctorJson(Struct, kw_only=True):
    profiles: list[FoundProfileJson]
    problem: str | None
    settings_problems: list[str]
    reached: float | None
    unplaced: list[UnplacedJson]
    text: str
