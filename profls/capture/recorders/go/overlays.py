"""Adds a hook to one build, through Go's -overlay flag. No file of the user's changes.

The overlay's own files go in `folder`, which must lie outside the packages: -trimpath would give their real names.
"""

import json
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from profls.capture.processes import HOOKS, output_of
from profls.capture.recorders.go.command import GoCommand, GoFlag, parse_default_flags, refuse_flags
from profls.errors import ProflsError

HOOK_FILE_ENDINGS = ("testing/internal/testdeps/profls.go", ".profls.go", ".profls_test.go")
"""How the hooks' files are named in a profile."""
_OLDEST_MINOR_VERSION = 23
"""profile.go uses parts of Go's runtime that are as it expects since Go 1.23."""
_ALLOWS_THE_HOOK = "-checklinkname=0"
_FLAGS_THAT_CHOOSE_FILES = ("tags", "mod", "modfile", "race", "msan", "asan")
_CLASHING_FLAGS = {"test": {"overlay"}, "run": {"overlay", "cover", "covermode", "coverpkg"}}
"""Go's tool for coverage cannot read an overlaid file. It leaves the files of tests alone."""
_START_OF_MAIN = re.compile(rb"\bfunc\s+main\s*\(\s*\)\s*\{")


@dataclass(frozen=True, kw_only=True)
class Toolchain:
    version: str
    root: Path
    module_cache: str
    default_flags: list[GoFlag]

    def allows_overlay_in(self, folder: Path) -> bool:
        """Go refuses one on anything that it has downloaded, which may be the toolchain itself."""
        return not (self.module_cache and folder.is_relative_to(self.module_cache))


class GoPackage(msgspec.Struct, rename="pascal"):
    """As `go list` describes one."""

    import_path: str = ""
    name: str = ""
    dir: str = ""
    go_files: list[str] = []
    cgo_files: list[str] = []
    test_go_files: list[str] = []
    x_test_go_files: list[str] = []


def toolchain_of(command: GoCommand) -> Toolchain:
    settings = json.loads(output_of([*command.go, "env", "-json", "GOVERSION", "GOROOT", "GOMODCACHE", "GOFLAGS"]))
    return Toolchain(
        version=settings["GOVERSION"],
        root=Path(settings["GOROOT"]),
        module_cache=settings["GOMODCACHE"],
        default_flags=parse_default_flags(settings["GOFLAGS"]),
    )


def with_interrupt_hook(command: GoCommand, toolchain: Toolchain, folder: Path) -> GoCommand:
    """Adds a file to the test harness that saves its CPU profile on Ctrl-C, where Go allows that."""
    has_overlay = any(flag.name == "overlay" for flag in (*command.flags, *toolchain.default_flags))
    if has_overlay or not toolchain.allows_overlay_in(toolchain.root):
        return command
    added = toolchain.root / "src" / HOOK_FILE_ENDINGS[0]
    overlay = _overlay_flag({added: (HOOKS / "interrupt.go").read_bytes()}, folder)
    return replace(command, flags=[overlay, *command.flags])


def packages_of(command: GoCommand) -> list[GoPackage]:
    """Those that have a folder. What is wrong with any other is left for the build to report."""
    flags = [str(flag) for flag in command.flags if flag.name in _FLAGS_THAT_CHOOSE_FILES]
    fields = ",".join(field.encode_name for field in msgspec.structs.fields(GoPackage))
    try:
        listing = output_of([*command.go, "list", "-e", "-find", f"-json={fields}", *flags, *command.packages])
    except ProflsError:
        return []
    # The objects follow each other without a list around them.
    packages = msgspec.json.decode(b"[" + re.sub(rb"\}\s*\n\{", b"},{", listing) + b"]", type=list[GoPackage])
    return [package for package in packages if package.dir and package.name]


def with_profile_hook(command: GoCommand, packages: list[GoPackage], toolchain: Toolchain, folder: Path) -> GoCommand:
    """Adds profile.go to the program, or to the tests of each package."""
    _check_version(toolchain)
    refuse_flags([*command.flags, *toolchain.default_flags], _CLASHING_FLAGS[command.verb], f"`go {command.verb}`")
    # Go compiles a folder's files in the order of their names, and the hook should come first.
    stem = Path(command.packages[0]).stem if command.names_files else "0"
    hook_name = f"{stem}.profls.go" if command.verb == "run" else f"{stem}.profls_test.go"
    files: dict[Path, bytes] = {}
    for package in packages:
        if command.verb == "test" and not package.test_go_files and not package.x_test_go_files:
            continue
        if not toolchain.allows_overlay_in(Path(package.dir)):
            raise ProflsError(
                f"{package.import_path} is in Go's module cache, where profls cannot add its profiler; "
                "record it in a checkout of its source"
            )
        package_name = package.name if command.verb == "run" else f"{package.name}_test"
        hook = (HOOKS / "profile.go").read_bytes().replace(b"\npackage main", f"\npackage {package_name}".encode())
        files[Path(package.dir, hook_name)] = hook
        if command.verb == "run":
            files |= _main_that_saves_on_panic(package)
    named = command.packages
    if command.names_files and files:
        # Go wants all the files' folders spelled alike.
        named = [named[0].removesuffix(os.path.basename(named[0])) + hook_name, *named]
    flags = [_overlay_flag(files, folder), *_with_linker_flag(command.flags, toolchain)]
    if command.verb == "test":
        flags.insert(0, GoFlag(name="vet", value="off"))  # In some versions, vet cannot read an overlaid file.
    return replace(command, flags=flags, packages=named)


def _check_version(toolchain: Toolchain) -> None:
    found = re.search(r"go1\.(\d+)", toolchain.version)
    if found and int(found[1]) < _OLDEST_MINOR_VERSION:
        raise ProflsError(
            f"with {toolchain.version}, profls can record only the CPU time of `go test`; "
            f"anything else needs Go 1.{_OLDEST_MINOR_VERSION} or later"
        )


def _main_that_saves_on_panic(package: GoPackage) -> dict[Path, bytes]:
    """The file of `main`, with a deferred call on that function's first line, so that no line moves."""
    paths = [Path(package.dir, name) for name in (*package.go_files, *package.cgo_files)]
    texts = {path: path.read_bytes() for path in paths}
    holders = [path for path, text in texts.items() for _ in _START_OF_MAIN.finditer(text)]
    if len(holders) != 1:
        return {}  # One of them is in a string or a comment, which must stay as it is.
    return {holders[0]: _START_OF_MAIN.sub(rb"\g<0> defer proflsSaveOnPanic();", texts[holders[0]])}


def _with_linker_flag(flags: list[GoFlag], toolchain: Toolchain) -> list[GoFlag]:
    """Of several -ldflags, the last that applies to a package replaces the others. So each gets the addition."""
    defaults = [flag for flag in toolchain.default_flags if flag.name == "ldflags"]
    return [
        GoFlag(name="ldflags", value=f"{flag.value} {_ALLOWS_THE_HOOK}".strip()) if flag.name == "ldflags" else flag
        for flag in (GoFlag(name="ldflags", value=""), *defaults, *flags)
    ]


def _overlay_flag(files: dict[Path, bytes], folder: Path) -> GoFlag:
    replacements = {}
    for number, (path, content) in enumerate(files.items()):
        copy = folder / f"overlay-{number}"
        copy.write_bytes(content)
        replacements[str(path)] = str(copy)
    overlay = folder / "overlay.json"
    overlay.write_text(json.dumps({"Replace": replacements}))
    return GoFlag(name="overlay", value=str(overlay))
