"""What a recording can measure. Every start of profls imports this file."""

from typing import Literal, TypeAlias

Mode: TypeAlias = Literal["cpu", "wall", "memory"]

MODES: tuple[Mode, ...] = ("cpu", "wall", "memory")
