"""The replies that several queries share. They hold figures and facts; `present` puts those into words."""

from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from msgspec import Struct

from profls.analysis.aggregator import Whole as Whole
from profls.analysis.compare import WholeChange as WholeChange
from profls.analysis.figures import Change as Change
from profls.analysis.figures import Figures as Figures
from profls.analysis.pairing import CallLine as CallLine
from profls.analysis.sides import WorkKnowledge as WorkKnowledge
from profls.analysis.verdicts import Verdict as Verdict
from profls.documents.identity import DocumentId as DocumentId
from profls.documents.identity import is_notebook as is_notebook
from profls.documents.notebook import Cell as Cell
from profls.formats.common.metrics import PEAK_BYTES as PEAK_BYTES
from profls.formats.common.metrics import RETAINED_BYTES as RETAINED_BYTES
from profls.formats.common.metrics import WALL as WALL
from profls.model import BYTES as BYTES
from profls.model import CPU as CPU
from profls.model import IDLE
from profls.model import SAMPLES as SAMPLES
from profls.model import TIME as TIME
from profls.model import TRACED as TRACED
from profls.model import Metric as Metric
from profls.placement.places import Columns as Columns
from profls.placement.places import LineSpan as LineSpan
from profls.placement.places import Place as Place

Lead: TypeAlias = Literal["self", "total", "pair"]
"""The weight that a table's rows are about. A `pair` is the weight through a caller and its callee."""
Detail: TypeAlias = Literal["recorded", "ids", "source"]
"""What rows carry: only what was recorded; an id too; or an id, a name in the source and a location."""


class RecordingFacts(Struct, frozen=True):
    name: str
    started: float
    """In seconds since 1970."""
    warnings: list[str]
    file_warnings: list[str]
    """The warnings again, each after the path of its file, or after the recording's name if merging caused it."""
    has_lines: bool
    lacks_files: bool = False
    """Whether some files that may be of its run are left out. A warning names them."""


ProcessClock: TypeAlias = Literal["cpu", "elapsed"]


class BeforeAndAfter(NamedTuple):
    """In nanoseconds."""

    before: float
    after: float


class Comparison(Struct, frozen=True, kw_only=True):
    """The whole run against its baseline."""

    recording: RecordingFacts
    whole: Whole
    change: WholeChange
    scale: float
    """What the baseline's weights were multiplied by, to stand for the same work."""
    work: WorkKnowledge
    is_exact: bool
    runs: int
    """Of both sides together."""
    clock: ProcessClock | None
    """The time that the system measured, if the verdicts rest on that."""
    elapsed: BeforeAndAfter | None
    by_benchmark: dict[str, BeforeAndAfter]
    """For each iteration."""
    commands_differ: bool
    lacking_facts: list[str]
    """The names of the files that `record` seems to have made, but that have no facts."""

    def share_before(self, change: Change) -> float:
        return self.whole.share(change.baseline / self.scale)


class RunTimes(Struct, frozen=True, kw_only=True):
    """What `record` measured of the program, in seconds and over all its runs."""

    elapsed: float
    cpu: float | None
    gc: float | None
    has_gc_frame: bool


class SecondMetric(Struct, frozen=True):
    """A metric that is shown beside the main one."""

    metric: Metric
    whole: Whole | None
    """None if it is not shown, because the filters do not apply to it or leave nothing of it."""
    recording: RecordingFacts | None
    """Set if it comes from other files than the main metric does."""


class OtherMetrics(NamedTuple):
    """What the named profiles measure that cannot be merged with the main metric."""

    recording: str
    names: list[str]


class Heading(Struct, frozen=True):
    """What a reply's figures are of."""

    recording: RecordingFacts
    metric: Metric
    whole: Whole
    filters: list[str]
    """In words."""
    seconds: float | None
    """For how long the metric was recorded, where that is known and no time range is selected."""
    times_include_callees: bool
    """Each line's time includes its callees, so the times do not add up to the length of the run."""
    without_stack: float
    """The weight of the samples that count nowhere, whatever the filters."""
    caveats: list[str]
    comparison: Comparison | None
    times: RunTimes | None = None
    parked: float = 0
    """The time that `wall` leaves out, whatever the filters."""
    has_stacks: bool = True
    second_metrics: list[SecondMetric] = []
    other_metrics: list[OtherMetrics] = []
    has_time_range: bool = False
    has_only_pairs: bool = False
    """The reply follows chains of calls, but the profile has only pairs of caller and callee."""
    namesakes: int = 0
    """How many functions a name stood for, if the reply adds up several."""
    lacks_generated_lines: bool = False
    """Recorded lines were left out, because they are those of code that was compiled in memory."""


class SourcePosition(NamedTuple):
    document: DocumentId
    line: int
    """From 1."""
    column: int
    """In characters, from 0."""


class Location(Struct, frozen=True, gc=False):
    """A function's name, or a line without its indentation, in today's text."""

    document: DocumentId
    line: int
    columns: Columns
    line_text: str
    span: LineSpan
    """The lines of the whole function, or the one line."""


class ShortPlace(NamedTuple):
    """A place for people."""

    file: str
    """Its name, after as many folders as tell it from the recording's other files."""
    cell: int | None
    line: int | None


class PlaceInNotebook(NamedTuple):
    """Where a recorded cell is today. People know a cell by this, and not by the file that the kernel made up."""

    notebook: Path
    cell: int | None
    """None if the cell has been deleted."""
    line: int | None
    """Within the cell. None for a row about no one line, and for a line that has been deleted."""


class PlacedCall(NamedTuple):
    """A `CallLine` in today's text."""

    weight: float
    caller: str
    """The short name of the function that the line is in."""
    place: ShortPlace
    location: Location | None
    own_path: str | None
    """As in `Row`."""


class Row(Struct, gc=False):
    name: str
    file: str | None
    line: int | None
    """Name, file and line are as they were recorded."""
    figures: Figures
    call_lines: list[CallLine] | None = None
    children: list["Row"] | None = None
    expandable: bool = False
    id: str | None = None
    """Stands for the row's function until the context's generation changes."""
    source_name: str = ""
    location: Location | None = None
    in_notebook: PlaceInNotebook | None = None
    shown_call_lines: list[int] | None = None
    """The lines of `call_lines`, for people."""
    short_name: str = ""
    """With its class, and without its package."""
    short_place: ShortPlace | None = None
    placed_calls: list[PlacedCall] = []
    own_path: str | None = None
    """If its location is in the workspace's own code: the file's path from the workspace's folder."""
    library_path: str | None = None
    """If its file is a library's: the path below the folder that holds the libraries."""
    is_stale: bool = False
    calls_folded: int = 0
    """How many calls were left out between this row and the one above it, because they only pass their weight on."""
    definition_count: int = 1
    """How many definitions of one name the row adds up, because the profile does not tell them apart."""

    @property
    def is_idle(self) -> bool:
        return self.name == IDLE

    @property
    def is_of_whole_file(self) -> bool:
        """For a row that has a place: whether it stands for a file or a module, and so is named after that."""
        return self.file in (None, self.name)


class Folded(NamedTuple):
    """What a short tree leaves out."""

    lighter_rows: int
    heaviest_share: float
    """No row that was left out is heavier than this."""


class Table(Struct, frozen=True):
    heading: Heading | None
    """None if no recording is shown."""
    rows: list[Row]
    lead: Lead = "total"
    detail: Detail = "source"
    folded: Folded | None = None
    subject: Row | None = None
    """The function whose callers or callees the rows are, if the detail is "source"."""
    is_cut: bool = False
    """There are lighter rows, for which the client cannot ask."""
