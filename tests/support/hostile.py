"""A workspace whose names and source would be markup, and what a renderer of Markdown makes of a text."""

from markdown_it import MarkdownIt

from profls.capture.pprof_writer import PprofWriter, SourceFrame
from profls.model import CPU
from tests.support.programs import write

MARKUP = "a|b ``` `x` <img src=x> @octocat #12 [l](http://e.x) \\| **b**"


def write_hostile(root, functions=1, padding=""):
    """Returns the profile."""
    write(root, {"app.py": f"def work():\n    return {MARKUP!r}  # {padding}\n"})
    writer = PprofWriter([CPU])
    callers = tuple(
        SourceFrame(f"{MARKUP}{number}{padding}", f"/x/{MARKUP}{padding}.py", 1) for number in range(functions)
    )
    writer.add((*callers, SourceFrame("work", "app.py", 2)), {CPU: 1e11})
    for caller in callers:
        writer.add((SourceFrame("work", "app.py", 2), caller), {CPU: 1e9})
    return writer.write(root / "@octocat #3.pprof")


def unquoted(markdown):
    """The text outside code, and the kinds of element."""
    text, kinds = "", set()
    for block in MarkdownIt("commonmark").enable("table").parse(markdown):
        for token in [block, *(block.children or ())]:
            kinds.add(token.type)
            text += token.content if token.type == "text" else ""
    return text, kinds


def check_is_quoted(markdown):
    text, kinds = unquoted(markdown)
    assert not any(piece in text for piece in ("@", "<img", "#12", "#3", "http"))
    assert not kinds & {"html_inline", "html_block", "link_open", "image"}
