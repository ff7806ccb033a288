import gzip
import json
import subprocess
import sys

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile
from profls.system import libraries
from tests.support.figures import FIXTURES, callers, figures, read, total
from tests.support.platforms import needs_memray

FOLDER = FIXTURES / "memray"
STATS = json.loads((FOLDER / "stats.json").read_text())


@needs_memray
def test_the_totals_are_those_of_memray_stats_and_recursion_counts_once():
    profile = read_profile(FOLDER / "plain.bin")
    assert total(profile) == STATS["total_bytes_allocated"]
    assert total(profile, "peak_bytes") == STATS["metadata"]["peak_memory"]
    assert figures(profile, by="line")["app.py", 9] == (5_000_010, 5_000_010)
    assert figures(profile, "peak_bytes")["churn"] == (500_001, 500_001)
    retained = figures(profile, "retained_bytes")
    assert (retained["nest"], "churn" in retained) == ((200_001, 200_001), False)
    assert "_run_tracker" not in callers(profile, "run_path")


@needs_memray
def test_an_aggregated_capture_has_no_bytes(tmp_path):
    profile = read(tmp_path, gzip.compress((FOLDER / "aggregated.bin").read_bytes()))
    assert [metric.name for metric in profile.metrics] == ["peak_bytes", "retained_bytes"]
    assert figures(profile)["churn"] == (500_001, 500_001)


@needs_memray
def test_a_cut_capture_is_not_taken_for_a_whole_one(tmp_path):
    data = (FOLDER / "plain.bin").read_bytes()
    with pytest.raises(ProflsError, match="cut short"):
        read(tmp_path, data[: len(data) // 2])


@needs_memray
def test_a_killed_run_has_a_warning(tmp_path):
    program = "import os; kept = bytearray(500_000); os.kill(os.getpid(), 9)"
    subprocess.run([sys.executable, "-m", "memray", "run", "-q", "-o", tmp_path / "p.bin", "-c", program], check=False)
    profile = read_profile(tmp_path / "p.bin")
    assert profile.cut_short and total(profile, "retained_bytes") > 500_000
    assert not read_profile(FOLDER / "plain.bin").cut_short


@needs_memray
@pytest.mark.parametrize("options", [[], ["--aggregate"]])
def test_a_whole_capture_that_is_not_compressed_has_no_warning(tmp_path, options):
    command = [sys.executable, "-m", "memray", "run", "-q", "--no-compress", *options, "-o", tmp_path / "p.bin"]
    subprocess.run([*command, "-c", "kept = bytearray(500_000)"], check=True)
    assert not read_profile(tmp_path / "p.bin").cut_short


@needs_memray
def test_without_memray_the_message_has_the_command(monkeypatch):
    monkeypatch.setattr(libraries, "is_installed_now", lambda module: False)
    with pytest.raises(ProflsError, match=r"only memray can read; install that with `.*install.* memray`$"):
        read_profile(FOLDER / "plain.bin")


def test_where_memray_does_not_exist_the_message_says_so(monkeypatch):
    monkeypatch.setattr(libraries, "HAS_MEMRAY", False)
    with pytest.raises(ProflsError, match="does not run on this system"):
        read_profile(FOLDER / "plain.bin")
