"""The frames that a chosen call site stands for."""

import numpy as np

from profls.documents.store import Documents
from profls.model import Bools
from profls.queries.selection import CallSite
from profls.workspace.recording import Recording


def frames_of_call_site(recording: Recording, site: CallSite) -> Bools:
    """A function with that name; else the line of a file that is here; else the line as it was recorded."""
    profile = recording.profile
    frames = profile.frames
    named: Bools = np.array([function.name == site.spelling for function in profile.functions], np.bool_)
    if named[frames.function].any() or site.file is None:
        return named[frames.function]

    if site.document and (placement := recording.placer.placement(site.document)):
        text_when_chosen = Documents().with_text(site.document, site.text).reader()
        places = placement.in_text(text_when_chosen.outline(site.document, placement.outline))
        lines = [key for key, place in places.lines.items() if place.line == site.line]
        functions = [key for key, place in places.functions.items() if place.line == site.line]
        return np.isin(placement.lines.of_frame, lines) | np.isin(placement.functions.of_frame, functions)

    is_the_file = [file == site.file or file.endswith((f"/{site.file}", f"\\{site.file}")) for file in frames.files]
    in_the_file = np.array([*is_the_file, False])[frames.file]  # NONE indexes the last
    on_the_line: Bools = in_the_file & (frames.line == site.line)
    return on_the_line
