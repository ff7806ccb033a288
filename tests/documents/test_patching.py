"""A patched outline must give what parsing the text again would."""

import random
from pathlib import Path

import pytest

from profls.documents import patching
from profls.documents.edits import Edits
from profls.documents.notebook_edits import edits_between
from profls.documents.notebook_outline import outline_of
from profls.documents.patching import PatchedOutline

PATH = Path("a.py")


@pytest.fixture(autouse=True)
def every_text_is_long(monkeypatch):
    monkeypatch.setattr(patching, "_LEAST_LINES", 0)
    monkeypatch.setattr(patching, "_LINES_COMPARED_AT_ONCE", 4)


def program():
    lines = ["import os", "class Shop:"]
    for number in range(8):
        lines.append(f"    def step{number}(self):")
        lines += [f"        {'xyz'[line % 3] * (number + 2)} = work_{number}_{line}()" for line in range(5)]
        lines += ["        return self", ""]
    return lines


def edited(lines, chance, step):
    at = chance.choice([index for index, line in enumerate(lines) if "work_" in line])
    headers = [index for index, line in enumerate(lines) if "def " in line]
    header = chance.choice(headers)
    return chance.choice(
        [
            [*lines[:at], f"        assert {step}", f"        pass  # {step}", *lines[at:]],
            [*lines[:at], *lines[at + 1 :]],
            [*lines[:at], lines[at] + " + 1", *lines[at + 1 :]],
            [*lines[:at], f"        # {lines[at].strip()}".replace("work_", "was_"), *lines[at + 1 :]],
            [f"LIMIT{step} = 1", *lines],
            [*lines[:header], lines[header].replace("(self", f"(self, a{step}"), *lines[header + 1 :]],
            [*lines[:header], f"    def new{step}(self): pass", *lines[header:]],
        ]
    )


@pytest.mark.parametrize("seed", range(30))
def test_random_edits(seed):
    chance = random.Random(seed)
    lines = program()
    profiled = outline_of(PATH, "\n".join(lines))
    outline = profiled
    patched = 0
    for step in range(12):
        lines = edited(lines, chance, step)
        outline = outline_of(PATH, "\n".join(lines), outline)
        patched += isinstance(outline, PatchedOutline)
        parsed = outline_of(PATH, "\n".join(lines))
        assert outline.definitions == parsed.definitions
        found, expected = edits_between(profiled, outline), Edits(profiled, parsed)
        assert found.definitions == expected.definitions
        for number, text in enumerate(profiled.lines, 1):
            if text.strip() and lines.count(text) == 1:
                assert found.line(number) == expected.line(number) == (lines.index(text) + 1, False)
            elif "work_" in text and found.line(number):
                assert found.line(number).changed
    assert patched


def test_an_open_bracket_spoils_no_function_and_undoing_brings_a_line_back():
    lines = program()
    profiled = outline_of(PATH, "\n".join(lines))
    broken = outline_of(PATH, "\n".join([*lines[:4], "        foo(", "        [", *lines[5:]]), profiled)
    assert [each.name for each in broken.definitions] == [each.name for each in profiled.definitions]
    assert (edits_between(profiled, broken).line(5), edits_between(profiled, broken).line(12)) == (None, (13, False))
    undone = edits_between(profiled, outline_of(PATH, profiled.text, broken))
    assert (undone.line(5), undone.definitions[0]) == ((5, False), (0, False))


@pytest.mark.parametrize("typed", ['        """', "    x = 1", "x = 1", "        def inner(): pass"])
def test_what_may_change_the_functions_is_parsed(typed):
    lines = program()
    outline = outline_of(PATH, "\n".join([*lines[:4], typed, *lines[4:]]), outline_of(PATH, "\n".join(lines)))
    assert not isinstance(outline, PatchedOutline)
