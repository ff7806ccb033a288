"""The doctor's advice is tried before it is given."""

import json
import tomllib
from pathlib import Path

import pytest

from tests.support.commands import ask, marks, run
from tests.support.markers import v8_profile
from tests.support.programs import APP, commit, folded, write

OTHER = "def export(rows):\n    count = 0\n    for row in rows:\n        count += 1\n"


def report(root):
    return ask("doctor", "--root", root)["text"]


def advice(root):
    _, table, entries = report(root).partition("[paths]")
    return table + entries


def test_no_mapping_to_a_namesake_with_other_functions(tmp_path):
    write(tmp_path, {"export/app.py": OTHER, "p.folded": folded(file="billing/app.py")})
    assert "export" in report(tmp_path)
    assert advice(tmp_path) == ""


def test_no_mapping_to_a_namesake_that_fits_only_by_chance(tmp_path):
    profile = "<module> (/ci/run.py:1);main (/ci/billing/job.py:2) 9\n"
    write(tmp_path, {"run.py": "import billing\n", "export/job.py": "def main():\n    save()\n", "p.folded": profile})
    assert "export" in report(tmp_path)
    assert advice(tmp_path) == ""


def test_a_gap_between_events_is_no_sample_without_a_stack(tmp_path):
    events = [{"type": kind, "frame": 0, "at": at} for kind, at in zip("OCOC", (0, 10, 50, 60), strict=True)]
    track = {"type": "evented", "name": "main", "unit": "milliseconds", "startValue": 0, "endValue": 60}
    content = {"shared": {"frames": [{"name": "work"}]}, "profiles": [track | {"events": events}]}
    write(tmp_path, {"p.json": json.dumps(content)})
    table = ask("top", tmp_path / "p.json")
    assert (table["total"], table["notes"]) == (20e6, [])


def test_the_advised_mapping_places_the_file_and_leaves_the_others(tmp_path):
    profile = folded(file="lib/app.py") + "export (lib/rows.py:4) 9\n"
    write(tmp_path, {"a/app.py": APP, "b/app.py": APP, "lib/rows.py": OTHER, "p.folded": profile})
    setting = advice(tmp_path)
    assert tomllib.loads(setting) == {"paths": {"lib/app.py": "a/app.py"}}
    write(tmp_path, {"profls.toml": setting})
    assert marks(tmp_path, "a/app.py")[4] == 80
    assert marks(tmp_path, "lib/rows.py")[4] == 9


def test_recording_again_is_advised_only_for_a_file_that_may_have_changed(tmp_path):
    root = tmp_path.resolve()
    write(root, {"app.py": "\n" * 5 + APP}, age=60)
    write(root, {"p.folded": folded(file=(root / "app.py").as_posix())})
    assert "record again" not in report(root)
    assert "have not changed" in report(root)
    write(root, {"p.folded": folded()})
    assert "record again" in report(root)


def test_lines_of_typescript_that_was_compiled_in_memory_are_in_no_table(tmp_path):
    source = "interface Row {}\nexport function find(rows: Row[]) {\n  let n = 0;\n  return n;\n}\n"
    profile = v8_profile("find file:///ci/lib.ts:1:14 3=5\n  load file:///ci/main.js:1:14 2=1")
    write(tmp_path, {"lib.ts": source, "p.cpuprofile": profile})
    table = ask("top", tmp_path / "p.cpuprofile", "--root", tmp_path, "--by=line", "--limit=1", "--metric=samples")
    assert [(row["name"], row["line"]) for row in table["rows"]] == [("load", 2)]
    assert "compiled in memory" in table["notes"][0]
    assert "compiled in memory" in run("top", tmp_path / "p.cpuprofile", "--root", tmp_path, "--by=line").out
    assert "compiled in memory" in run("annotate", tmp_path / "lib.ts", "--root", tmp_path).out
    functions = ask("top", tmp_path / "p.cpuprofile", "--root", tmp_path, "--metric=samples")["rows"]
    assert [(row["name"], row["line"]) for row in functions] == [("find", None), ("load", 1)]
    assert "compiled in memory" in report(tmp_path)
    assert "record again" not in report(tmp_path)


def test_weight_below_the_workspace_counts_as_reached_in_a_profile_of_pairs(tmp_path):
    profile = """events: Ir
fl=/opt/run.c
fn=start
1 10
cfl=app.c
cfn=work
calls=1 1
1 60
cfl=/opt/sort.c
cfn=sort
calls=1 1
1 30
fl=app.c
fn=work
2 10
cfl=/opt/sort.c
cfn=sort
calls=1 1
2 50
fl=/opt/sort.c
fn=sort
1 80
"""
    write(tmp_path, {"app.c": "void work() {\n  sort();\n}\n", "callgrind.out": f"# callgrind format\n{profile}"})
    assert ask("doctor", tmp_path / "callgrind.out", "--root", tmp_path)["reached"] == 0.6


def test_a_note_gives_the_weight_of_samples_without_a_stack(tmp_path):
    write(tmp_path, {"a.folded": "main;work 5\n 3\n", "b.folded": "main;work 5\n 4\n", "c.folded": "main;work 5\n"})
    table = ask("top", tmp_path / "a.folded", tmp_path / "b.folded")
    assert (table["total"], table["notes"]) == (10, ["The figures leave out 7 samples recorded without a stack."])
    assert "without a stack" not in run("top", tmp_path / "c.folded").out


def test_a_recording_that_barely_touches_the_workspace_displaces_none(tmp_path):
    write(tmp_path, {"app.py": APP, "old.folded": folded()}, age=60)
    tool = "pack (/usr/lib/python3.11/zipfile.py:9) {}\nparse (/ci/app.py:2) 1\n"
    write(tmp_path, {"new.folded": tool.format(100)})
    assert marks(tmp_path, "app.py")["parse", 1] == 100
    write(tmp_path, {"new.folded": tool.format(98)})
    assert marks(tmp_path, "app.py")["parse", 1] == 1


def reasons(root):
    profiles = ask("doctor", "--root", root)["profiles"]
    return {Path(each["path"]).name: each["why_not_shown"] for each in profiles}


def test_each_profile_that_is_not_shown_has_a_reason(tmp_path):
    write(tmp_path, {"app.py": APP, "tracked.folded": folded(5)}, age=500)
    commit(tmp_path)
    write(tmp_path, {"old.folded": folded(6)}, age=400)
    write(tmp_path, {"good.folded": folded()}, age=300)
    write(tmp_path, {"twin.folded": folded()}, age=350)
    write(tmp_path, {"barely.folded": "serve (/opt/x.py:1) 999\n" + "load (/ci/app.py:9) 1\n"}, age=200)
    write(tmp_path, {"foreign.folded": "serve (/opt/x.py:1);wait (/opt/x.py:5) 9\n"}, age=100)
    found = reasons(tmp_path)
    assert found.pop("good.folded") is None
    assert found.keys() == {"tracked.folded", "old.folded", "twin.folded", "barely.folded", "foreign.folded"}
    assert "git tracks it" in found["tracked.folded"]
    assert "a newer profile" in found["old.folded"]
    assert "a copy" in found["twin.folded"]
    assert "under 1%" in found["barely.folded"]
    assert "matches no source" in found["foreign.folded"]
    assert all(f"not shown: {reason}" in report(tmp_path) for reason in found.values())


def test_a_long_list_of_profiles_says_how_many_it_leaves_out(tmp_path):
    write(tmp_path, {"app.py": APP})
    for number in range(26):
        write(tmp_path, {f"{number}.folded": folded(number + 1)}, age=100 * number)
    assert "and 6 more profiles" in report(tmp_path)
    assert "has not been read" in reasons(tmp_path)["25.folded"]


def test_a_mapping_to_a_missing_folder_is_reported(tmp_path):
    settings = '[paths]\n"/ci" = "."\n"/build" = "gone"\n'
    write(tmp_path, {"app.py": APP, "p.folded": folded(), "profls.toml": settings})
    [problem] = ask("doctor", "--root", tmp_path)["settings_problems"]
    assert problem == 'the setting `paths` maps "/build" to gone, which does not exist'
    assert problem in report(tmp_path)


@pytest.mark.parametrize(("settings", "cause"), [("[paths\n", "line 1"), ("treshold = 2\n", "'treshold' is ignored")])
def test_settings_that_cannot_be_used_are_reported_even_without_a_profile(tmp_path, settings, cause):
    write(tmp_path, {"profls.toml": settings})
    [line] = [line for line in report(tmp_path).splitlines() if "profls.toml" in line]
    assert line.startswith("Problem: ")
    assert cause in line


def test_figures_follow_a_renamed_file_and_not_its_namesake(tmp_path):
    write(tmp_path, {"billing/app.py": APP, "export/app.py": OTHER + "\n\ndef parse(text):\n    pass\n"}, age=100)
    write(tmp_path, {"p.folded": folded(file="/ci/billing/app.py")}, age=50)
    assert marks(tmp_path, "billing/app.py")[4] == 80
    (tmp_path / "billing/app.py").rename(tmp_path / "billing/reading.py")
    assert marks(tmp_path, "billing/reading.py")[4] == 80
    assert marks(tmp_path, "export/app.py") == {}
    assert advice(tmp_path) == ""


def test_figures_follow_a_renamed_file_although_only_its_path_is_absolute(tmp_path):
    """cProfile records the script as it was named on the command line, and its modules by their whole paths."""
    profile = "<module> (run.py:1);load (/ci/billing/app.py:9);parse (/ci/billing/app.py:4) 80\n"
    write(tmp_path, {"p.folded": profile, "run.py": "load()\n", "export/app.py": OTHER}, age=100)
    write(tmp_path, {"billing/reading.py": APP})
    assert marks(tmp_path, "billing/reading.py")[4] == 80
