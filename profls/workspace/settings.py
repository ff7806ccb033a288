"""The settings of docs/settings.md, from `profls.toml` and from the editor."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import msgspec

from profls.documents.text import read_text

FILE_NAME = "profls.toml"


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    threshold: Annotated[float, msgspec.Meta(ge=0, le=100)] = 0.5
    paths: dict[str, str] = {}
    """With absolute folders, once read."""
    exclude: tuple[str, ...] = ()
    compare: bool = True


def read_settings(roots: Sequence[Path], editor: Mapping[str, Any]) -> tuple[Settings, list[str]]:
    """The settings, and a message for each that is bad. The editor wins, then the first folder."""
    layers: list[tuple[str, Path, Mapping[str, Any]]] = []
    problems = []
    for root in reversed(roots):
        try:
            layers.append((str(root / FILE_NAME), root, tomllib.loads(read_text(root / FILE_NAME) or "")))
        except (ValueError, RecursionError) as error:
            problems.append(f"{root / FILE_NAME}: {error}; using the defaults")
    # `server` is the extension's own.
    from_editor = {key: value for key, value in editor.items() if key != "server" and value is not None}
    layers.append(("the editor's settings", roots[0] if roots else Path.cwd(), from_editor))
    values: dict[str, Any] = {"paths": {}}
    for origin, root, layer in layers:
        for key, value in layer.items():
            try:
                valid = getattr(msgspec.convert({key: value}, Settings), key)
                values[key] = values[key] | _absolute(valid, root) if key == "paths" else valid
            except ValueError as error:
                problems.append(f"{origin}: the setting {key!r} is ignored: {error}")
    return Settings(**values), problems


def _absolute(paths: Mapping[str, str], root: Path) -> dict[str, str]:
    if any(folder.replace("\\", "/").startswith("//") or "\0" in folder for folder in paths.values()):
        raise ValueError("a folder must be on this machine")
    return {prefix: str(root / folder) for prefix, folder in paths.items()}
