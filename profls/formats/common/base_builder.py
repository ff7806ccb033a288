"""What every builder collects. A reader tells a builder what the file holds, and never adds up a figure itself."""

from collections.abc import Iterable

from profls.formats.common.demangle import demangle, mangling_warning
from profls.formats.common.timing import LATEST_DATE, SECOND
from profls.model import Function, LineCosts, Metric, Profile, Samples, Span, SymbolTable, Traits
from profls.system import limits

_LONGEST_INTERVAL = 1000 * SECOND


class Builder(SymbolTable):
    """Functions, frames, and the facts about a recording that `Profile` documents."""

    def __init__(self, format: str) -> None:
        super().__init__()
        self.format = format
        self.interval: float | None = None
        self.span: Span | None = None
        self.revision: str | None = None
        self.caveat: str | None = None
        self.traits = Traits()
        self._warnings: list[str] = []
        self._cut_short = False
        self._name_limit = limits.NAME.value

    def function(
        self,
        name: str,
        file: str | None = None,
        line: int = 0,
        column: int = 0,
        *,
        binary: str | None = None,
        module: str | None = None,
        address: int | None = None,
        build_id: str | None = None,
        script: str | None = None,
    ) -> int:
        """Intern a function; see `Function` for the fields. The name is demangled."""
        if len(name) > self._name_limit or (file and len(file) > self._name_limit):
            limits.NAME.check(max(len(name), len(file or "")))
        function = Function(
            name=demangle(name),
            file=file or None,
            line=line if line > 0 else 0,
            column=column if column > 0 else 0,
            binary=binary or None,
            module=module or None,
            address=address,
            build_id=build_id,
            script=script,
        )
        return self.add_function(function)

    def warn(self, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.append(warning)

    def skipped(self, count: int, what: str = "line") -> None:
        if count:
            noun = what if count == 1 else f"{what}s"
            self.warn(f"skipped {count:,} {noun} that could not be read")

    def cut_short(self) -> None:
        self._cut_short = True
        self.warn("the file is cut short; the figures are of the part that is whole")

    def _profile(
        self, data: Samples | LineCosts, metrics: Iterable[Metric], default: Metric, sampled: Iterable[Metric]
    ) -> Profile:
        if warning := mangling_warning(function.name for function in self.functions):
            self.warn(warning)
        has_span = self.span and 0 <= self.span.start <= self.span.end < LATEST_DATE / SECOND
        has_interval = self.interval and 0 < self.interval < _LONGEST_INTERVAL
        return Profile(
            formats=(self.format,),
            functions=tuple(self.functions),
            frames=self.frames(),
            data=data,
            metrics=tuple(metrics),
            default_metric=default.name,
            sampled=frozenset(metric.name for metric in sampled),
            interval=self.interval if has_interval else None,
            span=self.span if has_span else None,
            revision=self.revision,
            warnings=tuple(self._warnings),
            cut_short=self._cut_short,
            caveat=self.caveat,
            traits=self.traits,
        )
