from profls.system import files
from tests.support.commands import ask
from tests.support.platforms import not_under_wine
from tests.support.programs import APP, folded, write


def test_a_file_that_is_being_read_can_be_renamed(tmp_path):
    write(tmp_path, {"данные.1": "content"})
    with files.open_shared(tmp_path / "данные.1") as file:
        (tmp_path / "данные.1").replace(tmp_path / "state")
        assert file.read() == b"content"


@not_under_wine("Wine has no junctions")
def test_a_linked_folder_that_leads_back_into_the_workspace_is_not_searched_again(tmp_path):
    """On Windows the link is a junction."""
    write(tmp_path, {"app.py": APP, "out/p.folded": folded()})
    files.link_folder(tmp_path / "out/loop", tmp_path)
    assert (tmp_path / "out/loop/app.py").exists()
    assert len(ask("doctor", "--root", tmp_path)["profiles"]) == 1
