"""Memory for AI agents that belongs to a wallet: local, signed, shareable and erasable."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from agent_node.client import AsyncClient, Client
    from agent_node.errors import NodeError
    from agent_node.memory.views import Memories, Memory
    from agent_node.node import AsyncNode, Node

__all__ = ["AsyncClient", "AsyncNode", "Client", "Memories", "Memory", "Node", "NodeError"]

_MODULES = {
    "AsyncClient": "client",
    "AsyncNode": "node",
    "Client": "client",
    "Memories": "memory.views",
    "Memory": "memory.views",
    "Node": "node",
    "NodeError": "errors",
}


def __getattr__(name: str) -> Any:
    """Each is imported on first use, so that a program pays only for the door that it opens."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
