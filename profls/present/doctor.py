"""The doctor's report."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from profls.present import summaries
from profls.present.escaping import plain
from profls.present.json_replies import DECIMALS
from profls.present.json_types import DoctorJson, FoundProfileJson, UnplacedJson
from profls.present.numbers import age, counted, percent
from profls.queries.doctor import MOST_CANDIDATES, Checkup, Diagnosis, MisfitCause, Miss, Reason, WhyNotShown

_REASONS: dict[Reason, str] = {
    "ambiguous": "several files or functions fit it equally, so none gets its figures",
    "different": "a file has its name, but other folders or other functions",
    "missing": "no such file is in the workspace or on this machine",
    "no cell": "cells that no notebook in the workspace has; save the notebook, or record again if they were edited",
    "no symbols": "addresses without symbols; build with debug information, and keep that very binary here",
    "no file": "recorded without a file, and no definition in the workspace has the name",
    "library": "a library or runtime whose source is not on this machine",
    "built in": "built into the runtime",
}
_MISFITS: dict[MisfitCause, str] = {
    "changed": "The recording does not fit these files, so their figures are marked stale; record again:",
    "unchanged": (
        "These files have not changed, and yet the recording does not fit them, so their figures are marked stale. "
        "What ran was an older build, or code that a tool made from them:"
    ),
    "compiled in memory": f"In these files only functions have figures. {summaries.WHY_NO_LINES}",
}
_WHY_NOT_SHOWN: dict[WhyNotShown, str] = {
    "unreadable": "it cannot be read",
    "baseline": "it is a baseline, which newer profiles are compared with",
    "not pinned": "a pinned or a newer profile is shown in its place",
    "older": "a newer profile is shown in its place",
    "not read": "it has not been read, as newer profiles come first",
    "copy": "it is a copy of another profile here",
    "cannot be merged": "it cannot be merged with the other files of its run",
    "no source": "it matches no source in the workspace; `profls doctor FILE` says why",
    "little source": "under 1% of it passes through the workspace, and another profile has more",
    "committed": "git tracks it unchanged, so it gives way to any other profile of this code",
}
_MOST_FILES = 20
_MOST_MISSES = 5
_INDENT_OF_A_MISS = " " * 11
_WHERE_THE_REST_IS = "which `profls doctor --json` lists"


def doctor_json(checkup: Checkup) -> DoctorJson:
    active = checkup.diagnoses[0] if checkup.diagnoses else None
    return DoctorJson(
        profiles=[
            FoundProfileJson(
                path=str(file.path),
                format=file.format,
                active=file.is_active,
                error=file.error,
                why_not_shown=_why_not_shown(checkup, file.path),
            )
            for file in checkup.files
        ],
        problem=checkup.problem,
        settings_problems=_settings_problems(checkup),
        reached=round(active.reached, DECIMALS) if active else None,
        unplaced=[
            UnplacedJson(
                what=miss.what,
                reason=miss.reason,
                self_share=round(miss.self_share, DECIMALS),
                candidates=[str(path) for path in miss.candidates],
            )
            for miss in (active.misses if active else [])
        ],
        text=doctor_text(checkup),
    )


def doctor_text(checkup: Checkup) -> str:
    return "\n".join(plain(line) for line in _report(checkup))


def _report(checkup: Checkup) -> Iterator[str]:
    yield f"Workspace: {', '.join(map(str, checkup.roots)) or 'no folder is open'}"
    if checkup.problem:
        yield f"Problem: {checkup.problem}"
    yield from (f"Problem: {problem}" for problem in _settings_problems(checkup))
    yield ""
    if not checkup.files:
        yield "Record one into the workspace, for example with `profls record -- python app.py`."
        yield "Dependency folders and what the `exclude` setting names are not searched."
        return
    yield from _files(checkup)
    for diagnosis in checkup.diagnoses:
        yield ""
        yield from _diagnosis(diagnosis, checkup.roots)
        yield from _setting(diagnosis.misses)


def _settings_problems(checkup: Checkup) -> list[str]:
    problems = list(checkup.settings_problems)
    for prefix, folder in checkup.broken_mappings:
        problems.append(
            f"the setting `paths` maps {_toml_string(prefix)} to {_short(folder, checkup.roots)}, which does not exist"
        )
    return problems


def _files(checkup: Checkup) -> Iterator[str]:
    yield "Profiles found (* is shown):"
    listed = [file for rank, file in enumerate(checkup.files) if rank < _MOST_FILES or file.error or file.is_shown]
    for file in listed:
        mark = "*" if file.is_shown else " "
        yield f"{mark} {_short(file.path, checkup.roots)} ({file.format or 'unknown'}, written {age(file.modified)})"
        if file.error:
            yield f"    cannot be read: {file.error.removeprefix(f'{file.path}: ')}"
        elif reason := _why_not_shown(checkup, file.path):
            yield f"    not shown: {reason}"
    if left_out := len(checkup.files) - len(listed):
        yield f"  and {counted(left_out, 'more profile')}, {_WHERE_THE_REST_IS}"


def _why_not_shown(checkup: Checkup, path: Path) -> str | None:
    reason = checkup.why_not_shown.get(path)
    return _WHY_NOT_SHOWN[reason] if reason else None


def _diagnosis(diagnosis: Diagnosis, roots: Sequence[Path]) -> Iterator[str]:
    heading = diagnosis.heading
    yield f"{heading.recording.name}: {summaries.summary(heading)}"
    for warning in heading.recording.warnings:
        yield f"  warning: {warning}"
    yield f"  {percent(diagnosis.reached)} of the weight passes through source in the workspace."
    yield ""
    yield "  Where the self weight is:"
    yield _share_line(diagnosis.in_workspace, "in the workspace")
    if diagnosis.in_other_files:
        yield _share_line(diagnosis.in_other_files, "in other files on this machine, which get figures too")
    for reason, explanation in _REASONS.items():
        misses = [miss for miss in diagnosis.misses if miss.reason == reason]
        if misses:
            yield _share_line(sum(miss.self_share for miss in misses), explanation)
        if reason != "built in":
            yield from _miss_lines([miss for miss in misses if miss.what], roots)
    for cause, explanation in _MISFITS.items():
        if paths := [misfit.path for misfit in diagnosis.misfits if misfit.cause == cause]:
            yield from ("", f"  {explanation}")
            yield from (f"    {_short(path, roots)}" for path in paths)


def _share_line(share: float, explanation: str) -> str:
    return f"  {percent(share):>7}  {explanation}"


def _miss_lines(misses: list[Miss], roots: Sequence[Path]) -> Iterator[str]:
    yield from (_miss_line(miss, roots) for miss in misses[:_MOST_MISSES])
    if len(misses) > _MOST_MISSES:
        yield f"{_INDENT_OF_A_MISS}and {len(misses) - _MOST_MISSES} more, {_WHERE_THE_REST_IS}"


def _miss_line(miss: Miss, roots: Sequence[Path]) -> str:
    line = f"{_INDENT_OF_A_MISS}{miss.what} ({percent(miss.self_share)})"
    candidates = ", ".join(_short(path, roots) for path in miss.candidates[:MOST_CANDIDATES])
    return f"{line}: {candidates}" if candidates else line


def _setting(misses: list[Miss]) -> Iterator[str]:
    folders_by_prefix = defaultdict(list)
    for miss in misses:
        for setting in miss.settings:
            folders_by_prefix[setting.prefix].append(setting.folder)
    if folders_by_prefix:
        yield from ("", "If that is your code, say where it is in profls.toml:", "", "[paths]")
    for prefix, folders in list(folders_by_prefix.items())[:_MOST_MISSES]:
        first, *others = (_toml_string(folder) for folder in dict.fromkeys(folders))
        line = f"{_toml_string(prefix)} = {first}"
        yield f"{line}  # or {', '.join(others)}" if others else line


def _toml_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)  # TOML's basic strings have JSON's escapes


def _short(path: Path, roots: Sequence[Path]) -> str:
    for root in roots:
        if path.is_relative_to(root):
            return str(path.relative_to(root))
    return str(path)
