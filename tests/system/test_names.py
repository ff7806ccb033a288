"""macOS's two Unicode forms and its blindness to case, imitated on any system."""

import os
import unicodedata

import pytest

from profls.system import names
from tests.support.commands import marks
from tests.support.programs import APP, folded, write

COMPOSED = "données"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)
FORMS = [COMPOSED, DECOMPOSED]


@pytest.mark.parametrize("asked", FORMS, ids=["NFC", "NFD"])
@pytest.mark.parametrize("recorded", FORMS, ids=["NFC", "NFD"])
@pytest.mark.parametrize("stored", FORMS, ids=["NFC", "NFD"])
def test_a_file_has_its_figures_in_every_form_of_its_name(tmp_path, stored, recorded, asked):
    write(tmp_path, {f"{stored}/{stored}.py": APP, f"other/{stored}.py": APP}, age=60)
    write(tmp_path, {"p.folded": folded(file=f"/ci/{recorded}/{recorded}.py")})
    assert marks(tmp_path, f"{asked}/{asked}.py", "p.folded")[4] == 80
    assert marks(tmp_path, f"other/{asked}.py", "p.folded") == {}


def test_on_a_volume_that_ignores_case_a_path_gets_the_case_that_is_stored(tmp_path, monkeypatch):
    write(tmp_path, {f"Src/{DECOMPOSED}/App.py": ""})
    monkeypatch.setattr(names, "_ACCEPTS_OTHER_SPELLINGS", True)
    monkeypatch.setattr(os.path, "lexists", lambda _path: True)
    assert str(names.real_path(tmp_path / "src/DONNÉES/app.PY")) == str(
        tmp_path.resolve() / "Src" / DECOMPOSED / "App.py"
    )


def test_on_a_volume_that_heeds_case_another_case_is_another_file(tmp_path, monkeypatch):
    write(tmp_path, {"App.py": ""})
    if (tmp_path / "app.py").exists():
        pytest.skip("this volume ignores case")
    monkeypatch.setattr(names, "_ACCEPTS_OTHER_SPELLINGS", True)
    assert names.real_path(tmp_path / "app.py").name == "app.py"
