"""Revokes a node key: plans what stays, gets the wallet's signature, and says what stops counting."""

from typing import Literal

from msgspec import Struct

from agent_node import times
from agent_node.access.bodies import Grant, Tombstone, Ungrant
from agent_node.accounts import signing
from agent_node.accounts.signing import Signer
from agent_node.calls import Call
from agent_node.errors import InvalidInput
from agent_node.log import scopes
from agent_node.log.checkpoints import Log
from agent_node.log.pins import PinEntry, make_pin
from agent_node.log.records import Kind, read_body
from agent_node.memory.query import names
from agent_node.replica import pinning, revocations
from agent_node.replica.writing import Writer
from agent_node.revocation import keyring
from agent_node.store import indexes
from agent_node.store.feed import Record
from agent_node.store.local import Slot
from agent_node.store.transaction import Txn
from agent_node_identity import Revocation


class Undone(Struct, kw_only=True):
    """A forget of `ids`, or an ungrant of `address`, that no longer counts."""

    kind: Literal["tombstone", "ungrant"]
    at: str
    ids: list[str] = []
    address: str | None = None
    scope: str | None = None

    def command(self) -> str:
        if self.kind == "ungrant":
            return f"{self.at}  ungrant {self.address} {self.scope or 'SCOPE'}"
        return "\n".join(f"{self.at}  forget {id}" for id in self.ids)


class Revoked(Struct, kw_only=True):
    """`revoked` is false after a dry run, and while `message` waits for the wallet's signature."""

    address: str
    node_key: str
    revoked: bool
    excluded: int
    reissue: list[Undone]
    kept_ended: list[Undone] = []  # The key's ungrants that this node has signed again.
    message: str | None = None

    def prose(self) -> str:
        start = "Revoked" if self.revoked else "This would revoke"
        parts = [f"{start} node key {self.node_key}. Records that stop counting: {self.excluded:,}."]
        if self.reissue:
            parts.append("These are among them. Issue again the ones that were yours:")
            parts += [each.command() for each in self.reissue]
        if self.kept_ended:
            parts.append("This access stays ended. Grant it again if the key's thief ended it:")
            parts += [f"{each.at}  grant {each.address} {each.scope or 'SCOPE'}" for each in self.kept_ended]
        if self.revoked:
            parts.append("Peers learn of it when they next sync with this node.")
        if self.message:
            parts.append("\n" + signing.how_to_sign(self.address, self.message))
        return "\n".join(parts)


class _Plan(Struct):
    revocation: Revocation
    entries: list[tuple[Log, PinEntry]]
    before: int | None


_UNSIGNED = Slot("unsigned-revocation", _Plan)


def _plan(txn: Txn, key: bytes, before: int | None) -> _Plan:
    history = pinning.history_to_keep(txn, key, before)
    pin, entries = make_pin([(log.id, tree_head) for log, tree_head in history])
    when = txn.now
    if old := next(
        (each for each in keyring.known_revocations(txn, txn.owner) if each.node_key == key), None
    ):
        when = max(when, times.parse_time(old.signed) + times.SECOND)  # The newest pin wins.
    revocation = Revocation(txn.owner, key, pin, times.format_time(when)[:19] + "Z")
    return _Plan(revocation, [(log, entry) for (log, _), entry in zip(history, entries, strict=True)], before)


def _history(plan: _Plan) -> pinning.History:
    return [(log, entry.tree_head) for log, entry in plan.entries]


def _await_signature(txn: Txn, key: bytes, before: int | None) -> Revoked:
    plan, waiting = _plan(txn, key, before), _UNSIGNED.get(txn, key)
    if waiting and (waiting.before, _history(waiting)) == (before, _history(plan)):
        plan = waiting  # A signature on its way stays good.
    _UNSIGNED.put(txn, plan, key)
    outcome = _outcome(txn, key, _history(plan))
    outcome.message = plan.revocation.message()
    return outcome


def _apply(txn: Txn, writer: Writer | None, plan: _Plan, revocation: Revocation) -> Revoked:
    key = revocation.node_key
    _UNSIGNED.delete(txn, key)
    outcome = _outcome(txn, key, _history(plan))
    outcome.revoked = True
    ungrants = list(filter(None, map(_ungrant_of, pinning.outside(txn, key, _history(plan)))))
    revocations.apply(txn, [revocation], plan.entries)
    if writer is not None:  # It may have been the owner who ended that access, so it must not come back.
        for each in ungrants:
            writer.append(txn, scopes.ACCESS, Kind.UNGRANT, each)
        outcome.kept_ended = [each for each in outcome.reissue if each.kind == "ungrant"]
        outcome.reissue = [each for each in outcome.reissue if each.kind != "ungrant"]
    if keyring.newest_revocation(txn, revocation) != revocation:
        raise InvalidInput("A newer revocation of this key arrived meanwhile. Revoke again to replace it.")
    return outcome


def _outcome(txn: Txn, key: bytes, history: pinning.History) -> Revoked:
    outcome = Revoked(address=txn.owner, node_key=key.hex(), revoked=False, excluded=0, reissue=[])
    for record in pinning.outside(txn, key, history):
        outcome.excluded += record.header.kind != Kind.ERASURE_NOTICE  # A forget counts by its tombstones.
        outcome.reissue += _undone(txn, record)
    outcome.reissue.sort(key=lambda each: each.at)
    return outcome


def _ungrant_of(record: Record) -> Ungrant | None:
    is_one = (record.header.kind, record.log.scope) == (Kind.UNGRANT, scopes.ACCESS)
    return read_body(record.body, Ungrant) if is_one else None


def _undone(txn: Txn, record: Record) -> list[Undone]:
    kind = record.header.kind
    if kind == Kind.TOMBSTONE and (tombstone := read_body(record.body, Tombstone)):
        at = times.format_time(record.header.time)
        return [Undone(kind="tombstone", at=at, ids=[id.hex() for id in tombstone.ids])]
    if ungrant := _ungrant_of(record):
        at = times.format_time(record.header.time)
        ended = (read_body(found.body, Grant) for id in ungrant.ids if (found := indexes.find(txn, id)))
        named = dict.fromkeys(names.name_of(txn, grant.scope) for grant in ended if grant) or [None]
        return [Undone(kind="ungrant", at=at, address=ungrant.reader, scope=scope) for scope in named]
    return []


def revoke(call: Call, key: bytes, cut: int | None, signer: Signer, *, dry_run: bool) -> Revoked:
    agent, signature = call.agent, signer.signature
    if dry_run:
        return agent.read(lambda txn: _outcome(txn, key, pinning.history_to_keep(txn, key, cut)))

    signer = signer.only(call.home, agent.address)
    if not signer.is_outside:
        plan = agent.read(lambda txn: _plan(txn, key, cut))
        revocation = signing.sign_now(call, signer, lambda address: plan.revocation)
    elif signature is None:
        return agent.write(lambda txn: _await_signature(txn, key, cut))
    else:
        waiting = agent.read(lambda txn: _UNSIGNED.get(txn, key))
        if waiting is None or cut not in (None, waiting.before):
            raise signing.nothing_to_sign(agent.address)
        plan, revocation = waiting, signing.with_signature(waiting.revocation, signature)

    is_revoked = agent.read(lambda txn: keyring.newest_revocation(txn, agent.binding))
    writer = None if is_revoked or key == agent.key.public else agent.writer
    outcome = agent.write(lambda txn: _apply(txn, writer, plan, revocation))
    if key == agent.key.public:
        call.console.notice(
            "That was this node's own key, so it can no longer write. Run `register` with the same wallet to "
            "give it a new key and keep its store, then `sync`."
        )
    return outcome
