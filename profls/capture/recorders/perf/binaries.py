"""What an ELF file says of how it was built."""

from dataclasses import dataclass
from pathlib import Path

from elftools.common.exceptions import ELFError


@dataclass(frozen=True, kw_only=True)
class NativeBuild:
    is_go: bool
    is_rust: bool
    has_symbols: bool
    has_lines: bool


def build_of(binary: Path) -> NativeBuild | None:
    """None for a file that is gone or is not ELF."""
    from elftools.elf.elffile import ELFFile  # slow to import, and choosing any recorder imports this module

    try:
        with binary.open("rb") as file:
            elf = ELFFile(file)
            sections = {section.name: section for section in elf.iter_sections()}
            compilers = sections[".comment"].data() if ".comment" in sections else b""
    except (OSError, ELFError):
        return None
    return NativeBuild(
        is_go=".go.buildinfo" in sections,
        is_rust=b"rustc" in compilers,
        has_symbols=".symtab" in sections,
        has_lines=".debug_line" in sections,
    )
