"""Records one cell of a live kernel, and keeps the profile with its facts beside the notebook."""

from contextlib import ExitStack
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from msgspec.structs import replace

from profls.capture import Tell
from profls.capture.destination import Destination, has_weight, read_whole_profile
from profls.capture.in_process import recording_this_process
from profls.capture.job import Job
from profls.capture.kernel import Kernel, KernelCell
from profls.capture.modes import Mode
from profls.capture.run_facts import facts_of_run, tracked_source, with_sources
from profls.capture.touched_files import local_files
from profls.documents.notebook import Cell
from profls.errors import ProflsError
from profls.facts.sources import describe_notebook, name_among_sources
from profls.facts.stored import RECORDINGS_FOLDER, RunFacts
from profls.model import Profile
from profls.placement.notebooks.choosing import hashes_of
from profls.placement.notebooks.compiled import OWN_MAGIC as OWN_MAGIC

CellEnding: TypeAlias = Literal["finished", "failed", "interrupted"]
_WHY_NO_SAMPLES: dict[Mode, str] = {
    "cpu": "the cell ended too soon, or only waited; --mode wall shows waiting",
    "wall": "the cell ended too soon",
    "memory": "the cell allocated too little",
}


class CellProfile(NamedTuple):
    path: Path
    folder: Path
    """The notebook's, or else the kernel's."""
    notebook: Path | None
    cells: tuple[Cell, ...]
    """Of that notebook, as they ran."""
    own_cell: int | None
    """The number of the one that was recorded."""


class CellRecording:
    """It records from when it is made until `finish` is called."""

    def __init__(self, kernel: Kernel, cell: KernelCell, mode: Mode, tell: Tell) -> None:
        self.cell = cell
        self._kernel = kernel
        self._notebook = kernel.notebook(cell)
        self._folder = self._notebook.parent if self._notebook else kernel.folder
        self._source_at_start = tracked_source(self._folder)
        subject = self._notebook.stem if self._notebook else "cell"
        title = subject if mode == "cpu" else f"{mode}-{subject}"
        self._destination = Destination(None, title, self._folder / RECORDINGS_FOLDER)
        self._measuring = ExitStack()
        with ExitStack() as staging:
            stage = staging.enter_context(self._destination.stage())
            self._job = staging.enter_context(Job(stage, tell, mode))
            self._recording = self._measuring.enter_context(recording_this_process(self._job))
            self._staging = staging.pop_all()

    def finish(self, ending: CellEnding) -> CellProfile:
        job = self._job
        with self._staging:
            self._measuring.close()
            job.status = 0 if ending == "finished" else 1
            job.was_interrupted = ending == "interrupted"
            staged = self._recording.profile()
            profile = read_whole_profile(staged)
            if not has_weight(profile):
                raise ProflsError(f"the profile has no samples; {_WHY_NO_SAMPLES[job.mode]}")
            cells = self._kernel.cells_as_they_ran(self._notebook, profile, self.cell) if self._notebook else ()
            facts = self._facts(staged, profile, cells)
            path = self._destination.publish(staged, job.tell, failed=facts.has_failed, facts=facts)
        own_hashes = hashes_of([Cell(self.cell.code)])
        own_cell = next((number for number, each in enumerate(cells, 1) if own_hashes <= hashes_of([each])), None)
        return CellProfile(path, self._folder, self._notebook, cells, own_cell)

    def _facts(self, staged: Path, profile: Profile, cells: tuple[Cell, ...]) -> RunFacts:
        folder = self._folder
        notebook = name_among_sources(self._notebook, folder) if self._notebook else ""
        command = [OWN_MAGIC, notebook, self._kernel.name_of(self.cell, self._notebook)]
        facts = facts_of_run(self._job, command, staged, folder, series=None)
        facts = replace(facts, tracked_source=self._source_at_start)
        facts = with_sources(facts, local_files(profile, folder, {}), self._destination.folder, facts.started)
        return replace(facts, sources={**facts.sources, notebook: describe_notebook(cells)}) if notebook else facts
