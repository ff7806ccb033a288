"""Plain words for the functions that a runtime enters by itself, and that the line below them does not call."""

import re

# Patterns for a whole recorded name. The first that matches decides.
_BY_NAME = {
    # Go. A program cannot name the runtime's functions that start with a small letter.
    r"runtime\.(asyncPreempt|gosched|gopreempt|preempt|mcall).*": "Go's scheduler",
    r"(runtime\.)?(gcWriteBarrier|gcAssist|wbBuf|wbMove|wbZero|bulkBarrier).*": "garbage collection",
    r"runtime\.(mallocgc|newobject|newarray|makeslice|growslice|makemap|makechan|convT).*": "allocating",
    r"runtime\.(morestack|newstack).*": "growing the stack",
    r"runtime\.map(access|assign|delete|[iI]ter|clear).*": "using a map",
    r"runtime\.(chansend|chanrecv|closechan|select).*": "using a channel",
    r"runtime\.(memmove|duffcopy|typedmemmove|typedslicecopy)": "copying memory",
    r"runtime\.(memclr|duffzero).*": "clearing memory",
    r"runtime\.(memequal|cmpstring|strequal|efaceeq|ifaceeq).*|cmpbody|memeqbody": "comparing",
    r"runtime\.(concatstring|slicebytetostring|stringtoslice|slicerunetostring|intstring).*": "building strings",
    r"runtime\.(sigtramp|sighandler|sigprof|cgoSigtramp).*": "a signal",
    r"runtime\.[a-z_].*": "Go's runtime",
    # Python, Ruby and JavaScript
    r"(importlib\._bootstrap\.)?(_find_and_load|_handle_fromlist|_lock_unlock_module|_gcd_import)\w*": "importing",
    r"<GC>|\(garbage collect(or|ion)\)|\(marking\)|\(sweeping\)": "garbage collection",
    # The JVM and .NET
    r".*ClassLoader.*[./:]loadClass(\(.*)?": "loading classes",
    r".*<clinit>.*": "setting up a class",
    r".*MethodHandleNatives.*|[iv]table stub|(Shared|Opto|Interpreter)Runtime::.*|Safepoint\w+::.*": "the JVM",
    r"(coreclr!)?JIT_\w+|.*\.PollGC\w*(\(.*)?": ".NET's runtime",
    # Native code
    r"__restore_rt|_sigtramp|<signal handler called>|__kernel_rt_sigreturn": "a signal",
    r"(asm_exc_|async_|do_)?page_fault(_\[k\])?": "a page fault",
    r"(asm_sysvec_|(asm_)?common_interrupt|\w*apic_timer_interrupt|ret_from_intr|el0\w*_irq).*": "an interrupt",
    r"_dl_runtime_resolve\w*|dyld_stub_binder": "linking",
    r"core::ptr::drop_in_place.*": "dropping values",
}
_BY_FILE = {
    r"<frozen (importlib|zipimport).*": "importing",
    r"node:internal/modules/.*": "importing",
}


def implicit_work(name: str, file: str | None) -> str | None:
    """What the runtime was doing in a recorded function. None for a function that programs call themselves."""
    for patterns, text in ((_BY_NAME, name), (_BY_FILE, file or "")):
        for pattern, words in patterns.items():
            if re.fullmatch(pattern, text):
                return words
    return None


def is_signal_handler(name: str, source: str) -> bool:
    """Whether the source installs this function as one, as in `signal.signal(SIGALRM, on_alarm)`."""
    installing = rf"\bsignal\([^,()]+,\s*(\w+\.)*{re.escape(name)}\s*\)"
    return "signal(" in source and re.search(installing, source) is not None
