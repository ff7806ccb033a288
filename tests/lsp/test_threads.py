"""`profls/threads`, which Select Thread lists."""

import json

from tests.support.programs import write


def thread(name, stacks, weights):
    span = {"startValue": 0, "endValue": sum(weights)}
    return {"type": "sampled", "name": name, "unit": "milliseconds", "samples": stacks, "weights": weights} | span


async def test_each_thread_has_the_weight_that_choosing_it_would_show(root, start_here):
    profile = {
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "shared": {"frames": [{"name": "read"}, {"name": "parse"}]},
        "profiles": [thread("main", [[0], [1]], [5, 20]), thread("worker", [[0], [1]], [70, 5])],
    }
    write(root, {"run.json": json.dumps(profile)})
    editor = await start_here()

    async def labels():
        reply = await editor.ask("threads")
        return [reply["label"], *(f"{each['name']} {each['label']}" for each in reply["threads"])]

    await editor.ask("select", thread="main")
    assert await labels() == ["100 ms", "worker 75.0% · 75 ms", "main 25.0% · 25 ms"]
    await editor.ask("select", focus="parse")
    assert await labels() == ["25 ms", "main 80.0% · 20 ms", "worker 20.0% · 5.00 ms"]
