"""The threads to choose from, as JSON."""

from msgspec import Struct

from profls.present.numbers import amount, number, percent
from profls.queries.threads import Threads


class ThreadWeightJson(Struct, kw_only=True):
    name: str
    total: float | None
    label: str


class ThreadWeightsJson(Struct, kw_only=True):
    label: str
    """Of all threads together."""
    threads: list[ThreadWeightJson]


def threads_json(found: Threads) -> ThreadWeightsJson:
    heading = found.heading
    if heading is None:
        return ThreadWeightsJson(label="", threads=[])
    threads = [
        ThreadWeightJson(
            name=name,
            total=number(weight),
            label=f"{percent(heading.whole.share(weight))} · {amount(weight, heading.metric)}",
        )
        for name, weight in found.threads
    ]
    return ThreadWeightsJson(label=amount(heading.whole.busy, heading.metric), threads=threads)
