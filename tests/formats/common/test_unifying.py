from tests.support.figures import figures, read


def test_a_function_is_one_row_whichever_compiler_made_its_code(tmp_path):
    tiers = ["JS:~", "JS:^", "JS:*'", "JS:*", "LazyCompile:*"]
    stacks = [f"main;{tier}render /srv/page.js:7:16 10\n" for tier in tiers]
    other = "main;JS:*render /srv/menu.js:7:16 3\n"
    found = figures(read(tmp_path, "".join([*stacks, other])))
    assert (found["JS:render /srv/page.js:7:16"], found["JS:*render /srv/menu.js:7:16"]) == ((50, 50), (3, 3))


def sample(binary):
    return f"app 7 1.0: 1 cycles:\n\t10 mix+0x1 ({binary})\n\t20 main+0x1 (/bin/app)\n\n"


def test_a_function_is_one_row_whether_or_not_it_was_inlined(tmp_path):
    profile = read(tmp_path, sample("inlined") + sample("/bin/app"))
    assert figures(profile, "samples") == {"mix": (2, 2), "main": (0, 2)}


def test_an_inlined_function_is_given_to_neither_of_two_binaries(tmp_path):
    profile = read(tmp_path, sample("inlined") + sample("/bin/app") + sample("/lib/other.so"))
    assert {each.binary for each in profile.functions if each.name == "mix"} == {None, "/bin/app", "/lib/other.so"}
