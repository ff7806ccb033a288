"""The folders that are not searched, and the files that are never taken for profiles."""

from collections.abc import Container

from profls.facts import stored
from profls.languages import SOURCE_SUFFIXES
from profls.placement.files.paths import DEPENDENCY_FOLDERS

_VERSION_CONTROL = {".git", ".hg", ".svn", ".jj"}
_ENVIRONMENTS = {".venv", ".tox", ".nox", ".gradle", ".m2", ".cargo", ".stack-work"}
_TOOL_CACHES = {"__pycache__", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache", ".hypothesis", ".fingerprint"}

SKIPPED_FOLDERS = frozenset(DEPENDENCY_FOLDERS | _VERSION_CONTROL | _ENVIRONMENTS | _TOOL_CACHES)
"""Folders with these names are searched neither for profiles nor for source."""

ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
"""A folder that holds one of these is a Python or Conda environment, and is skipped whatever its name."""

SKIPPED_BESIDE = {"incremental": ".fingerprint"}
"""Folders with ordinary names, each skipped only beside the entry that shows it to be a tool's: here, Cargo's."""

_DOCUMENTS = {".md", ".rst", ".html", ".css", ".scss", ".pdf", ".csv", ".po", ".ipynb"}
_MEDIA = {".svg", ".png", ".jpg", ".jpeg", ".gif", ".ico", ".webp", ".mp4", ".ttf", ".woff2"}
_CONFIGURATION = {".toml", ".yaml", ".yml", ".xml", ".ini", ".cfg", ".lock", ".mod", ".sum"}
_COMPILED = {".o", ".a", ".so", ".dll", ".exe", ".class", ".pyc", ".rlib", ".rmeta", ".hi", ".wasm", ".map"}
_ARCHIVES = {".zip", ".jar", ".whl", ".vsix"}
_UNFINISHED = {".swp", ".tmp", ".part", ".partial", ".crdownload"}

NEVER_PROFILES = frozenset(
    {stored.SUFFIX} | SOURCE_SUFFIXES | _DOCUMENTS | _MEDIA | _CONFIGURATION | _COMPILED | _ARCHIVES | _UNFINISHED
)
"""Files with these suffixes are not opened to see whether they are profiles."""


def is_skipped_folder(name: str, neighbours: Container[str]) -> bool:
    """`neighbours` are the names of the entries beside the folder."""
    return name in SKIPPED_FOLDERS or (name in SKIPPED_BESIDE and SKIPPED_BESIDE[name] in neighbours)


def may_be_profile(name: str) -> bool:
    """For a name or a path. It is called for every file, and `os.path.splitext` takes five times as long."""
    return name[name.rfind(".") :].lower() not in NEVER_PROFILES
