"""One recording on one workspace: which file each frame is in, and where in that file."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Mapping
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from profls.documents.identity import DocumentId
from profls.documents.outline import Outline
from profls.languages import INCLUDED_SUFFIXES, LANGUAGES, family_of, language_of
from profls.languages.java import top_level_class
from profls.model import NONE, Bools, Ints, Profile
from profls.model.cell_files import TIMED_FILES, cell_files
from profls.model.paths import base_name
from profls.placement.advice import Adviser
from profls.placement.definition_lines import DefinitionLines
from profls.placement.file_placement import FilePlacement
from profls.placement.files.evidence import PathEvidence
from profls.placement.files.index import SourceIndex
from profls.placement.files.moves import MovedFiles
from profls.placement.files.name_rules import NAME_RULES, NameEvidence
from profls.placement.files.name_search import NameSearch
from profls.placement.files.path_rules import PATH_RULES
from profls.placement.files.resolution import Resolution
from profls.placement.files.survey import Survey
from profls.placement.lines.anchors import anchor
from profls.placement.lines.original_visits import original_visits
from profls.placement.lines.source_map import find_source_map
from profls.placement.notebooks.in_script import RecordedCell, recorded_cells, timed_cell_defining
from profls.placement.notebooks.versions import find_notebooks, notebooks_in
from profls.placement.places import Unplaced
from profls.placement.profiled_text import ProfiledText
from profls.placement.reached_file import ReachedFile
from profls.placement.rules import decide
from profls.placement.short_paths import ShortPaths
from profls.placement.visits import Visit, Visits
from profls.system.names import folded
from profls.system.stamps import Stamp, stamp_of

_MOST_NOTEBOOKS_AWAITED = 10


class Placer:
    """It chooses every frame's file when it is built, and a file's lines when they are first asked for.

    Once it is built, any thread may use it.
    """

    def __init__(self, profile: Profile, files: SourceIndex, profiled_text: ProfiledText) -> None:
        self.profile = profile
        self.files = files
        self.profiled_text = profiled_text
        self.document_keys: Ints = np.full(len(profile.frames), NONE, np.int32)
        """For each frame, an index into `documents`, or NONE."""
        self._reached: dict[DocumentId, ReachedFile] = {}
        self._refused: dict[Unplaced, list[int]] = defaultdict(list)
        self._recorded_stems: set[str] = set()

        visits = Visits(profile)
        self._chosen: dict[str, Path] = {}
        self._definition_homes: dict[int, DocumentId] = {}
        self._has_searched = False
        self.limits: list[str] = []
        """The searches that were given up as too large, in words."""
        self._has_cells = False
        self._notebooks_awaited: dict[Path, Stamp | None] = {}
        self._visits = visits
        self.cells: dict[str, RecordedCell] = {}
        """By recorded path, the cells that were found in notebooks."""
        self._definition_lines = DefinitionLines(profile, self._reached.values())
        survey = Survey(files, visits, self._text)
        settled = self._choose_notebooks(visits)
        self._choose_files_by_path(survey, visits, visits.frames_in, known_texts={}, settled=settled)
        self._name_search = self._choose_files_by_name(survey, visits.without_a_file())
        self._has_searched |= survey.classes.has_searched
        self.limits += survey.classes.limits + self._name_search.limits
        profiled_text.keep(self._my_documents())
        for document in self._my_documents():
            self._follow_source_map(self._reached[document])

        self.documents = list(self._reached)
        """The documents that have frames."""
        self.my_documents = self._my_documents()
        """Those of them that are the workspace's own code."""
        self.mine = self._my_frames()
        """For each frame, whether it is in one of those."""
        self.families = {family_of(document.path) for document in self.my_documents}
        self.unplaced = {
            why: [frame for frame in frames if self.document_of(frame) is None] for why, frames in self._refused.items()
        }
        """The frames that reached no file, by the reason."""
        profiled_text.keep(self.my_documents)

    def document_of(self, frame: int) -> DocumentId | None:
        key = self.document_keys.item(frame)
        return None if key == NONE else self.documents[key]

    @cached_property
    def short_paths(self) -> ShortPaths:
        """For the documents that rows lead to, and for the recorded paths that reached none."""
        paths = [str(self.documents[key].path) for key in np.unique(self.document_keys).tolist() if key != NONE]
        return ShortPaths([*paths, *(unplaced.what for unplaced in self.unplaced)])

    def home_of(self, function: int) -> DocumentId | None:
        """The document that defines a function whose frames are all in files that it includes."""
        return self._definition_homes.get(function)

    def ran_as_it_is(self, document: DocumentId) -> bool:
        return self._reached[document].ran_as_it_is

    def adviser(self) -> Adviser:
        return Adviser(Survey(self.files, self._visits, self._text), self._chosen)

    def placement(self, document: DocumentId) -> FilePlacement | None:
        """None for a document without frames. This may run git, but only callers for the same document wait."""
        file = self._reached.get(document)
        return file.placement() if file else None

    def depends_on(self, stems: set[str], sources: Collection[str], any_notebook: bool = False) -> bool:
        """Whether adding or removing some files could change which files were chosen.

        `stems` are their names up to the first dot, in lower case. `sources` are those that are source code.
        """
        if not stems.isdisjoint(self._recorded_stems) or (any_notebook and self._has_cells):
            return True
        if sources and self._has_searched:  # Any of them could declare a class that was sought, or have moved.
            return True
        if sources and self._name_search.depends_on(sources):
            return True
        manifests = [language.import_paths.manifest for language in LANGUAGES if language.import_paths]
        manifests += [language.package_manifest for language in LANGUAGES if language.package_manifest]
        return not stems.isdisjoint(map(_stem, manifests))

    def may_find_more_cells(self) -> bool:
        """Whether some cells were in no notebook, and a notebook has been saved since."""
        return any(stamp_of(path) != stamp for path, stamp in self._notebooks_awaited.items())

    def _my_documents(self) -> list[DocumentId]:
        return [document for document, file in self._reached.items() if file.is_mine]

    def _my_frames(self) -> Bools:
        is_mine_by_key = [file.is_mine for file in self._reached.values()]
        is_mine_by_key.append(False)  # The key NONE is -1, so it selects this last entry.
        return np.array(is_mine_by_key)[self.document_keys]

    def _text(self, path: Path) -> str | None:
        return self.profiled_text.text(DocumentId(path))

    def _choose_notebooks(self, visits: Visits) -> set[str]:
        """Return the recorded paths that are known to be cells, whether or not their notebook was found."""
        files = cell_files(visits)
        if not files:
            return set()
        self._has_cells = True
        stamps = {path: stamp_of(path) for path in notebooks_in(self.files)}
        choice = find_notebooks(files, list(stamps), self.profiled_text)
        if any(file.is_certain for file in choice.missing.values()):
            newest_first = sorted(stamps, key=lambda path: stamps[path] or (), reverse=True)
            self._notebooks_awaited = {path: stamps[path] for path in newest_first[:_MOST_NOTEBOOKS_AWAITED]}
        by_notebook = {path: recorded_cells(DocumentId(path), cells) for path, cells in choice.notebooks.items()}
        settled = set()
        for recorded, file in files.items():
            if notebook := choice.homes.get(recorded):
                self.cells[recorded] = by_notebook[notebook][file.hash]
                resolution = Resolution(notebook, ran_here=True)
            elif recorded in choice.rivals:
                resolution = Resolution(reason="ambiguous", candidates=choice.rivals[recorded])
            elif file.is_certain:
                resolution = Resolution(reason="no cell")
            else:
                continue
            self._assign(recorded, visits.frames_in(recorded), partial(self._visits_to_cell, recorded), resolution)
            settled.add(recorded)
        self._choose_timed_cells({cell for cells in by_notebook.values() for cell in cells.values()})
        return settled

    def _choose_timed_cells(self, cells: set[RecordedCell]) -> None:
        """For the functions that were defined under `%%time`."""
        for recorded in TIMED_FILES & set(self._visits):
            for visit in self._visits[recorded]:
                if cell := timed_cell_defining(visit, cells, self.profiled_text):
                    resolution = Resolution(cell.notebook.path, ran_here=True)
                    self._assign(recorded, list(visit.lines), partial(cell.moved, [visit]), resolution)

    def _visits_to_cell(self, recorded: str) -> list[Visit]:
        return self.cells[recorded].moved(self._visits[recorded])

    def _choose_files_by_path(
        self,
        survey: Survey,
        visits: Mapping[str, list[Visit]],
        frames_in: Callable[[str], list[int]],
        known_texts: Mapping[str, str],
        settled: Container[str] = (),
    ) -> list[ReachedFile]:
        """Return the files that were chosen. All but `survey` are by recorded path. `settled` paths are passed over."""
        chosen = []
        for recorded, resolution in self._resolve(survey, [each for each in visits if each not in settled]).items():
            self._recorded_stems.add(_stem(recorded))
            self._assign(recorded, frames_in(recorded), partial(visits.__getitem__, recorded), resolution)
            for path, own in resolution.split.items():
                self._assign(recorded, [frame for visit in own for frame in visit.lines], own.copy, Resolution(path))
            if resolution.path is None:
                continue
            self._chosen[recorded] = resolution.path
            self._recorded_stems.add(_stem(resolution.path.name))
            file = self._reach(resolution.path)
            chosen.append(file)
            known_text = known_texts.get(recorded)
            if not known_text and resolution.original:
                known_text = self._text(resolution.original)
            if known_text:
                file.known_texts.append(known_text)
            file.known_texts += resolution.earlier_texts
        return chosen

    def _resolve(self, survey: Survey, recorded_paths: Iterable[str]) -> dict[str, Resolution]:
        evidences = [PathEvidence(recorded, survey) for recorded in recorded_paths]
        resolutions: dict[str, Resolution] = {each.recorded: decide(PATH_RULES, each).result for each in evidences}
        missing = [each for each in evidences if resolutions[each.recorded].reason in ("missing", "different")]
        moved = MovedFiles(survey, self.profiled_text)
        resolutions |= moved.find(missing, taken={each.path for each in resolutions.values() if each.path})
        self._has_searched |= moved.has_searched
        self.limits += moved.limits
        untried = [each for each in missing if each.has_too_many_namesakes and not resolutions[each.recorded].path]
        if untried:
            others = f" and {len(untried) - 1} more" if len(untried) > 1 else ""
            self.limits.append(f"too many files of one name are here to choose among them for {untried[0]}{others}")
        return resolutions

    def _choose_files_by_name(self, survey: Survey, without_a_file: dict[int, Visit]) -> NameSearch:
        # A native function may have no recorded line but those of code that was inlined or included into it.
        # So every function is looked for that has no frame yet in a file of the workspace that could define it.
        documents = list(self._reached)
        mine = self._my_frames()
        visits = {}
        only_included = set()
        for index, visit in without_a_file.items():
            my_keys = {self.document_keys.item(frame) for frame in visit.lines if mine[frame]}
            if not any(self._could_define(documents[key].path, visit) for key in my_keys):
                visits[index] = visit
                if my_keys:
                    only_included.add(index)

        search = NameSearch(self.profile, visits)
        definitions = search.find(survey, kept=self.profiled_text.seen_paths())
        for index, visit in visits.items():
            function = self.profile.functions[index]
            qualified_class = top_level_class(function.name) if any(visit.lines.values()) else None
            evidence = NameEvidence(
                profile=self.profile,
                function=function,
                defined_in=definitions.get(index, []),
                class_declared_in=survey.classes.files_of(qualified_class) if qualified_class else [],
                has_frames_in_files=self.profile.function_files[index] is not None,
            )
            resolution: Resolution = decide(NAME_RULES, evidence).result
            if index not in only_included:
                what = function.name if evidence.defined_in else function.binary or ""
                self._assign(what, list(visit.lines), [visit].copy, resolution)
            elif resolution.path:  # The file gets the function's lens, and the frames stay with their lines.
                file = self._reach(resolution.path)
                self._definition_homes[index] = file.document
                if file.key not in self.document_keys[list(visit.lines)]:
                    file.visit_makers.append([visit].copy)
        return search

    def _could_define(self, path: Path, visit: Visit) -> bool:
        """For a file in which the function has lines. It is not parsed, because most files are never opened."""
        language = language_of(path)
        if path.suffix.lower() in INCLUDED_SUFFIXES:
            return False
        if language is None or language.is_exact or visit.name.kind != "named":
            return True
        return visit.name.simple in (self._text(path) or "")

    def _assign(
        self, what: str, frames: list[int], make_visits: Callable[[], list[Visit]], resolution: Resolution
    ) -> None:
        """Give the frames to the chosen file, or note why there is none. `what` names them in that note."""
        # Both files get the figures, and the frames' key is that of the last.
        for path in (resolution.original, resolution.path):
            if path:
                file = self._reach(path)
                file.visit_makers.append(make_visits)
                file.ran_here |= resolution.ran_here
                self.document_keys[frames] = file.key
        if resolution.path is None and resolution.reason:
            self._refused[Unplaced(what, resolution.reason, resolution.candidates)] += frames

    def _reach(self, path: Path) -> ReachedFile:
        document = DocumentId(path)
        if document not in self._reached:
            self._reached[document] = ReachedFile(
                document=document,
                key=len(self._reached),
                is_mine=self.files.is_mine(path),
                profiled_text=self.profiled_text,
                frame_count=len(self.profile.frames),
                are_definition_lines=self._definition_lines.are_recorded,
            )
        return self._reached[document]

    def _follow_source_map(self, file: ReachedFile) -> None:
        """If the file was generated and has a source map, give its frames to its sources too."""
        path = file.document.path
        language = language_of(path)
        if language is None or not language.has_source_maps:
            return
        # The map belongs to the generated text as it was first seen, whatever git has.
        text = self._text(path) or ""
        source_map = find_source_map(path, text, self._keep_and_read)
        if source_map is None:
            return
        visits = file.visits()
        generated = anchor(visits, Outline(text, language))
        originals = original_visits(source_map, visits, generated)

        def frames_in(source: str) -> list[int]:
            return [frame for visit in originals[source] for frame in visit.lines]

        survey = Survey(self.files, originals, self._text)
        for original in self._choose_files_by_path(survey, originals, frames_in, source_map.contents):
            original.doubtful |= generated.doubtful
            original.inlined |= generated.inlined

    def _keep_and_read(self, path: Path) -> str | None:
        self.profiled_text.keep([DocumentId(path)])
        return self._text(path)


def _stem(recorded: str) -> str:
    """A file's name up to the first dot, or up to the `$` that starts the name of a nested class."""
    return folded(re.split(r"[.$]", base_name(recorded))[0])
