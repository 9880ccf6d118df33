"""Lists the owner's erasures, and counts the wallets that have yet to finish one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, takewhile
from typing import NamedTuple

from agent_node import times
from agent_node.agent import Agent
from agent_node.erasure.records import IN_SCOPE, INDEX, OF_ERASURE, OWN, SHARED, of_erasure
from agent_node.erasure.states import Erasure, assess, own_notices
from agent_node.errors import InvalidInput, NotFound
from agent_node.log import scopes
from agent_node.memory.query import names
from agent_node.store.feed import Record
from agent_node.store.transaction import Txn

_ID = slice(-40, -8)  # Of an entry under OWN, IN_SCOPE, SHARED or OF_ERASURE.
_BATCH, _LATEST = 100, 500


class Unfinished(NamedTuple):
    """By wallet, in how many erasures it has not signed or answered, and in how many it is past the deadline."""

    outstanding: Counter[str]
    overdue: Counter[str]


def find(txn: Txn, id: str) -> bytes:
    """By the id that `forget` gave, or its start."""
    text = id.strip().lower()
    if not re.fullmatch("[0-9a-f]{8,64}", text):
        raise InvalidInput(
            f"{id!r:.80} is not an erasure's id. Give at least 8 digits of one from `erasures`."
        )
    near = {each[_ID] for each in INDEX.entries(txn, OF_ERASURE + bytes.fromhex(text[:8]))}
    found = [
        each for each in near if each.hex().startswith(text) and own_notices(txn.owner, of_erasure(txn, each))
    ]
    if len(found) > 1:
        raise InvalidInput(f"Several erasures start with {text}. Give more of the id.")
    if not found:
        raise NotFound(f"No erasure has the id {id}. `erasures` lists them.")
    return found[0]


def _named_scope(txn: Txn, records: Sequence[Record]) -> str | None:
    """The deepest scope that holds all that it erased, and that still has a name. A forgotten user's is gone."""
    logged = (scope for _, notice in own_notices(txn.owner, records) for _, scope in notice.tombstones)
    erased = [each for each in map(scopes.subject_of, logged) if scopes.covers(scopes.ROOT, each)]
    shared = takewhile(lambda level: len(set(level)) == 1, zip(*erased, strict=False))
    scope = tuple(level[0] for level in shared)
    found = (names.name_of(txn, scope[:end]) for end in range(len(scope), 1, -1))
    return next(filter(None, found), None)


def _describe(txn: Txn, id: bytes, deadline: int) -> Erasure | None:
    if (erasure := assess(txn.owner, records := of_erasure(txn, id), txn.now)) is None:
        return None
    erasure.scope = _named_scope(txn, records)
    late = txn.now - times.parse_time(erasure.at) > deadline
    for holder in erasure.wallets:
        holder.overdue = late and not holder.is_settled
    return erasure


def _deadline(agent: Agent) -> int:
    return times.parse_duration(agent.settings.erasure_deadline)


def one(agent: Agent, id: str) -> list[Erasure]:
    return list(filter(None, [agent.read(lambda txn: _describe(txn, find(txn, id), _deadline(agent)))]))


def _batch(
    txn: Txn, prefix: bytes, before: bytes | None, deadline: int
) -> list[tuple[bytes, Erasure | None]]:
    entries = list(islice(INDEX.entries_back(txn, prefix, before), _BATCH))
    described = {id: _describe(txn, id, deadline) for id in {each[_ID] for each in entries}}
    return [(each, described[each[_ID]]) for each in entries]


def _walk(agent: Agent, prefix: bytes) -> Iterator[Erasure]:
    seen: set[str] = set()
    before = None
    while batch := agent.read(partial(_batch, prefix=prefix, before=before, deadline=_deadline(agent))):
        before = batch[-1][0]
        for _, erasure in batch:
            if erasure and erasure.id not in seen:
                seen.add(erasure.id)
                yield erasure


def newest(agent: Agent, limit: int, *, incomplete: bool, scope: str | None) -> tuple[list[Erasure], bool]:
    """And whether there are more. A forgotten scope has no name here, but its hash still finds its erasures."""
    prefix = OWN if scope is None else IN_SCOPE + scopes.scope_digests(scopes.parse_scope(scope))[-1]
    wanted = (each for each in _walk(agent, prefix) if not (incomplete and each.complete))
    found = list(islice(wanted, limit + 1))
    return found[:limit], len(found) > limit


def unsigned(agent: Agent) -> dict[str, list[int]]:
    """By wallet, the times of the erasures that it has signed nothing for. Only the latest are looked at."""
    found = defaultdict(list)
    for erasure in islice(_walk(agent, SHARED), _LATEST):
        for holder in (each for each in erasure.wallets if each.state == "outstanding"):
            found[holder.address].append(times.parse_time(erasure.at))
    return found


def unfinished(agent: Agent) -> Unfinished:
    """Of other wallets. `erasure_pending` speaks for this node."""
    found = Unfinished(Counter(), Counter())
    for erasure in _walk(agent, SHARED):
        for holder in (each for each in erasure.wallets if each.address != agent.address):
            if holder.state == "outstanding" or holder.request == "waiting":
                found.outstanding[holder.address] += 1
            if holder.overdue:
                found.overdue[holder.address] += 1
    return found
