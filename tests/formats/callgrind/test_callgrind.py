import random
from collections import Counter
from itertools import pairwise

import pytest

from profls.errors import ProflsError
from profls.formats import read_profile, sniff
from tests.support.figures import FIXTURES, callers, figures, read, total


def dump(body, header="events: Ir"):
    return f"{header}|{body}|".replace("|", "\n")


def test_compression_positions_and_inlining(tmp_path):
    body = (
        "ob=(1) app|fl=(1) a.h|fn=(1) main|0x10 3 5 1|fi=(2) a.c|+2 +7 0x10|jcnd=1/1 +9 +9|* *|"
        "jfn=(2) (anon)::f|cfn=(2)|calls=2 0x40 +30|* -1 9 2|+1 * 1|fn=(2)|0x40 39 9 2"
    )
    profile = read(tmp_path, dump(body, "positions: instr line|events: Ir Dr"))
    assert figures(profile) == {"main": (22, 31), "(anon)::f": (9, 9)}
    assert figures(profile, by="line") == {
        ("a.h", 3): (5, 5),
        ("a.c", 10): (16, 16),
        ("a.c", 9): (1, 10),
        ("a.c", 39): (9, 9),
    }
    assert figures(profile, "Dr")["main"] == (1, 3)
    assert figures(profile, "calls") == {"(anon)::f": (2, 2)}
    assert {(f.file, f.binary) for f in profile.functions} == {(None, "app")}
    assert not profile.warnings


def test_parts_add_up_by_event_and_an_open_call_is_no_self_cost(tmp_path):
    body = "fn=(1) f|1 2 30|totals: 2 30|part: 2|events: B A|fn=(1)|1 40 3|cfn=g|calls=0 1|1 0 7|fn=g|2 . 7"
    profile = read(tmp_path, dump(body, "events: A B"))
    assert figures(profile, "A") == {"f": (5, 12), "g": (7, 7)}
    assert total(profile, "B") == 70


def test_identity_without_a_binary(tmp_path):
    body = "fl=a.c|fn=f|1 1|cfn=g|calls=1 1|1 4|cfn=lost|calls=1 1|1 1|fl=b.c|fn=f|1 2|fn=g|1 4"
    profile = read(tmp_path, dump(body))
    assert figures(profile) == {"f": (1, 6), ("f", "b.c", None): (2, 2), "g": (4, 4)}
    assert callers(profile, "g") == {"f": 4}


def test_cachegrind_joins_inlined_code_but_not_static_namesakes(tmp_path):
    body = "fl=a.c|fn=f|1 1|fn=s|2 2|fl=a.h|fn=f|1 4|fl=b.c|fn=s|2 8|summary: 15"
    profile = read(tmp_path, dump(body, "cmd: app|events: Ir"))
    assert figures(profile) == {"f": (5, 5), "s": (2, 2), ("s", "b.c", None): (8, 8)}


def test_apostrophes_of_a_name_stay(tmp_path):
    profile = read(tmp_path, dump("fn=for<'a> f|1 1|fn=for<'a> f'2|1 2|fn=go'|1 4"))
    assert {name: own for name, (own, _) in figures(profile).items()} == {"for<'a> f": 3, "go'": 4}


@pytest.mark.parametrize(
    ("header", "unit", "expected"),
    [
        ("events: cpu(ms)", "nanoseconds", 3e6),
        ("events: space(kB)", "bytes", 3072),
        ("events: Time", "count", 3),
        ("creator: xdebug 2.9.8|events: Time", "nanoseconds", 3000),
    ],
)
def test_units(tmp_path, header, unit, expected):
    profile = read(tmp_path, dump("fn=f|1 3|summary: 9", header))
    assert (profile.metric().unit, total(profile)) == (unit, expected)


def test_converted_pstats_has_definitions_only(tmp_path):
    profile = read(tmp_path, dump("fl=a.py|fn=f|4 1|cfn=g|calls=1 9|4 2|fn=g|9 2", "events: ns"))
    assert [f.line for f in profile.functions] == [4, 9]
    assert figures(profile, by="line") == {}


def run(rng, names, stack=()):
    """A random invocation: its name, self cost, and calls as (line, invocation)."""
    name = rng.choice(names) if stack else "main"
    count = rng.randrange(not stack, 4) if len(stack) < 5 else 0
    return (
        name,
        rng.randint(1, 9),
        [(rng.randint(2, 3), run(rng, names, (*stack, name))) for _ in range(count)],
    )


def write(invocation, style, blocks, truth, stack=()):
    """Add the invocation's blocks and true totals. Returns its name as written, and its cost."""
    name, own, calls = invocation
    spelled = name + "'2" * (style == "valgrind" and name in dict(stack))
    cost, text = own, f"fl={name}.c|fn={spelled}|1 {own}"
    for line, callee in calls:
        called, spent = write(callee, style, blocks, truth, (*stack, (name, line)))
        text += f"|cfl={callee[0]}.c|cfn={called}|calls=1 1|{line} {spent}"
        cost += spent
    blocks.append(text)
    names = [*(caller for caller, _ in stack), name]
    lines = {(f"{caller}.c", line) for caller, line in stack}
    truth.update(dict.fromkeys({*names, *lines, *pairwise(names)}, own))
    return spelled, cost


@pytest.mark.parametrize("style", ["valgrind", "xdebug", "plain"])
@pytest.mark.parametrize("names", ["f", "fgh"])
def test_totals_under_recursion(tmp_path, style, names):
    for seed in range(25):
        blocks, truth = [], Counter()
        write(run(random.Random(seed), names), style, blocks, truth)
        profile = read(tmp_path, dump("|".join([*blocks, "summary: 0"]), f"creator: {style}|events: Ir"))
        functions = {name: found for name, (_, found) in figures(profile).items()}
        for name, found in functions.items():
            assert truth[name] <= found <= total(profile)
            assert found == truth[name] or (style == "plain" and names != "f" and profile.caveat)
            for caller, weight in callers(profile, name).items():
                assert truth[caller, name] <= weight <= min(functions[caller], found)
                assert weight == truth[caller, name] or style == "plain" or names != "f"
        for (file, line), (_, found) in figures(profile, by="line").items():
            assert truth[file, line] <= found <= functions[file[:-2]]


def test_a_long_cycle(tmp_path):
    size = 10_000
    body = "|".join(f"fn=f{i}|1 1|cfn=f{(i + 1) % size}|calls=1 1|1 {size - i}" for i in range(size))
    assert figures(read(tmp_path, dump(body)))["f0"] == (1, size)


def test_cut_short(tmp_path):
    whole = dump("fn=f|1 5|2 1234|totals: 1239", "creator: callgrind-3.19.0|events: Ir|summary: 1239")
    assert not read(tmp_path, whole.rstrip()).cut_short
    profile = read(tmp_path, whole[: whole.index("34")])
    assert (total(profile), profile.cut_short) == (5, True)
    assert read(tmp_path, dump("fn=f|1 5|cfn=g|calls=1 1")).cut_short


def test_skipped_lines(tmp_path):
    profile = read(tmp_path, dump("fn=f|1 5|what is this|2 x|3 1 1"))
    assert (total(profile), profile.warnings) == (5, ("skipped 3 lines that could not be read",))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (dump("fn=(7)|1 1"), "does not define"),
        (dump("fn=f|1 1", "version: 2|events: Ir"), "newer"),
        (dump("fn=f|1 1", "events: Ir Ir"), "twice"),
    ],
)
def test_refusals(tmp_path, text, cause):
    with pytest.raises(ProflsError, match=cause):
        read(tmp_path, text)


def test_yaml_is_no_profile(tmp_path):
    (tmp_path / "ci.yml").write_text("version: 1\ncmd: make\nevents: push\n")
    assert sniff(tmp_path / "ci.yml") is None


@pytest.mark.parametrize("name", ["callgrind.out", "callgrind.out.callers"])
def test_callgrind_recording(name):
    profile = read_profile(FIXTURES / "callgrind" / name)
    assert figures(profile) == {
        "(below main)": (7, 1404),
        "even": (56, 785),
        "odd": (45, 698),
        "work": (1296, 1296),
    }
    assert callers(profile, "even") == {"(below main)": 785, "odd": 551}
    assert figures(profile, by="line")["/srv/callgrind-parity/parity.c", 13] == (24, 705)
    assert figures(profile, "calls") == {"even": (4, 4), "odd": (3, 3), "work": (8, 8)}
    assert not (profile.warnings or profile.caveat)


def test_cachegrind_recording():
    path = FIXTURES / "callgrind/cachegrind.out"
    assert sniff(path) == "callgrind"
    assert figures(read_profile(path))["work"] == (1296, 1296)


def test_xdebug_recording():
    profile = read_profile(FIXTURES / "xdebug/cachegrind.out")
    assert {f.name: f.line for f in profile.functions} == {"php::usleep": 0, "even": 2, "odd": 7, "{main}": 1}
    assert figures(profile)["odd"] == (5770, 2154700)
    assert {line for _, line in figures(profile, by="line")} == {3, 4, 8, 11}
    assert not profile.warnings
