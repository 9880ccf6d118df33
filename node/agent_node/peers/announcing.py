"""Tells one reader what is new: revocations and the proofs of its grants first, then the heads of logs."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import chain, islice

from agent_node import limits
from agent_node.access import changes, choices, controls, permissions
from agent_node.agent import Agent
from agent_node.log import scopes
from agent_node.log.hashing import digest
from agent_node.log.packing import pack
from agent_node.log.proofs import Proof
from agent_node.log.records import Kind, parse_header
from agent_node.peers import freshness, sources
from agent_node.peers.cursors import DONE, Cursor, open_cursor, seal_cursor
from agent_node.peers.messages import Head, Heads
from agent_node.peers.supplying import supply_fresh
from agent_node.replica import acceptance, pending_revocations, proving
from agent_node.revocation import keyring
from agent_node.store import branches, feed
from agent_node.store.branches import Branch
from agent_node.store.feed import Record
from agent_node.store.local import tag
from agent_node.store.transaction import Txn
from agent_node_identity import Revocation

_LOOKS = 4_000  # At feed rows or branches, in one transaction.
_PROOFS = 200


def announce(agent: Agent, reader: str, cursor: bytes, *, eager: bool = False) -> Heads:
    """Goes on past stretches that hold nothing for this reader, so that it can't count them."""
    restarted = False
    while True:
        heads = agent.read(lambda txn: _announce(txn, agent, reader, cursor, eager))  # noqa: B023
        restarted = heads.restarted = restarted or heads.restarted
        if heads.has_news or not heads.more:
            return heads
        cursor = heads.cursor


def _announce(txn: Txn, agent: Agent, reader: str, sealed: bytes, eager: bool) -> Heads:
    key = agent.key
    relayed = permissions.relayed_to(txn, reader) if reader != txn.owner else []
    marks = [reader, changes.access_mark(txn), relayed, changes.interest_mark(txn) if relayed else b""]
    grants = changes.access_mark(txn, tag(reader)).ljust(16, b"\0")
    cursor, restarted = _resume(txn, open_cursor(key, sealed), digest("access", pack(marks))[:16], grants)
    heads = Heads(restarted=restarted, lacks=sources.lacking(txn, reader))
    if not permissions.is_stranger(txn, reader):
        heads.appetite = digest("appetite", key.seed, changes.interest_mark(txn))[:16]
    if cursor.preamble != DONE:
        cursor = cursor._replace(preamble=_add_preamble(txn, heads, reader, relayed, cursor))
    if cursor.preamble == DONE:
        cursor = cursor._replace(branch=_add_heads(txn, heads, reader, relayed, cursor))
        if cursor.branch == DONE and cursor.since == 0:
            heads.complete = _complete(txn, reader, relayed)
    if eager and heads.heads and not restarted:
        heads.fresh = supply_fresh(txn, reader, cursor.since)
    heads.more = cursor.branch != DONE
    if not heads.more:
        current = cursor.upto == feed.position(txn)
        heads.freshness = freshness.stated_to(txn, agent, reader, relayed, current=current)
    heads.cursor = seal_cursor(key, cursor)
    return heads


def _resume(txn: Txn, cursor: Cursor | None, mark: bytes, grants: bytes) -> tuple[Cursor, bool]:
    def commit(position: int) -> bytes:
        return feed.commit_tag(txn, position).ljust(8, b"\0")

    now = feed.position(txn)
    start = Cursor(mark, grants, since=0, upto=now, commit=commit(now), preamble=0, branch=0, proved=0)
    if cursor is None or cursor.access != mark or cursor.commit != commit(cursor.upto):
        return start, True
    if cursor.grants != grants:
        return start._replace(proved=cursor.upto if cursor.preamble == DONE else cursor.proved), True
    if cursor.branch == DONE:
        return start._replace(since=cursor.upto, preamble=DONE), False
    return cursor, False


def _introduced(txn: Txn) -> list[str]:
    return [each.address for _, each in choices.public_follows(txn, txn.owner)]


def _preamble(txn: Txn, reader: str, relayed: list[str], proved: int) -> list[Revocation | Proof | Record]:
    """Grants come before ungrants, so that a reader between two messages never drops what it may keep."""
    if reader == txn.owner:
        held = sorted(
            permissions.PROOFS.values(txn), key=lambda each: parse_header(each.header).kind != Kind.GRANT
        )
        return [*keyring.known_revocations(txn), *held]
    wallets = dict.fromkeys([txn.owner, reader, *relayed, *_introduced(txn)])
    revoked = [each for wallet in wallets for each in keyring.known_revocations(txn, wallet)]
    records = [
        record
        for letter in (controls.GRANT, controls.UNGRANT)
        for author in (txn.owner, *relayed)
        for record in controls.INDEX.records(txn, letter + tag(author) + tag(reader))
        if record.seq > proved or keyring.revocation_of(txn, record.log)  # It may not have counted then.
    ]
    return [*revoked, *records]


def _add_preamble(txn: Txn, heads: Heads, reader: str, relayed: list[str], cursor: Cursor) -> int:
    keys: set[bytes] = set()
    size = 0
    items = _preamble(txn, reader, relayed, cursor.proved)
    for count, item in enumerate(items[cursor.preamble :], cursor.preamble):
        keys.add(keyring.place(item if isinstance(item, Revocation) else item.log))
        if (
            len(keys) > limits.BINDINGS_PER_MESSAGE
            or len(heads.proofs) == _PROOFS
            or size > limits.PAGE_BYTES
        ):
            return count
        if isinstance(item, Revocation):
            heads.revocations.append(item)
        else:
            heads.proofs.append(item if isinstance(item, Proof) else proving.prove(txn, item))
            size += len(item.body or b"")
    return DONE


def _complete(txn: Txn, reader: str, relayed: list[str]) -> list[Revocation]:
    """The revocations of which a pass from the start has given the reader all the entries that it needs."""
    if reader == txn.owner:  # Of its own wallet's, it counts the entries itself.
        held = [each for each in keyring.known_revocations(txn) if each.address != txn.owner]
        held.sort(key=lambda each: permissions.is_stranger(txn, each.address))
    else:
        held = [each for wallet in (txn.owner, *relayed) for each in keyring.known_revocations(txn, wallet)]
    return [each for each in held if pending_revocations.can_vouch(txn, each)][: limits.HEADS_PER_MESSAGE]


def _candidates(txn: Txn, reader: str, relayed: list[str], cursor: Cursor) -> Iterable[int]:
    """Branch numbers, ascending from the cursor's, among which are all that are news to the reader."""
    changed: dict[int, Record | None] = {}
    reached = cursor.since
    if cursor.upto - cursor.since <= _LOOKS:
        changed, reached = feed.changes(txn, cursor.since, 2 * _LOOKS)
    if reached >= cursor.upto:
        logs = {record.log.id for record in changed.values() if record}
        numbers = [number for log_id in logs for number in branches.numbers_of(txn, log_id)]
    elif reader == txn.owner or relayed or permissions.grants(txn, txn.owner, reader):
        return branches.numbers_from(txn, cursor.branch)
    else:
        roots = [(wallet, scopes.PUBLIC) for wallet in (txn.owner, *_introduced(txn))]
        roots += [(txn.owner, scopes.with_digests(reader)), (reader, ())]
        found = chain.from_iterable(branches.numbers_near(txn, *root) for root in roots)
        if len(numbers := list(islice(found, _LOOKS + 1))) > _LOOKS:  # Too many to gather for each page.
            return branches.numbers_from(txn, cursor.branch)
    numbers = sorted(set(numbers))
    return numbers[bisect_left(numbers, cursor.branch) :]


def _add_heads(txn: Txn, heads: Heads, reader: str, relayed: list[str], cursor: Cursor) -> int:
    """Returns the next branch to look at."""
    for looked, number in enumerate(islice(_candidates(txn, reader, relayed, cursor), _LOOKS + 1)):
        if looked == _LOOKS or len(heads.heads) == limits.HEADS_PER_MESSAGE:
            return number
        branch = Branch(txn, number)
        if branch.head.changed > cursor.since and permissions.may_read(txn, reader, branch.log):
            pins = keyring.pin_entries(txn, branch.log)[: limits.BRANCHES_PER_LOG]
            heads.heads.append(
                Head(branch.log, branch.head.checkpoint, pins, acceptance.fork_of(txn, branch.log))
            )
    return DONE
