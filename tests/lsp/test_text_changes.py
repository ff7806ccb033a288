import random
import re

from lsprotocol import types
from pygls.workspace import TextDocument

import profls.lsp.protocol  # noqa: F401 (it replaces how pygls applies a change)

LINE_END = re.compile(r"\r\n|\r|\n")


def position(text, offset):
    ends = [found.end() for found in LINE_END.finditer(text, 0, offset)]
    return types.Position(len(ends), offset - max(ends, default=0))


def test_random_changes_with_every_kind_of_line_end():
    chance = random.Random(3)
    text = ""
    document = TextDocument("file:///a.py", text)
    for _ in range(2000):
        places = [at for at in range(len(text) + 1) if text[max(at - 1, 0) : at + 1] != "\r\n" or not at]
        start, end = sorted(chance.choices(places, k=2))
        typed = "".join(chance.choices(["a", "b", "\n", "\r", "\r\n", "\f"], k=chance.randrange(6)))
        document.apply_change(
            types.TextDocumentContentChangePartial(types.Range(position(text, start), position(text, end)), typed)
        )
        text = text[:start] + typed + text[end:]
        assert document.source == text
