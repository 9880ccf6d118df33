"""Trades cosignatures with a peer. They are in no log, so one never causes another."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from msgspec import field

from agent_node import limits, times
from agent_node.access import permissions
from agent_node.agent import Agent
from agent_node.errors import Unverified
from agent_node.log import scopes
from agent_node.log.checkpoints import Log
from agent_node.log.cosignatures import Attestation, check_attestation, is_in_future
from agent_node.peers import sources
from agent_node.peers.cursors import open_number, seal_number
from agent_node.peers.links import Peer
from agent_node.peers.messages import Exchange, Few, Many, Message, Opaque, PeerOperation
from agent_node.replica import acceptance, attestations, witnessed
from agent_node.revocation import keyring
from agent_node.store import branches
from agent_node.store.local import Slot
from agent_node.store.transaction import Txn
from agent_node_identity import Binding, NodeKey

_LOOKS = 4_000  # In one transaction.
_MESSAGES = 64  # In one trade, so that a peer that always has more can't hold a sync for ever.


class Cosigned(Message):
    """A request and its reply. `early`: some of the request's were of records that have not come yet."""

    cursor: Opaque = b""
    more: bool = False
    early: bool = False
    bindings: Few[Binding] = field(default_factory=list)
    attestations: Many[Attestation] = field(default_factory=list)


COSIGN = PeerOperation("cosign", Cosigned, Cosigned)
_PROGRESS = Slot(
    "cosigned", tuple[bytes, int]
)  # By link: the peer's cursor, and the last number that it was given.


class Batch(NamedTuple):
    message: Cosigned
    reached: int


def _may_see(txn: Txn, reader: str, attestation: Attestation) -> bool:
    """A reader's cosignature shows that it reads the log, which is not for other readers to learn."""
    log, witness = attestation.log, attestation.cosignature.address
    if reader == txn.owner:
        return True
    if witness == txn.owner and attestations.came_from(txn, log, reader):
        return True
    if reader == witness or not permissions.may_read(txn, reader, log):
        return False
    if attestation.snapshot is not None:
        return attestation.snapshot.ledger.address == log.address  # The author chose that witness.
    grants = Log(log.address, log.node_key, log.epoch, scopes.ACCESS)
    return witness == txn.owner or permissions.may_read(txn, reader, grants)


def _batch(txn: Txn, reader: str, after: int, most: int) -> Batch:
    message, reached, bound = Cosigned(), after, set()
    for looked, (number, each) in enumerate(islice(attestations.arrived_after(txn, after), _LOOKS + 1)):
        message.more = looked == _LOOKS or len(message.attestations) == most
        if not message.more and _may_see(txn, reader, each) and not is_in_future(each.cosignature, txn.now):
            place = keyring.place(each.cosignature)
            if place not in bound and (binding := keyring.binding_of(txn, each.cosignature)):
                bound.add(place)
                message.more = len(message.bindings) == limits.BINDINGS_PER_MESSAGE
                message.bindings += [] if message.more else [binding]
            message.attestations += [] if message.more else [each]
        if message.more:
            return Batch(message, reached)
        reached = number
    return Batch(message, attestations.last_number(txn))


def next_batch(agent: Agent, reader: str, after: int) -> Batch:
    """Goes on past stretches that hold nothing for this reader, so that it can't count them."""
    while True:
        batch = agent.read(lambda txn: _batch(txn, reader, after, limits.HEADS_PER_MESSAGE))  # noqa: B023
        if batch.message.attestations or not batch.message.more:
            return batch
        after = batch.reached


def skip_ahead(agent: Agent, reader: str, cursor: bytes | None) -> bytes | None:
    """For a `heads` reply: the reader's new cursor if nothing waits for it, which saves it a trade. Else empty."""
    if cursor is None:
        return None
    batch = agent.read(lambda txn: _batch(txn, reader, open_number(agent.key, cursor), most=1))
    waiting = batch.message.attestations or batch.message.more
    return b"" if waiting else seal_number(agent.key, batch.reached)


def _is_chosen(txn: Txn, wallet: str) -> bool:
    return txn.remember(("chosen", wallet), lambda: not permissions.is_stranger(txn, wallet))


def _is_welcome(txn: Txn, sender: str, each: Attestation) -> bool:
    log, witness = each.log, each.cosignature.address
    chosen = _is_chosen(txn, witness)
    if witness == log.address or not permissions.keeps(txn, log):
        return False
    if sender == witness:  # Anyone can read `/.public`, so that alone earns no place.
        invited = chosen or not scopes.covers(scopes.PUBLIC, log.scope)
        speaks = (invited and permissions.may_read(txn, sender, log)) or sources.passes_on(
            txn, sender, log.address
        )
    elif log.address == txn.owner:
        speaks = _is_chosen(txn, sender)
        speaks = speaks and (sender == txn.owner or chosen or each.snapshot is not None)
    else:
        speaks = sources.passes_on(txn, sender, log.address)
    return speaks


def _is_on_its_way(txn: Txn, log: Log) -> bool:
    return not (acceptance.is_full(branches.numbers_of(txn, log.id)) or keyring.is_barred(txn, log))


def receive(agent: Agent, sender: str, message: Cosigned) -> bool:
    """Stores all or nothing. Returns whether any came before the records that it covers."""

    def sift(txn: Txn) -> tuple[list[Attestation], list[Binding], bool]:
        news, early = [], False
        for each in message.attestations:
            if _is_welcome(txn, sender, each):
                if not witnessed.is_of_stored_history(txn, each):
                    early = early or _is_on_its_way(txn, each.log)
                elif attestations.is_news(txn, each, forked=witnessed.is_forked(txn, each)):
                    news.append(each)
        signers = {keyring.place(each.cosignature): each.cosignature for each in news}
        unbound = {place for place, by in signers.items() if not keyring.binding_of(txn, by)}
        bindings = [each for each in message.bindings if keyring.place(each) in unbound]
        if unbound.difference(map(keyring.place, bindings)):
            raise Unverified("A cosignature came without its node key's binding.", code="no_binding")
        return news, bindings, early

    def store(txn: Txn) -> None:
        for each in news:
            chosen = _is_chosen(txn, each.cosignature.address)
            if attestations.has_room(txn, each, chosen=chosen) and branches.numbers_of(txn, each.log.id):
                attestations.add(txn, each, forked=witnessed.is_forked(txn, each))
        keyring.add(txn, bindings)

    if not message.attestations:
        return False
    news, bindings, early = agent.read(sift)
    for each in news:
        check_attestation(each, times.now())
    keyring.verify(bindings)
    if news:
        agent.write(store)
    return early


def answer_cosign(agent: Agent, caller: Binding, request: Cosigned) -> Cosigned:
    early = receive(agent, caller.address, request)
    reply, reached = next_batch(agent, caller.address, open_number(agent.key, request.cursor))
    reply.cursor, reply.early = seal_number(agent.key, reached), early
    return reply


class Trader:
    """The dialling side of one link's trade."""

    def __init__(self, txn: Txn, agent: Agent, peer: Peer) -> None:
        self._agent = agent
        self._place = peer.key
        self.cursor, self._given = _PROGRESS.get(txn, peer.key) or (b"", 0)
        self._waiting = False  # Whether the peer may have some for this node.

    def start_over(self) -> None:
        """Call when what either side may read has changed."""
        self.cursor, self._given, self._waiting = b"", 0, True

    def hear(self, cosigned: bytes) -> None:
        """Call with what `skip_ahead` put in a `heads` reply."""
        self._waiting = self._waiting or not cosigned
        if cosigned and not self._waiting:
            self.cursor = cosigned

    def is_due(self, txn: Txn) -> bool:
        return self._waiting or self._given != attestations.last_number(txn)

    def trade(self, wallet: str) -> Exchange[None]:
        """What came before the records that it covers is sent again next time."""
        cursor, given = self.cursor, self._given
        mine_early = theirs_early = False
        for _ in range(_MESSAGES):
            request, given = next_batch(self._agent, wallet, given)
            if self._waiting or request.attestations:
                more, request.more, request.cursor = request.more, False, cursor
                reply = yield from COSIGN.ask(request)
                theirs_early = receive(self._agent, wallet, reply) or theirs_early
                mine_early = mine_early or reply.early
                cursor, self._waiting = reply.cursor, reply.more or more
            self._given = self._given if mine_early else given
            self.cursor = self.cursor if theirs_early else cursor
            if not self._waiting:
                return

    def save(self, txn: Txn) -> None:
        _PROGRESS.put(txn, (self.cursor, self._given), self._place)


def cosign_logs(txn: Txn, key: NodeKey, sender: str, logs: Iterable[Log]) -> None:
    """Call in the transaction that stores other wallets' verified pages."""
    for log in logs:
        stored = branches.of_log(txn, log.id) if log.address != txn.owner else []
        if len(stored) == 1 and acceptance.fork_of(txn, log) is None:
            attestations.add_own(txn, key, log, stored[0].head.checkpoint.tree_head)
            if sender not in (log.address, txn.owner):
                attestations.note_source(txn, log, sender)
