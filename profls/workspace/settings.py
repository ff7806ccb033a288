"""The settings of docs/settings.md. `read_settings.py` reads them."""

from typing import Annotated

import msgspec

FILE_NAME = "profls.toml"


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    threshold: Annotated[float, msgspec.Meta(ge=0, le=100)] = 0.5
    paths: dict[str, str] = {}
    """The folder that each recorded prefix stands for. The folders are absolute once the settings have been read."""
    exclude: tuple[str, ...] = ()
    compare: bool = True
