"""Files that people take for readable profiles, and how to get one that is."""

import re

from profls.formats.common.head import Head

_GO_TEXT = rb"heap profile:|--- (contention|mutex|heapz)|\w+ profile: total \d|goroutine \d+ \["
# For each pattern of the start of a file, what to tell the user.
_EXPLANATIONS = {
    _GO_TEXT: (
        "this is the text that Go writes with debug=1 or debug=2 (or gperftools' heap profile); "
        "write it with debug=0, or convert it with `go tool pprof -proto`"
    ),
    rb"\x00{8}\x03\x00{15}|\x00{4}\x03\x00{7}": (
        "this is a gperftools CPU profile; convert it with `pprof -proto BINARY FILE`"
    ),
    rb"go 1\.\d+ trace": "this is a Go execution trace; get a profile with `go tool trace -pprof=sched FILE`",
    rb"mode: (set|count|atomic)\s": "this is a Go coverage profile; record with `go test -cpuprofile FILE`",
    rb'\s*\{\s*"snapshot"\s*:': (
        "this is a V8 heap snapshot, which has no allocation stacks; record with `node --heap-prof`"
    ),
    rb"v8-version,": "this is the log of `node --prof`; record with `node --cpu-prof`",
    rb'JOB "': "this is a GHC heap profile (.hp); record with `+RTS -pj`",
    rb"hdrb": "this is a GHC event log; record with `+RTS -pj`",
    rb"gmon\x01": "this is gprof's gmon.out; record with `perf record -g` or callgrind",
    rb"7JL": "this is Julia's own serialisation; save the text of `Profile.print` instead",
    rb"(?s).{0,2000}nsamples +sample% +tottime": (
        "this is the printed table of Python's sampler; write the data with `--binary -o FILE`"
    ),
    rb"(?s).{0,2000}Massif arguments:": "this is the report of ms_print; give the file massif.out.PID itself",
    rb"=+\s+Mode: (cpu|wall|object)": "this is stackprof's printed report; give the dump itself",
    rb"Nettrace": "this is a .NET trace; convert it with `dotnet-trace convert --format speedscope`",
    rb"\x04\x22\x4d\x18": "it is compressed with LZ4; unpack it with `lz4 -d`",
    rb"PK\x03\x04|BZh\d|\xfd7zXZ": "it is an archive other than gzip or zstd; unpack it first",
    rb"version https://git-lfs": "this is a Git LFS pointer; fetch the file with `git lfs pull`",
    rb"\s*(<\?xml|<!DOCTYPE|<!doctype|<svg|<html)": (
        "this is a rendered page or flame graph; have the profiler write its data (py-spy: `-f speedscope`)"
    ),
    rb"(?s).{0,2000}\d+ function calls (\(\d+ primitive calls\) )?in ": (
        "this is cProfile's printed report; write the data with `python -m cProfile -o FILE`"
    ),
}


def is_go_text(head: Head) -> bool:
    return re.match(_GO_TEXT, head.data) is not None


def explain(head: Head) -> str:
    """Why no reader takes this file."""
    if not head.data.strip():
        return "the file is empty"
    for signature, explanation in _EXPLANATIONS.items():
        if re.match(signature, head.data):
            return explanation
    if all(re.search(r"\s\d+$", line) for line in head.lines):
        return (
            "its lines end in numbers, but do not look like stacks of functions; "
            "if they are collapsed stacks, give it a name that ends in .folded"
        )
    return "not a profile in any format that profls reads, or too damaged to tell"
