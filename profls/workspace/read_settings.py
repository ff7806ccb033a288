"""Reads the settings from each folder's `profls.toml` and from the editor."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from profls.documents.text import read_text
from profls.workspace.settings import FILE_NAME, Settings


@dataclass(frozen=True)
class _Layer:
    """The settings from one place."""

    origin: str
    """How messages name the place."""
    root: Path
    """The folder to which its paths are relative."""
    values: Mapping[str, Any]


def read_settings(roots: Sequence[Path], editor: Mapping[str, Any], problems: list[str]) -> Settings:
    """The editor's settings win, then those of the first folder. A bad one adds a message to `problems`."""
    layers = [_file_layer(root, problems) for root in reversed(roots)]
    layers.append(_editor_layer(roots, editor))
    values: dict[str, Any] = {"paths": {}}
    for layer in layers:
        for key, value in layer.values.items():
            try:
                valid = getattr(msgspec.convert({key: value}, Settings), key)
                if key == "paths":
                    values[key] |= _absolute(valid, layer.root)
                else:
                    values[key] = valid
            except ValueError as error:
                problems.append(f"{layer.origin}: the setting {key!r} is ignored: {error}")
    return Settings(**values)


def _file_layer(root: Path, problems: list[str]) -> _Layer:
    path = root / FILE_NAME
    try:
        values = tomllib.loads(read_text(path) or "")
    except (ValueError, RecursionError) as error:
        problems.append(f"{path}: {error}; using the defaults")
        values = {}
    return _Layer(str(path), root, values)


def _editor_layer(roots: Sequence[Path], editor: Mapping[str, Any]) -> _Layer:
    # `server` is a setting of the VS Code extension, and not of the server.
    values = {key: value for key, value in editor.items() if key != "server" and value is not None}
    return _Layer("the editor's settings", roots[0] if roots else Path.cwd(), values)


def _absolute(paths: Mapping[str, str], root: Path) -> dict[str, str]:
    for folder in paths.values():
        is_network_share = folder.replace("\\", "/").startswith("//")
        if is_network_share or "\0" in folder:
            raise ValueError("a folder must be on this machine")
    return {prefix: str(root / folder) for prefix, folder in paths.items()}
