"""Searches the workspace for the definitions of functions that were recorded without a file."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path, PurePath

from profls.documents.identity import DocumentId
from profls.documents.outline import Outline, can_parse
from profls.documents.store import saved_text
from profls.documents.text import MAX_BYTES
from profls.documents.unreadable import could_be
from profls.languages import LANGUAGES, Language, language_of
from profls.model import Profile
from profls.placement.files import words
from profls.placement.files.by_name import (
    SearchedFile,
    could_mean,
    describe,
    is_worth_parsing,
    may_be_in_workspace,
    name_in_source,
)
from profls.placement.files.kept_matches import KeptMatches, digest_of
from profls.placement.files.survey import Survey
from profls.placement.visits import Visit
from profls.system.cancellation import check_cancelled

_SUFFIXES = tuple(suffix for language in LANGUAGES for suffix in language.suffixes)
_MOST_DEFINITIONS = 100
"""A name with so many gets no figures, so no more files are parsed for its sake."""
_MOST_NEW_FILES_READ = 200


class _SoughtNames:
    """The functions to look for. Those that could mean the same definitions count as one, and go by a digest."""

    def __init__(self, profile: Profile, visits: Mapping[int, Visit]) -> None:
        self._profile = profile
        self._visits = visits
        self.functions: dict[str, list[int]] = defaultdict(list)
        """By digest, the functions' indices."""
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for index, visit in visits.items():
            name = name_in_source(visit.name)
            if may_be_in_workspace(profile.functions[index], name, profile):
                digest = digest_of([describe(profile.functions[index], visit)])
                self.functions[digest].append(index)
                self._by_name[name.simple].add(digest)
        self.by_key: dict[words.Key, set[str]] = defaultdict(set)
        """Those that a file with the key may define."""
        for simple, digests in self._by_name.items():
            for spelling in {simple, *(language.undecorated(simple) for language in LANGUAGES)}:
                self.by_key[words.key_of(spelling)] |= digests
        self._digest_of_key = {key: digest_of(sorted(digests)) for key, digests in self.by_key.items()}
        self._not_ascii = [name for name in self._by_name if not name.isascii()]
        self._spellings: dict[Language, dict[str, set[str]]] = {}

    def case_of(self, file_digest: str, keys: Iterable[words.Key]) -> str:
        """It changes with the functions that a file with these keys may define. Any file may define an operator."""
        of_keys = [self._digest_of_key.get(key, "") for key in sorted({*keys, words.KEY_OF_ODD_NAMES})]
        return digest_of([file_digest, *of_keys])

    def visits_with(self, keys: Iterable[words.Key]) -> Iterator[Visit]:
        """Of the functions that a file with these keys may define."""
        for key in {*keys, words.KEY_OF_ODD_NAMES}:
            for digest in self.by_key.get(key, ()):
                yield self._visits[self.functions[digest][0]]

    def matches_in(self, file: SearchedFile) -> list[str]:
        """A function's digest for each definition that it could mean."""
        spellings = self._spelled_in(file.language)
        maybe_unreadable = self._not_ascii if file.outline.has_unreadable else []
        matches = []
        for definition in file.outline.definitions:
            names = {definition.name, *(name for name in maybe_unreadable if could_be(definition.name, name))}
            for digest in chain.from_iterable(spellings.get(name, ()) for name in names):
                index = self.functions[digest][0]
                if could_mean(self._profile.functions[index], self._visits[index], definition, file):
                    matches.append(digest)
        return matches

    def _spelled_in(self, language: Language) -> dict[str, set[str]]:
        """By the names that their definitions may have."""
        if language not in self._spellings:
            spellings: dict[str, set[str]] = defaultdict(set)
            for name, digests in self._by_name.items():
                for spelling in {name, language.undecorated(name)}:
                    spellings[spelling] |= digests
            self._spellings[language] = spellings
        return self._spellings[language]


class NameSearch:
    """One recording's search. Afterwards it can tell whether a file that has come or gone would change the result."""

    def __init__(self, profile: Profile, visits: Mapping[int, Visit]) -> None:
        """`visits` are those of the functions to look for, by the function's index."""
        self._profile = profile
        self._sought = _SoughtNames(profile, visits)
        self._found: dict[str, list[Path]] = defaultdict(list)
        """By a function's digest."""
        self.limits: list[str] = []
        """What was not searched, in words."""

    def find(self, survey: Survey, kept: Collection[Path]) -> dict[int, list[Path]]:
        """For each function, a real path for every definition that its name could mean.

        `kept` are the files whose text is known from the time of the recording, and may be another on disk.
        """
        if not self._sought.functions:
            return {}
        kept_matches = KeptMatches(survey.files.roots)
        sources = survey.files.spelled_with_suffixes(_SUFFIXES)
        with_kept_text = set(map(str, kept)).intersection(sources)
        for path in map(Path, sorted(with_kept_text)):
            check_cancelled()
            text = survey.text(path) or ""
            if keys := words.keys_among(text, self._sought.by_key):
                self._look_in(path, text, keys, survey, kept_matches)

        def examine(spelled: str, keys: set[words.Key]) -> list[str] | None:
            digests = chain.from_iterable(self._sought.by_key[key] for key in keys)
            if spelled in with_kept_text or not any(map(self._is_still_sought, digests)):
                return None
            path = Path(spelled)
            return self._look_in(path, saved_text(DocumentId(path)) or "", keys, survey, kept_matches)

        too_large = words.search(survey.files.roots, sources, self._sought.by_key.keys(), examine)
        if too_large and self._sought.functions.keys() - self._found.keys():
            others = f" and {len(too_large) - 1} more" if len(too_large) > 1 else ""
            name = Path(min(too_large)).name
            self.limits.append(f"functions were not looked for in files over {MAX_BYTES >> 20} MiB: {name}{others}")
        kept_matches.save()
        found = {
            index: sorted(map(survey.real_path, paths))
            for digest, paths in self._found.items()
            for index in self._sought.functions.get(digest, ())
        }
        return _in_files_like_their_script(self._profile, found, chain.from_iterable(self._sought.functions.values()))

    def depends_on(self, come_or_gone: Collection[str]) -> bool:
        """It reads the new files, if they are few."""
        if not self._sought.functions:
            return False
        defining = {str(path) for paths in self._found.values() for path in paths}
        if len(come_or_gone) > _MOST_NEW_FILES_READ or not defining.isdisjoint(come_or_gone):
            return True
        texts = (saved_text(DocumentId(Path(path))) or "" for path in come_or_gone)
        return any(words.keys_among(text, self._sought.by_key) for text in texts)

    def _is_still_sought(self, digest: str) -> bool:
        """Those of a script are told apart later, by the other functions in each file."""
        if len(self._found.get(digest, ())) < _MOST_DEFINITIONS:
            return True
        return any(self._profile.functions[index].script for index in self._sought.functions[digest])

    def _look_in(
        self, path: Path, text: str, keys: set[words.Key], survey: Survey, kept_matches: KeptMatches
    ) -> list[str] | None:
        """Note the file's matches. If that takes parsing it, return the names of all its definitions."""
        language = language_of(path)
        if language is None or not text or not can_parse(language):
            return None
        packages = survey.packages.of_file(path)
        file_digest = digest_of([str(path), text, *sorted(packages)])
        case = self._sought.case_of(file_digest, keys)
        if (matches := kept_matches.get(case)) is not None:
            self._note(path, matches)
            return None
        in_workspace = PurePath(*survey.files.relative(path) or path.parts)
        if not is_worth_parsing(self._sought.visits_with(keys), in_workspace, text, language):
            return None
        outline = Outline(text, language)
        matches = self._sought.matches_in(SearchedFile(in_workspace, outline, language, packages))
        self._note(path, matches)
        names = [definition.name for definition in outline.definitions]
        kept_matches.put(case, matches)
        # From now on, the index has only the keys of these names for the file.
        kept_matches.put(self._sought.case_of(file_digest, keys & set(map(words.key_of, names))), matches)
        return names

    def _note(self, path: Path, matches: Iterable[str]) -> None:
        for digest in matches:
            self._found[digest].append(path)


def _in_files_like_their_script(
    profile: Profile, found: dict[int, list[Path]], sought: Iterable[int]
) -> dict[int, list[Path]]:
    """The functions of one script are in one file. So a file that lacks half of them is another file."""
    by_script = defaultdict(list)
    for index in sought:
        if script := profile.functions[index].script:
            by_script[script].append(index)
    for indices in by_script.values():
        defined = Counter(path for index in indices for path in set(found.get(index, ())))
        for index in indices:
            found[index] = [path for path in found.get(index, ()) if 2 * defined[path] > len(indices)]
    return found
