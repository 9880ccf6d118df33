"""Each parser of outside bytes, with sound inputs to start from. It may raise NodeError, and nothing else."""

import io
import shutil
from contextlib import suppress
from pathlib import Path

from agent_node import NodeError
from agent_node.access import controls
from agent_node.audit.verifier import audit_bundle
from agent_node.log import notes
from agent_node.log.checkpoints import checkpoint_note
from agent_node.log.merkle import Frontier
from agent_node.log.packing import pack, unpack
from agent_node.log.pages import Page, check_page, follow_page
from agent_node.log.proofs import Proof, check_proof
from agent_node.log.records import SALT_BYTES, check_record
from agent_node.memory.entries import entry_of
from agent_node.messages.receipts import receipted_proof
from agent_node.peers import sealing
from agent_node.peers.announcing import announce
from agent_node.peers.answering import answer
from agent_node.peers.messages import HEADS, OFFER, PAGES, PUSH, Since, Want, Wants
from agent_node.peers.supplying import supply
from agent_node.replica.proving import prove
from agent_node.store import branches
from support.nodes import make_node
from support.wire import dial


def parsers(folder):
    """By name: a function of bytes, and its sound inputs."""
    folder = Path(folder)
    alice, bob = make_node(folder / "alice"), make_node(folder / "bob")
    alice.remember("one", scope="/s", key="k", value={"a": [1]}, metadata={"m": 1}, session="s", ttl="1y")
    alice.forget(alice.remember("two", scope="/s", key="k").id)
    alice.grant(bob.address, "/s", until="1y")
    bob.follow(alice.address)
    bob.send(alice.address, "hello")
    shutil.copytree(folder / "bob", folder / "fresh")
    dial(bob, alice)
    alice.export(folder / "bundle", encrypt=False)
    fresh = type(bob).open(home=folder / "fresh")

    heads = announce(alice.agent, bob.address, b"")
    wants = Wants(wants=[Want(head.log.id, head.checkpoint.tree_head, []) for head in heads.heads])
    pages = alice.agent.read(lambda txn: supply(txn, bob.address, wants))
    records = alice.agent.read(
        lambda txn: [r for each in branches.under(txn, txn.owner) for r in each.records()]
    )
    proofs = alice.agent.read(lambda txn: [pack(prove(txn, record)) for record in records])
    log, checkpoint = heads.heads[0].log, heads.heads[0].checkpoint
    keys = sealing.ServerKeys(alice.agent.key, alice.agent.binding)
    request = sealing.SealedRequest(
        bob.agent.key, bob.agent.binding, sealing.read_card(keys.card()), b"payload"
    )

    def body(data):
        """As if its author had signed it."""
        for record in records:
            changed = record._replace(body=bytes(SALT_BYTES) + data)
            entry_of(changed)
            receipted_proof(changed)
            alice.agent.read(lambda txn, changed=changed: controls.keys(txn, changed))

    def to_both(data):
        answer(alice.agent, bob.agent.binding, data)
        answer(fresh.agent, alice.agent.binding, data)

    with_bodies = [record for record in records if record.body]
    asked = [
        HEADS.payload(Since(receipts=True, cursor=heads.cursor)),
        PAGES.payload(wants),
        OFFER.payload(heads),
        PUSH.payload(pages),
    ]
    return {
        "record": (
            lambda data: check_record(data[:56], data[56:]),
            [r.raw_header + r.body for r in with_bodies],
        ),
        "body": (body, [record.body[SALT_BYTES:] for record in with_bodies]),
        "checkpoint": (
            lambda data: notes.open_note(data.decode(errors="replace"), log.verifier_key),
            [checkpoint_note(log, checkpoint).encode()],
        ),
        "page": (
            lambda data: follow_page(Frontier(), check_page(unpack(data, Page))),
            list(map(pack, pages.pages)),
        ),
        "proof": (lambda data: check_proof(unpack(data, Proof)), proofs),
        "bundle": (
            lambda data: audit_bundle(io.BytesIO(data), 10, lambda size: None),
            [(folder / "bundle").read_bytes()],
        ),
        "card": (sealing.read_card, [keys.card()]),
        "sealed": (keys.open, [request.body]),
        "message": (to_both, asked),
    }


def feed(parser, data):
    with suppress(NodeError):
        parser(data)
