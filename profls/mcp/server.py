"""Serves the tools on standard input and output."""

import asyncio
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec
from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

from profls import __version__
from profls.errors import ProflsError
from profls.mcp.arguments import FilterArguments
from profls.mcp.tools import INSTRUCTIONS, TOOLS
from profls.present.escaping import code_block
from profls.present.markdown_tables import shortened
from profls.queries.session import Session

_LONGEST_ERROR = 1500
_ONLY_READS = types.ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
_FILTERS = set(FilterArguments.__struct_fields__) - {"limit"}
_TOOL_THAT_DESCRIBES_THE_FILTERS = "hot_spots"
_log = logging.getLogger(__name__)


async def run(root: Path) -> None:
    session = Session(root)
    os.chdir(session.root)  # the file in `called_from` counts from the current folder
    loop = asyncio.get_running_loop()
    thread = ThreadPoolExecutor(1, "session")

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_declaration(name) for name in TOOLS])

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        return await loop.run_in_executor(thread, _result, session, params.name, params.arguments or {})

    async def keep_looking_around() -> None:
        while True:
            await asyncio.sleep(await loop.run_in_executor(thread, session.look_around))

    server = Server(
        "profls", version=__version__, instructions=INSTRUCTIONS, on_list_tools=list_tools, on_call_tool=call_tool
    )
    looking = asyncio.create_task(keep_looking_around())
    async with stdio_server() as (requests, replies):
        await server.run(requests, replies, server.create_initialization_options())
    looking.cancel()


def _declaration(name: str) -> types.Tool:
    tool = TOOLS[name]
    description = tool.description
    arguments = _schema_of(tool.arguments)
    for key, schema in arguments["properties"].items():
        if schema.get("default") in ("", False):
            del schema["default"]
        # A model reads the whole list in every conversation, so what all tools share is described once.
        if key in _FILTERS and name != _TOOL_THAT_DESCRIBES_THE_FILTERS:
            del schema["description"]
    if name != _TOOL_THAT_DESCRIBES_THE_FILTERS:
        description += f" The filters are those of {_TOOL_THAT_DESCRIBES_THE_FILTERS}."
    return types.Tool(
        name=name,
        description=description,
        input_schema=arguments,
        output_schema=_schema_of(tool.result),
        annotations=_ONLY_READS,
    )


def _schema_of(type: type[msgspec.Struct]) -> dict[str, Any]:
    """The protocol wants the object itself at the top, where msgspec puts a reference to it."""
    definitions = msgspec.json.schema(type)["$defs"]
    schema: dict[str, Any] = definitions.pop(type.__name__)
    return {**schema, "$defs": definitions} if definitions else schema


def _result(session: Session, name: str, arguments: dict[str, Any]) -> types.CallToolResult:
    if name not in TOOLS:
        return _refusal(f"there is no tool {name!r}; the tools are: {', '.join(TOOLS)}")
    tool = TOOLS[name]
    given = {key: value for key, value in arguments.items() if value is not None}
    try:
        parsed = msgspec.convert(given, tool.arguments, strict=False)
    except msgspec.ValidationError as error:
        return _refusal(f"{error}; the arguments of {name} are: {', '.join(tool.arguments.__struct_fields__)}")
    try:
        answer = tool.answer(session, parsed)
    except (ProflsError, OSError) as error:
        return _refusal(str(error).replace(os.path.join(session.root, ""), ""))
    except Exception as error:
        _log.exception("answering %s", name)
        return _refusal(f"profls failed to answer ({error!r}); please report this")
    content = types.TextContent(type="text", text=answer.text)
    return types.CallToolResult(content=[content], structured_content=msgspec.to_builtins(answer.structured))


def _refusal(message: str) -> types.CallToolResult:
    """A model gets to read this, and can try again. It may quote a profile's names."""
    text = code_block([shortened(message, _LONGEST_ERROR)])
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=True)
