"""The `agent-node` command."""

from agent_node.cli.program import main

__all__ = ["main"]
