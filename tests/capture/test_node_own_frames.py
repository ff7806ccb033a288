from profls.capture.processes import HOOKS
from profls.capture.recorders.node import own_frames


def test_the_time_of_nodes_hook_goes_to_no_function():
    def node(id, name, url, children):
        return {"id": id, "callFrame": {"functionName": name, "url": url}, "children": children}

    nodes = [
        node(1, "(root)", "", [2]),
        node(2, "listener", (HOOKS / "preload.cjs").as_uri(), [3]),
        node(3, "exit", "node:internal/process", [4]),
        node(4, "onExit", "file:///app.js", []),
    ]
    content = {"nodes": nodes, "samples": [2, 3, 4]}
    own_frames.remove_from_cpuprofile(content)
    name_of = {each["id"]: each["callFrame"]["functionName"] for each in content["nodes"]}
    assert [name_of[sample] for sample in content["samples"]] == ["(idle)", "(idle)", "onExit"]
    assert [name_of[child] for child in content["nodes"][0]["children"]] == ["onExit", "(idle)"]


def test_what_the_program_asks_of_vm_stays_its_own():
    def node(id, name, url, children):
        return {"id": id, "callFrame": {"functionName": name, "url": url}, "children": children}

    hook = (HOOKS / "scripts.cjs").as_uri()
    nodes = [
        node(1, "(root)", "", [2]),
        node(2, "forward", hook, [3, 4]),
        node(3, "saveIfMapped", hook, []),
        node(4, "Script", "node:vm", []),
    ]
    content = {"nodes": nodes, "samples": [3, 4]}
    own_frames.remove_from_cpuprofile(content)
    name_of = {each["id"]: each["callFrame"]["functionName"] for each in content["nodes"]}
    assert [name_of[sample] for sample in content["samples"]] == ["(idle)", "Script"]
