"""Marker words go in through every door, are forgotten, and every input is replayed. None may be left anywhere."""

import json
import os
import random
import subprocess
import sys
import zipfile
from contextlib import closing

import httpx
import pytest
from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.replay import ReplayChatCompletionClient
from mcp import ClientSession, StdioServerParameters, stdio_client

from agent_node import Client
from agent_node.adapters.autogen import NodeMemory
from support.chat_files import claude_code_record, lines
from support.chats import model, user
from support.nodes import ENCRYPTED, cli_json, eventually, files_holding, run_cli
from support.upstream import Upstream

HOOK = "from agent_node import cli, limits; limits.HOOK_SECONDS = 120; cli.main()"
QUESTION = "Which food am I allergic to?"


class Guest:
    """An end user who tells of an allergy with a made-up name."""

    def __init__(self, door, chance):
        self.door, self.scope = door, f"/users/{door}"
        self.marker = "".join(chance.choice("bdfgklmptvz") + chance.choice("aiou") for _ in range(6)) + "x"
        self.said = f"I'm allergic to {self.marker}."
        self.answer = f"Then I will leave {self.marker} out."
        self.chat = [user("Good morning."), model("Hello."), user(self.said), model(self.answer)]
        if chance.random() < 0.5:
            self.chat = [
                each | {"timestamp": f"2025-03-01T10:11:1{n}.5Z"} for n, each in enumerate(self.chat)
            ]
        self.session = chance.choice(["first", None])
        self.is_erased_whole = chance.random() < 0.4


class Doors:
    """Each method of a door's name sends a guest's conversation, and does so again, with more, as a replay."""

    def __init__(self, node, sidecar, upstream, folder):
        self.node, self.sidecar, self.upstream, self.folder = node, sidecar, upstream, folder
        self.home, self.agents = node.agent.home.path, {}

    def _versions(self, guest, replay):
        longer = [*guest.chat, user("I always want metric units."), model("Metric it is.")]
        return [(guest.chat, guest.session), *([(longer, guest.session), (longer, "copy")] if replay else [])]

    async def python(self, guest, replay):
        return [
            self.node.learn(chat, scope=guest.scope, session=name)
            for chat, name in self._versions(guest, replay)
        ]

    async def http(self, guest, replay):
        with Client(self.sidecar.url, token=self.node.token(scope=guest.scope).token) as client:
            return [
                client.learn(chat, scope=guest.scope, session=name)
                for chat, name in self._versions(guest, replay)
            ]

    async def cli(self, guest, replay):
        chat, name = self._versions(guest, replay)[-1]
        (file := self.folder / f"{name}.json").write_text(json.dumps(chat))
        return cli_json(
            self.home, "learn", file, "--scope", guest.scope, *(["--session", name] if name else [])
        )

    async def files(self, guest, replay):
        with zipfile.ZipFile(file := self.folder / f"chats-{replay}.zip", "w") as archive:
            for number, (chat, _) in enumerate(self._versions(guest, replay)):
                archive.writestr(f"{replay}/{number}.json", json.dumps(chat))
        return self.node.learn(file, scope=guest.scope)

    async def hook(self, guest, replay):
        """The replay is a fork, under another name and path."""
        return self._stop(guest, "fork" if replay else "first", guest.chat, "2025-03-01")

    def _hook(self, guest, name, session, **fields):
        event = json.dumps({"hook_event_name": name, "session_id": session, **fields}, default=str)
        command = [sys.executable, "-c", HOOK, "hook", "--scope", guest.scope]
        done = subprocess.run(command, input=event, capture_output=True, text=True, check=True)
        assert not done.stderr
        return done.stdout

    def _stop(self, guest, session, chat, day):
        rows = (
            claude_code_record(each["content"], each["role"], session, f"{day}T10:11:1{n}.250Z")
            for n, each in enumerate(chat)
        )
        (log := self.folder / f"{session}.jsonl").write_text(lines(*rows))
        return self._hook(guest, "Stop", session, transcript_path=log)

    async def proxy(self, guest, replay):
        """A client sends its whole history again with each message."""
        if replay:
            return self.ask(guest, [user(guest.said), model(guest.answer), user("And to drink?")], "Tea.")
        return self.ask(guest, [user(guest.said)], guest.answer)

    def ask(self, guest, messages, answer):
        self.upstream.script.append(lambda exchange: exchange.say(answer))
        body = {"model": "scripted", "user": guest.door, "messages": messages}
        httpx.post(
            f"{self.sidecar.proxy_url}/chat/completions", json=body, trust_env=False
        ).raise_for_status()
        eventually(
            lambda: messages[-1]["content"] in [each.text for each in self.node.turns(scope=guest.scope)]
        )
        return self.upstream.prompt

    async def adapter(self, guest, replay):
        """The framework keeps the conversation, and shows it to the adapter again."""
        if not replay:
            client = ReplayChatCompletionClient([guest.answer, "Tea.", "Bye."])
            self.agents[guest] = AssistantAgent(
                "helper", client, memory=[NodeMemory(self.node, user=guest.door)]
            )
        for task in ["And to drink?", "Thanks."] if replay else [guest.said]:
            await self.agents[guest].run(task=task)

    async def mcp(self, guest, replay):
        """To remember a thing again is to say it anew, so the replay only reads."""
        ours = {
            name: value for name, value in os.environ.items() if name.startswith(("AGENT_NODE_", "PYTHON"))
        }
        arguments = ["-m", "agent_node", "mcp", "--scope", guest.scope]
        server = StdioServerParameters(command=sys.executable, args=arguments, env=ours)
        async with stdio_client(server, errlog=sys.__stderr__) as streams, ClientSession(*streams) as session:
            await session.initialize()
            if replay:
                return await session.call_tool("recall", {"query": QUESTION})
            return await session.call_tool("remember", {"text": guest.said})

    def repeat_by_proxy(self, guest):
        """In another conversation the model is given the marker, and says it."""
        return self.ask(guest, [user(QUESTION)], f"You told me of {guest.marker}.")

    def repeat_by_hook(self, guest):
        session = f"asking-{guest.door}"
        block = self._hook(guest, "UserPromptSubmit", session, prompt=QUESTION)
        self._stop(guest, session, [user(QUESTION), model(f"You told me of {guest.marker}.")], "2025-04-01")
        return block

    def holding(self, guest):
        held = [
            *self.node.list_memories(scope=guest.scope, status="all"),
            *self.node.turns(scope=guest.scope),
        ]
        return [each for each in held if guest.marker in each.text]

    def forget(self, guest, chance):
        first = [each for each in self.holding(guest) if each.source == "user" or each.type != "turn"]
        selector = {"scope": guest.scope} if guest.is_erased_whole else {"id": chance.choice(first).id}
        with Client(self.sidecar.url, token=self.sidecar.token) as client:
            return chance.choice([self.node, client]).forget(**selector)


DOORS = ["python", "http", "cli", "files", "hook", "proxy", "adapter", "mcp"]


@pytest.mark.parametrize("seed", range(int(os.environ.get("MARKER_SEEDS", "1"))))
async def test_no_marker_is_left_in_any_file_or_reply(new_node, home, start, tmp_path, seed):
    chance = random.Random(seed)
    node = new_node("solo", home, settings='proxy_timeout = "60s"')
    guests = [Guest(door, chance) for door in chance.sample(DOORS, len(DOORS))]
    kept = Guest("kept", chance)
    node.learn(kept.chat, scope=kept.scope)
    with closing(Upstream()) as upstream:
        doors = Doors(node, start(node, proxy=upstream.url), upstream, tmp_path)
        for number, guest in enumerate(guests):
            await getattr(doors, guest.door)(guest, replay=False)
            eventually(lambda guest=guest: node.list_memories(scope=guest.scope))
            repeat = doors.repeat_by_proxy if number % 4 else doors.repeat_by_hook
            assert guest.marker in repeat(guest), guest.door
            eventually(lambda guest=guest: any("You told me" in each.text for each in doors.holding(guest)))
            assert ENCRYPTED or files_holding(home, guest.marker)

        replies = [doors.forget(guest, chance) for guest in guests]
        replies += [await getattr(doors, guest.door)(guest, replay=True) for guest in guests]
        for guest in guests:
            replies += [doors.ask(guest, [user(f"Remind me: {QUESTION}")], "No idea."), doors.holding(guest)]
            replies += [
                node.context(QUESTION, scope=guest.scope),
                node.recall("allergic", scope=guest.scope, turns=True),
            ]
        replies += [node.audit(limit=1_000), node.pending(), node.erasures(), run_cli(home, "list").stdout]
        node.export(home / "everything.jsonl", encrypt=False)
        assert doors.holding(kept) and node.audit().ok
        node.close()

    for guest in guests:
        assert [each for each in replies if guest.marker in repr(each)] == [], guest.door
        assert not files_holding(home, guest.marker), guest.door
    assert files_holding(home, kept.marker)
