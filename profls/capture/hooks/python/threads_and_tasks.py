"""Samples threads and suspended asyncio tasks, where no sampler can see the process from outside."""

from .sampler import InsideSampler, run_in_every_fork


def install(stage: str, is_housekeeper: bool) -> None:
    run_in_every_fork(InsideSampler(stage, threads=True, tasks=True), stage, is_housekeeper)
