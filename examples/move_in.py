"""Move in from mem0 and from the MCP reference memory server."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from agent_node import Node

# What mem0's get_all() returns.
MEM0 = {
    "results": [
        {
            "id": "7d0c2a52-6f0e-4d0b-9a53-0d6f1c1b7e41",
            "memory": "Prefers an aisle seat on long flights",
            "metadata": {"topic": "travel"},
            "created_at": "2025-03-01T10:00:00+00:00",
            "user_id": "customer-17",
        }
    ]
}
# A line of the MCP server's memory.jsonl.
GRAPH = {"type": "entity", "name": "Acme", "entityType": "company", "observations": ["Renews in March"]}

with TemporaryDirectory() as folder, Node.open("moved-in", create=True) as node:
    mem0, graph = Path(folder, "mem0.json"), Path(folder, "memory.jsonl")
    mem0.write_text(json.dumps(MEM0))
    graph.write_text(json.dumps(GRAPH))

    print(node.import_memories(mem0))
    print(node.import_memories(mem0))  # A second import adds no copies.
    print(node.import_memories(graph, scope="/graph"))

    for hit in node.recall("which seat?", scope="/users/customer-17"):
        print(hit.at, hit.text)
    for hit in node.recall("when does Acme renew?", scope="/graph"):
        print(hit.text)
