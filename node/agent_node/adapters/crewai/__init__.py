"""Memory and memory tools for CrewAI."""
# ruff: noqa: E402

from agent_node.adapters.extras import require

require("crewai", "crewai")

from agent_node.adapters.crewai.memory import NodeMemory
from agent_node.adapters.crewai.tools import memory_tools

__all__ = ["NodeMemory", "memory_tools"]
