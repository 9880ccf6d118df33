"""Random writes, runs, witnesses, forgets, grants, revocations, copies, lost letters and delivery orders.

Seeded, so a failure repeats.
"""

import os
import random
import shutil
from contextlib import suppress
from itertools import permutations

import pytest
from msgspec import to_builtins

from agent_node import Node, NodeError, limits, times
from agent_node.access import permissions
from agent_node.errors import NotFound
from agent_node.log import scopes
from agent_node.log.packing import pack, unpack
from agent_node.maintenance.chores import on_arrival
from agent_node.peers import announcing, freshness, witnessing
from agent_node.peers.answering import answer
from agent_node.peers.cosigning import Cosigned
from agent_node.peers.hubs.letters import letter_id, open_letter
from agent_node.peers.hubs.mailboxes import COLLECT, Collect, Post
from agent_node.peers.hubs.visits import Visit
from agent_node.peers.links import Peer
from agent_node.peers.messages import Heads, Pages, Reply, Request
from agent_node.peers.rounds import Link
from agent_node.replica import attestations
from agent_node.store import indexes
from support.hubs import HUB, route
from support.nodes import make_node
from support.wire import converse

SCOPES = ["/a", "/a/x", "/b", "/c"]
VISITORS = ["laptop", "server", "stolen", "dora"]


class World:
    """One author on three machines, a relay, two readers, and a wallet that is never granted anything.

    A third reader, Dora, is reached only through a hub.
    """

    def __init__(self, seed, folder):
        self.chance = random.Random(seed)
        self.folder = folder
        self.nodes = {}
        self.key_file = self.register("laptop").key_file
        self.register("server", self.key_file)
        self.register("stolen", self.key_file)
        for name in ("relay", "bob", "carol", "outsider", "dora"):
            self.register(name)
            self.nodes[name].follow(self.author)
        self.writers = ["laptop", "server", "stolen"]
        self.ever_granted = {node.address: set() for node in self.nodes.values()}
        self.revoked = False
        self.count = 0
        self.written_in_a = []
        self.grant("laptop", "relay", "/")
        self.grant("laptop", "dora", "/a")
        self.nodes["hub"] = make_node(folder / "hub", settings="hub = true")
        route(self.nodes["laptop"], self.nodes["laptop"], self.nodes["dora"])
        route(self.nodes["dora"], self.nodes["laptop"])
        self.register("notary")
        self.nodes["notary"].witness_for(self.author)

    def diallers(self):
        return sorted(self.nodes.keys() - {"hub", "dora", "notary"})

    @property
    def author(self):
        return self.nodes["laptop"].address

    def register(self, name, key_file=None):
        registered = Node.at(self.folder / name).register(chain="sol", key_file=key_file)
        self.nodes[name] = Node.open(home=self.folder / name)
        return registered

    def grant(self, writer, reader, scope):
        address = self.binding(reader).address
        self.ever_granted[address].add(scopes.scope_digests(scope))
        self.nodes[writer].grant(address, scope, relay=reader == "relay")

    def inspect(self, reader, operation, message):
        """Fails if a message shows a reader one of the author's scopes that it was never granted."""
        if reader == self.author or operation not in ("heads", "offer", "pages", "push", "cosign"):
            return
        if operation == "cosign":
            logs = [each.log for each in unpack(memoryview(message), Cosigned).attestations]
        elif operation in ("heads", "offer"):
            logs = [head.log for head in unpack(memoryview(message), Heads).heads]
        else:
            logs = [page.log for page in unpack(memoryview(message), Pages).pages]
        for log in logs:
            if log.address == self.author and log.scope == scopes.ACCESS:
                assert reader == self.nodes["relay"].address
            elif log.address == self.author and log.scope != scopes.with_digests(reader):
                assert any(scopes.covers(granted, log.scope) for granted in self.ever_granted.get(reader, ()))

    def binding(self, name):
        return self.nodes[name].agent.binding

    def converse(self, exchange, caller_name, server_name, steps):
        """Cuts the exchange off after some messages. Returns how many records the server took."""
        caller, server = self.binding(caller_name), self.binding(server_name)
        moved = 0
        try:
            payload = next(exchange)
            for _ in range(steps):
                request = unpack(payload, Request)
                if request.operation in ("offer", "push", "cosign"):
                    self.inspect(server.address, request.operation, request.message)
                if request.operation == "post":
                    self.inspect_letter(unpack(memoryview(request.message), Post))
                answered = answer(self.nodes[server_name].agent, caller, payload)
                if answered.operation in ("heads", "pages", "cosign"):
                    self.inspect(caller.address, answered.operation, unpack(answered.reply, Reply).message)
                moved += answered.received
                payload = exchange.send(answered.reply)
        except StopIteration:
            pass
        except NodeError as error:
            assert error.code == "revoked", error
        return moved

    def inspect_letter(self, post):
        agent = next(each.agent for each in self.nodes.values() if each.agent.key.public == post.node_key)
        _, letter = open_letter(agent.key, agent.binding, post.letter)
        self.inspect(agent.address, "offer", pack(letter.heads))
        self.inspect(agent.address, "push", pack(letter.pages))

    def dial(self, caller, server, steps=10_000):
        """Returns how many records moved."""
        binding, url = self.binding(server), f"http://{server}.invalid"
        link = Link(self.nodes[caller].agent, Peer(binding.address, url))

        def round():
            link.meet(binding)
            yield from link.round(on_arrival)

        moved = self.converse(round(), caller, server, steps)
        link.save()
        return moved + link.received

    def visit(self, name, steps=10_000):
        visit = Visit(self.nodes[name].agent, HUB)
        self.converse(visit.round(on_arrival), name, "hub", steps)
        assert {each.code for each in visit.errors.values()} <= {"no_mailbox", "replayed_letter", "revoked"}
        return visit.received

    def ask_notary(self, name, steps=10_000):
        """A copy shares its original's ledger, so only the laptop and the stolen machine ask."""
        self.nodes[name].agent.write(lambda txn: witnessing.choose(txn, self.nodes["notary"].address))
        self.dial(name, "notary", steps)

    def cosignatures(self):
        return sum(node.agent.read(attestations.last_number) for node in self.nodes.values())

    def check_witnesses(self, honest):
        """The author's machines agree on each memory's witnesses: the notary, and each reader of today's code."""
        forked = {each.scope for each in self.nodes["laptop"].audit().logs if each.forked}
        readers = {name: {each[0] for each in self.state(name)} for name in ("relay", "bob", "carol")}
        machines = [self.nodes[name] for name in honest if name in self.writers]
        for id, scope, *_ in self.state("laptop"):
            seen, *others = [node.provenance(id).witnesses for node in machines]
            wallets = {each.address for each in seen}
            assert self.nodes["notary"].address in wallets
            if scope not in forked:
                due = {self.nodes[name].address for name, ids in readers.items() if id in ids}
                assert due <= wallets
                due.add(self.nodes["notary"].address)
                for other in others:
                    assert [it for it in other if it.address in due] == [
                        it for it in seen if it.address in due
                    ]

    def lose_a_letter(self, name):
        node, hub = self.nodes[name], self.nodes["hub"]
        if letters := converse(COLLECT.ask(Collect()), node, hub).letters:
            converse(COLLECT.ask(Collect(done=[letter_id(self.chance.choice(letters))])), node, hub)

    def check_freshness(self):
        """A reader that has the laptop's heartbeat has all that the laptop had written for it by then."""
        for name in ("relay", "dora"):
            agent = self.nodes[name].agent
            heartbeat = agent.read(lambda txn: freshness.view_of(txn, self.author)).heartbeat
            if heartbeat and heartbeat.binding == self.binding("laptop"):
                due = [id for time, id in self.written_in_a if time < heartbeat.time]
                assert agent.read(lambda txn: all(indexes.find(txn, id) for id in due)), name  # noqa: B023

    def step(self):
        chance = self.chance
        writer = chance.choice(self.writers)
        node, scope = self.nodes[writer], chance.choice(SCOPES)
        action = chance.choices(
            [
                "write",
                "forget",
                "grant",
                "ungrant",
                "revoke",
                "copy",
                "dial",
                "visit",
                "lose",
                "ask",
                "answer",
                "compact",
            ],
            [30, 7, 6, 3, 1.5, 1, 40, 22, 3, 2, 4, 2],
        )[0]
        self.count += 1
        if chance.random() < 0.05:
            self.ask_notary(chance.choice(["laptop", "stolen"]), chance.choice([2, 3, 4, 10_000]))
        if chance.random() < 0.05:
            node.list_memories(scope=scope, run="run")
            node.remember(f"conclusion {self.count}", scope=scope, session="run")
        if action == "write":
            at = chance.choice([None, None, f"2024-01-{chance.randint(1, 3):02}"])
            text, options = (
                f"text {self.count}",
                {"scope": scope, "key": chance.choice([None, "k1", "k2"]), "at": at},
            )
            if (memory := node.remember(text, **options)) and writer == "laptop" and scope.startswith("/a"):
                self.written_in_a.append((times.now(), bytes.fromhex(memory.id)))
        elif action == "forget" and (memories := node.list_memories(status="all").memories):
            chosen = chance.choice(sorted(memories, key=lambda each: each.text))
            node.forget(**chance.choice([{"id": chosen.id}, {"id": chosen.id}, {"scope": chosen.scope}]))
        elif action == "ask":
            node.forget(scope=scope, ask_peers=True)
        elif action == "answer":
            reader = self.nodes[chance.choice(["relay", "bob", "carol", "dora"])]
            for request in reader.pending(limit=1).requests:
                reader.answer(request.id, chance.choice(["honour", "refuse"]))
        elif action == "compact":
            self.nodes[chance.choice(sorted(self.nodes))].compact()
        elif action == "grant":
            self.grant(writer, chance.choice(["bob", "carol"]), chance.choice([*SCOPES, "/"]))
        elif action == "ungrant":
            with suppress(NotFound):
                node.ungrant(
                    self.nodes[chance.choice(["bob", "carol"])].address, chance.choice([*SCOPES, "/"])
                )
        elif action == "revoke":
            self.dial("laptop", "stolen")
            self.nodes["laptop"].revoke(
                self.nodes["stolen"].status().node_key, key_file=self.key_file, unseen=True
            )
            self.revoked = True
        elif action == "copy" and "copy" not in self.nodes:
            shutil.copytree(self.folder / "server", self.folder / "copy")
            self.nodes["copy"] = Node.open(home=self.folder / "copy")
            self.writers.append("copy")
        elif action == "dial":
            self.dial(*chance.sample(self.diallers(), 2), steps=chance.choice([1, 2, 3, 5, 10_000, 10_000]))
        elif action == "visit":
            self.visit(
                chance.choice([*VISITORS, "laptop", "dora"]), chance.choice([1, 2, 10_000, 10_000, 10_000])
            )
        elif action == "lose":
            self.lose_a_letter(chance.choice(VISITORS))
        self.check_freshness()

    def settle(self, skip_time):
        honest = [name for name in self.diallers() if name != "stolen" or not self.revoked]
        pairs = list(permutations(honest, 2))
        for _ in range(10):
            self.chance.shuffle(pairs)
            self.ask_notary("laptop")
            signed = self.cosignatures()
            if not sum([self.dial(*pair) for pair in pairs]) and self.cosignatures() == signed:
                break
        else:
            pytest.fail("records never stopped moving")
        for _ in range(3):  # A lost letter shows with the next one, which an idle node writes in ten minutes.
            skip_time(seconds=601)
            for name in ("laptop", "dora"):
                self.visit(name)
        self.check_freshness()
        return [*honest, "dora"]

    def signed(self, name):
        erasures = self.nodes[name].erasures().erasures
        assert not any(each.refused for each in erasures)
        return {
            (each.id, it.address): (it.state != "outstanding" and it.state, it.request)
            for each in erasures
            for it in each.wallets
        }

    def check_erasures(self, honest):
        """The author's nodes agree, and every reader has signed."""
        machines = [name for name in self.writers if name in honest and name != "laptop"]
        for name in machines * 2:  # Only the laptop has collected from the hub.
            self.dial(name, "laptop")
        signed = self.signed("laptop")
        assert signed and all(self.signed(name) == signed for name in machines)
        unsigned = {address for (_, address), (state, _) in signed.items() if state is False}
        # A pin can cut a revoked key's tombstone off from its notice.
        assert self.revoked or not unsigned

    def state(self, name):
        memories = to_builtins(self.nodes[name].list_memories(status="all", limit=999).memories)
        return [(each["id"], each["scope"], each["status"], each.get("conflicts") or []) for each in memories]


@pytest.mark.parametrize("seed", range(int(os.environ.get("CONVERGENCE_SEEDS", 8))))
def test_every_node_converges_and_no_one_sees_a_scope_without_a_grant(seed, tmp_path, monkeypatch, skip_time):
    if seed % 2:  # A pass then takes several messages, and can be cut between them.
        monkeypatch.setattr(limits, "HEADS_PER_MESSAGE", 3)
        monkeypatch.setattr(announcing, "_PROOFS", 2)
    world = World(seed, tmp_path)
    for _ in range(150):
        try:
            world.step()
        except NodeError as error:
            assert error.code == "revoked", error
    honest = world.settle(skip_time)
    laptop = world.nodes["laptop"]
    everything, grants = (
        world.state("laptop"),
        laptop.agent.read(lambda txn: permissions.grants(txn, txn.owner)).values(),
    )
    for name in honest:
        address = world.binding(name).address
        granted = [each.scope for each in grants if each.reader == address]
        readable = [scopes.ROOT] if address == world.author else granted
        expected = [
            each
            for each in everything
            if any(scopes.covers(s, scopes.scope_digests(each[1])) for s in readable)
        ]
        assert world.state(name) == expected, name
        audit = to_builtins(world.nodes[name].audit())
        # A revoked key's tombstone no longer counts, but may have erased the last copy of a body.
        assert {each["code"] for each in audit["problems"]} <= (
            {"fork", "withheld"} if world.revoked else {"fork"}
        )
    world.check_erasures(honest)
    assert world.state("outsider") == world.state("hub") == world.state("notary") == []
    world.check_witnesses(honest)
    for node in world.nodes.values():
        node.close()
