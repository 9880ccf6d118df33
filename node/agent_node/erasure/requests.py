"""Asks other wallets to erase what they wrote themselves, and answers those who ask."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import ClassVar

from msgspec import Struct

from agent_node import limits
from agent_node.access import permissions
from agent_node.access.bodies import Tombstone
from agent_node.agent import Agent
from agent_node.erasure import receipts, records
from agent_node.erasure.records import Answer, ErasureReceipt, Request, body_of
from agent_node.errors import InvalidInput, NotFound, Refused
from agent_node.log import scopes
from agent_node.log.records import Kind
from agent_node.log.scopes import Digests, covers
from agent_node.memory import catalog
from agent_node.memory.erase import answers, forgetting, notices, scoped_messages
from agent_node.memory.erase.notices import Notice
from agent_node.memory.erase.preview import Forgotten, summary
from agent_node.memory.query import names
from agent_node.peers import links, unfollowed
from agent_node.replica.writing import Writer
from agent_node.revocation import keyring
from agent_node.settings import Settings
from agent_node.store import branches, feed, indexes
from agent_node.store.feed import Record
from agent_node.store.transaction import Txn
from agent_node.times import format_time
from agent_node_identity import parse_address

_FAULTS = {
    "replayed": "repeats another request, or was written to another wallet",
    "forged": "names a scope that no request can reach",
    "future_dated": "is dated in the future. Check both clocks",
}


class Waiting(Struct, kw_only=True):
    """`scope` is None if nothing here lies in it.

    `fault` says why it can't be answered, and `notice` that this node has no way to send an answer.
    """

    COLUMNS: ClassVar = ("id", "at", "author", "scope", "fault", "notice")

    id: str
    author: str
    at: str
    scope: str | None
    fault: str | None = None
    notice: str | None = None


class Answered(Struct, kw_only=True):
    """`erasure` is this wallet's own, if honouring the request erased anything."""

    id: str
    honoured: bool
    records: int = 0
    erasure: str | None = None
    erased: Forgotten  # As `forget` gives it.
    notice: str | None = None  # Says that this node has no way to send the answer.

    def prose(self) -> str:
        said = self.erased.prose()
        if not self.erased.dry_run:
            said = f"Honoured. {said}" if self.honoured else "Refused. Nothing was erased."
        return "\n".join(filter(None, [said, self.notice]))


def _ask(txn: Txn, writer: Writer, erasure: bytes, wallets: Sequence[str], scope: Digests) -> None:
    asked = []
    for wallet in wallets:
        request = Request(erasure, wallet, scope)
        asked.append(
            (wallet, writer.append(txn, scopes.with_digests(wallet), Kind.ERASURE_REQUEST, request).id)
        )
    notices.append(txn, writer, txn.owner, Notice(erasure, requests=tuple(asked)))


def _once_read(txn: Txn, seqs: Sequence[int]) -> dict[str, list[bytes]]:
    """Of these, the ids of the owner's memories that each wallet could have been sent."""
    found = defaultdict(list)
    for record in feed.get_many(txn, seqs):
        if record.header.kind == Kind.MEMORY:
            for reader in notices.readers_of(txn, [record])[record.log.scope]:
                found[reader].append(record.id)
    return found


def _name_records(agent: Agent, erasure: bytes, scope: Digests) -> None:
    """A wallet that has dropped its copy can tell only from this what it derived from the scope."""

    def name(txn: Txn, seqs: Sequence[int]) -> None:
        for reader, ids in _once_read(txn, seqs).items():
            notices.append(txn, agent.writer, reader, Notice(erasure, about=tuple(ids)))

    for seqs in filter(None, forgetting.under(agent, scope)):
        agent.write(partial(name, seqs=seqs))


def _concerned(txn: Txn, scope: Digests) -> list[str]:
    """Every wallet that was ever granted a part of the scope, or has a message that is tied to it."""
    granted = (grant for _, grant in notices.grants_ever(txn))
    spellings = catalog.spellings(txn, scope)
    readers = {
        each.reader
        for each in granted
        for it in spellings
        if covers(each.scope, it) or covers(it, each.scope)
    }
    return sorted((readers | scoped_messages.correspondents(txn, scope)) - {txn.owner})


def forget_and_ask(
    agent: Agent, target: forgetting.Target, *, dry_run: bool, seen: str | None
) -> tuple[forgetting.Tally, int]:
    """And how many wallets are asked."""
    if (
        target.scope is None
        or target != forgetting.Target(scope=target.scope)
        or scopes.is_dot_scope(target.scope)
    ):
        raise InvalidInput(
            "--ask-peers is for a whole scope, such as --scope /users/ann, with no other selector."
        )
    scope = scopes.scope_digests(target.scope)
    wallets = agent.read(lambda txn: _concerned(txn, scope))
    tally = forgetting.forget(agent, target, dry_run=dry_run, seen=seen)
    if wallets and not dry_run:
        _name_records(agent, tally.erasure, scope)
        agent.write(lambda txn: _ask(txn, agent.writer, tally.erasure, wallets, scope))
    return tally, len(wallets)


def _is_answered(txn: Txn, record: Record) -> bool:
    return bool(records.own_replies(txn, record, Answer))


def _fault(txn: Txn, record: Record, request: Request) -> str | None:
    if not covers(scopes.ROOT, request.scope):
        return "forged"
    if records.is_future_dated(record, txn.now):
        return "future_dated"
    alike = records.INDEX.records(txn, records.ASKED_BY + records.asking(record.author, request))
    first = min(alike, key=lambda each: (not _is_answered(txn, each), each.header.time, each.id))
    return None if request.to == txn.owner and first.id == record.id else "replayed"


def _unanswered(txn: Txn) -> Iterator[tuple[Record, Request]]:
    for record in records.INDEX.records(txn, records.ASKED_BY):
        if (request := body_of(record, Request)) and not _is_answered(txn, record):
            yield record, request


def before_unfollowing(txn: Txn, address: str) -> None:
    """Keeps the way to a wallet that waits for an answer or a receipt, or may come to."""
    inbox = branches.under(txn, address, scopes.with_digests(txn.owner))
    if any(records.erasure_of(each) for branch in inbox for each in branch.records(0, branch.size)):
        outbox = branches.under(txn, txn.owner, scopes.with_digests(address))
        sent = (each for branch in outbox for each in branch.records(0, branch.size))
        replies = (each for each in sent if body_of(each, Answer) or body_of(each, ErasureReceipt))
        unfollowed.keep_for_replies(txn, address, max((each.header.time for each in replies), default=0))


def _out_of_reach(agent: Agent, asker: str) -> str | None:
    is_near = asker in agent.home.addresses()
    if (
        is_near
        or links.known_peers(agent, asker)
        or agent.read(lambda txn: unfollowed.takes_replies(txn, asker))
    ):
        return None
    return (
        f"This node has no way to reach {asker}, so an answer arrives only if that wallet dials this one's "
        "sidecar. To send it, follow that wallet with --url."
    )


def waiting(agent: Agent, limit: int) -> tuple[list[Waiting], bool]:
    """The oldest first, and strangers' last. And whether there are more."""
    shown, more = agent.read(partial(_waiting, limit=limit))
    for each in shown:
        each.notice = _out_of_reach(agent, each.author)
    return shown, more


def _waiting(txn: Txn, limit: int) -> tuple[list[Waiting], bool]:
    found = sorted(_unanswered(txn), key=lambda it: (permissions.is_stranger(txn, it[0].author), it[0].seq))
    shown = [
        Waiting(
            id=record.id.hex(),
            author=record.author,
            at=format_time(record.header.time),
            scope=names.name_of(txn, request.scope) if covers(scopes.ROOT, request.scope) else None,
            fault=_fault(txn, record, request),
        )
        for record, request in found[:limit]
    ]
    return shown, len(found) > limit


def _open_request(txn: Txn, id: str) -> tuple[Record, Request]:
    record = catalog.find_record(txn, id)
    request = body_of(record, Request) if record and record.author != txn.owner else None
    if record is None or request is None or not records.is_to(record, txn.owner):
        raise NotFound(f"No request has the id {id}. `pending` lists those that wait.")
    if _is_answered(txn, record):
        raise Refused(f"The request {id} has been answered, and an answer is final.", code="answered")
    if fault := _fault(txn, record, request):
        raise Refused(f"The request {id} {_FAULTS[fault]}. Nothing was erased.", code=fault)
    return record, request


def _erased_with(txn: Txn, asker: str, erasure: bytes) -> list[int]:
    """The asker's records that its erasure took here, which may include messages."""
    told = (body_of(each, Notice) for each in records.of_erasure(txn, erasure) if each.author == asker)
    found = (indexes.find(txn, id) for notice in told if notice for id, _ in notice.tombstones)
    tombstones = (each.content(Tombstone) for each in found if each and each.header.kind == Kind.TOMBSTONE)
    erased = (indexes.find(txn, id) for each in tombstones if each for id in each.ids)
    return [each.seq for each in erased if each and each.author == asker]


def _dropped(txn: Txn, asker: str, erasure: bytes) -> list[bytes]:
    """The records that the asker names, and that are no longer here. For one that is, its own log speaks."""
    told = (body_of(each, Notice) for each in records.of_erasure(txn, erasure) if each.author == asker)
    return [id for notice in told if notice for id in notice.about if indexes.find(txn, id) is None]


def _made_from(txn: Txn, ids: Sequence[bytes]) -> list[int]:
    derived = (each.record for id in ids for each in catalog.derived_from(txn, id))
    return [each.seq for each in (*derived, *answers.of_runs(txn, answers.runs_given(txn, ids)))]


def _own_or_derived(txn: Txn, seqs: Sequence[int], asker: str) -> list[int]:
    held = list(feed.get_many(txn, seqs))
    own = (each.seq for each in held if each.author == txn.owner)
    return list(dict.fromkeys([*own, *_made_from(txn, [each.id for each in held if each.author == asker])]))


def _asked_for(agent: Agent, asker: str, request: Request) -> Iterator[list[int]]:
    erased = iter(agent.read(lambda txn: _erased_with(txn, asker, request.erasure)))
    batches = iter(lambda: list(islice(erased, limits.PAGE_RECORDS)), [])
    for seqs in (*forgetting.under(agent, request.scope), *batches):
        yield agent.read(partial(_own_or_derived, seqs=seqs, asker=asker))
    dropped = agent.read(lambda txn: _dropped(txn, asker, request.erasure))
    for start in range(0, len(dropped), limits.PAGE_RECORDS):
        yield agent.read(partial(_made_from, ids=dropped[start : start + limits.PAGE_RECORDS]))


def _honour(agent: Agent, asker: str, request: Request, dry_run: bool, seen: str | None) -> forgetting.Tally:
    tally, mine = forgetting.Tally(), forgetting.Target(author=agent.address)
    batches = partial(_asked_for, agent, asker, request)
    if dry_run:
        tally = forgetting.rehearse(agent, mine, batches())
    else:
        if seen is not None:
            tally.keep_to(forgetting.rehearse(agent, mine, batches()), seen)
        for seqs in batches():
            forgetting.forget_batch(agent, mine, seqs, tally)
    for id, scope in list(tally.chosen.items()):
        if covers(scopes.ROOT, scope) and not covers(request.scope, scope):
            tally.derived[id] = tally.chosen.pop(id)  # It goes for its link to one of the asker's records.
    return tally


def answer(
    agent: Agent, id: str, *, honour: bool, dry_run: bool = False, seen: str | None = None
) -> Answered:
    """The erasing comes first, so that a crash leaves the request waiting, and never a false answer."""
    record, request = agent.read(lambda txn: _open_request(txn, id))
    tally = _honour(agent, record.author, request, dry_run, seen) if honour else forgetting.Tally()

    def sign(txn: Txn) -> None:
        if not _is_answered(txn, record):
            caused = tally.erasure if tally.records else None
            signed = Answer(request.erasure, record.id, honour, tally.records, caused)
            receipts.reply(txn, agent.writer, record.author, signed)

    if not dry_run:
        agent.write(sign)
    erased = summary(agent, tally, request.scope, dry_run=dry_run)
    return Answered(
        id=record.id.hex(),
        honoured=honour,
        records=tally.records,
        erasure=erased.erasure,
        erased=erased,
        notice=_out_of_reach(agent, record.author),
    )


def _trusted(settings: Settings) -> dict[Digests, set[str]]:
    return {
        scopes.scope_digests(scopes.parse_scope(scope)): set(map(parse_address, policy.erase_for))
        for scope, policy in settings.policy.items()
        if policy.erase_for is not None
    }


def _policy_honours(trusted: dict[Digests, set[str]], asker: str, scope: Digests) -> bool:
    """The nearest policy at or above the scope must name the asker, and so must every one below it."""
    above = [each for each in trusted if covers(each, scope)]
    below = [each for each in trusted if covers(scope, each)]
    return bool(above) and all(asker in trusted[each] for each in (max(above, key=len), *below))


def honour_by_policy(agent: Agent) -> bool:
    """A chore."""
    if not (trusted := _trusted(agent.settings)):
        return False

    def due(txn: Txn) -> list[Record]:
        if keyring.newest_revocation(txn, agent.binding):
            return []
        covered = (it for it in _unanswered(txn) if _policy_honours(trusted, it[0].author, it[1].scope))
        return [record for record, request in covered if not _fault(txn, record, request)]

    for record in agent.read(due):
        with suppress(Refused):  # Another process has just answered it.
            answer(agent, record.id.hex(), honour=True)
    return False
