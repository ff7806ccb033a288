"""The answer to `profls/status`."""

import msgspec

from profls.lsp.positions import Positions
from profls.present import labels, replies
from profls.queries.session import Session


def status(session: Session, positions: Positions, generation: int, is_loading: bool, is_hidden: bool) -> replies.Json:
    snapshot, view, pins = session.snapshot, session.active, session.snapshot.pins
    active = {file.path for file in view.recording.files} if view else set()
    selection = msgspec.to_builtins(session.selection) | {
        "profiles": pins.profiles and list(map(positions.uri, pins.profiles)),
        "baseline": None if pins.baseline is None else list(map(positions.uri, pins.baseline)),
        "work": session.work.now,
        "baseline_work": session.work.baseline,
        "hidden": is_hidden or None,
    }
    reply = {
        "loading": is_loading,
        "generation": generation,
        "profiles": [
            {
                "uri": positions.uri(file.path),
                "format": file.format,
                "active": file.path in active,
                "error": file.error,
                "pinned": any(map(file.path.is_relative_to, pins.profiles or ())),
                "baseline": any(map(file.path.is_relative_to, pins.baseline or ())),
                "modified": file.modified,
            }
            for file in snapshot.files
        ],
        "selection": {key: value for key, value in selection.items() if value is not None},
        "problem": None if is_loading and not view else session.problem,
    }
    if view is None:
        return reply | {
            "metric": None,
            "metrics": [],
            "threads": [],
            "recording": None,
            "baseline": None,
            "filters": [],
        }
    return reply | {
        "metric": view.metric.name,
        "metrics": replies.metrics(view),
        "threads": replies.threads(view),
        "recording": {
            "name": view.recording.name,
            "recorded": view.recording.started,
            "summary": labels.summary(view),
        },
        "baseline": view.baseline and {"name": view.baseline.name, "summary": labels.whole_change(view)},
        "filters": view.selection.filters,
    }
