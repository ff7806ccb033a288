"""The Model Context Protocol server: a thin adapter over the queries, for coding agents. It only reads."""

from pathlib import Path


def serve_agents(root: Path | None) -> int:
    import asyncio

    from profls.mcp.server import run

    asyncio.run(run(root or Path.cwd()))
    return 0
