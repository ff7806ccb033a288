"""What the file rules may know about one recorded path. Whatever needs the disk is worked out on first use."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from profls.languages import LANGUAGES, language_of
from profls.placement.files.paths import RecordedPath
from profls.placement.files.survey import Namesake, Survey, TextFit
from profls.placement.visits import Visit
from profls.system.names import real_path

NO_FILE = RecordedPath(parts=(), absolute=None, in_library=None, ignores_case=False)
"""The path of what is no file, such as `<frozen os>`."""


@dataclass(frozen=True)
class PathEvidence:
    recorded: str
    """The path as the profile spells it."""
    survey: Survey

    def __str__(self) -> str:
        return self.recorded

    @property
    def path(self) -> RecordedPath:
        return self.survey.paths.get(self.recorded, NO_FILE)

    @property
    def namesakes(self) -> list[Namesake]:
        return self.survey.namesakes.get(self.recorded, [])

    @property
    def visits(self) -> Sequence[Visit]:
        return self.survey.visits(self.recorded)

    @cached_property
    def local(self) -> Path | None:
        """The same path on this machine, whether or not a file is there."""
        return self.path.local()

    @cached_property
    def original(self) -> Path | None:
        """The file at that path, if there is one."""
        return real_path(self.local) if self.local and os.path.isfile(self.local) else None

    @cached_property
    def in_library(self) -> tuple[str, ...] | None:
        """As the path's own. An import path in none of the workspace's modules is a library's too."""
        path = self.path
        if path.in_library is not None or path.absolute or len(path.parts) <= 1:
            return path.in_library
        language = language_of(PurePosixPath(path.parts[-1]))
        if language is None or language.import_paths is None or self.in_modules:
            return None
        if prefix := language.import_paths.prefix:
            # An application's manifest declares no module, but shows that the workspace is no bare copy of one.
            has_manifest = bool(self.survey.files.named(language.import_paths.manifest))
            return path.parts if has_manifest and path.parts[0].startswith(prefix) else None
        return path.parts if self.survey.files.modules(language.import_paths) else None

    @cached_property
    def in_modules(self) -> list[Path]:
        """The place that the path names in each module of the workspace whose name it starts with, as in go.mod."""
        path = self.path
        if path.absolute or path.in_library or not path.parts:
            return []
        places = []
        for language in LANGUAGES:
            if language.import_paths and path.parts[-1].endswith(language.import_paths.suffixes):
                for module in self.survey.files.modules(language.import_paths):
                    first, *others = module.name
                    if path.parts[: len(module.name)] == (language.import_paths.prefix + first, *others):
                        places.append(module.folder.joinpath(*path.parts[len(module.name) :]))
        return places

    @property
    def has_too_many_namesakes(self) -> bool:
        """Whether none was tried, although the file may be among them."""
        files = self.survey.files
        if self.namesakes or self.in_modules or (self.local and files.is_mine(self.local)):
            return False
        return bool(self.path.parts) and files.is_too_common(self.path.parts[-1])

    def fit(self, path: Path) -> TextFit:
        """This parses the file, so a rule asks for it last."""
        return self.survey.fit(self.recorded, path)
