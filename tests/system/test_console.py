from tests.support.capturing import profls
from tests.support.programs import write


def test_piped_output_is_utf8_whatever_the_code_page(tmp_path):
    write(tmp_path, {"p.folded": "main;计算 7\n"})
    assert "计算" in profls(tmp_path, "top", "p.folded", PYTHONIOENCODING="cp1252").stdout
    assert "没有" in profls(tmp_path, "top", "没有", PYTHONIOENCODING="cp1252").stderr
