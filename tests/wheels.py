"""Checks that profls installs from wheels alone on each supported platform and Python: `python -m tests.wheels`.

It only resolves the requirements, with uv, so it runs on any one machine. It needs a package index and `make vsix`.
"""

import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from uv import find_uv_bin

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"
LOCKS = PYPROJECT.parent / "editors/vscode/dist/server"
VERSION_CLASSIFIER = "Programming Language :: Python :: 3."
PLATFORMS = (
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-unknown-linux-musl",
    "aarch64-unknown-linux-musl",
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
    "aarch64-pc-windows-msvc",
)
RESOLUTIONS_AT_ONCE = 4
UV = find_uv_bin()


class Target(NamedTuple):
    platform: str
    python: str
    extra: str | None = None


def targets() -> list[Target]:
    classifiers = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["project"]["classifiers"]
    pythons = [each.rpartition(" ")[2] for each in classifiers if each.startswith(VERSION_CLASSIFIER)]
    plain = [Target(platform, python) for platform in PLATFORMS for python in pythons]
    return plain + [target._replace(extra="glibc") for target in plain if "manylinux" in target.platform]


def complaint_about(target: Target, requirements: Path) -> str:
    command = [UV, "pip", "compile", "--quiet", "--only-binary", ":all:", str(requirements)]
    command += ["--python-platform", target.platform, "--python-version", target.python]
    if requirements != PYPROJECT:
        command.append("--no-deps")  # a lock lists them all
    elif target.extra:
        command += ["--extra", target.extra]
    # All targets need the same pages of the index, and asking for them again takes twenty times as long.
    done = subprocess.run([*command, "--offline"], capture_output=True, text=True)
    if done.returncode:
        done = subprocess.run(command, capture_output=True, text=True)
    return f"{target}, from {requirements.name}:\n{done.stderr}" if done.returncode else ""


def complaints_about(target: Target) -> str:
    """The extension installs exactly the versions of its lock, so these need wheels too."""
    lock = LOCKS / ("requirements-glibc.txt" if target.extra else "requirements.txt")
    requirements = [PYPROJECT, lock]
    if "musl" not in target.platform:
        requirements.append(LOCKS / "requirements-py-spy.txt")
    if target.platform != "aarch64-unknown-linux-musl":
        requirements.append(LOCKS / "requirements-memray.txt")
    return "".join(complaint_about(target, each) for each in requirements)


def main() -> int:
    with ThreadPoolExecutor(RESOLUTIONS_AT_ONCE) as pool:
        complaints = list(pool.map(complaints_about, targets()))
    print(*filter(None, complaints), sep="\n")
    print(f"{complaints.count('')} of {len(complaints)} targets install from wheels alone")
    return 1 if any(complaints) else 0


if __name__ == "__main__":
    sys.exit(main())
