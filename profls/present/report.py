"""The doctor's report."""

import json
from collections.abc import Iterator
from pathlib import Path

from profls.placement.files.resolver import Reason
from profls.present import labels
from profls.present.escaping import plain
from profls.present.numbers import age, percent
from profls.present.replies import Json
from profls.queries.doctor import Diagnosis, Miss, diagnose
from profls.queries.session import Session

_REASONS: dict[Reason, str] = {
    "ambiguous": "several files or functions fit it equally, so none gets its figures",
    "different": "a file has its name, but other folders or other functions",
    "missing": "no such file is in the workspace or on this machine",
    "no symbols": "addresses without symbols; build with debug information, and keep that very binary here",
    "no file": "recorded without a file, and no definition in the workspace has the name",
    "library": "a library or runtime whose source is not on this machine",
    "built in": "built into the runtime",
}
_MOST_FILES, _MOST_MISSES = 20, 5


def report(session: Session) -> Json:
    snapshot = session.snapshot
    active = {file.path for recording in snapshot.recordings[:1] for file in recording.files}
    diagnoses = [diagnose(session.view(number)) for number in range(len(snapshot.recordings))]
    misses = diagnoses[0].misses if diagnoses else []
    return {
        "profiles": [
            {
                "path": str(file.path),
                "format": file.format,
                "active": file.path in active,
                "error": file.error,
            }
            for file in snapshot.files
        ],
        "problem": session.problem,
        "reached": round(diagnoses[0].reached, 6) if diagnoses else None,
        "unplaced": [
            {
                "what": miss.unplaced.what,
                "reason": miss.unplaced.reason,
                "self_share": round(miss.share, 6),
                "candidates": list(map(str, miss.unplaced.candidates)),
            }
            for miss in misses
        ],
        "text": "\n".join(map(plain, _lines(session, diagnoses))),
    }


def _lines(session: Session, diagnoses: list[Diagnosis]) -> Iterator[str]:
    snapshot = session.snapshot

    def short(path: Path) -> str:
        return next((str(path.relative_to(root)) for root in snapshot.roots if path.is_relative_to(root)), str(path))

    yield f"Workspace: {', '.join(map(str, snapshot.roots)) or 'no folder is open'}"
    if session.problem:
        yield f"Problem: {session.problem}"
    yield ""
    if not snapshot.files:
        yield "Record one into the workspace, for example with `profls record -- python app.py`."
        yield "Dependency folders and what the `exclude` setting names are not searched."
        return
    yield "Profiles found (* is shown):"
    shown = {file.path for recording in snapshot.recordings for file in recording.files}
    for file in [
        *snapshot.files[:_MOST_FILES],
        *(f for f in snapshot.files[_MOST_FILES:] if f.error or f.path in shown),
    ]:
        mark = "*" if file.path in shown else " "
        yield f"{mark} {short(file.path)} ({file.format or 'unknown'}, written {age(file.modified)})"
        if file.error:
            yield f"    cannot be read: {file.error.removeprefix(f'{file.path}: ')}"
    for diagnosis in diagnoses:
        view = diagnosis.view
        yield from ("", f"{view.recording.name}: {labels.summary(view)}")
        yield from (f"  warning: {warning}" for warning in view.recording.profile.warnings)
        yield f"  {percent(diagnosis.reached)} of the weight passes through source in the workspace."
        yield from ("", "  Where the self weight is:", f"  {percent(diagnosis.own):>7}  in the workspace")
        if diagnosis.dependencies:
            yield f"  {percent(diagnosis.dependencies):>7}  in other files on this machine, which get figures too"
        for reason, explanation in _REASONS.items():
            if misses := [miss for miss in diagnosis.misses if miss.unplaced.reason == reason]:
                yield f"  {percent(sum(miss.share for miss in misses)):>7}  {explanation}"
                for miss in (miss for miss in misses[:_MOST_MISSES] if miss.unplaced.what and reason != "built in"):
                    candidates = ", ".join(map(short, miss.unplaced.candidates[:4]))
                    yield f"{'':11}{miss.unplaced.what} ({percent(miss.share)}){f': {candidates}' * bool(candidates)}"
        if diagnosis.changed:
            yield from (
                "",
                "  The recording does not fit these files, so their figures are marked stale; record again:",
            )
            yield from (f"    {short(path)}" for path in diagnosis.changed)
        yield from _setting(diagnosis.misses)


def _setting(misses: list[Miss]) -> Iterator[str]:
    folders: dict[str, list[str]] = {}
    for miss in misses:
        for prefix, folder in miss.mappings if max(miss.share, miss.passing) >= 0.005 else ():
            folders.setdefault(prefix, []).append(folder)
    if folders:
        yield from ("", "If that is your code, say where it is in profls.toml:", "", "[paths]")
    for prefix, choices in list(folders.items())[:_MOST_MISSES]:
        first, *others = (json.dumps(each, ensure_ascii=False) for each in dict.fromkeys(choices))
        yield f"{json.dumps(prefix, ensure_ascii=False)} = {first}" + f"  # or {', '.join(others)}" * bool(others)
