"""Writes down what the command line and the server reply, so that two versions of profls can be compared.

    python -m tests.replies OUTPUT WORKSPACE...

Run it before and after a change that should alter nothing, then compare the two outputs with `diff -r`.
"""

import contextlib
import io
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.client import Client
from profls.cli import main

SOURCE_SUFFIXES = {".py", ".js", ".ts", ".go", ".java", ".c", ".cpp", ".h", ".hs", ".php"}
SOURCE_TIME = 1_600_000_000
PROFILE_TIME = 1_700_000_000
WHOLE_FILE = 10_000
AGE = re.compile(r"\d+ (d|h|min) ago|just now")
GENERATION = re.compile(r'(?<="id": ")\d+(?=:)|(?<="generation": )\d+')


def copy_with_fixed_times(workspace, root):
    shutil.copytree(workspace, root, ignore=shutil.ignore_patterns("*.expected.json", "__pycache__"))
    for number, path in enumerate(sorted(root.rglob("*"))):
        time = SOURCE_TIME if path.suffix in SOURCE_SUFFIXES else PROFILE_TIME + 1000 * number
        os.utime(path, (time, time))


class Transcript:
    def __init__(self):
        self.lines = []

    def command(self, *words):
        """Notes the command's output as text and as JSON, and returns the JSON."""
        for flags in ([], ["--json"]):
            out, err = io.StringIO(), io.StringIO()
            arguments = [*map(str, words), *flags]
            with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
                status = main(arguments)
            reply = json.loads(out.getvalue()) if flags and out.getvalue() else None
            shown = out.getvalue() if reply is None else json.dumps(reply, indent=1, sort_keys=True)
            self.lines += [f"$ profls {' '.join(arguments)} -> {status}", err.getvalue(), shown]
        return reply

    def request(self, client, method, params):
        self.lines.append(f"> {method} {re.sub(r'[0-9]+(?=:[0-9]+:)', '', json.dumps(params))}")
        try:
            reply = client.request(method, params)
        except RuntimeError as error:
            self.lines.append(f"error: {error}")
            return None
        self.lines.append(json.dumps(reply, indent=1, sort_keys=True))
        return reply


def ask_the_command_line(transcript, profile, baseline, sources):
    ask = transcript.command
    info = ask("info", profile)
    top = ask("top", profile, "--limit", 12)
    if not top or not top["rows"]:
        return
    hottest = top["rows"][0]["name"]
    for by in ("line", "file", "module", "type"):
        ask("top", profile, "--by", by, "--sort", "total", "--limit", 8)
    for view in ("top-down", "bottom-up", "lifted"):
        ask("tree", profile, "--view", view, "--depth", 2)
    ask("callers", hottest, profile, "--depth", 3)
    ask("callees", hottest, profile)
    ask("hot-path", profile)
    for flags in (
        ["--metric", info["metrics"][-1]["name"]],
        ["--hide", re.escape(hottest), "--time", "0.01:0.3"],
        ["--ignore", re.escape(hottest), "--only-my-code"],
        ["--baseline", baseline, "--fail-over", 1],
        ["--baseline", baseline, "--by", "line", "--work", 2, "--baseline-work", 3],
    ):
        ask("top", profile, "--limit", 5, *flags)
    ask("doctor", profile)
    for source in sources:
        ask("annotate", source, profile)


def ask_about_a_document(transcript, client, uri):
    def ask(method, params):
        return transcript.request(client, method, params)

    document = {"textDocument": {"uri": uri}}
    lines = {"start": {"line": 0, "character": 0}, "end": {"line": WHOLE_FILE, "character": 0}}
    ask("profls/annotations", {"uri": uri})
    hints = ask("textDocument/inlayHint", document | {"range": lines})
    lenses = ask("textDocument/codeLens", document)
    for hint in hints[:3]:
        ask("textDocument/hover", document | {"position": hint["position"]})
    for lens in lenses[:2]:
        position = {"position": lens["range"]["start"]}
        ask("textDocument/hover", document | position)
        ask("profls/callers", {"uri": uri} | position)
        ask("profls/hotPath", {"uri": uri} | position)
        for item in ask("textDocument/prepareCallHierarchy", document | position) or []:
            ask("callHierarchy/incomingCalls", {"item": item})
            ask("callHierarchy/outgoingCalls", {"item": item})
    actions = ask("textDocument/codeAction", document | {"range": lines, "context": {"diagnostics": []}})
    assert actions is not None


def ask_the_server(transcript, client, uris):
    def ask(method, params):
        return transcript.request(client, f"profls/{method}", params)

    for by in ("line", "file", "module"):
        ask("top", {"by": by, "limit": 6})
    for row in ask("top", {"sort": "total", "limit": 8})["rows"][:2]:
        ask("locate", {"id": row["id"]})
        callees = ask("callees", {"id": row["id"], "limit": 5})
        for callee in callees["rows"][:1] if callees else []:
            ask("callees", {"id": row["id"], "path": [callee["id"]], "limit": 5})
    for view in ("top-down", "bottom-up", "lifted"):
        tree = ask("tree", {"view": view, "limit": 4})
        for row in tree["rows"][:1] if tree else []:
            ask("tree", {"view": view, "path": [row["id"]], "depth": 3, "min_share": 0.1})
    for method in ("hotLines", "hotPath", "files", "doctor"):
        ask(method, {})
    for uri in uris:
        ask_about_a_document(transcript, client, uri)


def transcript_of(root):
    transcript = Transcript()
    sources = [path.relative_to(root) for path in sorted(root.rglob("*")) if path.suffix in SOURCE_SUFFIXES]
    profiles = [Path(each["path"]).relative_to(root) for each in transcript.command("doctor")["profiles"]]
    baselines = [*profiles[1:], *profiles[:1]]
    for profile, baseline in zip(profiles, baselines, strict=True):
        ask_the_command_line(transcript, profile, baseline, sources)
    with Client(root) as client:
        client.wait_until_loaded()
        uris = [(root / source).as_uri() for source in sources]
        for source in sources[::2]:  # these get an unsaved edit, and the others stay closed
            document = client.open(root / source) | {"version": 1}
            start = {"line": 1, "character": 0}
            change = {"range": {"start": start, "end": start}, "text": "\n\n"}
            client.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
        for profile, baseline in zip(profiles, baselines, strict=True):
            pinned = {"profiles": [(root / profile).as_uri()], "baseline": [], "only_my_code": None}
            for selection in (pinned, {"baseline": [(root / baseline).as_uri()], "only_my_code": True}):
                if transcript.request(client, "profls/select", selection):
                    ask_the_server(transcript, client, uris)
    return "\n".join(transcript.lines)


if __name__ == "__main__":
    output, *workspaces = (Path(argument).resolve() for argument in sys.argv[1:])
    output.mkdir(parents=True, exist_ok=True)
    for workspace in workspaces:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["PROFLS_CACHE"] = os.path.join(scratch, "cache")
            root = Path(scratch, "workspace").resolve()
            copy_with_fixed_times(workspace, root)
            with contextlib.chdir(root):
                text = transcript_of(root).replace(str(root), "ROOT")
        text = GENERATION.sub("0", AGE.sub("AGE", text))
        (output / f"{workspace.parent.name}-{workspace.name}.txt").write_text(text, encoding="utf-8")
