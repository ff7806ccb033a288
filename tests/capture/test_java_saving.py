from profls.capture.job import Job
from profls.capture.recorders.java import events, saving
from profls.capture.recorders.java.events import FlightRecording, JavaCall, ListedEvent, ListedStack
from profls.formats import read_profile
from tests.support.figures import figures

LAUNCHER = "com/sun/tools/javac/launcher/Main.main"


def stack(*names):
    """The outermost first."""
    places = [name.rpartition(".") for name in reversed(names)]
    return ListedStack(calls=tuple(JavaCall(method, owner, 1) for owner, _, method in places))


def saved(folder, mode, *rows):
    """A row has an event's name, its amount, its thread and its stack."""
    listed = [
        ListedEvent(name, number, amount, hash(thread), thread, number)
        for number, (name, amount, thread, _stack) in enumerate(rows, 1)
    ]
    recording = FlightRecording(events=listed, stacks=[ListedStack(), *(row[-1] for row in rows)])
    job = Job(folder, print, mode)
    return read_profile(saving.save(job, [recording])), job


def test_the_first_allocation_counts_only_in_a_thread_that_is_younger_than_the_recording(tmp_path):
    profile, _job = saved(
        tmp_path,
        "memory",
        (events.THREAD_START, 0, "young", stack()),
        (events.ALLOCATION, 10**12, "old", stack("App.innocent")),
        (events.ALLOCATION, 5, "old", stack("App.grow")),
        (events.ALLOCATION, 7, "young", stack("App.fresh")),
    )
    assert figures(profile) == {"grow": (5, 5), "fresh": (7, 7)}


def test_the_compiler_and_jfr_are_left_out(tmp_path):
    profile, job = saved(
        tmp_path,
        "cpu",
        (events.COLLECTION, 9 * 10**9, "", stack()),
        (events.EXECUTION, 0, "main", stack(LAUNCHER, "java/util/HashMap.get")),
        (events.EXECUTION, 0, "main", stack(LAUNCHER, "java/lang/reflect/Method.invoke", "App.work")),
        (events.EXECUTION, 0, "main", stack(LAUNCHER, "App.work", "jdk/jfr/internal/Writer.commit")),
        (events.EXECUTION, 0, "main", stack(LAUNCHER, "App.work", LAUNCHER, "java/util/HashMap.get")),
        (events.EXECUTION, 0, "JFR", stack("java/lang/Thread.run", "jdk/jfr/internal/Recorder.stop")),
        (events.COLLECTION, 10**9, "", stack()),
    )
    assert (figures(profile), job.gc_seconds) == ({"work": (2, 2)}, 1)


def test_a_lock_is_wall_time_but_a_join_is_parked(tmp_path):
    profile, _job = saved(
        tmp_path,
        "wall",
        ("jdk.ThreadPark", 30, "worker", stack("App.lock")),
        ("jdk.JavaMonitorWait", 50, "main", stack("App.main", "java/lang/Thread.join")),
    )
    assert figures(profile) == {"lock": (30, 30)}
    assert figures(profile, "parked") == {"main": (0, 50), "join": (50, 50)}


def test_a_wait_is_the_self_time_of_its_caller_and_idle_workers_are_parked(tmp_path):
    thread = "java/lang/Thread.run"
    take = ("java/util/concurrent/LinkedBlockingQueue.take", "jdk/internal/misc/Unsafe.park")
    profile, _job = saved(
        tmp_path,
        "wall",
        ("jdk.ThreadPark", 1000, "worker", stack(thread, "App.loop", *take)),
        ("jdk.ThreadSleep", 5000, "timer", stack(thread, "sun/net/KeepAliveCache.run", "java/lang/Thread.sleep")),
        ("jdk.ThreadPark", 30, "worker", stack(thread, "App.loop", "App.borrow", *take)),
        ("jdk.ThreadSleep", 4, "worker", stack(thread, "App.loop", "java/lang/Thread.sleep")),
        ("jdk.ThreadPark", 7, "main", stack("App.main", *take)),
    )
    assert figures(profile) == {"run": (0, 34), "loop": (4, 34), "borrow": (30, 30), "main": (7, 7)}
