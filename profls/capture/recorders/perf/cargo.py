"""`cargo run`, `cargo test` and `cargo bench`. Cargo starts perf as each binary's runner, so the build is left out."""

import json
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from profls.capture import commands
from profls.capture.job import Job
from profls.capture.recorders.perf import recording
from profls.errors import ProflsError
from profls.system import sudo
from profls.system.running import running_process

_VERBS = {"run": "run", "r": "run", "test": "test", "t": "test", "bench": "bench"}
_FLAGS_WITH_A_VALUE = ("--color", "--config", "-C", "-Z")
"""Of those that may stand before the verb."""
_SECONDS_BETWEEN_LOOKS = 0.02


@dataclass(frozen=True, kw_only=True)
class CargoCommand:
    words: list[str]
    verb_index: int

    @property
    def build_profile(self) -> str:
        """The one whose `debug` setting applies, as in `[profile.release]`."""
        verb, *arguments = self.words[self.verb_index :]
        flags = arguments[: arguments.index("--")] if "--" in arguments else arguments
        for flag, following in zip(flags, [*flags[1:], ""], strict=False):
            name, _, value = flag.partition("=")
            if name == "--profile":
                return value or following
            if name in ("--release", "-r"):
                return "release"
        return "dev" if _VERBS[verb] == "run" else _VERBS[verb]


def parse_cargo_command(command: list[str]) -> CargoCommand | None:
    """None unless it is one of the three."""
    index = commands.program_index(command)
    if commands.name_of(command[index]) != "cargo":
        return None
    index += 1
    while index < len(command) and command[index].startswith(("-", "+")):
        index += 2 if command[index] in _FLAGS_WITH_A_VALUE else 1
    if index < len(command) and command[index] in _VERBS:
        return CargoCommand(words=command, verb_index=index)
    return None


def record_cargo(job: Job, perf: str, cargo: CargoCommand) -> list[Path]:
    """Returns perf's raw recording of each binary."""
    words = {
        "before": recording.words_before_output(perf, recording.STACK_COPIES, is_root=sudo.is_root()),
        "after": ["--", *recording.hook("time_program.py")],
    }
    (job.stage / "perf.json").write_text(json.dumps(words))
    # TOML reads this JSON. Unlike a variable of the environment, the flag does not reach a cargo that a test starts.
    runner = json.dumps(recording.hook("run_cargo_binary.py"), ensure_ascii=False)
    setting = f'target."cfg(all())".runner={runner}'
    command = [*cargo.words[: cargo.verb_index], "--config", setting, *cargo.words[cargo.verb_index :]]
    job.announce(command)
    job.run(command)
    recordings = sorted(job.stage.glob("*.data"), key=lambda path: path.stat().st_mtime)
    if not recordings:
        raise ProflsError(
            "cargo ran nothing under perf: the build failed, there were only doctests, "
            "or cargo's configuration gives the target a runner of its own"
        )
    _wait_for_perf(recordings[-1])
    return recordings


def _wait_for_perf(output: Path) -> None:
    """On Ctrl-C, cargo ends at once, while perf is still writing."""
    with suppress(ProflsError):  # It has ended.
        process = running_process(int(output.stem))
        while str(output) in process.command and process.is_alive():
            time.sleep(_SECONDS_BETWEEN_LOOKS)
