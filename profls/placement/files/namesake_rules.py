"""The rules that judge whether a recorded path can mean one file of the same name in the workspace.

The less the folders agree, the better the text must fit. `NAMESAKE_RULES`, at the end, gives the order of the rules.
"""

from dataclasses import dataclass

from rapidfuzz.distance import Indel

from profls.documents.identity import DocumentId
from profls.documents.store import saved_text
from profls.languages import LANGUAGES, language_of
from profls.placement.files.evidence import PathEvidence
from profls.placement.files.packages import packages_named_by
from profls.placement.files.survey import Namesake, TextFit
from profls.placement.rules import decide

# A file is a copy of another if this share of their lines is the same.
_LEAST_SHARE_OF_COPY = 0.6


@dataclass(frozen=True)
class NamesakeEvidence:
    recorded: PathEvidence
    namesake: Namesake

    def __str__(self) -> str:
        return f"{self.recorded} as {self.namesake.path}"

    @property
    def fit(self) -> TextFit:
        """This parses the namesake, so a rule asks for it last."""
        return self.recorded.fit(self.namesake.path)

    @property
    def is_library(self) -> bool:
        return self.recorded.in_library is not None

    @property
    def folder_agrees(self) -> bool:
        return self.namesake.depth > 1

    @property
    def is_rooted(self) -> bool:
        """The recorded path ends in the namesake's whole path in the workspace."""
        return not self.is_library and self.namesake.root is not None

    @property
    def is_relative(self) -> bool:
        """The recorded path is relative, and the namesake's path ends in all of it."""
        path = self.recorded.path
        return not self.is_library and not path.absolute and self.namesake.depth == len(path.parts)

    @property
    def is_outsider(self) -> bool:
        """The recorded path is absolute, and other files showed that the workspace had another root."""
        known_roots = self.recorded.survey.known_roots
        is_absolute = self.recorded.path.absolute is not None
        return not self.is_library and is_absolute and bool(known_roots) and self.namesake.root not in known_roots


def is_plausible(recorded: PathEvidence, namesake: Namesake) -> bool:
    return decide(NAMESAKE_RULES, NamesakeEvidence(recorded, namesake)).result


def project_under_library_folder(evidence: NamesakeEvidence) -> bool | None:
    """The whole project merely lay under a folder with a name such as `vendor`. Its text must fit without fault."""
    if not _is_other_file_of_library(evidence) or not evidence.namesake.root or not evidence.folder_agrees:
        return None
    fit = evidence.fit
    if fit.is_beyond_chance(one_name_tells=False) and not fit.unknown and not fit.misfits:
        return True
    return None


def belongs_to_library(evidence: NamesakeEvidence) -> bool | None:
    """A library's file is the workspace's only as an installed copy, which keeps its path in the package."""
    return False if _is_other_file_of_library(evidence) else None


def in_other_folder(evidence: NamesakeEvidence) -> bool | None:
    """The folders disagree, although the recorded path is relative or lies under a known root."""
    path = evidence.recorded.path
    if evidence.is_library or evidence.is_rooted or evidence.namesake.depth >= len(path.parts):
        return None
    is_under_known_root = any(path.parts[: len(root)] == root for root in evidence.recorded.survey.known_roots)
    return False if is_under_known_root or not path.absolute else None


def copy_of_file_that_ran(evidence: NamesakeEvidence) -> bool | None:
    """The file that ran is on this machine, so the two texts can be compared."""
    original = evidence.recorded.original
    if original is None:
        return None
    ran = _lines_with_text(saved_text(DocumentId(original)))
    ours = _lines_with_text(evidence.recorded.survey.text(evidence.namesake.path))
    return Indel.normalized_similarity(ran, ours) >= _LEAST_SHARE_OF_COPY


def under_foreign_root(evidence: NamesakeEvidence) -> bool | None:
    """The recorded file is in the folder of another project."""
    parts = evidence.recorded.path.parts
    root = evidence.namesake.root
    foreign_roots = evidence.recorded.survey.foreign_roots
    if root in evidence.recorded.survey.known_roots:
        return None
    return False if any(parts[: len(foreign)] == foreign for foreign in foreign_roots) else None


def of_another_package(evidence: NamesakeEvidence) -> bool | None:
    """Its functions are all of crates that the workspace does not have, and no other file vouches for its root."""
    survey = evidence.recorded.survey
    own = survey.packages.of_file(evidence.namesake.path)
    if not own or evidence.is_relative:
        return None
    if not survey.packages.are_all_of_other_packages(evidence.recorded.visits, evidence.namesake.path):
        return None
    # A dependency's generic function may have lines of ours inlined into it. Then other files show whose root this is.
    for other in survey.by_root.get(evidence.namesake.root or (), []):
        if any(not packages_named_by(visit).isdisjoint(own) for visit in survey.visits(other)):
            return None
    return False


def under_known_root(evidence: NamesakeEvidence) -> bool | None:
    """The recorded path is a known root followed by the namesake's path in the workspace."""
    if evidence.is_rooted and evidence.namesake.root in evidence.recorded.survey.known_roots:
        return True
    return None


def has_rival(evidence: NamesakeEvidence) -> bool | None:
    """A recorded file under a known root is this namesake already, and it ran other functions."""
    if not evidence.is_outsider:
        return None
    survey = evidence.recorded.survey
    names = {visit.name for visit in evidence.recorded.visits}
    for other, namesakes in survey.namesakes.items():
        if other == evidence.recorded.recorded or not namesakes:
            continue
        best = namesakes[0]
        is_this_file = best.path == evidence.namesake.path and best.root in survey.known_roots
        if is_this_file and names.isdisjoint(visit.name for visit in survey.visits(other)):
            return False
    return None


def weak_path_must_fit(evidence: NamesakeEvidence) -> bool | None:
    """The path says little, so the text must fit without fault, and that must be more than chance."""
    is_strong = evidence.is_rooted or evidence.is_relative or (evidence.is_library and evidence.folder_agrees)
    if is_strong and not evidence.is_outsider:
        return None
    fit = evidence.fit
    if not fit.fits or fit.misfits or fit.known < fit.unknown:
        return False
    if fit.is_beyond_chance(one_name_tells=False) or any(visit.start for visit in evidence.recorded.visits):
        return True
    return not evidence.is_library and not _is_stray(evidence)


def path_agrees(evidence: NamesakeEvidence) -> bool | None:
    """A folder agrees as well as the name. Or the name is all there is, and the text has no functions to check."""
    if evidence.is_library:
        return None
    if evidence.folder_agrees or (evidence.is_relative and not evidence.fit.has_definitions):
        return True
    return None


def inlined_code_fits(evidence: NamesakeEvidence) -> bool | None:
    """Inlined lines come under the names of other files' functions, so unknown names count for nothing."""
    language = language_of(evidence.namesake.path)
    if language is None or language.is_exact:
        return None
    return evidence.fit.known > 0 or not evidence.fit.misfits


def most_names_are_defined(evidence: NamesakeEvidence) -> bool:
    """The text must define at least half of the recorded names."""
    return evidence.fit.known >= evidence.fit.unknown


def _is_other_file_of_library(evidence: NamesakeEvidence) -> bool:
    """Whether the recorded file is a library's, and has another path in that library than the namesake has here."""
    in_library = evidence.recorded.in_library
    namesake = evidence.namesake
    if in_library is None or namesake.depth >= len(in_library):
        return False
    if namesake.root is None:
        return True
    # The components that differ may be the name of the package that the workspace is.
    package = "/".join(in_library[: -namesake.depth])
    parts = evidence.recorded.path.parts
    read_at_roots = evidence.recorded.survey.files.read_at_roots
    return not any(language.is_own_package(parts, package, read_at_roots) for language in LANGUAGES)


def _is_stray(evidence: NamesakeEvidence) -> bool:
    """Whether other recorded files have namesakes, and none of them ties the recorded folder to the namesake's."""
    survey = evidence.recorded.survey
    recorded_folder = evidence.recorded.path.parts[:-1]
    folder = evidence.namesake.path.parent
    has_others = False
    for other, path in survey.paths.items():
        namesakes = survey.namesakes[other]
        if other == evidence.recorded.recorded or path.in_library is not None or not namesakes:
            continue
        has_others = True
        if path.parts[:-1] == recorded_folder and any(namesake.path.parent == folder for namesake in namesakes):
            return False
    return has_others


def _lines_with_text(text: str | None) -> list[str]:
    return [line for line in (text or "").split("\n") if line]


NAMESAKE_RULES = (
    project_under_library_folder,
    belongs_to_library,
    in_other_folder,
    copy_of_file_that_ran,
    under_foreign_root,
    of_another_package,
    under_known_root,
    has_rival,
    weak_path_must_fit,
    path_agrees,
    inlined_code_fits,
    most_names_are_defined,
)
