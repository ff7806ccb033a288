"""The headers of a callgrind file, which say who wrote it and what the numbers on a cost line are."""

from profls.errors import ProflsError

_MOST_EVENTS = 256
_NEWEST_VERSION = 1


class DumpHeaders:
    """As far as the file has been read."""

    def __init__(self) -> None:
        self.values: dict[str, str] = {}
        self.events: list[str] = []
        """Of all parts."""
        self.columns: list[int] = []
        """For each cost on a cost line, its index in `events`."""
        self.position_count = 1
        self.has_lines = True
        """Whether the last position is a line."""

    def read(self, key: str, value: str) -> None:
        self.values[key] = value
        if key == "events":
            self._set_events(value.split())
        elif key == "positions" and (names := value.split()):
            self.position_count = len(names)
            self.has_lines = names[-1] == "line"
        elif key == "version":
            major = value.partition(".")[0]
            if major.isdecimal() and int(major) > _NEWEST_VERSION:
                raise ProflsError(f"it is in version {value} of the callgrind format, which is newer than profls")

    @property
    def creator(self) -> str:
        return self.values.get("creator", "").lower()

    @property
    def closing_key(self) -> str:
        """Callgrind ends a part with `totals:`, and has `summary:` in its header. Others end with `summary:`."""
        return "totals" if self.creator.startswith("callgrind-") else "summary"

    def _set_events(self, names: list[str]) -> None:
        has_repeats = len(set(names)) < len(names)
        if not names or has_repeats or len({*names, *self.events}) > _MOST_EVENTS:
            raise ProflsError("its `events:` line is empty, too long, or names an event twice")
        self.events += [name for name in names if name not in self.events]
        self.columns = [self.events.index(name) for name in names]
