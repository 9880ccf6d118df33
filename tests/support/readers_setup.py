"""What a reader of the manual brings along: an agent, a peer, some files, and the names of their own program."""

import json
import re
from itertools import count
from pathlib import Path

from agent_node import Node
from support.age import new_key
from support.chat_files import claude_code_record, lines
from support.chats import user

_CHAT = json.dumps([user("I am allergic to peanuts.")])
_FILES = {
    "chat.json": _CHAT,
    "memories.csv": "text\nAcme renews in March\n",
    "docs/guide.md": "# Guide\n\nRun the tests with make.\n",
    "notes/plan.md": "# Plan\n\nShip in May.\n",
    "logs/session.jsonl": lines(claude_code_record("Always use tabs here.")),
}
_OTHER_FILES = {r"~/\.claude/.*": "logs", r"chatgpt-export\.zip": "chat.json"}
_NODE = 'from agent_node import Node\nnode = Node.open("given", create=True)'

# For each group of names that a program of the manual uses without making them, the code that makes them.
GIVEN_NAMES = {
    "node": _NODE,
    "researcher_node writer_node": """
from agent_node import Node
researcher_node, writer_node = (Node.open(name, create=True) for name in ("researcher", "writer"))
""",
    "Crew agents tasks": """
from crewai import Agent, BaseLLM, Crew, Task
class Scripted(BaseLLM):
    def call(self, *arguments, **options): return "Final Answer: Done."
agents = [Agent(role="Researcher", goal="Know", backstory="", llm=Scripted(model="scripted"))]
tasks = [Task(description="Look it up", expected_output="A date", agent=agents[0])]
""",
    "AssistantAgent model": """
from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.replay import ReplayChatCompletionClient
model = ReplayChatCompletionClient(["Done."])
""",
    "agent": """
from langchain_core.runnables import RunnableLambda
agent = RunnableLambda(str)
""",
    "OpenAI proxy_url": f"""
{_NODE}
from openai import OpenAI
from support.upstream import Upstream
import os
os.environ["OPENAI_API_KEY"] = "none"
proxy_url = node.serve(port=0, peer_port=0, proxy=Upstream().url).proxy_url
""",
}


class ReadersSetup:
    """Every URL of the manual becomes the peer's sidecar on loopback, and every address the peer's."""

    def __init__(self, new_node, home):
        self.key_file = Node.at(home).register(name="reader", chain="sol").key_file
        self.home, self.node = home, Node.open(home=home)
        self.peer = new_node("peer", settings="hub = true")
        self.stranger = new_node("stranger")
        self.sidecar = self.peer.serve(port=0, peer_port=0)
        self.url = self.node.serve(port=0, peer_port=0).peer_url
        self.peer.witness_for(self.node.address)
        self.peer.follow(self.node.address, url=self.url)
        self.node.follow(self.peer.address, url=self.sidecar.peer_url)
        self.node.learn(json.loads(_CHAT), scope="/users/ann")
        self.stranger.send(self.node.address, "Hello", url=self.url)
        self._numbers = count()
        for name, text in _FILES.items():
            Path(name).parent.mkdir(exist_ok=True)
            Path(name).write_text(text)
        self.age_key = new_key("key.txt")

    def close(self):
        self.node.close()

    def prepare(self, words):
        """The command with real values, and the home to run it in."""
        real = [self._real(word, words[0], before) for before, word in zip(["", *words], words, strict=False)]
        makes_agent = words[0] in ("register", "restore", "join")
        return real, self.home.with_name(f"other-{next(self._numbers)}") if makes_agent else self.home

    def _real(self, word, verb, before):
        if word.endswith("YOUR_ADDRESS"):
            return word.replace("YOUR_ADDRESS", self.node.address)
        if word == "STRANGER":
            return self.stranger.address
        if re.fullmatch(r"\$BOB|0x.*|[A-Z]+_ADDRESS", word):
            return self.peer.address
        if re.fullmatch(r"https?://.*|[A-Z]+_URL", word):
            return self.sidecar.peer_url
        if re.fullmatch(r"[0-9a-f]{8}|[0-9a-f]{12}", word):
            return self._id(verb, before)
        if word.startswith("an1"):
            return self.peer.invite("/sales").code
        if word.startswith("age1"):
            return self.age_key.recipient
        if before == "--wait":
            return "0"
        if word == "wallet.json":
            return self.key_file
        return next((name for pattern, name in _OTHER_FILES.items() if re.fullmatch(pattern, word)), word)

    def _id(self, verb, before):
        node, peer = self.node, self.peer
        if verb == "revoke":
            home = self.home.with_name(f"stolen-{next(self._numbers)}")
            Node.at(home).register(key_file=self.key_file)
            with Node.open(home=home) as stolen:
                stolen.remember("From the other machine")
                stolen.follow(node.address, url=self.url)
                stolen.sync()
                return stolen.status().node_key
        if verb == "answer":
            peer.grant(node.address, "/users")
            peer.remember("Likes tea", scope="/users/bob")
            node.remember("Bob called", scope="/users/bob")
            node.sync()
            peer.forget(scope="/users/bob", ask_peers=True)
            node.sync()
            return node.pending().requests[0].id
        if before == "--erasure":
            return node.erasures().erasures[-1].id
        if verb == "thread" or before == "--reply-to":
            return peer.send(node.address, "Please check").id
        return node.remember(f"Note {next(self._numbers)}", scope="/sales", propose=verb == "review").id
