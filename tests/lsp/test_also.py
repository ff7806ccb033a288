"""The selection's key `also`."""

from profls.capture.pprof_writer import PprofWriter, SourceFrame
from profls.model import BYTES, CPU
from tests.support.programs import write
from tests.support.recorded import SOURCE


def save(path, metric, weights_by_line):
    writer = PprofWriter([metric])
    for line, weight in weights_by_line.items():
        writer.add((SourceFrame("hot" if line == 2 else "steady", "app.py", line),), {metric: weight})
    return writer.write(path).as_uri()


async def test_two_pinned_profiles_offer_their_metrics_and_share_a_line(root, start_here):
    write(root, {"app.py": SOURCE})
    profiles = [save(root / "cpu.pprof", CPU, {2: 2e9}), save(root / "heap.pprof", BYTES, {2: 1e6, 6: 3e6})]
    editor = await start_here()
    editor.open("app.py")
    status = await editor.ask("select", profiles=profiles, also=["bytes"])
    assert [each["name"] for each in status["metrics"]] == ["cpu", "bytes"]
    assert (await editor.ask("top", metric="bytes"))["total"] == 4e6
    hover = await editor.hover("app.py", 5, 6)
    assert "3.00 MB (75.0%)" in hover and "heap.pprof" in hover

    await editor.ask("select", metric="bytes", also=["cpu"])
    lines = (await editor.ask("annotations", uri=editor.uri("app.py")))["lines"]
    assert [line["hint"] for line in lines] == ["▇ 25.0% 1.00 MB | 100% 2.00 s", "█ 75.0% 3.00 MB"]
