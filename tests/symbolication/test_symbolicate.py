import os
import struct
import time
from pathlib import Path

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile
from profls.formats.common.builder import StackBuilder
from profls.model import SAMPLES, Traits
from profls.symbolication.symbolicate import symbolise
from profls.system import cache, programs
from tests.support.figures import FIXTURES, callers, figures, read
from tests.support.platforms import not_on_windows

BUILD = "2e270b2789d2163848403a2731e09da0cd6c312d"
SYMBOLS = {"count": (0x1130, 0x28), "main": (0x1158, 0x20)}


def elf(path, build=BUILD, base=0, shift=0, table=".symtab"):
    """Its code is at offset 0x1000, and at that address plus `base` and `shift`."""
    names = "\0".join(["", *SYMBOLS, table, ""]).encode()
    note = struct.pack("<3I4s", 4, len(build) // 2, 3, b"GNU") + bytes.fromhex(build)
    symbols = b"".join(
        struct.pack("<IBxH2Q", names.index(name.encode()), 2, 1, base + shift + start, size)
        for name, (start, size) in SYMBOLS.items()
    )
    header = b"\x7fELF\2\1\1" + struct.pack("<9x2HI3QI6H", 3, 62, 1, 0, 64, 232, 0, 64, 56, 3, 64, 3, 1)
    segments = [(1, 4, 0, base, 0x1000), (1, 5, 0x1000, base + shift + 0x1000, 0x1000), (4, 4, 424, 0, len(note))]
    sections = [
        (0, 0, 0, 0, 0),
        (0, 3, 424 + len(note), len(names), 0),
        (names.index(table.encode()), 2, 424 + len(note) + len(names), len(symbols), 1),
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(
        header
        + b"".join(struct.pack("<2I2Q8xQ8xQ", *segment, 4) for segment in segments)
        + b"".join(struct.pack("<2I16x2QI12xQ", *section, 24) for section in sections)
        + note
        + names
        + symbols
    )
    return path


def mach_o(path, uuid, local_symbols):
    base = 1 << 32
    commands = [
        struct.pack("<2I16s4Q16x32x2Q32x", 0x19, 152, b"__TEXT", base, 0x2000, 0, 0x2000, base + 0x1130, 0x48),
        struct.pack("<2I16s", 0x1B, 24, bytes.fromhex(uuid)),
        struct.pack("<2I4xI64x", 0xB, 80, local_symbols),
        struct.pack("<6I", 0x2, 24, 312, 1, 328, 8),
    ]
    header = b"\xcf\xfa\xed\xfe" + struct.pack("<12x2I8x", 4, 280)
    path.write_bytes(header + b"".join(commands) + struct.pack("<I2B2xQ", 1, 0xE, 1, base + 0x1130) + b"\0_count\0")


@pytest.fixture
def lines(monkeypatch):
    """What the symboliser prints for each address."""
    known = {}

    def run(command, timeout, stdin):
        unknown = "nearest\n??:?"
        return "".join(f"{at}\n{known.get(int(at, 16), unknown)}\n" for at in stdin.decode().split()).encode()

    monkeypatch.setattr(programs, "find", lambda name: name)
    monkeypatch.setattr(programs, "run", run)
    return known


def profile_of(stacks, binary="/elsewhere/count/count", build=BUILD, from_image_base=False):
    builder = StackBuilder("pprof")
    builder.traits = Traits(addresses_from_image_base=from_image_base)

    def frame(at):
        if at == "kernel":
            return builder.frame(builder.function("fault"), type="kernel")
        return builder.frame(builder.function(hex(at), binary=str(binary), address=at, build_id=build))

    ids = builder.stacks([frame(at) for stack in stacks for at in stack], list(map(len, stacks)))
    builder.samples(ids, {SAMPLES: 1})
    return builder.finish(SAMPLES)


def resolve(profile, root, age=-60):
    path = root / "profiles" / "profile"
    path.parent.mkdir(exist_ok=True)
    path.touch()
    os.utime(path, (time.time() - age,) * 2)
    return symbolise(profile, path, [root])


def test_a_profile_without_addresses_is_returned_as_it_is():
    path = FIXTURES / "demo" / "wordstats.speedscope.json"
    profile = read_profile(path)
    assert symbolise(profile, path, []) is profile


def test_samply_recording_gets_lines_and_inlined_frames(tmp_path, lines):
    elf(tmp_path / "count", base=0x400000)
    lines[0x401167] = "main\nC:/src/count.c:9 (discriminator 1)"
    lines[0x401145] = "_Z4stepv\nC:/src/step.h:2\ncount\nC:/src/count.c:5"
    recording = (FIXTURES / "samply" / "count.json").read_bytes().replace(b"/srv/", b"/elsewhere/")
    profile = resolve(read(tmp_path, recording), tmp_path)
    by_name = figures(profile, "samples")
    assert (by_name["main"], by_name["count"], by_name["step()"]) == ((0, 21), (13, 21), (8, 8))
    assert figures(profile, "samples", by="line") == {
        ("C:/src/count.c", 9): (0, 21),
        ("C:/src/count.c", 5): (0, 8),
        ("C:/src/step.h", 2): (8, 8),
    }
    assert callers(profile, "step()", "samples") == {"count": 8}
    assert profile.warnings == ()


def test_only_a_caller_is_looked_up_before_its_address(tmp_path, lines):
    elf(tmp_path / "count", shift=0x1000)
    lines.update({0x215F: "main\na.c:9", 0x2160: "main\na.c:10", 0x2130: "count\na.c:3"})
    profile = resolve(profile_of([[0x1160, 0x1130], [0x1160], [0x1160, "kernel"]]), tmp_path)
    assert figures(profile, by="line") == {("a.c", 9): (0, 1), ("a.c", 3): (1, 1), ("a.c", 10): (1, 2)}


@pytest.mark.parametrize("place", ["count/count", "count", "profiles/count", "build/count", "target/release/count"])
def test_the_matching_build_is_found_among_others(tmp_path, lines, place):
    elf(tmp_path / "elsewhere/count/count", build="ab" * 20, shift=0x28)
    elf(tmp_path / place)
    assert list(figures(resolve(profile_of([[0x1140]]), tmp_path))) == ["count"]


@pytest.mark.parametrize(
    ("make", "name", "reason"),
    [
        (lambda path: None, "0x1140", "it was not found"),
        (lambda path: elf(path, build="ab" * 20), "0x1140", "differs from the recorded one"),
        (lambda path: path.write_text("#!/bin/sh"), "0x1140", "is neither ELF nor 64-bit Mach-O"),
        (lambda path: path.write_bytes(elf(path).read_bytes()[:100]), "0x1140", "could not be read"),
        (lambda path: elf(path, table=".dynsym"), "count", "it is stripped"),
        (elf, "count", "it has no debug information"),
    ],
)
def test_what_is_unresolved_is_explained(tmp_path, lines, make, name, reason):
    make(tmp_path / "count")
    profile = resolve(profile_of([[0x1140], [0x1190]]), tmp_path)
    assert set(figures(profile)) == {name, "0x1190"}
    [warning] = profile.warnings
    assert warning.startswith("no source lines for /elsewhere/count/count: ") and warning.endswith(reason)


def fail(*arguments):
    raise ProflsError("llvm-symbolizer took more than 60 s")


@pytest.mark.parametrize(
    ("name", "mock", "reason"),
    [("find", lambda name: None, "is installed"), ("run", fail, "60 s"), ("run", lambda *_: b"?", "each address")],
)
def test_without_a_working_symboliser_there_are_still_names(tmp_path, lines, monkeypatch, name, mock, reason):
    monkeypatch.setattr(programs, name, mock)
    elf(tmp_path / "count")
    profile = resolve(profile_of([[0x1140]]), tmp_path)
    assert list(figures(profile)) == ["count"]
    assert profile.warnings[0].endswith(reason)


def test_a_system_library_gets_names_alone_and_no_warning(tmp_path, lines):
    lines[0x1140] = "count\na.c:3"
    library = elf(tmp_path / "libc.so.6")
    profile = resolve(profile_of([[0x1140]], library), tmp_path)
    assert (list(figures(profile)), figures(profile, by="line"), profile.warnings) == (["count"], {}, ())
    for build in (None, "ab" * 20):
        profile = profile_of([[0x1140]], library, build)
        assert resolve(profile, tmp_path) is profile


@not_on_windows("Windows keeps no time of a file's last change of status")
def test_without_a_build_id_only_the_unchanged_recorded_file_is_used(tmp_path, lines):
    binary = elf(tmp_path / "count")
    here, elsewhere = (profile_of([[0x1140]], path, None) for path in (binary, "/elsewhere/count/count"))
    assert list(figures(resolve(here, tmp_path))) == ["count"]
    assert list(figures(resolve(elsewhere, tmp_path))) == ["0x1140"]
    os.utime(binary, (0, 0))
    assert "may have changed" in resolve(here, tmp_path, age=60).warnings[0]
    assert "may have changed" in symbolise(here, cache.blob_path(cache.put_blob(b"copy")), []).warnings[0]


def test_lines_outlive_a_rebuild(tmp_path, lines):
    lines[0x1140] = "count\na.c:3"
    for build in (BUILD, "ab" * 20):
        elf(tmp_path / "count", build)
        assert figures(resolve(profile_of([[0x1140]]), tmp_path), by="line") == {("a.c", 3): (1, 1)}


@pytest.mark.parametrize("binary", ["//host/share/count", r"\\host\share\count", r"\\?\UNC\host\share\count"])
def test_a_network_path_is_not_looked_at(tmp_path, monkeypatch, binary):
    seen = []
    monkeypatch.setattr(os.path, "isfile", seen.append)
    for build in (BUILD, None):
        resolve(profile_of([[0x1140]], binary, build), tmp_path)
    assert seen and all(Path(path).is_relative_to(tmp_path) for path in seen)


@pytest.mark.parametrize(("local_symbols", "name"), [(5, "count"), (1, "0x1140")])
def test_mach_o(tmp_path, lines, local_symbols, name):
    mach_o(tmp_path / "count", "ab" * 16, local_symbols)
    lines[0x100001160] = "main\na.c:9"
    profile = profile_of([[0x1160, 0x1140], [0x1190]], build="AB" * 16, from_image_base=True)
    assert set(figures(resolve(profile, tmp_path))) == {"main", name, "0x1190"}


def test_perf_gives_an_offset_only_in_a_call_chain(tmp_path):
    header = "count 1 1.0: 1 cpu-clock: "
    chain = read(tmp_path, f"{header}\n\t1140 [unknown] (/srv/count)\n\n")
    alone = read(tmp_path, f"{header}{0x401140:17x} [unknown] (/srv/count)\n")
    assert [function.address for function in (*chain.functions, *alone.functions)] == [0x1140, None]
