"""Writes the messages and artifacts of an outgoing A2A payload as interactions, and puts them in an envelope."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from agent_node.agent import Agent
from agent_node.errors import InvalidInput
from agent_node.log import scopes
from agent_node.memory import entries, profiles
from agent_node.memory.entries import Content, Entry
from agent_node.memory.lifecycle import traces
from agent_node.messages import attachments, threads
from agent_node.messages.a2a import envelopes
from agent_node.messages.a2a.envelopes import Envelope, Link
from agent_node.messages.a2a.parts import Part, of_task
from agent_node.peers.messages import Pages, Want, Wants
from agent_node.peers.supplying import supply
from agent_node.replica import proving
from agent_node.revocation import keyring
from agent_node.store.transaction import Txn


class Sealed(Struct):
    """`mark` is the `after` of the call's next envelope. `link` holds once this one has arrived."""

    envelope: str
    mark: str
    link: str
    ids: list[str]


class Outgoing(NamedTuple):
    digest: str
    parts: Sequence[Part]
    after: str | None
    request: str | None
    task: str | None
    snapshot: bool
    run: str | None
    tie: str | None
    attach: Sequence[str]
    chunk: bool = False


def _write(txn: Txn, agent: Agent, to: str, payload: Outgoing) -> list[bytes]:
    writer, originals = agent.writer, attachments.chosen(txn, payload.attach)
    earlier = of_task(txn, payload.task, to) if payload.snapshot or not payload.request else []
    parent = (
        entries.find(txn, bytes.fromhex(payload.request))
        if payload.request
        else next(reversed(earlier), None)
    )
    told = {
        each.content.digest: each for each in earlier if payload.snapshot and each.record.author == txn.owner
    }
    messages: list[Entry] = []
    new: list[Entry] = []
    for part in payload.parts:
        if (message := told.get(digest := bytes.fromhex(part.digest))) is None:
            content = Content(
                scopes.with_scope(to),
                part.text,
                run=payload.run or payload.task,
                about=payload.tie,
                digest=digest,
                chunk=payload.chunk and not messages,
                attachments=len(originals),
            )
            message = threads.append(txn, writer, content, parent)
            new += [message, *(attachments.append(txn, writer, message, each) for each in originals)]
        messages.append(message)
    if new:
        threads.tie_to_runs(txn, writer, new[0], new[1:], payload.task)
    elif payload.request and payload.task and parent and parent not in earlier:
        traces.tie(txn, writer, payload.task, [parent.record.id])
    return [each.record.id for each in messages]


def _pages(txn: Txn, link: Link) -> tuple[Pages | None, Link]:
    """Every record is in its log only once the work has finished."""
    if link.haves is None:
        return None, link
    txn.finish()
    to = link.node.address
    wants = [
        Want(id, head, [have for log_id, have in link.haves if log_id == id])
        for id, head in envelopes.heads_of(txn, txn.owner, to)
        if (id, head) not in link.haves
    ]
    pages = supply(txn, to, Wants(wants=wants))
    sent = {page.log.id: page.checkpoint.tree_head for page in pages.pages}
    haves = [*(each for each in link.haves if each[0] not in sent), *sent.items()]
    return pages if pages.pages else None, Link(link.node, haves)


def seal(agent: Agent, link: Link, payload: Outgoing, again: Sequence[str]) -> Sealed:
    """`again` names the records of a payload that is sent a second time, so that none is written twice."""
    to = link.node.address
    if to == agent.address:
        raise InvalidInput(
            "That A2A agent has this agent's own wallet. Give each of the two a node of its own."
        )
    keyring.verify([link.node])
    writes = bool(payload.parts or (payload.request and payload.task)) and not again

    def work(txn: Txn) -> tuple[Envelope, Link]:
        keyring.refuse_revoked(txn, link.node, "That agent")
        keyring.refuse_revoked(txn, agent.binding, "This node")
        ids = _write(txn, agent, to, payload) if writes else list(map(bytes.fromhex, again))
        # A request that names only a task goes in a header, which has no room for pages.
        pages, later = (None, link) if payload.task and not (ids or payload.after) else _pages(txn, link)
        profile = profiles.current(txn, txn.owner)[0] if ids and not payload.after else None
        envelope = Envelope(
            digest=bytes.fromhex(payload.digest),
            after=bytes.fromhex(payload.after or ""),
            ids=ids,
            haves=envelopes.heads_of(txn, to, txn.owner),
            pages=pages,
            profile=proving.prove(txn, profile) if profile else None,
        )
        return envelope, later

    envelope, later = agent.write(work) if writes else agent.read(work)
    sealed = envelopes.seal(agent, link.node, envelope)
    return Sealed(sealed, envelopes.mark_of(sealed), later.text(), [id.hex() for id in envelope.ids])
