"""A hint names as a callee only what its line calls."""

import pytest

from tests.support.commands import annotate
from tests.support.programs import write


@pytest.mark.parametrize(
    ("file", "line", "callee", "words"),
    [
        ("a.go", "x++", "runtime.asyncPreempt (/usr/local/go/src/runtime/preempt_amd64.s:7)", "(Go's scheduler)"),
        ("a.go", "x = append(x, 1)", "runtime.growslice", "(allocating)"),
        ("a.go", "x.next = y", "runtime.gcWriteBarrier2", "(garbage collection)"),
        ("a.go", "x[1] = y", "runtime.panicIndex", "(Go's runtime)"),
        ("a.go", "runtime.GC()", "runtime.GC", "GC"),
        ("a.go", "Map(x, f)", "shop/util.Map[go.shape.struct { Name string },go.shape.[]int32]", "Map"),
        ("a.py", "import json", "_find_and_load (<frozen importlib._bootstrap>:1176)", "(importing)"),
        ("a.py", "from a import b", "_handle_fromlist", "(importing)"),
        ("a.py", "x = [y]", "<GC>", "(garbage collection)"),
        ("a.py", "x += 1  # signal.signal(signal.SIGALRM, on_alarm)", "on_alarm (b.py:2)", "(a signal)"),
        ("a.py", "x = page.size", "size (b.py:2)", "size"),
        ("a.js", "import x from 'y'", "load (node:internal/modules/esm/loader:3)", "(importing)"),
        ("a.js", "require('y')", "require (node:internal/modules/helpers:3)", "require"),
        ("A.java", "new Cart();", "java.lang.ClassLoader.loadClass", "(loading classes)"),
        ("a.c", "x[i] = 0;", "asm_exc_page_fault", "(a page fault)"),
        ("a.c", "x++;", "asm_sysvec_apic_timer_interrupt", "(an interrupt)"),
        ("a.c", "x++;", "__restore_rt", "(a signal)"),
    ],
)
def test_what_a_runtime_does_by_itself_is_put_in_words(tmp_path, file, line, callee, words):
    write(tmp_path, {file: f"{line}\n", "p.folded": f"<module> ({file}:1);{callee} 5\n"})
    [found] = annotate(tmp_path, file, "p.folded")["lines"]
    assert found["hint"].removesuffix(" · stale") == f"→ 100% {words}"
