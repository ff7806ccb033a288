"""Watches on macOS, and on the other systems that watchdog knows."""

import os
from collections.abc import Callable

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from profls.system.watches import FileEvent

_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileAttribEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]


class WatchdogWatches(events.FileSystemEventHandler):
    def __init__(self, report: Callable[[list[FileEvent]], None]) -> None:
        self._report = report
        self._handles: dict[str, ObservedWatch] = {}
        self._observer = Observer()
        self._observer.start()

    def add(self, folder: str) -> None:
        self._handles[folder] = self._observer.schedule(self, folder, event_filter=_EVENTS)

    def remove(self, folder: str) -> None:
        if handle := self._handles.pop(folder, None):
            self._observer.unschedule(handle)

    def deaf(self) -> set[str]:
        return {str(emitter.watch.path) for emitter in self._observer.emitters if not emitter.is_alive()}

    def close(self) -> None:
        self._observer.stop()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        is_write = isinstance(event, events.FileModifiedEvent | events.FileAttribEvent)
        self._report([FileEvent(os.fsdecode(path), is_write) for path in (event.src_path, event.dest_path) if path])
