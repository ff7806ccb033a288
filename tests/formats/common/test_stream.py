import codecs
import gzip
import random

import pytest

from profls.errors import ProflsError
from profls.formats.common import stream
from profls.formats.common.stream import ProfileStream
from tests.support.zstd import zstd

TEXT = random.Random(0).randbytes(200_000).hex().encode()
each_compression = pytest.mark.parametrize("compress", [gzip.compress, zstd.compress], ids=["gzip", "zstd"])


def stream_of(tmp_path, content):
    (tmp_path / "profile").write_bytes(content)
    return ProfileStream(tmp_path / "profile")


@each_compression
@pytest.mark.parametrize("padding", [0, 3, 200_000])
def test_all_members_are_read_and_zeros_may_follow_each(tmp_path, compress, padding):
    source = stream_of(tmp_path, compress(TEXT) + bytes(padding) + compress(b"end") + bytes(padding))
    assert source.read() == TEXT + b"end"
    assert not source.cut_short


@each_compression
@pytest.mark.parametrize("block_size", [1000, 1 << 20])
def test_a_cut_file_gives_the_part_that_is_whole(tmp_path, monkeypatch, compress, block_size):
    monkeypatch.setattr(stream, "_BLOCK_SIZE", block_size)
    source = stream_of(tmp_path, compress(TEXT)[:-100])
    content = source.read()
    assert source.cut_short
    assert TEXT.startswith(content)
    assert len(content) >= 3 * 128 * 1024  # zstd compresses 128 KiB at a time


@each_compression
def test_other_data_after_a_member_is_damage(tmp_path, compress):
    with pytest.raises(ProflsError, match="compressed data is damaged"):
        stream_of(tmp_path, compress(TEXT) + b"this is not a member").read()


@each_compression
def test_a_file_that_expands_beyond_the_limit_is_refused_long_before_the_limit(tmp_path, monkeypatch, compress):
    monkeypatch.setenv("PROFLS_MAX_BYTES", str(30 << 20))
    sizes = []
    with pytest.raises(ProflsError, match="PROFLS_MAX_BYTES"):
        sizes.extend(map(len, stream_of(tmp_path, compress(b"a" * (1 << 20)) * 32).blocks()))
    assert 0 < sum(sizes) < 15 << 20


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")],
)
def test_marked_text_becomes_utf_8_wherever_a_block_ends(tmp_path, monkeypatch, mark, encoding):
    monkeypatch.setattr(stream, "_BLOCK_SIZE", 5)
    text = "é;𝛑 1\n" * 9
    assert stream_of(tmp_path, mark + text.encode(encoding)).read() == text.encode()


@pytest.mark.parametrize("block_size", [1, 2, 3, 100])
def test_every_kind_of_line_ending(tmp_path, monkeypatch, block_size):
    monkeypatch.setattr(stream, "_BLOCK_SIZE", block_size)
    source = stream_of(tmp_path, b"a\r\nbb\rc\n\r\nd")
    assert list(source.lines()) == ["a", "bb", "c", "", "d"]
    assert source.ends_mid_line
