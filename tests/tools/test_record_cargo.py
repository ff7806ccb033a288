import os

import pytest

from profls.facts.stored import read_facts
from tests.support.capturing import at_terminal, interrupted, names, profiles, profls, rows
from tests.support.programs import write

FILES = {
    "Cargo.toml": """[package]
name = "shop"
version = "0.1.0"
edition = "2021"

[[bench]]
name = "speed"
harness = false
""",
    "src/lib.rs": """/// ```
/// assert!(shop::spin(1) > 0);
/// ```
#[inline(never)]
pub fn spin(millions: u64) -> u64 {
    let (mut sum, mut i) = (1, 0);
    while i < millions * 1_000_000 { sum = (sum * 31 + i) % 1_000_003; i += 1; }
    sum + 1
}

#[test]
fn in_unit() { spin(30); }
""",
    "src/main.rs": """fn main() {
    let word = std::env::args().nth(1).unwrap();
    std::hint::black_box(shop::spin(std::hint::black_box(30)));
    println!("{word}");
    if word == "hang" { println!("ready"); std::thread::sleep(std::time::Duration::from_secs(60)); }
    std::process::exit(3);
}
""",
    "tests/whole.rs": """#[test]
fn in_whole() { shop::spin(30); }

#[test]
#[ignore]
fn hangs() { shop::spin(30); println!("ready"); std::thread::sleep(std::time::Duration::from_secs(60)); }
""",
    "benches/speed.rs": 'fn main() { println!("{}", shop::spin(std::hint::black_box(30))); }\n',
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.setenv("CARGO_NET_OFFLINE", "true")
    write(tmp_path, FILES)
    return tmp_path


def test_a_program_is_recorded_without_its_build(project):
    done = profls(project, "record", "cargo", "-q", "run", "--", "a b")
    assert (done.returncode, done.stdout) == (3, "a b\n"), done.stderr
    [profile] = profiles(project)
    hottest = rows(profile, "top", "--by", "line")[0]
    assert (os.path.realpath(hottest["file"]), hottest["line"]) == (os.path.realpath(project / "src/lib.rs"), 7)
    assert not any("rustc_" in name or "cargo" in name for name in names(profile))
    assert not any("line information" in note for note in read_facts(profile).notes)


def test_all_test_binaries_end_in_one_file_and_doctests_still_run(project):
    done = profls(project, "record", "cargo", "test")
    assert (done.returncode, "spin (line 1) ... ok" in done.stdout) == (0, True), done.stderr
    assert {"shop::in_unit", "whole::in_whole"} <= set(names(*profiles(project)))


@pytest.mark.parametrize(("words", "section"), [("bench --bench speed", "bench"), ("run --release x", "release")])
def test_a_build_without_lines_gets_the_setting_that_adds_them(project, words, section):
    def notes_on_lines():
        profls(project, "record", "--output", "out.gz", "cargo", *words.split())
        assert names(project / "out.gz")[0].endswith("spin")
        return [note for note in read_facts(project / "out.gz").notes if "line information" in note]

    [note] = notes_on_lines()
    assert f"`debug = true` under `[profile.{section}]`" in note
    write(project, {"Cargo.toml": FILES["Cargo.toml"] + f"[profile.{section}]\ndebug = true\n"})
    assert notes_on_lines() == []


@pytest.mark.parametrize(
    ("stop", "words"), [(at_terminal, "run hang"), (interrupted, "test --test whole -- --ignored --nocapture")]
)
def test_ctrl_c_keeps_the_profile(project, stop, words):
    assert stop(project, "record", "cargo", *words.split()).returncode == 130
    assert names(*profiles(project))[0] == "shop::spin"


def test_a_failed_build_is_explained(project):
    write(project, {"src/lib.rs": "nonsense"})
    done = profls(project, "record", "cargo", "run")
    assert (done.returncode, "cargo ran nothing under perf" in done.stderr) == (101, True)
