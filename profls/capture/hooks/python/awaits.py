"""Finds the asyncio tasks that are suspended, and their stacks. No thread's stack shows them."""

import gc
import os
import sys
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any, NamedTuple

ASYNCIO_FOLDER = os.path.join(os.path.dirname(os.__file__), "asyncio", "")
LOOP_RUNNERS = ("run", "run_until_complete", "run_forever")
# Coroutines, generators and asynchronous generators each have their own names for their frame and for what they await.
ATTRIBUTES = (("cr_frame", "cr_await"), ("gi_frame", "gi_yieldfrom"), ("ag_frame", "ag_await"))
WRAPPERS = ("async_generator_asend", "async_generator_athrow", "coroutine_wrapper")


class SuspendedTask(NamedTuple):
    id: int
    stack: "list[FrameType]"
    is_main: bool
    """Whether it is the task that the loop was started for, or one that this task is waiting for."""


def suspended_tasks(thread_stack: "list[FrameType]") -> "Iterator[SuspendedTask]":
    """Of the event loop that this thread is running, if any.

    A task that waits for other tasks is taken as their caller, and so does not count a second time by itself.
    """
    asyncio = sys.modules.get("asyncio")
    if not hasattr(asyncio, "all_tasks"):
        return
    for depth, frame in enumerate(thread_stack):
        if _is_asyncio(frame) and frame.f_code.co_name in LOOP_RUNNERS:
            loop = _loop_of(frame, asyncio)
            if loop is not None:
                for task in _waiting_tasks(loop, frame, asyncio):
                    yield task._replace(stack=thread_stack[: depth + 1] + task.stack)
                return


def _loop_of(frame: FrameType, asyncio: Any) -> Any:
    variables = frame.f_locals
    owner = variables.get("self")
    for candidate in (owner, getattr(owner, "_loop", None), variables.get("loop")):
        if isinstance(candidate, asyncio.AbstractEventLoop):
            return candidate
    return None


def _waiting_tasks(loop: Any, runner: FrameType, asyncio: Any) -> "Iterator[SuspendedTask]":
    stacks = {task: _stack_of_coroutine(task.get_coro()) for task in asyncio.all_tasks(loop)}
    running = asyncio.current_task(loop)
    main_tasks = _tasks_run_by(runner, stacks)
    parents = {}  # type: dict[Any, Any]
    delegating = set()
    for task, stack in stacks.items():
        if task is running:
            continue
        for child in _awaited_futures(task, stack, asyncio):
            if child in stacks and child is not task:
                parents.setdefault(child, task)
                delegating.add(task)
    for task, stack in stacks.items():
        if task is running or task in delegating:
            continue
        seen = {task}
        ancestor = parents.get(task)
        while ancestor is not None and ancestor not in seen:
            seen.add(ancestor)
            stack = stacks[ancestor] + stack
            ancestor = parents.get(ancestor)
        yield SuspendedTask(id(task), stack, is_main=not main_tasks.isdisjoint(seen))


def _tasks_run_by(runner: FrameType, tasks: "Iterable[Any]") -> "set[Any]":
    """By version and function, asyncio's runner holds the task, its coroutine, or a `gather` of it."""
    variables = runner.f_locals
    future = variables.get("task", variables.get("future"))
    futures = {future, *getattr(future, "_children", ())}
    return {task for task in tasks if task in futures or task.get_coro() is variables.get("main")}


def _stack_of_coroutine(awaitable: Any) -> "list[FrameType]":
    stack = []
    while awaitable is not None:
        if type(awaitable).__name__ in WRAPPERS:
            awaitable = gc.get_referents(awaitable)[0]  # They have no attribute for what they wrap.
        awaited = None
        for frame_attribute, await_attribute in ATTRIBUTES:
            frame = getattr(awaitable, frame_attribute, None)
            if isinstance(frame, FrameType):
                stack.append(frame)
                awaited = getattr(awaitable, await_attribute, None)
        awaitable = awaited
    return stack


def _awaited_futures(task: Any, stack: "list[FrameType]", asyncio: Any) -> "Iterator[Any]":
    """`gather` keeps its tasks in the future that is awaited. `wait`, `wait_for` and task groups have them at hand."""
    candidates = [getattr(task, "_fut_waiter", None)]
    if stack and _is_asyncio(stack[-1]):
        variables = stack[-1].f_locals
        candidates += [variables.get("fut"), *variables.get("fs", ()), *getattr(variables.get("self"), "_tasks", ())]
    while candidates:
        candidate = candidates.pop()
        if asyncio.isfuture(candidate):
            yield candidate
            candidates += getattr(candidate, "_children", ())


def _is_asyncio(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(ASYNCIO_FOLDER)
