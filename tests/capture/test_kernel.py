"""What a live kernel makes of the notebooks in its folder."""

from profls.capture.kernel import Kernel, KernelCell
from tests.support.notebooks import LOAD, SCORE, write_notebook


def test_one_common_cell_does_not_make_a_notebook_the_kernels(tmp_path):
    write_notebook(tmp_path / "a.ipynb", "%load_ext profls", LOAD, SCORE)
    kernel = Kernel(tmp_path, lambda: ["Untitled-1.ipynb"])
    running = KernelCell(f"%%profls\n{SCORE}", id=None)
    kernel.note(KernelCell("%load_ext profls", id=None))
    kernel.note(running)
    assert kernel.notebook(running) is None
    kernel.note(KernelCell(LOAD, id=None))
    assert kernel.notebook(running).name == "a.ipynb"


def test_a_cell_without_an_id_keeps_its_name_when_another_takes_its_number(tmp_path):
    notebook = tmp_path / "a.ipynb"

    def name_in_a_new_kernel(code):
        return Kernel(tmp_path, list).name_of(KernelCell(code, id=None), notebook)

    write_notebook(notebook, SCORE)
    name = name_in_a_new_kernel(SCORE)
    write_notebook(notebook, LOAD, SCORE)
    assert name_in_a_new_kernel(SCORE) == name
    assert name_in_a_new_kernel(LOAD) != name
