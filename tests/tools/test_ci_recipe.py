"""Runs the last step of the job in docs/agents.md, as GitHub Actions would."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.programs import commit, git, write

DOCS = Path(__file__).parents[2] / "docs/agents.md"
BENCH = """import time
while time.process_time() < {seconds}: sum(range(200_000))
print("done")
"""


def test_a_slower_branch_fails_and_has_its_summary(tmp_path):
    [step] = re.findall(r"- run: >\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)
    root = tmp_path / "project"
    write(root, {"bench.py": BENCH.format(seconds=0.4)})
    commit(root)
    git(root, "update-ref", "refs/remotes/origin/trunk", "HEAD")
    write(root, {"bench.py": BENCH.format(seconds=0.9)})
    commit(root)

    summary = tmp_path / "summary.md"
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    variables = {"GITHUB_BASE_REF": "trunk", "GITHUB_STEP_SUMMARY": str(summary), "PATH": path}
    done = subprocess.run(
        ["bash", "-ec", " ".join(step.split())], cwd=root, env=os.environ | variables, capture_output=True, text=True
    )
    assert (done.returncode, "the limit of 10% is passed" in done.stderr) == (1, True), done.stderr
    text = summary.read_text(encoding="utf-8")
    assert text.startswith("**Slower.**") and "`bench.py:2`" in text
    assert "done" not in text and str(tmp_path) not in text
