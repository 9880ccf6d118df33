"""The configuration that starts this server from an MCP client."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from typing import Any

PLACES = {
    "claude-code": ".mcp.json in your project",
    "claude-desktop": "claude_desktop_config.json (Settings, Developer, Edit Config)",
    "cursor": "~/.cursor/mcp.json, or .cursor/mcp.json in your project",
}


def _command(arguments: Sequence[str]) -> list[str]:
    """A desktop client has neither your PATH nor your virtual environment, so the interpreter is named in full."""
    return [sys.executable, "-m", "agent_node", "mcp", *arguments]


def configuration(name: str, arguments: Sequence[str], environment: Mapping[str, str]) -> dict[str, Any]:
    program, *rest = _command(arguments)
    return {"mcpServers": {name: {"command": program, "args": rest, "env": dict(environment)}}}


def advice(client: str, name: str, arguments: Sequence[str], environment: Mapping[str, str]) -> str:
    text = f"Add this to {PLACES[client]}, and restart the client."
    if client != "claude-code":
        return text
    variables = [word for pair in environment.items() for word in ("--env", "=".join(pair))]
    return f"{text} Or run:\n  {shlex.join(['claude', 'mcp', 'add', name, *variables, '--', *_command(arguments)])}"
