import gzip
import re
import subprocess
import sys
from contextlib import suppress

import pytest

from profls.formats import registry, sniff
from profls.formats.common.compression import ZSTD_MAGIC
from tests.support.figures import FIXTURES

LOOKED_AT = 16 << 10
FORMAT_OF = {path: sniff(path) for path in sorted(FIXTURES.rglob("*")) if path.is_file()}
PROFILES = [path for path, format in FORMAT_OF.items() if format]
ALL_SIGNATURES = [signature for signatures in registry.signatures().values() for signature in signatures]


def matches(signature, content):
    """What an editor does with a signature."""
    if content.startswith(ZSTD_MAGIC):  # it cannot look inside, so any such file counts
        return True
    with suppress(gzip.BadGzipFile):
        content = gzip.decompress(content)
    head = content[:LOOKED_AT]
    if signature.content == "bytes":
        return bool(re.search(signature.pattern, head.decode("latin-1")))
    text = head.decode(errors="replace")
    kind = "json" if re.match(r'\s*(\{\s*"|\[\s*\{)', text) else "text"
    return "\0" not in text and kind == signature.content and bool(re.search(signature.pattern, text))


@pytest.mark.parametrize("path", PROFILES, ids=lambda path: path.relative_to(FIXTURES).as_posix())
def test_a_fixture_matches_a_signature_of_its_format(path):
    assert any(matches(signature, path.read_bytes()) for signature in registry.signatures()[FORMAT_OF[path]])


@pytest.mark.parametrize("content", [b"Plain words.\n", b"\n\n\nText.\n", b'{"name": "app"}', b"\x7fELF\2\1\1\0\0"])
def test_other_files_match_no_signature(content):
    assert not any(matches(signature, content) for signature in ALL_SIGNATURES)


def test_signatures_use_no_syntax_that_javascript_lacks():
    inline_flag_or_python_group = r"\(\?[^:=!]"
    possessive = r"[*+?}]\+"
    python_anchor = r"\\[AZ]"
    for signature in ALL_SIGNATURES:
        assert not re.search(f"{inline_flag_or_python_group}|{possessive}|{python_anchor}", signature.pattern)


def test_the_usual_suffixes():
    expected = ".cpuprofile .heapprofile .pprof .prof .pstats .lprof .folded .collapsed .jfr .speedscope.json"
    assert sorted(registry.usual_suffixes()) == sorted(expected.split())


def test_each_format_has_a_reader_and_a_name_of_its_own():
    assert all(callable(registry.reader_of(format)) for format in registry.FORMATS)
    assert len(registry.signatures()) == len(registry.FORMATS)


def test_detection_imports_no_reader():
    code = "import pathlib, sys, profls.formats; profls.formats.sniff(pathlib.Path(sys.argv[1])); print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code, __file__], text=True).split()
    readers = {format.reader for format in registry.FORMATS}
    assert not {*readers, "profls.formats.common.builder", "google.protobuf"} & set(imported)
