"""Doors for agent frameworks. Each module needs its extra, and takes a `Node` or a `Client`."""

from agent_node.adapters.caller import acting_for

__all__ = ["acting_for"]
