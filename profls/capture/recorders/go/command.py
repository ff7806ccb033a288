"""Reads a `go run` or `go test` command as Go does: which words are its flags, and which are its packages."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from profls.capture import commands
from profls.errors import ProflsError

_FLAG = re.compile(r"--?(?:test\.)?(?P<name>\w[\w-]*)(?:=(?P<value>.*))?", re.DOTALL)
_BUILD_FLAGS = (
    "C asmflags buildmode compiler covermode coverpkg debug-actiongraph debug-runtime-trace debug-trace exec "
    "gccgoflags gcflags installsuffix ldflags mod modfile o overlay p pgo pkgdir tags toolexec"
)
_TEST_FLAGS = (
    "bench benchtime blockprofile blockprofilerate count coverprofile cpu cpuprofile fuzz fuzzminimizetime fuzztime "
    "list memprofile memprofilerate mutexprofile mutexprofilefraction outputdir parallel run shuffle skip timeout "
    "trace vet"
)
_SWITCHES = (
    "a artifacts asan benchmem buildvcs c cover failfast fullpath json linkshared modcacherw msan n race short "
    "trimpath v work x"
)
_FLAGS_WITH_A_VALUE = frozenset(f"{_BUILD_FLAGS} {_TEST_FLAGS}".split())
_KNOWN_FLAGS = _FLAGS_WITH_A_VALUE.union(_SWITCHES.split())
_ENDS_OF_FLAGS = ("-args", "--args", "--")


@dataclass(frozen=True, kw_only=True)
class GoFlag:
    name: str
    value: str | None
    """None for a switch such as -race."""

    def __str__(self) -> str:
        return f"-{self.name}" if self.value is None else f"-{self.name}={self.value}"


@dataclass(frozen=True, kw_only=True)
class GoCommand:
    go: list[str]
    """The words before the verb, with any `env NAME=VALUE` and `-C FOLDER`."""
    verb: str
    flags: list[GoFlag]
    packages: list[str]
    """Patterns, or the files of one package."""
    rest: list[str]
    """What Go hands on to the program or the tests."""

    @property
    def names_files(self) -> bool:
        return bool(self.packages) and self.packages[0].endswith(".go")

    def words(self) -> list[str]:
        return [*self.go, self.verb, *map(str, self.flags), *self.packages, *self.rest]


def verb_of(arguments: Sequence[str]) -> str | None:
    """`run` or `test`, if that is what these arguments ask of `go`."""
    words = arguments[_length_of_folder_flag(arguments) :]
    return words[0] if words and words[0] in ("run", "test") else None


def parse_command(command: list[str]) -> GoCommand:
    program_end = commands.program_index(command) + 1
    go, arguments = command[:program_end], command[program_end:]
    verb = verb_of(arguments)
    if commands.name_of(go[-1]) != "go" or not verb:
        raise ProflsError("Go's profiler needs a `go run` or `go test` command; for a Go server, use `profls pull`")
    del arguments[_length_of_folder_flag(arguments)]
    # `-C FOLDER` is the first flag, on either side of the verb.
    folder_end = _length_of_folder_flag(arguments)
    go += arguments[:folder_end]
    words = arguments[folder_end:]

    flags = _take_flags(words)
    if verb == "run":
        packages = _take_package_to_run(words)
        return GoCommand(go=go, verb=verb, flags=flags, packages=packages, rest=words)
    packages = []
    while words and not words[0].startswith("-"):
        packages.append(words.pop(0))
    rest = _take_flags_among_those_of_tests(words, flags)
    return GoCommand(go=go, verb=verb, flags=flags, packages=packages, rest=rest)


def parse_default_flags(setting: str) -> list[GoFlag]:
    """The flags in GOFLAGS, where quotes may stand around a whole word."""
    words = [found[found.lastindex or 0] for found in re.finditer(r"""'([^']*)'|"([^"]*)"|\S+""", setting)]
    matches = filter(None, map(_FLAG.fullmatch, words))
    return [GoFlag(name=found["name"], value=found["value"]) for found in matches]


def refuse_flags(flags: Iterable[GoFlag], refused: set[str], what: str) -> None:
    if clashes := {flag.name for flag in flags} & refused:
        raise ProflsError(f"leave -{min(clashes)} out: profls cannot record {what} with it")


def _length_of_folder_flag(words: Sequence[str]) -> int:
    found = _FLAG.fullmatch(words[0]) if words else None
    if not found or found["name"] != "C":
        return 0
    return 2 if found["value"] is None else 1


def _take_flags(words: list[str]) -> list[GoFlag]:
    """Removes the flags that Go knows from the start of `words`."""
    flags = []
    while words and (found := _FLAG.fullmatch(words[0])):
        name, value = found["name"], found["value"]
        lacks_value = name in _FLAGS_WITH_A_VALUE and value is None
        if name not in _KNOWN_FLAGS or (lacks_value and len(words) == 1):
            break
        words.pop(0)
        flags.append(GoFlag(name=name, value=words.pop(0) if lacks_value else value))
    return flags


def _take_package_to_run(words: list[str]) -> list[str]:
    if words[:1] == ["--"]:
        words.pop(0)
    files = []
    while words and words[0].endswith(".go"):
        files.append(words.pop(0))
    if not files and words and not words[0].startswith("-"):
        return [words.pop(0)]
    return files


def _take_flags_among_those_of_tests(words: list[str], flags: list[GoFlag]) -> list[str]:
    """Moves Go's flags from `words` to `flags`, and returns the other words. Tests may define flags of their own."""
    others: list[str] = []
    while True:
        flags += _take_flags(words)
        if not words or words[0] in _ENDS_OF_FLAGS or not words[0].startswith("-"):
            return others + words
        others.append(words.pop(0))
        may_take_a_value = "=" not in others[-1]
        if may_take_a_value and words and not words[0].startswith("-"):
            others.append(words.pop(0))
