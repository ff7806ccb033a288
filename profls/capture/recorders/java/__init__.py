"""Java, by the JVM's Flight Recorder."""

from pathlib import Path

from profls.capture import commands
from profls.capture.commands import Invocation
from profls.capture.job import Job
from profls.capture.recorder import Recorder


def _suits(invocation: Invocation) -> bool:
    return invocation.name == "java"


def _launch(job: Job, command: list[str]) -> Path:
    recording = job.stage / "profile.jfr"
    after_program = commands.program_index(command) + 1
    settings = "settings=none,+jdk.ExecutionSample#enabled=true,+jdk.ExecutionSample#period=10ms"
    flags = ["-Xlog:jfr+startup=off", f"-XX:StartFlightRecording=filename={recording},{settings}"]
    profiled_command = [*command[:after_program], *flags, *command[after_program:]]
    job.announce(profiled_command)
    job.run(profiled_command)
    return recording


RECORDER = Recorder(name="java", language="Java", suits=_suits, launch={"cpu": _launch})
