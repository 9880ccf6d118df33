"""A graph whose store outlasts the process. Run it twice, with different sentences as its argument."""

import sys
from typing import TypedDict
from uuid import uuid4

from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore

from agent_node import Node
from agent_node.adapters.langgraph import NodeStore


class State(TypedDict):
    user: str
    said: str
    recalled: list[str]


def listen(state: State, *, store: BaseStore):
    namespace = ("users", state["user"], "notes")
    earlier = store.search(namespace, query=state["said"], limit=3)
    store.put(namespace, str(uuid4()), {"text": state["said"]})
    return {"recalled": [item.value["text"] for item in earlier]}


with Node.open("example", create=True) as node:
    graph = StateGraph(State).add_node(listen).add_edge(START, "listen").compile(store=NodeStore(node))
    print(graph.invoke({"user": "ann", "said": " ".join(sys.argv[1:]) or "I am vegetarian"})["recalled"])
