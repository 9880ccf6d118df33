"""Answers one request from a caller whose binding is verified."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from msgspec.structs import replace

from agent_node import limits
from agent_node.agent import Agent
from agent_node.errors import InvalidInput, NodeError, StoreError
from agent_node.log.packing import pack, unpack
from agent_node.peers import cosigning, freshness, invites, receiving, witnessing
from agent_node.peers.announcing import announce
from agent_node.peers.hubs import mailboxes
from agent_node.peers.messages import (
    HEADS,
    OFFER,
    PAGES,
    PUSH,
    Failure,
    Heads,
    Pages,
    PeerOperation,
    Request,
    Since,
    Taken,
    Wants,
    too_old,
)
from agent_node.peers.supplying import supply
from agent_node.revocation import keyring
from agent_node_identity import Binding

Q = TypeVar("Q")
A = TypeVar("A")


class Answer(NamedTuple):
    reply: bytes
    operation: str = ""
    received: int = 0
    wait: int = 0  # If there is no news: for how many seconds to hold the reply back in case some comes.
    again: bytes = b""  # The payload to answer instead, once the store has changed.


def answer(agent: Agent, caller: Binding, payload: bytes) -> Answer:
    try:
        request = unpack(payload, Request, "request")
        if request.operation not in HANDLERS:
            raise InvalidInput(f"This node has no operation {request.operation!r}.", code="unknown_operation")
        kind, handler = HANDLERS[request.operation]
        message = unpack(memoryview(request.message), kind, "request")
        agent.read(lambda txn: keyring.refuse_revoked(txn, caller, "The caller"))
        result = handler(agent, caller, message)
    except NodeError as error:
        said = "This node's store failed." if isinstance(error, StoreError) else error.message  # Hides paths.
        return Answer(pack((Failure(error.code, said[:2_000]), None)))
    answered = Answer(
        pack((None, result)), request.operation, result.received if isinstance(result, Taken) else 0
    )
    if isinstance(message, Since) and not (
        result.has_news or result.restarted or result.appetite != message.appetite
    ):
        again = HEADS.payload(
            replace(message, cursor=result.cursor, appetite=result.appetite, freshness=None)
        )
        return answered._replace(wait=min(message.wait, limits.WAIT_SECONDS), again=again)
    return answered


def _heads(agent: Agent, caller: Binding, since: Since) -> Heads:
    if not since.receipts:
        raise too_old(f"The node of {caller.address}")
    heads = announce(agent, caller.address, since.cursor, eager=since.wait > 0)
    heads.cosigned = cosigning.skip_ahead(agent, caller.address, since.cosigned)
    complete = not heads.restarted and heads.appetite == since.appetite
    freshness.note_call(agent, caller.address, since.freshness if complete else None, waits=since.wait > 0)
    return heads


def _pages(agent: Agent, caller: Binding, wants: Wants) -> Pages:
    return agent.read(lambda txn: supply(txn, caller.address, wants))


def _offer(agent: Agent, caller: Binding, heads: Heads) -> Wants:
    wants = receiving.receive_heads(agent, caller.address, heads).wants
    if heads.freshness and not wants and not heads.more:
        freshness.note_call(agent, caller.address, heads.freshness, waits=False)
    return Wants(wants=wants)


def _push(agent: Agent, caller: Binding, pages: Pages) -> Taken:
    return Taken(received=receiving.receive_pages(agent, caller.address, pages))


def _route(
    operation: PeerOperation[Q, A], handler: Callable[[Agent, Binding, Q], A]
) -> tuple[str, tuple[type[Any], Callable[[Agent, Binding, Any], Any]]]:
    return operation.name, (operation.request, handler)


# Every operation that a peer may ask for.
HANDLERS = dict(
    [
        _route(HEADS, _heads),
        _route(PAGES, _pages),
        _route(OFFER, _offer),
        _route(PUSH, _push),
        _route(cosigning.COSIGN, cosigning.answer_cosign),
        _route(witnessing.WITNESS, witnessing.answer_witness),
        _route(invites.JOIN, invites.answer_join),
        _route(mailboxes.COLLECT, mailboxes.answer_collect),
        _route(mailboxes.POST, mailboxes.answer_post),
    ]
)
