"""The markers' sources, damaged at random. Placement must not fail, and must give no place outside the text."""

import random

import pytest

from profls.documents.store import Documents
from tests.support.markers import MARKERS, read_marker
from tests.support.placing import place
from tests.support.programs import write

PATHS = sorted(MARKERS.glob("*.txt"))
RECORDINGS = 2
EDITS = 4
INSERTIONS = ["{", "}", "(", '"""', "/*", "//", "#", "\0", "\n", "\r", "\f", "\ufffd", "é", "計", "𝄞", "\u2028"]


def damaged(text, generator):
    lines = text.split("\n")
    line = generator.randrange(len(lines))
    position = generator.randint(0, len(text))
    match generator.choice(["shuffle", "delete", "repeat", "join", "cut", "insert", "insert"]):
        case "shuffle":
            generator.shuffle(lines)
        case "delete":
            del lines[line]
        case "repeat":
            lines += lines[line:]
        case "join":
            lines[line:] = ["".join(lines[line:])]
        case "cut":
            return text[:position]
        case "insert":
            return text[:position] + generator.choice(INSERTIONS) + text[position:]
    return "\n".join(lines)


def check_places(places, lines):
    for line in places.lines.values():
        assert 1 <= line.line <= len(lines)
    assert len({line.line for line in places.lines.values()}) == len(places.lines)
    for function in places.functions.values():
        assert 1 <= function.span.first <= function.line <= function.span.last <= len(lines)
        assert 0 <= function.columns.start <= function.columns.end <= len(lines[function.line - 1])


@pytest.mark.parametrize("path", PATHS, ids=lambda path: path.stem)
def test_damaged_source(tmp_path, path):
    generator = random.Random(path.stem)
    for recording in range(RECORDINGS):
        folder = tmp_path.resolve() / str(recording)
        marker = read_marker(path, folder)
        sources = {name: damaged(source.text, generator) for name, source in marker.sources.items()}
        write(folder / "root", sources | {"profile": marker.profile})
        placer = place(folder / "root")
        for document in placer.documents:
            placement = placer.placement(document)
            documents = Documents()
            for _ in range(EDITS):
                outline = documents.reader().outline(document, placement.outline)
                check_places(placement.in_text(outline), outline.lines)
                documents = documents.with_text(document, damaged(outline.text, generator))
