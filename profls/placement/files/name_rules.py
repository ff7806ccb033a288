"""The rules that decide on the file of a function that was recorded without one.

`NAME_RULES`, at the end, gives their order.
"""

from dataclasses import dataclass
from pathlib import Path

from profls.model import Function, Profile
from profls.placement.files.by_name import is_built_in, is_system
from profls.placement.files.resolution import Resolution
from profls.system.names import real_path


@dataclass(frozen=True)
class NameEvidence:
    profile: Profile
    function: Function
    defined_in: list[Path]
    """A real path for every definition in the workspace that the function's name could mean."""
    class_declared_in: list[Path]
    """For a method of the JVM with recorded lines, the files that declare its class."""
    has_frames_in_files: bool

    def __str__(self) -> str:
        return self.function.name


def in_its_class(evidence: NameEvidence) -> Resolution | None:
    """The class gives the file, and the lines will tell its overloads and lambdas apart."""
    return Resolution(real_path(evidence.class_declared_in[0])) if len(evidence.class_declared_in) == 1 else None


def one_definition(evidence: NameEvidence) -> Resolution | None:
    return Resolution(evidence.defined_in[0]) if len(evidence.defined_in) == 1 else None


def several_definitions(evidence: NameEvidence) -> Resolution | None:
    if len(evidence.defined_in) <= 1:
        return None
    return Resolution(reason="ambiguous", candidates=tuple(dict.fromkeys(evidence.defined_in)))


def reported_by_its_path(evidence: NameEvidence) -> Resolution | None:
    """The path rules have placed its frames or given a reason, so there is nothing to add."""
    return Resolution() if evidence.has_frames_in_files else None


def in_system_library(evidence: NameEvidence) -> Resolution | None:
    return Resolution(reason="library") if is_system(evidence.function) else None


def has_no_symbol(evidence: NameEvidence) -> Resolution | None:
    function = evidence.function
    if function.address is not None or function.name.startswith(("0x", "[unknown]")):
        return Resolution(reason="no symbols")
    return None


def built_into_runtime(evidence: NameEvidence) -> Resolution | None:
    return Resolution(reason="built in") if is_built_in(evidence.function, evidence.profile) else None


def has_no_file(evidence: NameEvidence) -> Resolution:
    return Resolution(reason="no file")


NAME_RULES = (
    in_its_class,
    one_definition,
    several_definitions,
    reported_by_its_path,
    in_system_library,
    has_no_symbol,
    built_into_runtime,
    has_no_file,
)
