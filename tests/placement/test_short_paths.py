import pytest

from profls.placement.short_paths import ShortPaths

PATHS = ["/app/main.py", "/app/billing/util.py", "/app/export/util.py", "export/util.py", "/app/billing/__init__.py"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("/app/main.py", "main.py"),
        ("/app/billing/util.py", "billing/util.py"),
        ("/app/export/util.py", "app/export/util.py"),
        ("export/util.py", "export/util.py"),
        ("/app/billing/__init__.py", "billing/__init__.py"),
        ("C:\\other\\main.py", "other/main.py"),
    ],
)
def test_a_name_has_as_many_folders_as_tell_it_apart(path, expected):
    assert ShortPaths(PATHS).of(path) == expected
