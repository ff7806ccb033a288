"""Samples suspended asyncio tasks, beside a sampler that sees the threads from outside."""

from .sampler import InsideSampler, run_in_every_fork


def install(stage: str, is_housekeeper: bool) -> None:
    run_in_every_fork(InsideSampler(stage, threads=False, tasks=True), stage, is_housekeeper)
