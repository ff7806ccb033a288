"""Small profiles with timestamps, whose figures can be worked out by eye."""

import json


def perf_script(*threads):
    """Each thread is `(name, text)`. The text has a word for each 10 ms: a stack as `a;b`, or `-` for no sample."""
    samples = []
    for id, (name, text) in enumerate(threads, 1):
        for tick, stack in enumerate(text.split()):
            if stack != "-":
                frames = "".join(f"\t1000 {function}+0x1 (/srv/app)\n" for function in reversed(stack.split(";")))
                samples.append((tick, f"{name} 1/{id} {100 + tick / 100:.6f}: 10000000 cpu-clock:\n{frames}\n"))
    return "".join(text for _tick, text in sorted(samples, key=lambda sample: sample[0]))


def cpuprofile(*stacks, url="file:///srv/app.js", start=1_000_000):
    """A sample each 10 ms. A stack is `a;b`, and a function may have its first line, as in `a:3`."""
    nodes = {(): {"id": 1, "callFrame": {"functionName": "(root)", "url": "", "lineNumber": -1}, "children": []}}
    samples = []
    for stack in stacks:
        path = ()
        for function in stack.split(";"):
            parent = nodes[path]
            path += (function,)
            if path not in nodes:
                name, _, line = function.partition(":")
                frame = {"functionName": name, "url": url if line else "", "lineNumber": int(line or 0) - 1}
                nodes[path] = {"id": len(nodes) + 1, "callFrame": frame | {"columnNumber": 9}, "children": []}
                parent["children"].append(nodes[path]["id"])
        samples.append(nodes[path]["id"])
    times = {"startTime": start, "endTime": start + 10_000 * len(samples), "timeDeltas": [10_000] * len(samples)}
    return json.dumps({"nodes": list(nodes.values()), "samples": samples} | times)


def evented(*events):
    """speedscope's format. An event is `("O" or "C", name, milliseconds)`."""
    names = sorted({name for _type, name, _at in events})
    listed = [{"type": type, "frame": names.index(name), "at": at} for type, name, at in events]
    track = {"type": "evented", "name": "main", "unit": "milliseconds", "events": listed}
    return json.dumps({"shared": {"frames": [{"name": name} for name in names]}, "profiles": [track]})


def allocations(*rows, kept=False):
    """Firefox's format. A row is `(milliseconds, bytes)`. With `kept`, it has `retained_bytes` too."""
    table = {"stack": [0] * len(rows), "time": [at for at, _size in rows], "weight": [size for _at, size in rows]}
    if kept:
        table["memoryAddress"] = list(range(1, len(rows) + 1))
    thread = {
        "name": "main",
        "stringArray": ["grow"],
        "funcTable": {"name": [0]},
        "frameTable": {"func": [0]},
        "stackTable": {"prefix": [None], "frame": [0]},
        "samples": {"stack": [], "time": []},
        "nativeAllocations": table | {"weightType": "bytes"},
    }
    return json.dumps({"meta": {"preprocessedProfileVersion": 49, "interval": 1}, "libs": [], "threads": [thread]})
