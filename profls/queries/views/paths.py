"""The paths by which people know a row's file, in the place of those that were recorded."""

from pathlib import Path

from profls.system.names import real_path
from profls.workspace.recording import Recording


def own_path(recording: Recording, path: Path) -> str | None:
    """From the workspace's folder. None for a dependency, and for a link that leads out of the workspace."""
    files = recording.placer.files
    parts = files.relative(path) if files.is_mine(path) else None
    is_inside = parts is not None and any(real_path(path).is_relative_to(root) for root in files.roots)
    return "/".join(parts) if parts and is_inside else None


def library_path(recorded: str | None) -> str | None:
    from profls.placement.files.paths import parse_path  # a plain table needs no language

    path = parse_path(recorded) if recorded else None
    return "/".join(path.in_library) if path and path.in_library else None
