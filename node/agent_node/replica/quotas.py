"""Bounds what other wallets can store here: a quota for each that the owner chose, and one pool for strangers."""

from collections.abc import Iterable
from typing import NamedTuple

from agent_node import limits
from agent_node.access import changes, choices, permissions
from agent_node.errors import LimitExceeded
from agent_node.log.checkpoints import Log
from agent_node.replica import effects, usage
from agent_node.store import branches, feed
from agent_node.store.local import tag
from agent_node.store.transaction import Txn


class Quotas(NamedTuple):
    wallet: int
    pool: int


def strangers(txn: Txn) -> list[usage.Usage]:
    return [each for each in usage.wallets(txn) if permissions.is_stranger(txn, each.address)]


def pool_used(txn: Txn) -> int:
    return sum(each.size for each in strangers(txn))


def drop_stranger(txn: Txn, address: str) -> bool:
    """Free a stranger's share of the pool, and say whether any was freed.

    Its revocations stay in force, and so does its `/.public` while a followed wallet introduces it.
    """
    before = usage.used(txn, address)
    for log in {feed.log_of(txn, number) for number in branches.numbers_under(txn, address)}:
        if permissions.is_inbox(txn, log):
            effects.drop_log(txn, log)
    if not branches.numbers_under(txn, address):
        usage.charge_wallet(txn, address, -usage.used(txn, address))
    return usage.used(txn, address) < before


def _excess(txn: Txn, quotas: Quotas, address: str) -> LimitExceeded | None:
    if permissions.is_stranger(txn, address):
        over = txn.remember("pool", lambda: pool_used(txn)) > quotas.pool
        limit = f"The strangers' pool of {quotas.pool:,} bytes (stranger_pool_bytes)"
        remedy = "raise it, `follow` the sender, or `unfollow` strangers that `peers` lists"
    else:
        over = usage.used(txn, address) > quotas.wallet
        limit = f"The quota of {quotas.wallet:,} bytes for {address} (quota_bytes)"
        remedy = "raise it"
    if not over:
        return None
    return LimitExceeded(f"{limit} at {txn.owner} is full. Its owner can {remedy}.", code="quota")


def has_room_for_evidence(txn: Txn, quotas: Quotas, address: str) -> bool:
    """Revocations and ungrants shrink what is kept, so they are taken well past a quota, though not for ever."""
    if permissions.is_stranger(txn, address):
        return txn.remember("pool", lambda: pool_used(txn)) <= 2 * quotas.pool + limits.MIB
    return usage.used(txn, address) <= 2 * quotas.wallet + limits.MIB


def make_room(txn: Txn, quotas: Quotas, address: str) -> None:
    """Drop a wallet's copies until it fits, as after a quota was lowered."""
    if not has_room_for_evidence(txn, quotas, address):
        logs = [feed.log_of(txn, number) for number in branches.numbers_under(txn, address)]
        enforce(txn, quotas, [log for log in logs if not permissions.is_inbox(txn, log)])


def enforce(txn: Txn, quotas: Quotas, grown: Iterable[Log]) -> None:
    """Call after storing. A copy that can't grow would miss its tombstones, so it is dropped.

    Interactions stay with their sender instead: that refusal undoes the transaction.
    """
    latest_first = list(grown)[::-1]
    for log in sorted(latest_first, key=lambda each: not permissions.is_inbox(txn, each)):
        if excess := _excess(txn, quotas, log.address):
            if permissions.is_inbox(txn, log):
                raise excess
            _drop_scope(txn, log, quotas)
            txn.clear_remembered()


def _drop_scope(txn: Txn, log: Log, quotas: Quotas) -> None:
    logs = {feed.log_of(txn, number) for number in branches.numbers_under(txn, log.address, log.scope)}
    for each in logs:
        if each.scope == log.scope:
            effects.drop_log(txn, each)
    permissions.OVER_QUOTA.put(txn, sum(quotas), permissions.quota_place(log))


def retry(txn: Txn, quotas: Quotas, address: str | None = None) -> None:
    """Ask again for dropped copies: one wallet's, or all that were dropped under other quotas."""
    marks = list(permissions.OVER_QUOTA.items(txn, tag(address) if address else b""))
    lifted = [key for key, dropped_under in marks if address or dropped_under != sum(quotas)]
    for key in lifted:
        permissions.OVER_QUOTA.delete(txn, key)
    if lifted:
        changes.interest_changed(txn)


def can_retry(txn: Txn, quotas: Quotas) -> bool:
    return any(dropped_under != sum(quotas) for dropped_under in permissions.OVER_QUOTA.values(txn))


def refusals(txn: Txn, quotas: Quotas) -> dict[str, LimitExceeded]:
    """For each followed wallet of which a copy was dropped."""
    dropped = {
        each: len(permissions.OVER_QUOTA.values(txn, tag(each))) for each in sorted(choices.followed(txn))
    }
    return {
        address: LimitExceeded(
            f"{address} shares more than the quota of {quotas.wallet:,} bytes, so the copy of {count} of its "
            "scopes was dropped. Raise quota_bytes in config.toml, or follow narrower scopes of it.",
            code="quota",
        )
        for address, count in dropped.items()
        if count
    }
