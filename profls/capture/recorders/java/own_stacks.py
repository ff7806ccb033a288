"""Tells the program's stacks from those of JFR itself, and of the compiler that `java Main.java` runs first."""

from itertools import dropwhile, takewhile

from profls.capture.pprof_writer import SourceFrame, Stack
from profls.capture.recorders.java.events import JavaCall, ListedStack

_JDK_PACKAGES = ("java/", "javax/", "jdk/", "sun/", "com/sun/")
_JFR_PACKAGE = "jdk/jfr/"
_SOURCE_LAUNCHER_PACKAGE = "com/sun/tools/javac/launcher/"
_WAITING_FOR_WORK_OR_THREADS = {
    ("java/lang/Thread", "join"),
    ("java/util/concurrent/ThreadPoolExecutor", "awaitTermination"),
    ("java/util/concurrent/ThreadPoolExecutor", "getTask"),
    ("org/apache/tomcat/util/threads/ThreadPoolExecutor", "getTask"),
    ("org/eclipse/jetty/util/thread/QueuedThreadPool$Runner", "idleJobPoll"),
    ("java/util/concurrent/ForkJoinPool", "awaitWork"),
}
_QUEUE_PACKAGE = "java/util/concurrent/"
_TAKING_FROM_A_QUEUE = ("take", "takeFirst", "takeLast", "poll", "pollFirst", "pollLast")


def stack_of_program(listed: ListedStack) -> Stack:
    """It is empty if the work was not the program's."""
    calls = list(reversed(listed.calls))
    if _is_source_launchers(listed):
        calls = list(dropwhile(_is_in_jdk, calls))
    # From Java 22, the launcher compiles further files when the program first needs them.
    if any(call.owner.startswith(_SOURCE_LAUNCHER_PACKAGE) for call in calls):
        return ()
    if not has_own_code(listed) and any(call.owner.startswith(_JFR_PACKAGE) for call in calls):
        return ()
    # JFR's code inside a call of the program, such as a read, counts as that call's.
    calls = list(takewhile(lambda call: not call.owner.startswith(_JFR_PACKAGE), calls))
    # JFR records no source file. As in the reader of its recordings, the class stands for it.
    return tuple(SourceFrame(name=call.method, file=call.owner, line=call.line) for call in calls)


def is_compiling(listed: ListedStack) -> bool:
    """Whether the launcher of a source file was at work, outside the program."""
    return _is_source_launchers(listed) and not has_own_code(listed)


def has_own_code(listed: ListedStack) -> bool:
    return not all(map(_is_in_jdk, listed.calls))


def has_nothing_to_do(listed: ListedStack) -> bool:
    """Whether a waiting thread is one of the JDK's own, is between a pool's tasks, or waits for others to end."""
    is_idle = any((call.owner, call.method) in _WAITING_FOR_WORK_OR_THREADS for call in listed.calls)
    return is_idle or not has_own_code(listed)


def is_workers_loop(listed: ListedStack) -> bool:
    """Whether the thread's outermost method of the program itself waits on a queue.

    A wait on a queue further in is part of some job, as when it borrows a connection.
    """
    calls = list(dropwhile(_is_in_jdk, reversed(listed.calls)))[1:]
    if not calls or not all(map(_is_in_jdk, calls)):
        return False
    return calls[0].owner.startswith(_QUEUE_PACKAGE) and calls[0].method in _TAKING_FROM_A_QUEUE


def up_to_own_code(stack: Stack) -> Stack:
    """Without the JDK's frames at its inner end, unless it has no others."""
    end = len(stack)
    while end and stack[end - 1].file.startswith(_JDK_PACKAGES):
        end -= 1
    return stack[:end] or stack


def _is_source_launchers(listed: ListedStack) -> bool:
    return bool(listed.calls) and listed.calls[-1].owner.startswith(_SOURCE_LAUNCHER_PACKAGE)


def _is_in_jdk(call: JavaCall) -> bool:
    return call.owner.startswith(_JDK_PACKAGES)
