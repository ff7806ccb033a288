"""Scalene's JSON: figures by line, and the stacks that led there."""

from profls.formats.common.stream import Head, ProfileStream
from profls.model import Profile

NAME = "scalene"

# Which keys come first depends on the version, and megabytes may lie between them.
_KEYS = (
    ("alloc_samples", "combined_stacks"),
    ("alloc_samples", "elapsed_time_sec"),
    ("elapsed_time_sec", "n_cpu_percent_python"),
)


def detect(head: Head) -> bool:
    return any(head.has_keys(*keys) for keys in _KEYS)


def read(source: ProfileStream) -> Profile:
    from profls.formats.scalene_lines import build

    return build(NAME, source.read())
