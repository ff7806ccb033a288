"""One recording on one workspace: which file each frame is in, and where in that file."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from profls.documents.identity import DocumentId
from profls.documents.outline import Outline
from profls.languages import LANGUAGES, family_of, language_of
from profls.model import NONE, Bools, Ints, Profile
from profls.model.paths import base_name
from profls.placement.file_placement import FilePlacement
from profls.placement.files.by_name import find_by_name
from profls.placement.files.evidence import PathEvidence
from profls.placement.files.index import SourceIndex
from profls.placement.files.name_rules import NAME_RULES, NameEvidence
from profls.placement.files.path_rules import PATH_RULES
from profls.placement.files.resolution import Resolution
from profls.placement.files.survey import Survey
from profls.placement.lines.anchors import anchor
from profls.placement.lines.original_visits import original_visits
from profls.placement.lines.source_map import find_source_map
from profls.placement.places import Unplaced
from profls.placement.profiled_text import ProfiledText
from profls.placement.reached_file import ReachedFile
from profls.placement.rules import decide
from profls.placement.visits import Visit, Visits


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
        self._has_recorded_paths = len(visits) > 0
        self._choose_files_by_path(visits, visits.frames_in, known_texts={})
        self._choose_files_by_name(visits.without_a_file())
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

    def placement(self, document: DocumentId) -> FilePlacement | None:
        """None for a document without frames. This may run git, but only callers for the same document wait."""
        file = self._reached.get(document)
        return file.placement() if file else None

    def depends_on(self, stems: set[str], any_source: bool) -> bool:
        """Whether adding or removing some files could change which files were chosen.

        `stems` are their names up to the first dot, in lower case. `any_source` says whether one of them is source.
        """
        if not stems.isdisjoint(self._recorded_stems):
            return True
        if not self._has_recorded_paths:  # Functions were found by name, which any source file could define.
            return any_source
        manifests = {_stem(language.import_paths.manifest) for language in LANGUAGES if language.import_paths}
        return not stems.isdisjoint(manifests)

    def _my_documents(self) -> list[DocumentId]:
        return [document for document, file in self._reached.items() if file.is_mine]

    def _my_frames(self) -> Bools:
        is_mine_by_key = [file.is_mine for file in self._reached.values()]
        is_mine_by_key.append(False)  # The key NONE is -1, so it selects this last entry.
        return np.array(is_mine_by_key)[self.document_keys]

    def _text(self, path: Path) -> str | None:
        return self.profiled_text.text(DocumentId(path))

    def _choose_files_by_path(
        self, visits: Mapping[str, list[Visit]], frames_in: Callable[[str], list[int]], known_texts: Mapping[str, str]
    ) -> list[ReachedFile]:
        """Return the files that were chosen. Each argument is by recorded path."""
        survey = Survey(self.files, visits, self._text)
        chosen = []
        for recorded in visits:
            resolution: Resolution = decide(PATH_RULES, PathEvidence(recorded, survey)).result
            self._assign(recorded, frames_in(recorded), partial(visits.__getitem__, recorded), resolution)
            self._recorded_stems.add(_stem(recorded))
            if resolution.path is None:
                continue
            file = self._reach(resolution.path)
            chosen.append(file)
            known_text = known_texts.get(recorded)
            if not known_text and resolution.original:
                known_text = self._text(resolution.original)
            if known_text:
                file.known_texts.append(known_text)
        return chosen

    def _choose_files_by_name(self, without_a_file: dict[int, Visit]) -> None:
        # A native function may have no recorded line but those of library code that was inlined into it.
        # So every function is looked for that has no frame in the workspace yet.
        mine = self._my_frames()
        visits = {index: visit for index, visit in without_a_file.items() if not mine[list(visit.lines)].any()}
        definitions = find_by_name(self.profile, visits, self.files, self._text)
        for index, visit in visits.items():
            function = self.profile.functions[index]
            evidence = NameEvidence(
                profile=self.profile,
                function=function,
                defined_in=definitions.get(index, []),
                has_frames_in_files=self.profile.function_files[index] is not None,
            )
            resolution: Resolution = decide(NAME_RULES, evidence).result
            what = function.name if evidence.defined_in else function.binary or ""
            self._assign(what, list(visit.lines), [visit].copy, resolution)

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

        for original in self._choose_files_by_path(originals, frames_in, source_map.contents):
            original.doubtful |= generated.doubtful
            original.inlined |= generated.inlined

    def _keep_and_read(self, path: Path) -> str | None:
        self.profiled_text.keep([DocumentId(path)])
        return self._text(path)


def _stem(recorded: str) -> str:
    """A file's name up to the first dot, or up to the `$` that starts the name of a nested class."""
    return re.split(r"[.$]", base_name(recorded))[0].casefold()
