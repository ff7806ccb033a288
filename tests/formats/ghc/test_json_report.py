import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from profls.model import Function
from tests.support.figures import FIXTURES, callers, figures, read, total

RECORDED = FIXTURES / "ghc" / "json.prof"
CENTRES = r"""
{"id": 9, "label": "f.\\", "module": "A.B", "src_loc": "C:\\src\\B.hs:3:5-9", "is_caf": false},
{"id": 4, "label": "f.\\", "module": "A.B", "src_loc": "C:\\src\\B.hs:(7,2)-(8,1)", "is_caf": false},
{"id": 5, "label": "unused", "module": "A.B", "src_loc": "<no location info>", "is_caf": false}"""


def node(id, ticks=1, children=""):
    return f'{{"id": {id}, "entries": 2, "alloc": 8, "ticks": {ticks}, "children": [{children}]}}'


def report(tree, arguments='"demo"', centres=CENTRES):
    return (
        f'{{\n"program": "demo",\n"arguments": [{arguments}],\n"rts_arguments": ["-pj"],\n"end_time": "",\n'
        f'"total_ticks": 4,\n"tick_interval": 500,\n"cost_centres": [{centres}],\n"profile": {tree}}}\n'
    )


def test_recording():
    profile = read_profile(RECORDED)
    assert sniff(RECORDED) == profile.format == "ghc-json"
    assert (total(profile), total(profile, "bytes")) == (214, 8_883_280)  # as in its header
    assert figures(profile, "calls")["Main.steps"][0] == 10_853_840
    assert list(callers(profile, "Main.steps")) == ["Main.longest"]


def test_cost_centres_are_found_by_id_and_differ_by_span(tmp_path):
    profile = read(tmp_path, report(node(9, 1, node(4, 3))))
    assert profile.functions == (
        Function("A.B.f.\\", "C:\\src\\B.hs", 3, 5, module="A.B"),
        Function("A.B.f.\\", "C:\\src\\B.hs", 7, 2, module="A.B"),
    )
    assert list(figures(profile).values()) == [(1, 4), (3, 3)]
    assert figures(profile, by="line") == {}
    assert (profile.interval, profile.sampled) == (500_000, {"samples"})


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_unescaped_arguments_and_other_encodings(tmp_path, newline):
    text = report(node(9), arguments='"say "hi\n[\\x"').replace("unused", "größe").replace("\n", newline)
    assert total(read(tmp_path, text.encode("latin-1"))) == 1


def test_deep_stack(tmp_path):
    tree = node(9).removesuffix("]}") * 10_000 + "]}" * 10_000
    assert total(read(tmp_path, report(tree))) == 10_000


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (report(node(0)), "does not define"),
        (report(node(9), centres=f"{CENTRES},{CENTRES}"), "same id"),
        (report(node(9, -1)), "valid ghc-json"),
        (report(node(9, 1, node(4)))[:-8], "cut short"),
    ],
)
def test_refusals(tmp_path, content, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, content)
