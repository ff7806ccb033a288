import os
import re
import subprocess

import pytest

from profls.formats.common.builder import StackBuilder
from profls.model import SAMPLES, Traits
from profls.symbolication.symbolicate import symbolise
from profls.system import programs
from tests.support.figures import callers, figures

# It prints a stack of its own: an address to return to, and the start of the function that it called.
PROGRAM = """\
#include <stdio.h>
__attribute__((noinline)) static void leaf(void) {
    printf("%p %p\\n", __builtin_return_address(0), (void *)leaf);
}
static inline __attribute__((always_inline)) void inlined(void) {
    leaf();
}
int main(void) {
    inlined();
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c; (c = getc(maps)) != EOF;) putchar(c);
}
"""
LAYOUTS = {
    "position-independent": ["-pie", "-fPIE"],
    "fixed": ["-no-pie"],
    "code apart from its offset, as lld has it": ["-pie", "-fPIE", "-Wl,--section-start=.text=0x23000"],
}


@pytest.fixture(params=["llvm-symbolizer", "addr2line"], autouse=True)
def symboliser(request, monkeypatch):
    found = programs.find(request.param)
    assert found, f"{request.param} is not on PATH"
    monkeypatch.setattr(programs, "find", {request.param: found}.get)


def build(folder, *flags):
    (folder / "a.c").write_text(PROGRAM)
    subprocess.run(["gcc", "-Wl,--build-id", *flags, "-o", "app", "a.c"], cwd=folder, check=True)


def record(folder, format):
    stack, *maps = subprocess.check_output([folder / "app"], text=True).splitlines()
    mappings = [
        [int(n, 16) for n in re.match(r"(\w+)-(\w+) \S+ (\w+)", m).groups()] for m in maps if m.endswith("/app")
    ]
    caller, leaf = (int(address, 16) for address in stack.split())
    if format == "firefox":
        addresses = [caller - 1 - mappings[0][0], leaf - mappings[0][0]]
    else:
        addresses = [
            at - start + offset for at in (caller, leaf) for start, end, offset in mappings if start <= at < end
        ]
    notes = subprocess.check_output(["readelf", "--notes", folder / "app"], text=True, env=os.environ | {"LC_ALL": "C"})
    build_id = re.search(r"Build ID: (\w+)", notes)[1]
    builder = StackBuilder(format)
    builder.traits = Traits(addresses_from_image_base=format == "firefox")
    functions = [builder.function("?", binary="/elsewhere/app", address=at, build_id=build_id) for at in addresses]
    builder.samples(builder.stacks(list(map(builder.frame, functions)), [2]), {SAMPLES: 1})
    return builder.finish(SAMPLES)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("format", ["firefox", "pprof"])
def test_lines_and_inlined_frames(tmp_path, format, layout):
    build(tmp_path, "-g", *LAYOUTS[layout])
    profile = symbolise(record(tmp_path, format), tmp_path / "profile", [])
    source = str(tmp_path / "a.c")
    assert figures(profile, by="line") == {(source, 9): (0, 1), (source, 6): (0, 1), (source, 2): (1, 1)}
    assert (callers(profile, "leaf"), callers(profile, "inlined")) == ({"inlined": 1}, {"main": 1})
    assert profile.warnings == ()


@pytest.mark.parametrize(
    ("flags", "names", "reason"),
    [([], {"main", "leaf"}, "it has no debug information"), (["-s", "-rdynamic"], {"main", "?"}, "it is stripped")],
)
def test_without_debug_information(tmp_path, flags, names, reason):
    build(tmp_path, *flags)
    profile = symbolise(record(tmp_path, "firefox"), tmp_path / "profile", [])
    assert set(figures(profile)) == names
    assert profile.warnings == (f"no source lines for /elsewhere/app: {reason}",)


def test_another_build_is_not_used(tmp_path):
    build(tmp_path, "-g")
    recorded = record(tmp_path, "firefox")
    build(tmp_path, "-g", "-O1")
    profile = symbolise(recorded, tmp_path / "profile", [])
    assert profile.functions == recorded.functions
    assert "differs from the recorded one" in profile.warnings[0]
