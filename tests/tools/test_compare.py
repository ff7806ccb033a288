"""`profls compare` under the samplers, which do not see code that takes no time."""

import sys

import pytest

from tests.support.capturing import profls
from tests.support.programs import commit, write

PYTHON = {"main.py": "import sums\nsums.total()\nfor _ in range(10**7): pass\n", "src/sums.py": "def total(): pass\n"}
NODE = {"main.js": "require('sums'); for (let i = 0; i < 1e8; i++);\n", "src/sums.js": "exports.total = 0;\n"}


@pytest.mark.parametrize(
    ("files", "command", "variable"),
    [(PYTHON, [sys.executable, "main.py"], "PYTHONPATH"), (NODE, ["node", "main.js"], "NODE_PATH")],
)
def test_todays_source_is_refused_even_if_no_sample_names_it(tmp_path, files, command, variable):
    root = tmp_path.resolve() / "project"
    write(root, files)
    commit(root)
    [library] = (root / "src").iterdir()
    library.write_text("\n" + library.read_text())

    done = profls(root, "compare", "--repeat", 1, "--", *command, **{variable: str(root / "src")})
    assert (done.returncode, f"it ran today's source ({library})" in done.stderr) == (2, True)
    done = profls(root, "compare", "--repeat", 1, "--", *command, **{variable: "src"})
    assert done.returncode == 0, done.stderr
