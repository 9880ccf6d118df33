"""Memory tools, called as a LangChain agent calls them, for one end user at a time."""

from agent_node import Node
from agent_node.adapters.langchain import memory_tools

with Node.open("example", create=True) as node:
    remember, recall, list_memories, context = memory_tools(node, "/support")
    ann, bob = ({"configurable": {"user_id": name}} for name in ("ann", "bob"))

    remember.invoke({"text": "The printer is a LaserJet 4", "key": "printer"}, ann)
    print("ann:", recall.invoke({"query": "which printer?"}, ann))
    print("bob:", recall.invoke({"query": "which printer?"}, bob))
