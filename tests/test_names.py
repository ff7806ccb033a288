"""A type's name says which type it is, so that a search for it finds one thing."""

import ast
from collections import defaultdict
from pathlib import Path

import profls

PACKAGE = Path(profls.__file__).parent


def test_no_two_types_share_a_name():
    files_by_name = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        for node in ast.parse(path.read_bytes()).body:
            if isinstance(node, ast.ClassDef):
                files_by_name[node.name.lstrip("_")].append(path.relative_to(PACKAGE).as_posix())
    assert "Profile" in files_by_name
    assert {name: files for name, files in files_by_name.items() if len(files) > 1} == {}
