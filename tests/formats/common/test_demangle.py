import pytest

from profls.formats.common.demangle import demangle


@pytest.mark.parametrize(
    ("symbol", "name"),
    [
        ("_ZN4farm5grindEl", "farm::grind(long)"),
        ("__ZN4farm5grindEv", "farm::grind()"),
        ("_ZN4farm5grindEv.cold", "farm::grind() [clone .cold]"),
        ("_Z5grindi@plt", "grind(int)@plt"),
        ("_Z5grindi@@FARM_1.0", "grind(int)@@FARM_1.0"),
        ("?grind@@YAXH@Z", "void grind(int)"),
        ("_ZN4farm5grind17h0123456789abcdefE", "farm::grind"),
        ("_RNvCs1234_4farm5grind", "farm::grind"),
        ("farm::grind::h0123456789abcdef", "farm::grind"),
        ("farm::grind::h0123456789abcdef.llvm.42", "farm::grind"),
        ("farm::m$ufc$hle", "farm::mühle"),
        ("_$LT$farm..Mill$u20$as$u20$farm..Turn$GT$::turn", "<farm::Mill as farm::Turn>::turn"),
    ],
)
def test_demangles(symbol, name):
    assert demangle(symbol) == name


@pytest.mark.parametrize(
    "name",
    [
        "",
        "main",
        "_Run",
        "_Zip",
        "a::f(int, ...)",
        "a::h12",
        "lambda$run$0",
        "a::$ud800$",
        "_Z1f" + "P" * 999,
    ],
)
def test_leaves_other_names(name):
    assert demangle(name) == name
