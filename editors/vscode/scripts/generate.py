"""Writes the files that repeat what the server knows. With --check, it fails if they are out of date instead."""

import argparse
import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from profls import __version__
from profls.formats import registry
from profls.lsp.schema import REQUESTS
from profls.workspace.discovery import skipping

EXTENSION = Path(__file__).parents[1]
BIOME = "node_modules/@biomejs/biome/bin/biome"
SCHEMA_TO_TYPESCRIPT = "node_modules/json-schema-to-typescript/dist/src/cli.js"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    options = parser.parse_args()
    generators: dict[str, Callable[[], str]] = {
        "src/protocol.ts": protocol_types,
        "src/lookout/rules.ts": lookout_rules,
        "package.json": manifest,
    }

    outdated = []
    for name, generate in generators.items():
        text = generate()
        if name.endswith(".ts"):
            text = run_node([BIOME, "format", f"--stdin-file-path={name}"], text)
        path = EXTENSION / name
        if not options.check:
            path.write_text(text, encoding="utf-8", newline="\n")
        elif not path.exists() or path.read_text(encoding="utf-8") != text:
            outdated.append(name)
    for name in outdated:
        print(f"editors/vscode/{name} is out of date: run `make generate`", file=sys.stderr)
    return 1 if outdated else 0


def manifest() -> str:
    """The extension has the server's version."""
    content = json.loads((EXTENSION / "package.json").read_text(encoding="utf-8"))
    return json.dumps({**content, "version": __version__}, indent=2, ensure_ascii=False) + "\n"


def protocol_types() -> str:
    banner = "// Written by `make generate` from profls/lsp/schema.py. Do not edit. docs/lsp.md explains the keys."
    flags = ["--no-additionalProperties", f"--bannerComment={banner}"]
    return run_node([SCHEMA_TO_TYPESCRIPT, *flags], json.dumps(protocol_schema()))


def protocol_schema() -> dict[str, Any]:
    """The JSON Schema of `Requests`, which gives the params and the result of each request by its name."""
    requests = {}
    definitions = {}
    for name, signature in REQUESTS.items():
        (params, result), components = msgspec.json.schema_components([signature.params, signature.result])
        requests[name] = object_schema({"params": params, "result": result})
        definitions.update(components)
    # A title becomes the name of a type. The server's RowJson is the extension's only kind of Row.
    for definition in definitions.values():
        definition["title"] = definition["title"].removesuffix("Json")
    return {"title": "Requests", **object_schema(requests), "$defs": definitions}


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


def lookout_rules() -> str:
    return f"""
// Written by `make generate` from profls/formats/registry.py and profls/workspace/discovery/skipping.py. Do not edit.

/** Folders with these names are not searched. */
export const SKIPPED_FOLDERS = new Set({json.dumps(sorted(skipping.SKIPPED_FOLDERS))});

/** A folder that holds one of these is a Python or Conda environment, and is not searched. */
export const ENVIRONMENT_MARKS = {json.dumps(skipping.ENVIRONMENT_MARKS)};

/** A folder with the first name is not searched if an entry with the second name lies beside it. */
export const SKIPPED_BESIDE = new Map({json.dumps(list(skipping.SKIPPED_BESIDE.items()))});

/** Files with these suffixes are not opened. */
export const NEVER_PROFILES = new Set({json.dumps(sorted(skipping.NEVER_PROFILES))});

/** A name that ends in one of these, perhaps before .gz or .zst, nearly always means a profile. */
export const USUAL_SUFFIXES = {json.dumps(registry.usual_suffixes())};

/** Rough tests of a file's start: as Latin-1, as text that begins like JSON, and as any other text. */
export const SIGNATURES = {{
bytes: [{signatures_of("bytes")}],
json: [{signatures_of("json")}],
text: [{signatures_of("text")}],
}};
"""


def signatures_of(content: str) -> str:
    """The items of an array of regular expressions, each under the name of its format."""
    items = []
    for format_name, signatures in registry.signatures().items():
        patterns = [signature.pattern for signature in signatures if signature.content == content]
        if patterns:
            items.append(f"\n// {format_name}\n")
        items.extend(f"new RegExp({json.dumps(pattern)}),\n" for pattern in patterns)
    return "".join(items)


def run_node(arguments: list[str], text: str) -> str:
    """Passes text through one of the extension's development tools."""
    done = subprocess.run(
        ["node", *arguments], cwd=EXTENSION, input=text, stdout=subprocess.PIPE, encoding="utf-8", check=True
    )
    return done.stdout


if __name__ == "__main__":
    sys.exit(main())
